"""Locust processes that are forked from one."""

from contextlib import closing

from spot_chaos.load.forks import LocustForks
from support.load import Load, eventually, has_ended


def test_each_fork_keeps_a_ledger_of_its_own_and_none_is_left(tmp_path, server):
    with closing(LocustForks(12)) as forks:
        for name in "ab":
            (tmp_path / name).mkdir()
        working, killed = Load(tmp_path / "a", forks), Load(tmp_path / "b", forks)
        everyone = working.process.parent().children()
        working.start(server.url, in_flight=2)
        killed.process.kill()
        eventually(lambda: killed.events("trouble"), "the kill to be noticed")
        server.wait_for(20)
        assert len(working.finish()) == len(server.arrivals)
        assert killed.events("trouble")[0]["message"] == "Locust was killed by signal 9"
        for load in (working, killed):
            load.run.close()
            load.recorder.close()
    eventually(lambda: all(map(has_ended, everyone)), "the forks that were never used to end")
