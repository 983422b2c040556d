"""Choosing each workload pod's node. Pods are born behind a scheduling gate, which is lifted one pod at a time."""

import itertools
import time

from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.alterations import confine, on_node, out_of_harm
from spot_chaos.history.recorder import Recorder
from spot_chaos.kube.api import Api, ApiError, Json, pod_path
from spot_chaos.kube.labels import PLACEMENT_GATE


class Placement:
    def __init__(self, api: Api, site: Site, recorder: Recorder) -> None:
        self._api, self._site, self._recorder = api, site, recorder
        self._doomed_seats: list[str] = []
        self._seen: set[str] = set()
        self.delay_s = 0.0

    def doom_next(self, pods: int) -> None:
        self._doomed_seats = list(itertools.islice(itertools.cycle(self._site.doomed), pods))

    def consider(self, pod: Json) -> None:
        gates = pod["spec"].get("schedulingGates", [])
        others = [gate for gate in gates if gate["name"] != PLACEMENT_GATE]
        if others == gates or pod["metadata"]["uid"] in self._seen:
            return
        self._seen.add(pod["metadata"]["uid"])
        where = on_node(self._doomed_seats.pop(0)) if self._doomed_seats else out_of_harm(self._site)
        spec = {"schedulingGates": others, "affinity": confine(pod["spec"], [where])}
        due = time.time() + self.delay_s
        self._recorder.spawn(lambda: self._release(pod, spec, due))

    def _release(self, pod: Json, spec: Json, due: float) -> None:
        self._recorder.waiter.sleep_until(due)
        try:
            self._api.merge(pod_path(pod), {"metadata": {"uid": pod["metadata"]["uid"]}, "spec": spec})
        except ApiError as error:
            if error.status != 409:  # a StatefulSet has given the name to a newer pod
                raise
