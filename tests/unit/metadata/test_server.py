import gc
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from spot_chaos._util.errors import BadInput
from spot_chaos.metadata import server as server_module
from spot_chaos.metadata.reader import NoticeReader
from spot_chaos.metadata.server import MetadataServer
from support.cloud import client

NOTICE = "/latest/meta-data/spot/termination"


def test_two_nodes_give_different_answers(server):
    server.notice("doomed")
    with client(server.url("doomed")) as doomed, client(server.url("spared")) as spared:
        assert [doomed.get(NOTICE).text, spared.get(NOTICE).text] == ["termination=yes", "termination=not"]
    assert [(read.node, read.noticed) for read in server.reads] == [("doomed", True), ("spared", False)]


def test_the_deadline_stays_until_a_reset(server, clock):
    start = clock.now
    assert server.notice() == start + 300
    clock.now += 10
    assert server.notice(window=5) == start + 300
    server.reset()
    assert server.notice(window="2m") == start + 130
    assert server.notice("now", window=0) == start + 10
    assert server.use("aws").notice("aws") == start + 130
    assert server.use("aws", window=7).notice("short") == start + 17


def test_switching_the_cloud_keeps_ports_and_notices(server):
    url = server.url()
    server.notice()
    server.use("tencent")
    with NoticeReader("tencent", url) as reader:
        assert reader.read()


def test_threads_that_open_one_node_get_one_port(server):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(server.port, ["new"] * 32))) == 1


def test_the_variables_all_name_the_node(server):
    variables = server.env("a")
    assert variables["AWS_EC2_METADATA_SERVICE_ENDPOINT"] == server.url("a") == f"http://127.0.0.1:{server.port('a')}"
    assert variables["GCE_METADATA_HOST"] == variables["GCE_METADATA_IP"] == f"127.0.0.1:{server.port('a')}"


def test_bad_input_is_explained(server):
    with pytest.raises(BadInput, match=f"cannot listen on 127.0.0.1, port {server.port()}"):
        server.port("second", port=server.port())
    with pytest.raises(BadInput, match="already on port"):
        server.port("second", port=server.port("second") ^ 1)
    with pytest.raises(BadInput, match="from 0 to 65535"):
        server.port("third", port=70_000)
    with pytest.raises(BadInput, match="window: 'soon' is not a duration"):
        server.notice(window="soon")
    with pytest.raises(BadInput, match="unknown cloud"):
        MetadataServer("ec2")
    server.close()
    with pytest.raises(BadInput, match="closed"):
        server.notice()


def test_reads_reach_the_listener_without_secrets():
    heard = []
    with MetadataServer("aws", on_read=heard.append) as server, client(server.url()) as http:
        token = http.put("/latest/api/token", headers={"X-aws-ec2-metadata-token-ttl-seconds": "600"}).text
        http.head(f"/latest/meta-data/hostname?key={token}", headers={"X-aws-ec2-metadata-token": token})
    assert [(read.method, read.path, read.status) for read in heard] == [
        ("PUT", "/latest/api/token", 200),
        ("HEAD", "/latest/meta-data/hostname", 200),
    ]
    assert heard == server.reads
    assert token not in repr(heard)


def test_a_malformed_request_is_refused_and_not_logged(server, caplog):
    with socket.create_connection(("127.0.0.1", server.port())) as raw:
        raw.sendall(b"GET / HTTP/1.1\r\nX-aws-ec2-metadata-token secret\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    assert "secret" not in caplog.text


def test_reads_are_bounded_but_the_first_sight_of_the_notice_is_kept(monkeypatch):
    monkeypatch.setattr(server_module, "READS_KEPT", 2)
    with MetadataServer() as server, client(server.url()) as http:
        server.notice()
        http.get(NOTICE)
        [first] = server.reads
        for path in (NOTICE, "/a", "/" + "b" * 1000):
            http.get(path)
        assert [read.path for read in server.reads] == ["/a", "/" + "b" * 199]
        assert server.wait_noticed() is first


def test_waiting_wakes_when_the_notice_is_read(server, http):
    server.notice()
    poller = threading.Thread(target=http.get, args=[NOTICE])
    poller.start()
    assert server.wait_noticed(timeout=60).path == NOTICE
    poller.join()
    server.reset()
    with pytest.raises(AssertionError, match="nothing read node's notice"):
        server.wait_noticed(timeout=0)


def test_waiting_in_vain_lists_what_was_read(server, http):
    server.use("aws").notice()
    for _ in range(3):
        http.get("/latest/meta-data/spot/instance-action")
    with pytest.raises(AssertionError, match="3 x GET /latest/meta-data/spot/instance-action -> 401"):
        server.wait_noticed(timeout=0)
    with pytest.raises(AssertionError, match="asked for: nothing"):
        server.wait_noticed("other", timeout=0)


def test_a_pod_cannot_publish_a_notice(http):
    assert http.post("/spot-chaos/notice").status_code == 405
    assert http.get(NOTICE).text == "termination=not"


def test_closing_amid_new_connections_leaks_nothing():
    threads = set(threading.enumerate())
    for _ in range(30):
        with ExitStack() as connections, MetadataServer() as server:
            for _ in range(5):
                connections.enter_context(socket.create_connection(("127.0.0.1", server.port())))
    gc.collect()  # a leaked socket warns now, and warnings are errors
    assert set(threading.enumerate()) <= threads
