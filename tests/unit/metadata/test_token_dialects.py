from types import SimpleNamespace

import pytest

from support.cloud import client

HEADERS = {"aws": "X-aws-ec2-metadata-token", "alibaba": "X-aliyun-ecs-metadata-token"}
INSTANCE_ID = "/latest/meta-data/instance-id"


def put_token(http, cloud, ttl="21600", **headers):
    return http.put("/latest/api/token", headers={f"{HEADERS[cloud]}-ttl-seconds": ttl, **headers})


def sign_in(server, http, cloud, ttl="21600"):
    server.use(cloud)
    http.headers[HEADERS[cloud]] = put_token(http, cloud, ttl).text


@pytest.fixture(params=[("aws", 401), ("alibaba", 403)], ids=lambda param: param[0])
def cloud(request, server):
    name, missing = request.param
    server.use(name, require_token=True)
    return SimpleNamespace(name=name, header=HEADERS[name], missing=missing)


def test_a_read_without_a_token_is_refused_even_with_a_notice(cloud, server, http):
    server.notice()
    for path in (
        INSTANCE_ID,
        "/latest/meta-data/spot/instance-action",
        "/latest/meta-data/instance/spot/termination-time",
    ):
        assert http.get(path).status_code == cloud.missing
    assert not any(read.noticed for read in server.reads)


def test_tokenless_reads_can_be_allowed_but_a_bad_token_is_still_refused(cloud, server, http):
    server.use(cloud.name, require_token=False)
    assert http.get(INSTANCE_ID).status_code == 200
    assert http.get(INSTANCE_ID, headers={cloud.header: "made-up"}).status_code == 401


@pytest.mark.parametrize("ttl", ["1", "3600", "21600"])
def test_the_token_reply_echoes_its_ttl(cloud, http, ttl):
    reply = put_token(http, cloud.name, ttl)
    assert (reply.status_code, reply.headers[f"{cloud.header}-ttl-seconds"]) == (200, ttl)


def test_bad_requests_for_a_token(cloud, http):
    for ttl in ("", "0", "21601", "-1", "1.5", "soon", "9" * 5000):
        assert put_token(http, cloud.name, ttl).status_code == 400
    assert http.put("/latest/api/token").status_code == 400
    assert http.get("/latest/api/token").status_code == 405
    assert put_token(http, cloud.name, **{"X-Forwarded-For": "192.0.2.1"}).status_code == 403


def test_a_token_counts_down_and_expires(cloud, server, http, clock):
    sign_in(server, http, cloud.name, ttl="60")
    clock.now += 59
    reply = http.get(INSTANCE_ID)
    assert (reply.status_code, reply.headers[f"{cloud.header}-ttl-seconds"]) == (200, "1")
    clock.now += 1
    assert http.get(INSTANCE_ID).status_code == 401


def test_a_token_is_good_only_as_issued_and_only_on_its_node(cloud, server, http):
    token = put_token(http, cloud.name).text
    for altered in (f"9{token}", token[:-1], "", b"\xff-\xfe"):
        assert http.get(INSTANCE_ID, headers={cloud.header: altered}).status_code == 401
    with client(server.url("other")) as other:
        assert other.get(INSTANCE_ID, headers={cloud.header: token}).status_code == 401
    assert http.head(INSTANCE_ID, headers={cloud.header: token}).status_code == 200


@pytest.mark.parametrize(("name", "status"), [("alibaba", 200), ("aws", 401)])
def test_by_default_only_aws_demands_a_token(server, http, name, status):
    server.use(name, require_token=True).use(name)
    assert http.get(INSTANCE_ID).status_code == status


def test_alibaba_notice(server, http, notice_for):
    sign_in(server, http, "alibaba")
    assert http.get("/latest/meta-data/instance/spot/termination-time").status_code == 404
    notice_for("2015-01-05T18:02:00Z")
    sign_in(server, http, "alibaba")
    assert http.get("/latest/meta-data/instance/spot/termination-time").text == "2015-01-05T18:02:00Z"


@pytest.mark.parametrize(
    ("path", "body", "noticed"),
    [
        ("spot/instance-action", '{"action": "terminate", "time": "2017-09-18T08:22:00Z"}', True),
        ("spot/termination-time", "2017-09-18T08:22:00Z", True),
        ("events/recommendations/rebalance", '{"noticeTime": "2017-09-18T08:20:00Z"}', False),
    ],
)
def test_aws_notice_stays_the_same_as_time_passes(server, http, clock, notice_for, path, body, noticed):
    sign_in(server, http, "aws")
    assert http.get(f"/latest/meta-data/{path}").status_code == 404
    notice_for("2017-09-18T08:22:00Z")
    sign_in(server, http, "aws")
    for _ in range(2):
        assert http.get(f"/latest/meta-data/{path}").text == body
        clock.now += 100
    assert server.reads[-1].noticed is noticed


def test_aws_has_all_that_the_node_termination_handler_reads(server, http):
    sign_in(server, http, "aws", ttl="3600")
    identity = http.get("/latest/dynamic/instance-identity/document").json()
    assert set(identity) == {"accountId", "instanceId", "instanceType", "privateIp", "availabilityZone", "region"}
    expected = {
        "instance-life-cycle": "spot",
        "local-hostname": "node",
        "public-hostname": "node",
        "public-ipv4": "203.0.113.10",
        "instance-id": identity["instanceId"],
        "instance-type": identity["instanceType"],
        "local-ipv4": identity["privateIp"],
        "placement/availability-zone": identity["availabilityZone"],
        "events/maintenance/scheduled": "[]",
    }
    assert {path: http.get(f"/latest/meta-data/{path}").raise_for_status().text for path in expected} == expected
    assert http.get("/latest/meta-data/autoscaling/target-lifecycle-state").status_code == 404
