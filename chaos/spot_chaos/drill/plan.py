"""A scenario with its manifests read and checked: all that can be refused before there is a cluster."""

import secrets
import zlib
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
from spot_chaos.manifests.owners import OWNERS, owner_of
from spot_chaos.manifests.pod_specs import containers_of, pod_template
from spot_chaos.manifests.reader import read_manifests
from spot_chaos.manifests.reading import Reading
from spot_chaos.manifests.target import Target, check_runnable, find_target, replaced_images
from spot_chaos.manifests.way_in import WayIn, find_way_in
from spot_chaos.scenario.model import Scenario

# Kinds that are safe to run beside another drill's, each in its own namespace.
_NAMESPACED = {
    *("ConfigMap", "HorizontalPodAutoscaler", "Ingress", "LimitRange", "NetworkPolicy", "PersistentVolumeClaim"),
    *("PodDisruptionBudget", "ResourceQuota", "Role", "RoleBinding", "Secret", "Service", "ServiceAccount"),
    *("ScaledObject", *OWNERS),
}


def new_identity() -> str:
    return f"spot-chaos-{secrets.token_hex(4)}"


def read_for(scenario: Scenario, identity: str) -> Reading:
    if not scenario.manifests:
        raise BadInput(f"drill {scenario.name} names no manifests")
    return read_manifests(scenario, namespace=identity)


def full_title(manifest: Manifest, identity: str) -> str:
    """As --workload takes it. It is the same in every drill, though a chart is rendered into each one's namespace."""
    return str(manifest) if manifest.namespace in (None, identity) else f"{manifest.namespace}/{manifest}"


def owner_label(title: str) -> str:
    return f"{zlib.crc32(title.encode()):08x}"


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
    loads_probe: bool = False  # the path is the readiness probe's

    @classmethod
    def of(cls, scenario: Scenario, edit: Callable[[Target], None] | None = None) -> Plan:
        """`edit` may change the workload's body, as `tune` does to try a proposal."""
        if scenario.all:
            raise BadInput("only `spot-chaos run`, a scenario file and spot.run_all() take the option all")
        identity = new_identity()
        reading = read_for(scenario, identity)
        manifests = reading.whole()
        target = find_target(manifests, scenario)
        check_runnable(manifests, target, scenario)
        if edit:
            edit(target)
        return cls.for_target(identity, scenario, manifests, target, reading.warnings)

    @classmethod
    def for_target(
        cls, identity: str, scenario: Scenario, manifests: list[Manifest], target: Target, warnings: list[str]
    ) -> Plan:
        owner = owner_of(target.workload)
        if scenario.replicas and not owner.replicas_at:
            raise BadInput(f"--replicas: {target.workload} has no number of pods to set")
        if scenario.control and not owner.is_scaled:
            raise BadInput(f"--control needs a workload with replicas, and {target.workload} has none")
        replicas = scenario.nodes + 1 if owner.on_every_node else scenario.replicas
        workload = describe(target.workload, target.container, Inventory(manifests, {target.workload: replicas}))
        plan = cls(identity, scenario, manifests, target, workload, warnings)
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

    def label_of(self, manifest: Manifest) -> str:
        return owner_label(full_title(manifest, self.id))

    @property
    def owner(self) -> str:
        """The owner label of the workload's pods."""
        return self.label_of(self.target.workload)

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
