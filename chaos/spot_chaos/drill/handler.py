"""The built-in termination handler. It learns of a notice only by polling, as a real one does."""

import time
from collections.abc import Callable

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.threads import for_each
from spot_chaos.history.events import Eviction
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, ApiError, Json, can_move, pod_path
from spot_chaos.kube.taints import add_taint
from spot_chaos.metadata.reader import NoticeReader, Unreadable
from spot_chaos.scenario.clouds import CLOUDS, timing
from spot_chaos.scenario.model import Scenario

_POLL_S = 0.05
_RETRY_S = 5.0  # as `kubectl drain` waits, and so aws-node-termination-handler
_MOST_FAILED_READS = 5


class Handler:
    def __init__(self, api: Api, recorder: Recorder, scenario: Scenario, node: str, key: Callable[[Json], str]) -> None:
        self._api, self._recorder, self._node, self._key = api, recorder, node, key
        self._cloud = CLOUDS[scenario.cloud]
        _, self._eviction_delay_s = timing(scenario)
        self._node_died = False
        self._failed_reads = 0

    def stop(self) -> None:
        self._node_died = True
        self._recorder.waiter.notify()

    def _lives_on_after(self, seconds: float) -> bool:
        return not self._recorder.waiter.within(seconds, lambda: self._node_died)

    def run(self, endpoint: str) -> None:
        with NoticeReader(self._cloud.name, endpoint) as reader:
            while not self._noticed(reader):
                if not self._lives_on_after(_POLL_S):
                    return
        add_taint(self._api, self._node, {"key": self._cloud.taint, "effect": "NoSchedule"}, cordon=True)
        if self._lives_on_after(self._eviction_delay_s):
            pods = self._api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={self._node}")
            for_each(filter(can_move, pods), self._evict)

    def _noticed(self, reader: NoticeReader) -> bool:
        """One read can time out on a starved machine."""
        try:
            return reader.read()
        except Unreadable as error:
            self._failed_reads += 1
            if self._failed_reads < _MOST_FAILED_READS:
                return False
            raise Inconclusive(f"the metadata server stopped answering: {error}") from None

    def _evict(self, pod: Json) -> None:
        while True:
            attempt = self._attempt(pod)
            self._recorder.drill.emit(attempt)
            if attempt.status != 429 or not self._lives_on_after(_RETRY_S):
                return

    def _attempt(self, pod: Json) -> Eviction:
        attempt = Eviction(t=time.time(), pod=self._key(pod["metadata"]), status=0)
        options: Json = {"preconditions": {"uid": pod["metadata"]["uid"]}}
        try:
            if self._cloud.pod_grace_s is None:
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "deleteOptions": options}
                eviction["metadata"] = {"name": pod["metadata"]["name"]}
                attempt.status = self._api.open("POST", f"{pod_path(pod)}/eviction", body=eviction).status
            else:
                grace_s = int(min(self._cloud.pod_grace_s, pod["spec"]["terminationGracePeriodSeconds"]))
                attempt.status = self._api.open(
                    "DELETE", pod_path(pod), body=options | {"gracePeriodSeconds": grace_s}
                ).status
        except ApiError as error:
            causes = [cause.get("message", "") for cause in error.answer.get("details", {}).get("causes", [])]
            attempt.status, attempt.message = error.status, " ".join([error.message, *causes])
            if error.status not in (404, 409) and "disruptionbudget" not in attempt.message.lower().replace(" ", ""):
                raise
        return attempt
