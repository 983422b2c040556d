"""The plans of the workloads that are to share one deployment."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.images import local_images
from spot_chaos.drill.plan import Plan, full_title, new_identity, owner_label, read_for
from spot_chaos.fleet.members import FleetMember
from spot_chaos.kube.api import Json
from spot_chaos.kube.labels import OWNER
from spot_chaos.manifests.describe import container_keys
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.pod_specs import containers_of, pod_template
from spot_chaos.manifests.runnable import obstacles_of_each
from spot_chaos.manifests.target import Target, replaced_images, target_in
from spot_chaos.scenario.model import Scenario


class FleetManifests:
    """A fresh reading of the manifests, with every member's images, and without the objects that cannot run.

    `left_out` has the reason for each such object, by its full title. This class adds to it.
    """

    def __init__(self, members: Sequence[FleetMember], left_out: dict[str, str]) -> None:
        self.identity, self._members, self._left_out = new_identity(), members, left_out
        reading = read_for(members[0].scenario, self.identity)
        self._notes = list(reading.warnings)
        self._objects = {each: full_title(each, self.identity) for each in reading.whole()}
        self._by_title = {title: each for each, title in self._objects.items()}
        self._index()
        for member in members:
            if member.scenario.image and member.title not in left_out:
                self._swap_images(member)

    def _index(self) -> None:
        self._manifests = [each for each, title in self._objects.items() if title not in self._left_out]
        self._inventory = Inventory(self._manifests)

    def _swap_images(self, member: FleetMember) -> None:
        """Here and not as it is deployed, since it also runs while others are reclaimed."""
        workload = self._by_title[member.title]
        try:
            wanted = replaced_images(self._target(member.scenario.changed({"no_load": True})), member.scenario)
            containers = {each["name"]: each for each in containers_of(pod_template(workload.body))}
            if unknown := wanted.keys() - containers.keys():
                raise BadInput(f"--image names the container {min(unknown)!r}, which {workload} does not have")
        except BadInput as error:
            self.leave_out(workload, str(error))
            return
        for name, image in wanted.items():
            written, containers[name]["image"] = containers[name].get("image"), image
            self._notes.append(f"container {name} of {workload} ran {image} in place of {written}")

    def _target(self, scenario: Scenario) -> Target:
        return target_in(self._inventory, self._by_title[scenario.workload or ""], scenario)

    def _bound_to(self, workload: Manifest) -> set[Manifest]:
        """The Services, disruption budgets and autoscalers that act on its pods."""
        inventory = self._inventory
        selecting = {each for each, _ in (*inventory.services(workload), *inventory.disruption_budgets(workload))}
        return selecting | {scaling.autoscaler for scaling in inventory.scalings(workload)}

    def ties(self, member: FleetMember) -> set[str]:
        """Two workloads that have one of these in common affect each other's reclaim."""
        return {self._objects[each] for each in self._bound_to(self._by_title[member.title])}

    def leave_out(self, manifest: Manifest, reason: str) -> None:
        """With the workloads that it acts on, whose drills would otherwise show less than the truth."""
        for each in (manifest, *(one for one in self._inventory.workloads if manifest in self._bound_to(one))):
            self._left_out.setdefault(self._objects[each], reason)
        self._index()

    def leave_out_refused(self, body: Json, reason: str) -> bool:
        """Whether the object that the cluster refused is one of the manifests'."""
        kind, name, namespace = body["kind"], body["metadata"]["name"], body["metadata"].get("namespace")
        owner = dig(pod_template(body), "metadata", "labels", OWNER)  # a stand-in has another kind and name
        found = [
            each
            for each in self._manifests
            if owner_label(self._objects[each]) == owner
            or ((each.kind, each.name) == (kind, name) and each.namespace in (None, namespace))
        ]
        for manifest in found:
            self.leave_out(manifest, reason)
        return bool(found)

    def leave_out_unrunnable(self) -> None:
        """One round can lead to another, as when a workload needs a Secret that is broken."""
        drilled = {self._by_title[each.title]: dict[str, str]() for each in self._members if not each.skipped}
        while problems := list(obstacles_of_each(self._manifests, self._inventory, drilled)):
            for manifest, problem in problems:
                self.leave_out(manifest, problem)

    def leave_out_foreign_images(self) -> None:
        users: dict[str, list[Manifest]] = {}
        for workload in self._inventory.workloads:
            for container in containers_of(pod_template(workload.body)):
                users.setdefault(container.get("image", ""), []).append(workload)
        for image, workloads in users.items():
            try:
                local_images([image])
            except BadInput as error:
                for workload in workloads:
                    self.leave_out(workload, str(error))

    def shrink_all_but(self, group: Collection[FleetMember]) -> None:
        """A workload that is only there to be called needs one pod."""
        titles, ties = {each.title for each in group}, {tie for each in group for tie in self.ties(each)}
        for member in self._members:
            workload = self._by_title[member.title]
            stands_by = not member.skipped and member.title not in {*titles, *self._left_out}
            scales_freely = workload.kind == "Deployment" and not self._inventory.scalings(workload)
            replicas = dig(workload.body, "spec", "replicas") or 0
            if stands_by and scales_freely and replicas > 1 and ties.isdisjoint(self.ties(member)):
                workload.body["spec"]["replicas"] = 1
                self._notes.append(f"{workload} ran with 1 replica, as it was not reclaimed")

    def plan(self, member: FleetMember, notes: Sequence[str] = ()) -> Plan:
        """Raises BadInput for a workload that cannot be drilled."""
        if member.title in self._left_out:
            raise BadInput(self._left_out[member.title])
        scenario = member.scenario.changed({"image": ()})
        target = self._target(scenario)
        probe = _probe_request(scenario, target)
        absent = [f"{title} was left out, because it cannot run" for title in self._left_out]
        notes = [*notes, *dict.fromkeys(self._notes), *absent]
        plan = Plan.for_target(self.identity, scenario.changed(probe), self._manifests, target, notes)
        return replace(plan, loads_probe=bool(probe))


def _probe_request(scenario: Scenario, target: Target) -> dict[str, object]:
    """The options that send the readiness probe's request, where the scenario has none of its own."""
    if scenario.model_fields_set & {"path", "locustfile", "through", "protocol", "method", "body"}:
        return {}
    container = dig(target.workload.body, *container_keys(target.workload, target.container))
    probe = dig(container, "readinessProbe", "httpGet") or {}
    named = {port.get("name"): port["containerPort"] for port in container.get("ports") or []}
    if not probe or named.get(probe["port"], probe["port"]) != target.target_port or probe.get("scheme") == "HTTPS":
        return {}
    headers = {header["name"]: header["value"] for header in probe.get("httpHeaders") or []}
    return {"path": "/" + str(probe.get("path") or "").removeprefix("/"), "headers": headers | scenario.headers}
