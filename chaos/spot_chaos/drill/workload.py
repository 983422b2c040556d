"""One deployed workload that is to be reclaimed."""

import re
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from spot_chaos._util.errors import Inconclusive
from spot_chaos._util.text import without_colours
from spot_chaos.cluster.lease import KindLease
from spot_chaos.cluster.staging import StagingLease
from spot_chaos.drill.deploying.alterations import Altered, added_service, twin_of
from spot_chaos.drill.deploying.deployer import Deployer
from spot_chaos.drill.deploying.placement import Placement
from spot_chaos.drill.entries.direct import DirectEntry
from spot_chaos.drill.entries.protocol import Entry
from spot_chaos.drill.entries.through import ThroughEntry
from spot_chaos.drill.entries.url import UrlEntry
from spot_chaos.drill.evidence.endpoints import EndpointWatch
from spot_chaos.drill.evidence.pods import TrackedPod
from spot_chaos.drill.plan import Plan
from spot_chaos.history.recorder import Recorder
from spot_chaos.judge.lines import SPRING_BOOT
from spot_chaos.kube.api import pod_path
from spot_chaos.manifests.owners import owner_of

if TYPE_CHECKING:
    from spot_chaos.drill.deployment import Deployment


class DrillPart(NamedTuple):
    """What one workload's drill brings to a deployment. `watchers` receives what must stop before it is judged."""

    plan: Plan
    recorder: Recorder
    watchers: ExitStack


class DeployedWorkload:
    """One workload that is to be reclaimed: where its pods go, and the load's way in to them."""

    entry: Entry

    def __init__(self, deployment: Deployment, part: DrillPart, altered: Altered, deployer: Deployer) -> None:
        self.deployment, self.plan, self.recorder = deployment, part.plan, part.recorder
        api, lease, pods, plan, recorder = deployment.api, deployment.lease, deployment.pods, part.plan, part.recorder

        def watch(service: str, *, recorded: bool) -> EndpointWatch:
            endpoints = EndpointWatch(api, plan, recorder, pods, service, recorded=recorded)
            part.watchers.callback(endpoints.stop)
            return endpoints

        service = plan.target.service
        lagging = {each.name: watch(twin_of(each.name), recorded=each is service) for each in altered.lagging}
        name = service.name if service else added_service(plan)
        self._endpoints = lagging.get(name) or watch(name, recorded=True)
        if isinstance(lease, StagingLease):
            self.entry = UrlEntry(lease.url, recorder.waiter)
        else:
            assert isinstance(lease, KindLease)
            if plan.way_in:
                self.entry = ThroughEntry(api, lease, plan, recorder, pods, lagging, deployer)
            else:
                self.entry = DirectEntry(api, lease, plan, recorder, pods, self._endpoints, deployer)
        self._is_job = owner_of(plan.target.workload).runs_to_completion
        self.placement = Placement(api, deployment.site, plan, recorder, pods, deployment.has_ended)
        self.placement.doom_next(0 if plan.scenario.control else plan.doomed_pods)

    def serving_pods(self) -> list[TrackedPod]:
        return self.deployment.pods.serving(self.plan.owner)

    def has_stopped(self, pod: TrackedPod) -> bool:
        """The kubelet reports that a second or more later. Only a Job needs its report, to count the pod."""
        return pod.ended if self._is_job else self.deployment.witness.has_exited(pod)

    def wait_all_over(self, pods: list[TrackedPod], deadline: float) -> bool:
        """Whether, before the deadline, these pods of it had ended and routing had left them."""
        keys = {pod.key for pod in pods}

        def ended() -> bool:
            return all(map(self.has_stopped, pods)) and keys.isdisjoint(self._endpoints.routes.ready)

        if not self.recorder.waiter.within(deadline - time.time(), ended):
            return False
        self.deployment.witness.wait_exits_seen(pods, deadline)
        return self.entry.wait_away_from(keys, deadline)

    def runs_spring_boot(self) -> bool:
        query = {"container": self.plan.target.container, "limitBytes": 1 << 16}
        with suppress(Inconclusive, IndexError):
            log = self.deployment.api.open("GET", f"{pod_path(self.serving_pods()[0].body)}/log", query=query).data
            return bool(re.search(SPRING_BOOT, without_colours(log.decode(errors="replace"))))
        return False
