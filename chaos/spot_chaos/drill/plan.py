"""A scenario with its manifests read and checked: all that can be refused before there is a cluster."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

from spot_chaos._util.errors import BadInput
from spot_chaos.history.facts import Workload
from spot_chaos.judge.kinds import check_waivers
from spot_chaos.load.planning import check_load
from spot_chaos.load.protocols import with_protocol_of_port
from spot_chaos.manifests.describe import describe
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.owners import OWNERS
from spot_chaos.manifests.pod_specs import containers_of, pod_template
from spot_chaos.manifests.reader import read_manifests
from spot_chaos.manifests.target import Target, check_runnable, find_target, replaced_images
from spot_chaos.manifests.way_in import WayIn, find_way_in
from spot_chaos.scenario.model import Scenario

# Kinds that are safe to run beside another drill's, each in its own namespace.
_NAMESPACED = {
    *("ConfigMap", "CronJob", "DaemonSet", "HorizontalPodAutoscaler", "Ingress", "Job", "LimitRange"),
    *("NetworkPolicy", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget", "ResourceQuota", "Role", "RoleBinding"),
    *("Secret", "Service", "ServiceAccount", "ScaledObject", *OWNERS),
}


@dataclass(frozen=True)
class Plan:
    """One drill's scenario, its manifests, and the workload that it reclaims."""

    id: str  # also the name of the drill's fresh namespace
    scenario: Scenario
    manifests: list[Manifest]
    target: Target
    workload: Workload
    warnings: list[str]  # about the manifests
    way_in: WayIn | None = None  # with --through

    @classmethod
    def of(cls, scenario: Scenario, edit: Callable[[Target], None] | None = None) -> Plan:
        """`edit` may change the workload's body, as `tune` does to try a proposal."""
        if not scenario.manifests:
            raise BadInput(f"drill {scenario.name} names no manifests")
        identity = f"spot-chaos-{secrets.token_hex(4)}"
        reading = read_manifests(scenario, namespace=identity)
        manifests = reading.whole()
        target = find_target(manifests, scenario)
        check_runnable(manifests, target, scenario)
        if edit:
            edit(target)
        inventory = Inventory(manifests, {target.workload: scenario.replicas})
        workload = describe(target.workload, target.container, inventory)
        plan = cls(identity, scenario, manifests, target, workload, reading.warnings)
        if scenario.through:
            plan = plan._through(scenario.through)
        port = plan.way_in.port if plan.way_in else target.service_port or {}
        scenario = with_protocol_of_port(
            plan.scenario, name=port.get("name") or "", app_protocol=port.get("appProtocol") or ""
        )
        plan = replace(plan, scenario=scenario)
        plan.check_expectations(scenario)
        if not scenario.no_load and (scenario.protocol != "grpc" or "path" in scenario.model_fields_set):
            check_load(scenario, pods=plan.workload.replicas)  # a test may name its gRPC method later
        if plan.doomed_pods > plan.workload.replicas:
            raise BadInput(f"doomed_pods is {plan.doomed_pods}, but {target.workload} has {plan.workload.replicas}")
        return plan

    def _through(self, name: str) -> Plan:
        if not self.target.target_port:
            raise BadInput(f"--through: {self.target.workload} has no port to send requests to")
        way_in = find_way_in(self.manifests, name, self.target.workload, self.namespace)
        # The user's own Ingresses would be rivals of the one that stands in.
        kept = [each for each in self.manifests if not (way_in.added and each.kind == "Ingress")]
        return replace(self, manifests=kept + way_in.added, warnings=self.warnings + way_in.notes, way_in=way_in)

    def check_expectations(self, scenario: Scenario) -> None:
        """A test may still change these after the deployment."""
        check_waivers(scenario)
        names = [container.name for container in self.workload.containers]
        named = {pattern.container for pattern in (*scenario.marker, *scenario.failure_line) if pattern.container}
        if unknown := named - set(names):
            raise BadInput(f"{self.target.workload} has no container {min(unknown)!r}: choose from {', '.join(names)}")

    @property
    def doomed_pods(self) -> int:
        if self.scenario.doomed_pods is None:
            return min(self.scenario.nodes, self.workload.replicas)
        return self.scenario.doomed_pods

    @property
    def namespace(self) -> str:
        """The workload's. Objects that name none join it."""
        service = self.target.service
        as_kubectl_would = "default" if any(each.namespace == "default" for each in self.manifests) else None
        return self.target.workload.namespace or (service and service.namespace) or as_kubectl_would or self.id

    @property
    def runs_alone(self) -> bool:
        return any(each.kind not in _NAMESPACED or each.namespace not in (None, self.id) for each in self.manifests)

    @property
    def swapped_images(self) -> dict[str, str]:
        """By container of the workload."""
        return replaced_images(self.target, self.scenario)

    @property
    def images(self) -> set[str]:
        images = set()
        for manifest in Inventory(self.manifests).deployed:
            swapped = self.swapped_images if manifest is self.target.workload else {}
            for container in containers_of(pod_template(manifest.body)):
                images.add(swapped.get(container["name"]) or container.get("image", ""))
        return images - {""}
