"""Typed views of the few Kubernetes fields that are read here. fields.py checks the others."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=2**31)]
PortNumber = Annotated[int, Meta(ge=0, le=65535)]
Share = Count | Annotated[str, Meta(pattern=r"^[0-9]{1,3}%$")]


class View(Struct, rename="camel", frozen=True):
    """A part of a Kubernetes object. Each subclass has those fields of its namesake in the API that are read here."""


class Metadata(View, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class Object(View, frozen=True):
    """What every object has."""

    api_version: str
    kind: str
    metadata: Metadata


class Reference(View, frozen=True):
    """A ConfigMap or a Secret, or one key of it, that a container takes variables from."""

    name: str = ""
    key: str | None = None
    optional: bool = False


class ValueFrom(View, frozen=True):
    config_map_key_ref: Reference | None = None
    secret_key_ref: Reference | None = None


class Variable(View, frozen=True):
    """One of a container's environment variables."""

    name: str
    value: str = ""
    value_from: ValueFrom | None = None


class EnvFrom(View, frozen=True):
    prefix: str = ""
    config_map_ref: Reference | None = None
    secret_ref: Reference | None = None


class Exec(View, frozen=True):
    command: list[str] = []


class Sleep(View, frozen=True):
    seconds: Count = 0


class Call(View, frozen=True):
    """An `httpGet` or `tcpSocket` action."""

    port: PortNumber | str


class Probe(View, frozen=True):
    http_get: Call | None = None
    tcp_socket: Call | None = None


class Hook(Probe, frozen=True):
    """A preStop or postStart action."""

    exec: Exec | None = None
    sleep: Sleep | None = None


class Lifecycle(View, frozen=True):
    pre_stop: Hook | None = None
    post_start: Hook | None = None
    stop_signal: str = ""


class ContainerPort(View, frozen=True):
    container_port: PortNumber
    name: str = ""
    protocol: str = "TCP"


class Resources(View, frozen=True):
    limits: dict[str, str | int | float] = {}


class ContainerSpec(View, frozen=True):
    name: str
    image: str = ""
    command: list[str] = []
    args: list[str] = []
    env: list[Variable] = []
    env_from: list[EnvFrom] = []
    ports: list[ContainerPort] = []
    resources: Resources = Resources()
    readiness_probe: Probe = Probe()
    lifecycle: Lifecycle = Lifecycle()
    restart_policy: str = ""


class KeyToPath(View, frozen=True):
    key: str


class Mounted(View, frozen=True):
    """The ConfigMap, Secret or claim behind a volume."""

    name: str = ""
    secret_name: str = ""
    claim_name: str = ""
    items: list[KeyToPath] = []
    optional: bool = False


class Projection(View, frozen=True):
    """A ConfigMap or a Secret that is mounted as files."""

    config_map: Mounted | None = None
    secret: Mounted | None = None


class Projected(View, frozen=True):
    sources: list[Projection] = []


class Volume(Projection, frozen=True):
    name: str = ""
    projected: Projected = Projected()
    persistent_volume_claim: Mounted | None = None


class PodSpec(View, frozen=True):
    containers: Annotated[list[ContainerSpec], Meta(min_length=1)]
    init_containers: list[ContainerSpec] = []
    termination_grace_period_seconds: Count = 30
    service_account_name: str = ""
    service_account: str = ""
    volumes: list[Volume] = []

    @property
    def running_containers(self) -> list[ContainerSpec]:
        """The containers, then the native sidecars."""
        return [*self.containers, *(one for one in self.init_containers if one.restart_policy == "Always")]


class PodTemplate(View, frozen=True):
    spec: PodSpec
    metadata: Metadata = Metadata()


class RolloutServices(View, frozen=True):
    """The Service of a Rollout's strategy that takes the live traffic."""

    active_service: str = ""
    stable_service: str = ""


class Strategy(View, frozen=True):
    blue_green: RolloutServices = RolloutServices()
    canary: RolloutServices = RolloutServices()


class ControllerSpec(View, frozen=True):
    template: PodTemplate
    replicas: Count | None = None
    strategy: Strategy = Strategy()
    volume_claim_templates: list[dict[str, Any]] = []


class Controller(View, frozen=True):
    """An object with a pod template in its spec, such as a Deployment."""

    spec: ControllerSpec


class ServicePort(View, frozen=True):
    port: PortNumber
    target_port: PortNumber | str = 0
    name: str = ""
    protocol: str = "TCP"
    app_protocol: str = ""


class ServiceSpec(View, frozen=True, rename={"cluster_ip": "clusterIP"}):
    selector: dict[str, str] = {}
    ports: list[ServicePort] = []
    cluster_ip: str = ""
    type: str = "ClusterIP"


class Service(View, frozen=True):
    spec: ServiceSpec = ServiceSpec()


class Requirement(View, frozen=True):
    """One of a selector's `matchExpressions`."""

    key: str
    operator: Annotated[str, Meta(pattern="^(In|NotIn|Exists|DoesNotExist)$")]
    values: list[str] = []

    def holds(self, labels: dict[str, str]) -> bool:
        if self.operator in ("In", "NotIn"):
            return (labels.get(self.key) in self.values) == (self.operator == "In")
        return (self.key in labels) == (self.operator == "Exists")


class Selector(View, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: list[Requirement] = []

    def selects(self, labels: dict[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(one.holds(labels) for one in self.match_expressions)


class DisruptionBudgetSpec(View, frozen=True):
    selector: Selector | None = None
    min_available: Share | None = None
    max_unavailable: Share | None = None


class PodDisruptionBudget(View, frozen=True):
    spec: DisruptionBudgetSpec = DisruptionBudgetSpec()


class ObjectReference(View, frozen=True):
    name: str
    kind: str = "Deployment"


class AutoscalerSpec(View, frozen=True):
    scale_target_ref: ObjectReference
    min_replicas: Count = 1


class Autoscaler(View, frozen=True):
    spec: AutoscalerSpec


class ScaledObjectSpec(View, frozen=True):
    scale_target_ref: ObjectReference
    min_replica_count: Count = 0


class ScaledObject(View, frozen=True):
    """KEDA's autoscaler."""

    spec: ScaledObjectSpec
    metadata: Metadata


class Data(View, frozen=True):
    """A ConfigMap or a Secret."""

    data: dict[str, str] = {}
    string_data: dict[str, str] = {}
    binary_data: dict[str, str] = {}

    @property
    def entries(self) -> dict[str, str]:
        return self.binary_data | self.data | self.string_data
