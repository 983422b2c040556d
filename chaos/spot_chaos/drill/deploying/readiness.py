"""Waiting for a deployment, and saying why a pod does not get ready."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from spot_chaos._util.errors import BadInput, Inconclusive, SpotChaosError
from spot_chaos._util.text import harmless
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod, epoch
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json, condition, is_ready, pod_path
from spot_chaos.kube.labels import OWNER, WORKLOAD
from spot_chaos.manifests.objects import dig
from spot_chaos.manifests.pod_specs import pod_template

_NO_IMAGE = re.compile(
    r"ErrImageNeverPull|InvalidImageName|ImagePullBackOff|ErrImagePull.*(not found|denied|lookup|no match for platform)"
)
_OTHER_ARCHITECTURE = re.compile("exec format error|no match for platform")
_CANNOT_START = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")
_PATIENCE_S = 15  # for the kubelet to try again, a volume to be provisioned, or an earlier drill's pods to make room


def _waiting(status: Json) -> str:
    waiting = status["state"].get("waiting", {})
    return f"{waiting.get('reason', '')}: {waiting.get('message', '')}"


def _has_failed(pod: TrackedPod) -> bool:
    return any(status["restartCount"] or _waiting(status).startswith(_CANNOT_START) for status in pod.statuses)


def _is_on_its_way(pod: TrackedPod) -> bool:
    return not (pod.ended or _has_failed(pod) or (_must_get_ready(pod) and is_ready(pod.body)))


def _must_get_ready(pod: TrackedPod) -> bool:
    return pod.of_workload or pod.body["spec"]["restartPolicy"] == "Always"


class MissingImage(BadInput):
    """A pod's image cannot be had."""


class _Expected(NamedTuple):
    """An object that must have so many ready pods."""

    namespace: str
    name: str
    pods: int


class Readiness:
    """Waits for a deployment's pods, and gives up early on those that can never get ready."""

    def __init__(self, api: Api, recorder: Recorder, pods: PodWatch, created: Iterable[Json], nodes: int) -> None:
        self._api, self._recorder, self._pods = api, recorder, pods
        self._excused_until: dict[str, float] = {}
        self._unschedulable_since: dict[str, float] = {}
        self._given_up: set[str] = set()
        self._expected: dict[str, _Expected] = {}  # by owner label
        for body in created:
            marks, metadata = dig(pod_template(body), "metadata", "labels") or {}, body["metadata"]
            if WORKLOAD in marks or body["kind"] in ("Deployment", "StatefulSet", "DaemonSet"):
                count = nodes if body["kind"] == "DaemonSet" else body["spec"].get("replicas", 1)
                self._expected[marks[OWNER]] = _Expected(metadata["namespace"], metadata["name"], count)

    def wait(self, seconds: float) -> None:
        for _, error in self.failures(seconds):
            raise error

    def failures(self, seconds: float) -> Iterator[tuple[str, SpotChaosError]]:
        """Each owner that is given up on, with the reason. It ends when the pods of all the others are ready."""
        began = time.time()
        while not self._recorder.waiter.within(0.5, lambda: not self._late_owners()):
            for owner, error in self._failing(time.time() - began, seconds):
                if owner not in self._given_up:
                    self._given_up.add(owner)
                    yield owner, error

    def _failing(self, waited_s: float, seconds: float) -> Iterator[tuple[str, SpotChaosError]]:
        for pod in self._living():
            if reason := self._hopeless(pod):
                yield pod.owner, (MissingImage if _NO_IMAGE.search(reason) else BadInput)(self._account(pod, reason))
        for owner in self._late_owners() if waited_s > _PATIENCE_S else ():
            if refusal := self._refusal(owner):
                yield owner, BadInput(f"Kubernetes cannot create the pods: {refusal}")
        if waited_s > seconds:
            late = [pod for pod in self._living() if not (pod.ended or is_ready(pod.body))]
            failed = {pod.owner for pod in late if _has_failed(pod)}
            for owner in sorted(self._late_owners(), key=lambda owner: owner not in failed):
                why = self.why_late(owner, [pod for pod in late if pod.owner == owner])
                yield owner, Inconclusive(f"waited {seconds:g} s for the pods (--ready-timeout)\n{why}".rstrip())

    def why_late(self, owner: str, late: list[TrackedPod]) -> str:
        if not late:
            return harmless(self._refusal(owner) or "")
        return self._account(max(late, key=_has_failed), "it was not ready in time")

    def _living(self) -> list[TrackedPod]:
        return [pod for pod in self._pods.living() if pod.owner not in self._given_up]

    def _late_owners(self) -> set[str]:
        pods = list(filter(_must_get_ready, self._living()))
        counts = Counter(pod.owner for pod in pods)
        short = {owner for owner, expected in self._expected.items() if counts[owner] < expected.pods}
        return (short - self._given_up) | {pod.owner for pod in pods if not is_ready(pod.body)}

    def _hopeless(self, pod: TrackedPod) -> str | None:
        """A pod may need another, as a service needs its database. Only a try after those are up is held against it."""
        if pod.of_workload and pod.ended:
            return "it ended before the drill began, so give it work that lasts longer"
        others = [
            each for each in self._living() if each is not pod and not (pod.of_workload and each.owner == pod.owner)
        ]
        if any(map(_is_on_its_way, others)):
            self._excused_until[pod.uid] = time.time()
        excused_until = self._excused_until.get(pod.uid, 0.0)
        for status in pod.statuses:
            waiting, before = _waiting(status), status.get("lastState", {}).get("terminated")
            cannot_start = waiting.startswith(_CANNOT_START) and time.time() > excused_until + _PATIENCE_S
            if cannot_start or _NO_IMAGE.match(waiting):
                return f"container {status['name']}: {waiting}"
            died = before if waiting.startswith("CrashLoopBackOff") else None
            if died and status["restartCount"] and epoch(died["finishedAt"]) > excused_until + _PATIENCE_S:
                return f"container {status['name']} keeps exiting, with {died['exitCode']} ({died.get('reason')})"
        reason = self.no_room_for(pod)
        return reason and f"it cannot be scheduled: {reason}"

    def no_room_for(self, pod: TrackedPod) -> str | None:
        scheduled = condition(pod.body, "PodScheduled")
        if scheduled.get("reason") != "Unschedulable":
            return None
        since = self._unschedulable_since.setdefault(pod.uid, time.time())
        return str(scheduled.get("message")) if time.time() > since + _PATIENCE_S else None

    def _refusal(self, owner: str) -> str | None:
        expected = self._expected.get(owner)
        if not expected or sum(pod.owner == owner for pod in self._pods.living()) >= expected.pods:
            return None
        events = self._events(expected.namespace, "reason=FailedCreate")
        own = re.compile(rf"{re.escape(expected.name)}(-\w+)?")  # a Deployment's is its ReplicaSet's
        return next((each["message"] for each in events if own.fullmatch(each["involvedObject"]["name"])), None)

    def _events(self, namespace: str, selector: str) -> list[Json]:
        return self._api.items(f"/api/v1/namespaces/{namespace}/events", fieldSelector=selector)

    def _account(self, pod: TrackedPod, reason: str) -> str:
        lines = [f"pod {pod.key} never got ready: {reason}", "Events:"]
        events = self._events(pod.body["metadata"]["namespace"], f"involvedObject.uid={pod.uid}")
        lines += [f"  {event.get('reason')}: {event.get('message')}" for event in events[-10:]]
        for status in pod.statuses:
            with suppress(Inconclusive):
                query = {"container": status["name"], "tailLines": 20, "limitBytes": 1 << 16}
                log = self._api.open("GET", f"{pod_path(pod.body)}/log", query=query).data.decode(errors="replace")
                lines += [f"Last lines of {status['name']}:", *(f"  {line}" for line in log.splitlines())]
        if any(map(_OTHER_ARCHITECTURE.search, lines)):
            lines.insert(1, "Its image is for another CPU architecture: build it for the nodes', with --platform.")
        return harmless(self._recorder.redactor.redact("\n".join(lines)))
