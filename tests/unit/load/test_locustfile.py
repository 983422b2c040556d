import textwrap
from collections import Counter, defaultdict

import pytest

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.load import warmup
from support.load import Server, eventually

SHOPPER = """
import gevent
from locust import {kind}, events, task
from sibling import GREETING

@events.init_command_line_parser.add_listener
def _(parser):
    parser.add_argument("--shop", default="corner")

class Shopper({kind}):
    host = "{decoy}"

    def on_start(self):
        print("printing must not disturb the ledger")
        self.client.post("/login", json={{"shop": self.environment.parsed_options.shop}})

    @task
    def browse(self):
        self.client.get("{decoy}/absolute", params={{"say": GREETING}})
        gevent.spawn(self.client.put, "/spawned", data=iter([b"a", b"b"])).join()
        for path in ["/moved", "/dropped", "/broken"]:
            self.client.get(path)
        with self.client.get("/wrong", catch_response=True) as response:
            if response.text == "wrong":
                response.failure("bad content")
        with self.client.get("/missing", catch_response=True) as response:
            response.success()
        with self.client.get("/cut", catch_response=True) as response:
            response.success()
        with self.client.get("/asserted", catch_response=True) as response:
            assert response.text == "something else"
"""


def write(folder, source):
    path = folder / "locustfile.py"
    path.write_text(textwrap.dedent(source))
    return path


def path_of(arrival):
    return arrival.line.split()[1]


def shop(arrival):
    match path_of(arrival):
        case "/login":
            arrival.answer(extra="Set-Cookie: who=me\r\n")
        case "/moved":
            arrival.answer(302, extra="Location: /followed\r\n")
        case "/dropped":
            arrival.close()
        case "/cut":
            arrival.close(b"HTTP/1.1 200 OK\r\nContent-")
        case "/wrong":
            arrival.writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nwrong\r\n0\r\n\r\n")
        case path:
            arrival.answer({"/broken": 500, "/missing": 404}.get(path, 200))


@pytest.mark.parametrize("kind", ["HttpUser", "FastHttpUser"])
def test_the_files_requests_reach_only_our_url_and_its_judgements_count(load, server, tmp_path, kind):
    server.script = shop
    (tmp_path / "sibling.py").write_text("GREETING = 'a b'")
    with Server() as decoy:
        file = write(tmp_path, SHOPPER.format(kind=kind, decoy=decoy.url))
        load.start(server.url, locustfile=file, in_flight=2, retries=1, retry_delay=0, headers="X-Key: given")
        eventually(lambda: sum(path_of(arrival) == "/asserted" for arrival in server.arrivals) >= 2)
        ends = load.finish()

    assert decoy.connections == 0
    assert Counter(end["port"] for end in ends) == Counter(arrival.port for arrival in server.arrivals)
    by_port, seen = defaultdict(list), defaultdict(set)
    for end in ends:
        by_port[end["port"]].append(end)
    for arrival in server.arrivals:
        end = by_port[arrival.port].pop(0)
        seen[path_of(arrival).partition("?")[0]].add((end["attempt"], end["error"]))
    assert seen == {
        **{path: {(0, None)} for path in ["/login", "/absolute", "/spawned", "/moved", "/missing"]},
        "/dropped": {(0, "closed"), (1, "closed")},
        "/broken": {(0, "status"), (1, "status")},
        "/cut": {(0, "cut"), (1, "cut")},
        "/wrong": {(0, "status")},
        "/asserted": {(0, "status")},
    }
    latest = {path_of(arrival): arrival for arrival in server.arrivals}
    assert (latest["/login"].body, latest["/spawned"].body) == (b'{"shop": "corner"}', b"ab")
    assert "/absolute?say=a+b" in latest
    assert (latest["/wrong"].headers["cookie"], latest["/wrong"].headers["x-key"]) == ("who=me", "given")
    assert {a.headers.get("connection") == "close" for a in server.arrivals if path_of(a) == "/spawned"} == {
        True,
        False,
    }


def test_weights_hold_and_a_user_who_leaves_does_not_block_the_baseline(load, server, tmp_path, short_quiet):
    source = """
        from locust import FastHttpUser, constant, task
        from locust.exception import StopUser

        class Leaver(FastHttpUser):
            fixed_count = 1
            @task
            def leave(self):
                raise StopUser

        class Reader(FastHttpUser):
            weight, wait_time = 2, constant(1000)
            @task
            def read(self):
                self.client.get("/" + type(self).__name__)

        class Writer(Reader):
            weight = 1
    """
    load.start(server.url, locustfile=write(tmp_path, source), in_flight=7, load_processes=2)
    load.run.wait_steady()
    assert len(load.finish()) == 6
    assert Counter(map(path_of, server.arrivals)) == {"/Reader": 4, "/Writer": 2}


def test_a_request_that_the_file_gives_up_on_or_never_judges_still_has_an_outcome(load, server, tmp_path):
    source = """
        import gevent
        from locust import HttpUser, task
        from spot_chaos.load.generator import adapters
        adapters.UNCLAIMED_S = 0

        class Impatient(HttpUser):
            def on_start(self):
                self.client.get("/never-judged", catch_response=True)

            @task
            def get(self):
                with gevent.Timeout(0.05, False):
                    self.client.get("/")
    """
    server.script = lambda arrival: arrival.number or arrival.answer()
    load.start(server.url, locustfile=write(tmp_path, source), in_flight=1)
    server.wait_for(2)
    unjudged, *others = load.finish()
    assert unjudged["error"] is None
    assert {end["error"] for end in others} == {"timeout"}


def test_a_task_that_raises_is_named_by_its_line_and_not_its_text(load, server, tmp_path, monkeypatch):
    monkeypatch.setattr(warmup, "NO_SUCCESS_S", 0)
    source = """\
        from locust import HttpUser, constant, task
        class Broken(HttpUser):
            wait_time = constant(0.1)
            @task
            def get(self):
                raise KeyError("hunter22")
    """
    load.start(server.url, locustfile=write(tmp_path, source), in_flight=1)
    with pytest.raises(Inconclusive, match=r"KeyError at line 6 of locustfile\.py$"):
        load.run.wait_steady()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def (", "does not load: SyntaxError"),
        ("x = 1", "has no User class"),
        ("from locust import User\nclass Plain(User): pass", "Plain in .* has no tasks"),
        ("from locust import HttpUser\nclass Idle(HttpUser): pass", "Idle in .* has no tasks"),
    ],
)
def test_a_bad_file_is_bad_input(load, server, tmp_path, source, words):
    with pytest.raises(BadInput, match=words):
        load.start(server.url, locustfile=write(tmp_path, source))
    assert load.events("trouble") == []
