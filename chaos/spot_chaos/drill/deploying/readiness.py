"""Waiting for a deployment, and saying why a pod does not get ready."""

import re
import time
from contextlib import suppress

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.text import harmless
from spot_chaos.drill.evidence.pods import PodWatch, TrackedPod, epoch
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, Json, condition, is_ready, pod_path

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
    is_job = pod.body["spec"]["restartPolicy"] != "Always"
    return not pod.ended and (is_job or not is_ready(pod.body)) and not _has_failed(pod)


class Readiness:
    """Waits for a deployment's pods, and gives up early on one that can never get ready."""

    def __init__(
        self, api: Api, recorder: Recorder, pods: PodWatch, created: list[tuple[str, Json]], nodes: int
    ) -> None:
        self._api, self._recorder, self._pods = api, recorder, pods
        self._excused_until: dict[str, float] = {}
        self._unschedulable_since: dict[str, float] = {}
        self._owners = [path for path, body in created if body["kind"] in ("Deployment", "StatefulSet", "DaemonSet")]
        sizes = (body["spec"]["replicas"] for _, body in created if body["kind"] in ("Deployment", "StatefulSet"))
        self._expected = sum(sizes) + nodes * sum(body["kind"] == "DaemonSet" for _, body in created)

    def wait(self, seconds: float) -> None:
        began = time.time()
        while not self._recorder.waiter.within(0.5, self._all_ready):
            for pod in self._pods.living():
                if reason := self._hopeless(pod):
                    raise BadInput(self._account(pod, reason))
            if time.time() - began > _PATIENCE_S and (refusal := self._refusal()):
                raise BadInput(f"Kubernetes cannot create the pods: {refusal}")
            if time.time() - began > seconds:
                late = [pod for pod in self._pods.living() if not (pod.ended or is_ready(pod.body))]
                raise Inconclusive(
                    f"waited {seconds:g} s for the pods (--ready-timeout)\n{self.why_late(late)}".rstrip()
                )

    def why_late(self, late: list[TrackedPod]) -> str:
        if not late:
            return harmless(self._refusal() or "")
        return self._account(max(late, key=_has_failed), "it was not ready in time")

    def _all_ready(self) -> bool:
        serving = [pod for pod in self._pods.living() if pod.body["spec"]["restartPolicy"] == "Always"]
        return len(serving) >= self._expected and all(is_ready(pod.body) for pod in serving)

    def _hopeless(self, pod: TrackedPod) -> str | None:
        """A pod may need another, as a service needs its database. Only a try after those are up is held against it."""
        others = [
            each for each in self._pods.living() if each is not pod and not (each.of_workload and pod.of_workload)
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

    def _refusal(self) -> str | None:
        if len(self._pods.living()) >= self._expected:
            return None
        namespaces = {path.split("/")[5] for path in self._owners}
        events = [event for each in namespaces for event in self._events(each, "reason=FailedCreate")]
        mine = {path.rpartition("/")[2] for path in self._owners}
        return next(
            (each["message"] for each in events if each["involvedObject"]["name"].startswith(tuple(mine))), None
        )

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
