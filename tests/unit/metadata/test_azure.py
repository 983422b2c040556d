import uuid

import pytest

from support.cloud import client

EVENTS = "/metadata/scheduledevents?api-version=2020-07-01"


@pytest.fixture(autouse=True)
def _azure(server, http):
    server.use("azure")
    http.headers["Metadata"] = "true"


def acknowledge(http, event_id):
    return http.post(EVENTS, json={"StartRequests": [{"EventId": event_id}]}).status_code


def test_the_documented_event(server, http, notice_for):
    assert http.get(EVENTS).json() == {"DocumentIncarnation": 1, "Events": []}
    notice_for("2016-09-19T18:29:47Z")
    document = http.get(EVENTS).json()
    assert document == http.get(EVENTS).json()
    assert uuid.UUID(document["Events"][0].pop("EventId"))
    assert document == {
        "DocumentIncarnation": 2,
        "Events": [
            {
                "EventType": "Preempt",
                "ResourceType": "VirtualMachine",
                "Resources": ["node"],
                "EventStatus": "Scheduled",
                "NotBefore": "Mon, 19 Sep 2016 18:29:47 GMT",
                "Description": "",
                "EventSource": "Platform",
                "DurationInSeconds": -1,
            }
        ],
    }


def test_the_header_and_a_known_version_are_required(server, http):
    for query in ("", "?api-version=latest", "?api-version=2020-07-02"):
        assert http.get(f"/metadata/scheduledevents{query}").status_code == 400
    del http.headers["Metadata"]
    assert http.get(EVENTS).status_code == 400


def test_an_old_version_sees_no_preemption_or_fewer_fields(server, http):
    server.notice()
    assert http.get("/metadata/scheduledevents?api-version=2017-08-01").json()["Events"] == []
    [event] = http.get("/metadata/scheduledevents?api-version=2017-11-01").json()["Events"]
    assert set(event) == {"EventId", "EventType", "ResourceType", "Resources", "EventStatus", "NotBefore"}
    assert [read.noticed for read in server.reads] == [False, True]


@pytest.mark.parametrize("starts_by", ["acknowledgement", "deadline"])
def test_an_event_starts_and_goes_and_each_change_raises_the_incarnation(server, http, clock, starts_by):
    deadline = server.notice()
    documents = [http.get(EVENTS).json()]
    event_id = documents[0]["Events"][0]["EventId"]
    if starts_by == "deadline":
        clock.now = deadline
    else:
        assert [acknowledge(http, event_id), acknowledge(http, event_id.lower())] == [200, 200]
    documents.append(http.get(EVENTS).json())
    assert server.notice() == deadline
    for change in (server.reset, server.notice):
        change()
        documents.append(http.get(EVENTS).json())

    assert [document["DocumentIncarnation"] for document in documents] == [2, 3, 4, 5]
    _, [started], gone, [second] = (document["Events"] for document in documents)
    assert (started["EventId"], started["EventStatus"], started["NotBefore"]) == (event_id, "Started", "")
    assert gone == []
    assert second["EventStatus"] == "Scheduled"
    assert second["EventId"] != event_id


def test_a_bad_acknowledgement_changes_nothing(server, http, clock):
    assert acknowledge(http, str(uuid.uuid4())) == 400
    server.notice()
    assert acknowledge(http, str(uuid.uuid4())) == 400
    for body in (b"", b"[]", b"\xff", b'{"StartRequests": []}', b'{"StartRequests": [{}]}', b'{"a":' + b"[" * 100_000):
        assert http.post(EVENTS, content=body).status_code == 400
    assert http.get(EVENTS).json()["Events"][0]["EventStatus"] == "Scheduled"


def test_a_machine_finds_its_own_name_among_the_resources(server):
    server.notice("spot-7")
    with client(server.url("spot-7")) as http:
        http.headers["Metadata"] = "true"
        assert http.get(EVENTS).json()["Events"][0]["Resources"] == ["spot-7"]
        assert http.get("/metadata/instance?api-version=2021-02-01").json()["compute"]["name"] == "spot-7"
        assert http.get("/metadata/instance/compute/name?api-version=2021-02-01&format=text").text == "spot-7"
        assert http.get("/metadata/instance/compute/name?api-version=2021-02-01").status_code == 400
