"""The Locust processes: what they ignore, how they end, and how their failures show."""

import subprocess
import sys
from collections import Counter

import psutil
import pytest

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.load import planning, process
from support.load import Server, eventually, has_ended, loading

PARENT = """
import sys
from spot_chaos.load.run import LoadRun, Recorder, Scenario
LoadRun(Recorder()).start(Scenario(locustfile=sys.argv[2], load_processes=2), url=sys.argv[1], pods=1, prestop_s=0)
sys.stdin.read()
"""
GETTER = """
from locust import HttpUser, task
class Getter(HttpUser):
    @task
    def get(self):
        self.client.get("/")
"""


def assert_trouble(load, words):
    with pytest.raises(Inconclusive, match=words):
        load.recorder.waiter.within(90, lambda: False)
    with pytest.raises(Inconclusive, match=words):
        load.run.finish()
    assert len(load.events("trouble")) == 1
    assert load.events("end") == []


def test_proxies_and_locust_settings_divert_nothing(server, tmp_path, monkeypatch):
    with Server() as decoy:
        for name in ["http_proxy", "HTTP_PROXY", "ALL_PROXY", "LOCUST_HOST"]:
            monkeypatch.setenv(name, decoy.url)
        for name, value in {"LOCUST_SKIP_MONKEY_PATCH": "1", "LOCUST_USERS": "x", "HOME": str(tmp_path)}.items():
            monkeypatch.setenv(name, value)
        for name in ["locust.conf", ".locust.conf"]:
            (tmp_path / name).write_text(f"host = {decoy.url}\nusers = x\n")
        (tmp_path / "pyproject.toml").write_text(f'[tool.locust]\nhost = "{decoy.url}"\nusers = "x"\n')
        (tmp_path / "locust.py").write_text("raise SystemExit('shadowed')")
        (tmp_path / "file.py").write_text(f"import requests\nrequests.get('{server.url}/direct')\n{GETTER}")
        monkeypatch.chdir(tmp_path)
        with loading(tmp_path) as load:
            load.start(server.url, locustfile="file.py", headers="X-Key: hunter22")
            server.wait_for(5)
            assert "hunter22" not in str([load.process.cmdline(), load.process.environ()])
            assert len(load.finish()) == len(server.arrivals) - 1
    assert decoy.connections == 0


def test_no_load_outlives_a_killed_parent_even_when_busy(server, tmp_path):
    (tmp_path / "busy.py").write_text(GETTER + "        while True: pass\n")
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, server.url, tmp_path / "busy.py"], stdin=subprocess.PIPE
    ) as parent:
        server.wait_for(1)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(family) == 3
    eventually(lambda: all(map(has_ended, family)), "the load's processes to end")


def test_a_killed_locust_is_trouble(load, server):
    load.start(server.url)
    server.wait_for(1)
    load.process.kill()
    assert_trouble(load, "Locust was killed by signal 9")


def test_a_silent_locust_is_trouble_and_is_killed(load, server, monkeypatch):
    load.start(server.url)
    eventually(lambda: load.events("request"))
    load.process.suspend()
    monkeypatch.setattr(process, "SILENCE_S", 0.1)
    assert_trouble(load, "Locust has been silent")
    eventually(lambda: has_ended(load.process))


def test_locust_has_a_time_limit(load, server, monkeypatch):
    monkeypatch.setattr(planning, "_lifetime_s", lambda _: 1)
    load.start(server.url)
    assert_trouble(load, "time limit")


def test_closing_is_no_trouble_and_vouches_for_nothing(load, server):
    load.start(server.url)
    server.wait_for(1)
    load.run.close()
    load.run.close()
    assert has_ended(load.process)
    assert load.events("trouble") == load.events("end") == []


def test_local_workers_share_one_ledger_through_a_master_on_loopback(load, server, short_quiet):
    server.script = lambda arrival: arrival.close() if arrival.number < 5 else arrival.answer()
    load.start(server.url, load_processes=2)
    load.run.wait_steady()
    assert {each.laddr.ip for each in load.process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    workers = load.process.children()
    ends = load.finish()

    assert {end["src"] for end in ends} == {"load/0", "load/1"}
    assert Counter(end["port"] for end in ends) == Counter(arrival.port for arrival in server.arrivals)
    assert sum(end["error"] == "closed" for end in ends) == 5
    eventually(lambda: all(map(has_ended, workers)), "the workers to end")


def test_a_lost_worker_is_trouble_and_takes_the_others_along(load, server):
    load.start(server.url, load_processes=2)
    server.wait_for(1)
    workers = load.process.children()
    workers[0].kill()
    assert_trouble(load, "a local load worker ended with code -9")
    eventually(lambda: all(map(has_ended, workers)), "the workers to end")


def test_a_busy_bind_address_is_bad_input(load, server):
    with pytest.raises(BadInput, match=f"cannot listen on 127.0.0.1:{server.port}"):
        load.start(server.url, remote_workers=1, load_bind=f"127.0.0.1:{server.port}")
