"""What must change for manifests to run in a drill. Grace periods, hooks, commands and probes never do."""

import copy
import zlib
from collections.abc import Iterator, Sequence

from spot_chaos._util.phrases import counted
from spot_chaos.cluster.metadata_addresses import ENDPOINT
from spot_chaos.cluster.protocols import Site
from spot_chaos.drill.deploying.requests import fit_requests
from spot_chaos.drill.deploying.volumes import localise_volumes
from spot_chaos.drill.plan import Plan
from spot_chaos.kube import labels
from spot_chaos.kube.api import Json
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.owners import SCALED_OWNERS, owner_of
from spot_chaos.manifests.pod_specs import child, containers_of, pod_template
from spot_chaos.scenario.clouds import CLOUDS

_GC_LOG = "-Xlog:gc,gc+phases:stdout:utctime,uptime,level,tags"
_PLACEMENT_RULES = ("nodeName", "nodeSelector", "affinity", "topologySpreadConstraints")


def added_service(plan: Plan) -> str:
    return f"spot-chaos-workload-{plan.owner}"


def twin_of(service: str) -> str:
    return f"spot-chaos-live-{zlib.crc32(service.encode()):08x}"


def confine(spec: Json, alternatives: list[list[Json]]) -> Json:
    """The pod's affinity, further limited to nodes whose fields meet one of these lists of requirements."""
    affinity: Json = copy.deepcopy(spec.get("affinity") or {})
    required = affinity.setdefault("nodeAffinity", {}).setdefault("requiredDuringSchedulingIgnoredDuringExecution", {})
    required["nodeSelectorTerms"] = [
        {**term, "matchFields": [*term.get("matchFields", []), *fields]}
        for term in required.get("nodeSelectorTerms") or [{}]
        for fields in alternatives
    ]
    return affinity


def on_node(name: str) -> list[Json]:
    return [{"key": "metadata.name", "operator": "In", "values": [name]}]


def out_of_harm(site: Site) -> list[Json]:
    if site.survivor:
        return on_node(site.survivor)
    return [{"key": "metadata.name", "operator": "NotIn", "values": [name]} for name in site.doomed]


class Altered:
    """Copies of the plan's objects, ready to create, and a note of each alteration for the report.

    `others` are the plans of more workloads in the same manifests, which are reclaimed with the first.
    """

    def __init__(self, plan: Plan, site: Site, others: Sequence[Plan] = ()) -> None:
        self._plan, self._site = plan, site
        self._plans = {each.target.workload: each for each in (plan, *others)}
        self.notes: list[str] = []
        self.objects: list[Json] = []
        self._note(f"objects that name no namespace went into {plan.namespace}")
        self._note("pods were labelled, and placed on the drill's nodes")
        self._inventory = Inventory(plan.manifests, {one: its.scenario.replicas for one, its in self._plans.items()})
        left_out = {autoscaler for each in self._plans.values() for autoscaler in self._autoscalers_left_out(each)}
        self.lagging = [each for each, _ in self._inventory.services(plan.target.workload) if plan.way_in]
        for manifest in self._inventory.deployed:
            if manifest in self.lagging:
                self._add_lagging(manifest)
            elif manifest not in left_out:
                self._add(self._deployable(manifest), manifest)
        for each in self._plans.values():
            if each.target.service is None and each.target.target_port:
                self._add_service(each)
        if site.survivor:
            self.notes += localise_volumes(self.objects) + fit_requests(self.objects, site.capacity)

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _autoscalers_left_out(self, plan: Plan) -> Iterator[Manifest]:
        """Only a HorizontalPodAutoscaler whose minimum the drill starts with is sure not to take pods away."""
        for scaling in self._inventory.scalings(plan.target.workload):
            if plan.scenario.replicas or scaling.wakes:
                self._note(f"{scaling.autoscaler} was left out, so that the replicas stay as they are")
                yield scaling.autoscaler

    def _deployable(self, manifest: Manifest) -> Json:
        body, plan = copy.deepcopy(manifest.body), self._plans.get(manifest)
        if not (plan or manifest.is_a(*SCALED_OWNERS)):
            return body
        owner, replicas = owner_of(manifest), self._inventory.replicas(manifest)
        if (keys := owner.replicas_at) and replicas != (1 if (written := dig(body, *keys)) is None else written):
            subject = "the workload" if plan and len(self._plans) == 1 else manifest
            if plan and plan.scenario.replicas:
                self._note(f"{subject} ran with {counted(replicas, 'replica')}, as --replicas asked")
            else:
                self._note(f"{subject} started with its autoscaler's {counted(replicas, 'replica')}")
            dig(body, *keys[:-1])[keys[-1]] = replicas
        if manifest.lender:
            self._note(f"{manifest.lender} only lent its pod template to {manifest}, and ran no pods of its own")
        body, note = owner.deployable(body)
        if note:
            self._note(note)
        return body

    def _add(self, body: Json, manifest: Manifest | None = None) -> None:
        title = f"{body['kind']}/{body['metadata']['name']}"
        if self._site.survivor and body["kind"] == "NetworkPolicy":
            self._note(f"{title} was left out, because the load comes from outside the cluster")
            return
        for exported in ("resourceVersion", "uid", "ownerReferences", "managedFields"):
            body["metadata"].pop(exported, None)
        child(body["metadata"], "labels")[labels.DRILL] = self._plan.id
        if self._site.survivor and body["kind"] == "Service":
            self._keep_inside(title, child(body, "spec"))
        if body["kind"] in ("RoleBinding", "ClusterRoleBinding"):
            self._follow_accounts(title, body.get("subjects") or [])
        if manifest and (template := pod_template(body)):
            for offspring in (template, *(dig(body, "spec", "volumeClaimTemplates") or [])):
                child(child(offspring, "metadata"), "labels")[labels.DRILL] = self._plan.id
            template["metadata"]["labels"][labels.OWNER] = self._plan.label_of(manifest)
            if plan := self._plans.get(manifest):
                self._alter_workload(plan, template)
            self._place(title, body["kind"], template["spec"], is_workload=plan is not None)
            if self._site.survivor:
                self._fit_for_kind(template)
        self.objects.append(body)

    def _follow_accounts(self, title: str, subjects: list[Json]) -> None:
        """A binding has to spell out `default` for an account that names no namespace."""
        moved = {each.name for each in self._plan.manifests if each.kind == "ServiceAccount" and not each.namespace}
        moved |= set() if self._plan.target.workload.namespace else {"default"}
        for subject in subjects:
            account = subject.get("kind"), subject.get("namespace")
            if account == ("ServiceAccount", "default") and subject.get("name") in moved:
                self._note(f"{title} followed its service account into {self._plan.namespace}")
                subject["namespace"] = self._plan.namespace

    def _keep_inside(self, title: str, spec: Json) -> None:
        if spec.get("clusterIP", "None") != "None":
            self._note(f"{title} lost its fixed address")
            del spec["clusterIP"]
            spec.pop("clusterIPs", None)
        if spec.get("type") in ("NodePort", "LoadBalancer"):
            self._note(f"{title} became a ClusterIP Service")
            spec["type"] = "ClusterIP"
            for key in [key for key in spec if "oadBalancer" in key or key.startswith(("external", "healthCheck"))]:
                del spec[key]
            for port in spec.get("ports") or []:
                port.pop("nodePort", None)

    def _alter_workload(self, plan: Plan, template: Json) -> None:
        template["metadata"]["labels"][labels.WORKLOAD] = "true"
        for container in containers_of(template):
            if image := plan.swapped_images.get(container["name"]):
                self._note(f"container {container['name']} ran {image} in place of {container.get('image')}")
                container["image"] = image
            if plan.scenario.gc_log and container["name"] == plan.target.container:
                # JAVA_TOOL_OPTIONS is often set by the image or a ConfigMap, where it cannot be appended to.
                self._note("the JVM's GC log was turned on, through _JAVA_OPTIONS")
                variables = container.get("env") or []
                earlier = "$(_JAVA_OPTIONS) " if any(each["name"] == "_JAVA_OPTIONS" for each in variables) else ""
                container["env"] = [*variables, {"name": "_JAVA_OPTIONS", "value": earlier + _GC_LOG}]

    def _place(self, title: str, kind: str, spec: Json, *, is_workload: bool) -> None:
        if self._site.survivor and (dropped := [rule for rule in _PLACEMENT_RULES if spec.pop(rule, None)]):
            self._note(f"{title} lost its {' and '.join(dropped)}")
        tolerated = [labels.CAPACITY, labels.CONTROL_PLANE] if self._site.survivor else [labels.CAPACITY]
        spec["tolerations"] = [
            *(spec.get("tolerations") or []),
            *({"key": key, "operator": "Exists"} for key in tolerated),
        ]
        if is_workload:
            spec["schedulingGates"] = [*(spec.get("schedulingGates") or []), {"name": labels.PLACEMENT_GATE}]
        if kind == "DaemonSet" or not is_workload:
            doomed = [on_node(name) for name in self._site.doomed if kind == "DaemonSet"]
            spec["affinity"] = confine(spec, [out_of_harm(self._site), *doomed])

    def _fit_for_kind(self, template: Json) -> None:
        for hostname, address in CLOUDS[self._plan.scenario.cloud].hostnames.items():
            self._note(f"{hostname} became a host alias of {address}")
            aliases = template["spec"].get("hostAliases") or []
            template["spec"]["hostAliases"] = [*aliases, {"ip": address, "hostnames": [hostname]}]
        self._note(f"containers got SPOT_CHAOS_METADATA_URL={ENDPOINT}")
        for container in containers_of(template):
            container["env"] = [{"name": "SPOT_CHAOS_METADATA_URL", "value": ENDPOINT}, *(container.get("env") or [])]
            if container.get("image") in self._site.local_images:
                self._note(f"{container['image']} was copied from the local engine, and never pulled")
                container["imagePullPolicy"] = "Never"

    def _add_lagging(self, service: Manifest) -> None:
        """A headless twin takes over its selector, and the drill copies the twin's endpoints back after the lag."""
        body, spec = copy.deepcopy(service.body), service.body["spec"]
        del body["spec"]["selector"]
        self._note(f"{service} followed its pods after the routing lag")
        self._add(body)
        ports = [{key: value for key, value in port.items() if key != "nodePort"} for port in spec.get("ports") or []]
        kept = {key: spec[key] for key in ("selector", "publishNotReadyAddresses") if key in spec}
        metadata = {"name": twin_of(service.name)} | ({"namespace": service.namespace} if service.namespace else {})
        twin = {"apiVersion": "v1", "kind": "Service", "metadata": metadata}
        self._add(twin | {"spec": {**kept, "clusterIP": "None", "ports": ports}})

    def _add_service(self, plan: Plan) -> None:
        self._note(f"a Service for port {plan.target.target_port} was added")
        spec = {
            "selector": {labels.DRILL: plan.id, labels.OWNER: plan.owner},
            "ports": [{"port": plan.target.target_port}],
        }
        metadata = {"name": added_service(plan), "namespace": plan.namespace}
        self._add({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
