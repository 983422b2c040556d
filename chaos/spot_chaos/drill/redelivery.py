"""Waiting until the jobs that the reclaimed pods left open are done elsewhere, or cannot come back any more."""

import re
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.text import without_colours
from spot_chaos.cluster.node import KindNode
from spot_chaos.drill.evidence.logs import record_logs
from spot_chaos.drill.evidence.pods import epoch
from spot_chaos.drill.workload import DeployedWorkload
from spot_chaos.history.events import Event, Log
from spot_chaos.history.reader import read_history
from spot_chaos.history.recorder import Recorder
from spot_chaos.judge.takeover import JobLine, Takeover
from spot_chaos.kube.api import pod_path
from spot_chaos.kube.watch import Stream
from spot_chaos.scenario.model import Scenario

EXTRA_WAIT_S = 60.0  # beyond --redelivery. By itself, it covers Kafka's default of about 50 s
_MARGIN_S = 2.0  # the judge adds the machine's stalls to the broker's time
_LOOKS_APART_S = 0.25


def await_redelivery(workload: DeployedWorkload, scenario: Scenario, *, history: Path, killed_at: float) -> None:
    """It only decides when the drill ends. The witness collects the logs that are judged."""
    if scenario.redelivery == 0:
        return
    deadline, waiter = time.time() + (scenario.redelivery or 0) + EXTRA_WAIT_S, workload.recorder.waiter
    with closing(_JobWatch(workload, scenario)) as watch:
        ends = dict.fromkeys(watch.read_reclaimed(history), killed_at)
        while time.time() < deadline:
            seen = watch.progress()
            if _is_settled(Takeover(watch.accepted[:], watch.finished[:], ends), scenario.redelivery):
                return
            watch.follow_the_others()
            waiter.sleep_until(time.time() + _LOOKS_APART_S)
            waiter.within(deadline - time.time(), partial(watch.has_moved, seen))


def _is_settled(takeover: Takeover, redelivery_s: float | None) -> bool:
    given_up = redelivery_s is not None and takeover.is_over(redelivery_s + _MARGIN_S)
    return not takeover.running and (given_up or not takeover.abandoned)


class _JobWatch:
    """The lines about jobs that the workload's pods have logged so far."""

    def __init__(self, workload: DeployedWorkload, scenario: Scenario) -> None:
        self._workload, self._deployment, self._recorder = workload, workload.deployment, workload.recorder
        self._patterns = [re.compile(regex) for regex in (scenario.job_accepted, scenario.job_finished) if regex]
        self._streams: dict[str, Stream] = {}  # by the container's id
        self.accepted: list[JobLine] = []
        self.finished: list[JobLine] = []

    def read_reclaimed(self, history: Path) -> list[str]:
        """Returns their names. A kind node's logs are on its disk; a staging cluster's were recorded as they came."""
        deployment = self._deployment
        keys = {
            pod.uid: pod.key
            for pod in deployment.pods.of_workload(self._workload.plan.owner)
            if pod.node in deployment.dead_nodes
        }

        def note(event: Event) -> None:
            if isinstance(event, Log) and event.pod in keys.values():
                self._note(event.pod, event.t, event.text)

        if nodes := [node for node in deployment.doomed if isinstance(node, KindNode)]:
            with closing(Recorder(note)) as scratch:
                scratch.redactor = self._recorder.redactor
                for node in nodes:
                    record_logs(node, scratch, keys, dead=True, clock_offset=0)
        else:
            for event in read_history(history):
                note(event)
        return list(keys.values())

    def follow_the_others(self) -> None:
        for container_id, (key, path, container) in self._unfollowed().items():
            query = {"container": container, "follow": "true", "timestamps": "true"}
            with suppress(Inconclusive):  # it may just have ended, and is tried again if not
                stream = self._streams[container_id] = Stream(self._deployment.api, f"{path}/log", query)
                self._recorder.spawn(partial(self._read, key, stream))

    def progress(self) -> int:
        return len(self.accepted) + len(self.finished)

    def has_moved(self, seen: int) -> bool:
        return self.progress() != seen or bool(self._unfollowed())

    def close(self) -> None:
        for stream in self._streams.values():
            stream.stop()

    def _unfollowed(self) -> dict[str, tuple[str, str, str]]:
        return {
            status["containerID"]: (pod.key, pod_path(pod.body), status["name"])
            for pod in self._workload.serving_pods()
            for status in pod.statuses
            if pod.node not in self._deployment.dead_nodes
            and "running" in status["state"]
            and status["containerID"] not in self._streams
        }

    def _read(self, pod: str, stream: Stream) -> None:
        for line in stream:
            stamp, _, text = line.decode(errors="replace").removesuffix("\r").partition(" ")
            with suppress(ValueError):  # the kubelet's own complaint
                self._note(pod, epoch(stamp), text)

    def _note(self, pod: str, t: float, text: str) -> None:
        for pattern, lines in zip(self._patterns, (self.accepted, self.finished), strict=True):
            if (found := pattern.search(without_colours(text))) and found[1]:
                lines.append(JobLine(found[1], t, pod))
                self._recorder.waiter.notify()
