"""The wait, against an API server that serves the survivor's log, and a `docker` that copies out the dead node's."""

import json
import os
import queue
import tarfile
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.threads import background
from spot_chaos.cluster.node import KindNode
from spot_chaos.drill import redelivery
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.history.events import Log
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api
from spot_chaos.scenario.model import Scenario
from support.faults import JOBS

PATIENCE_S = 20


def stamp(ahead_s=0):
    return datetime.fromtimestamp(time.time() + ahead_s, UTC).isoformat()


def pod(name, node):
    status = {"name": "app", "containerID": name, "state": {"running": {}}}
    metadata = {"name": name, "uid": f"uid-{name}", "namespace": "drill"}
    return TrackedPod(
        name, {"metadata": metadata, "spec": {"nodeName": node}, "status": {"containerStatuses": [status]}}
    )


class FollowedLog(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.end_headers()
        while line := self.server.lines.get():
            self.wfile.write(f"{line}\n".encode())


class Reclaimed:
    """A drill whose node has just died."""

    def __init__(self, folder, server, api, recorder, on_kind):
        self.server, self.recorder, self._folder, self._on_kind = server, recorder, folder, on_kind
        pods = [pod("old", "spot-1"), pod("other", "on-demand-1")]
        node = KindNode("spot-1", "id", "net", "", False) if on_kind else SimpleNamespace(name="spot-1")
        watch = SimpleNamespace(of_workload=lambda owner: pods)
        self._workload = SimpleNamespace(
            deployment=SimpleNamespace(api=api, doomed=[node], dead_nodes={"spot-1"}, pods=watch),
            plan=SimpleNamespace(owner="web"),
            recorder=recorder,
            serving_pods=lambda: pods[1:],
        )

    def wait_after(self, *lines, redelivery_s):
        scenario, history = Scenario.of(JOBS | {"redelivery": redelivery_s}), self._folder / "history.jsonl"
        self.recorder.begin(history, scenario)
        if self._on_kind:
            log = self._folder / "uid-old_app_0.log_000000000"
            log.write_text("".join(f"{stamp(-5)} stdout F {line}\n" for line in lines))
            with tarfile.open(self._folder / "pins.tar", "w") as archive:
                archive.add(log, f"spot-chaos/{log.name}")
        else:
            self.recorder.drill.emit_all(
                Log(t=time.time() - 5, pod="old", container="app", text=each) for each in lines
            )
        return background(
            lambda: redelivery.await_redelivery(self._workload, scenario, history=history, killed_at=time.time())
        )

    def survivor_logs(self, text, ahead_s=0):
        self.server.lines.put(f"{stamp(ahead_s)} {text}")


@pytest.fixture(params=["kind", "staging"])
def drill(request, tmp_path, monkeypatch):
    (tmp_path / "docker").write_text(f'#!/bin/sh\n[ "$1" = cp ] && cat "{tmp_path}/pins.tar"\n')
    (tmp_path / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with ThreadingHTTPServer(("127.0.0.1", 0), FollowedLog) as server:
        server.lines, server.paths = queue.SimpleQueue(), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        with closing(Api(tmp_path / "kubeconfig")) as api, closing(Recorder()) as recorder:
            yield Reclaimed(tmp_path, server, api, recorder, request.param == "kind")
        server.lines.put(None)
        server.shutdown()


def goes_on(wait):
    time.sleep(0.6)
    return not wait.done()


@pytest.mark.parametrize(("lines", "redelivery_s"), [(["took a", "did a"], 3600), (["took a"], 0)])
def test_there_is_no_wait_with_no_open_job_or_no_broker(drill, lines, redelivery_s):
    drill.wait_after(*lines, redelivery_s=redelivery_s).result(PATIENCE_S)
    assert drill.server.paths == []


def test_the_wait_ends_when_the_open_job_is_finished_elsewhere(drill):
    wait = drill.wait_after("took a", "did a", "\x1b[32mtook\x1b[0m b", redelivery_s=3600)
    drill.server.lines.put("failed to create fsnotify watcher")
    drill.survivor_logs("took b")
    assert goes_on(wait)
    drill.survivor_logs("did b")
    wait.result(PATIENCE_S)
    assert drill.server.paths == ["/api/v1/namespaces/drill/pods/other/log?container=app&follow=true&timestamps=true"]


def test_the_wait_ends_at_a_new_job_after_the_brokers_time(drill):
    wait = drill.wait_after("took a", redelivery_s=3600)
    drill.survivor_logs("took b")
    drill.survivor_logs("took c", ahead_s=3590)
    assert goes_on(wait)
    drill.survivor_logs("took d", ahead_s=3610)
    wait.result(PATIENCE_S)


@pytest.mark.parametrize("redelivery_s", [None, 0.5])
def test_the_wait_has_a_bound(drill, monkeypatch, redelivery_s):
    monkeypatch.setattr(redelivery, "EXTRA_WAIT_S", 0.5)
    began = time.time()
    drill.wait_after("took a", redelivery_s=redelivery_s).result(PATIENCE_S)
    assert time.time() - began >= 0.5 + (redelivery_s or 0)


def test_the_harnesss_trouble_ends_the_wait(drill):
    wait = drill.wait_after("took a", redelivery_s=3600)
    drill.recorder.trouble("the node fell silent")
    with pytest.raises(Inconclusive, match="fell silent"):
        wait.result(PATIENCE_S)
