"""What would keep a fresh cluster from running the manifests, found before one is made."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spot_chaos.manifests import schema
from spot_chaos.manifests.built_in import REMOVED_VERSIONS
from spot_chaos.manifests.documents import Key
from spot_chaos.manifests.inventory import Inventory
from spot_chaos.manifests.objects import Manifest, dig
from spot_chaos.manifests.owners import OWNERS
from spot_chaos.manifests.secrets import from_base64

_IN_EVERY_NAMESPACE = {("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default")}
_IMAGE = re.compile(r"(?!.*://)[A-Za-z0-9\[][\w.:/@\[\]-]*")


class _Need(NamedTuple):
    """An object, or some keys of one, without which a pod cannot start."""

    kind: str
    name: str
    keys: Sequence[str]
    at: tuple[Key, ...]  # in the pod's spec


def obstacles(
    manifests: Sequence[Manifest], workload: Manifest, new_images: Mapping[str, str], replicas: int | None
) -> Iterator[str]:
    inventory = Inventory(manifests, {workload: replicas})
    yield from _of_workload(workload, inventory, new_images)
    yield from (problem for _, problem in obstacles_of_each(manifests, inventory, {workload: new_images}))


def obstacles_of_each(
    manifests: Sequence[Manifest], inventory: Inventory, new_images: Mapping[Manifest, Mapping[str, str]]
) -> Iterator[tuple[Manifest, str]]:
    """`new_images` has a key for each workload that is drilled. A CronJob runs no pod unless it is one."""
    for manifest in manifests:
        yield from ((manifest, problem) for problem in _of_object(manifest))
    # A chart's install hook may create a Secret that its arguments name.
    jobs = [one for job in inventory.of_kind("Job") for one in job.pod.spec.containers]
    made_by_jobs = {name for one in jobs for word in one.command + one.args for name in re.findall(r"[\w.-]+", word)}
    for owner in inventory.of_kind(*OWNERS, "ReplicaSet"):
        if owner.kind == "CronJob" and owner not in new_images:
            continue
        spec_keys = owner.pod_spec_at
        yield from ((owner, problem) for problem in _bad_images(owner, spec_keys, new_images.get(owner, {})))
        for need in _needs(owner):
            if (need.kind != "Secret" or need.name not in made_by_jobs) and (lack := _lack(need, owner, inventory)):
                yield owner, f"{owner.where(*spec_keys, *need.at)}: {owner} needs {lack}"


def _of_workload(workload: Manifest, inventory: Inventory, new_images: Mapping[str, str]) -> Iterator[str]:
    if inventory.replicas(workload) == 0:
        place = inventory.place_of_replicas(workload)
        where = f"{place.file}:{place.line}" if place else workload.origin
        yield f"{where}: {workload} has 0 replicas, so there is no pod to reclaim: give --replicas"
    spec = workload.pod.spec
    names = [one.name for one in spec.containers + spec.init_containers]
    for name in new_images:
        if name not in names:
            yield f"--image names the container {name!r}, but {workload} has only {', '.join(names)}"


def _of_object(manifest: Manifest) -> Iterator[str]:
    if (version := manifest.body["apiVersion"]) in REMOVED_VERSIONS:
        release, successor = REMOVED_VERSIONS[version]
        where = manifest.where("apiVersion")
        yield f"{where}: {manifest} uses {version}, which Kubernetes {release} and later do not serve: use {successor}"
    if not dig(manifest.body, "metadata", "name"):
        yield f"{manifest.where('metadata')}: {manifest} has only a generateName, and cannot be applied: give it a name"
    if manifest.is_a("Secret"):
        for key, encoded in manifest.view(schema.Data).data.items():
            try:
                from_base64(encoded)
            except ValueError:
                yield f"{manifest.where('data', key)}: {key!r} of {manifest} is not base64: put it under stringData"


def _containers(spec: schema.PodSpec) -> Iterator[tuple[tuple[Key, ...], schema.ContainerSpec]]:
    for field, containers in [("containers", spec.containers), ("initContainers", spec.init_containers)]:
        for index, container in enumerate(containers):
            yield (field, index), container


def _bad_images(owner: Manifest, spec_keys: tuple[Key, ...], new_images: Mapping[str, str]) -> Iterator[str]:
    for keys, container in _containers(owner.pod.spec):
        image = new_images.get(container.name, container.image)
        if not _IMAGE.fullmatch(image):
            where = "--image" if container.name in new_images else owner.where(*spec_keys, *keys, "image")
            problem = "has a placeholder that was never filled in" if "$" in image else "is not an image's name"
            yield f"{where}: the image {image!r} of {owner} {problem}: fix it, or give the drilled pod one with --image"


def _needs(owner: Manifest) -> Iterator[_Need]:
    spec = owner.pod.spec
    if account := spec.service_account_name or spec.service_account:
        yield _Need("ServiceAccount", account, (), ("serviceAccountName",))
    for keys, container in _containers(spec):
        for index, source in enumerate(container.env_from):
            yield from _referred(source.config_map_ref, source.secret_ref, (*keys, "envFrom", index))
        for index, variable in enumerate(container.env):
            if origin := variable.value_from:
                yield from _referred(origin.config_map_key_ref, origin.secret_key_ref, (*keys, "env", index))
    # A StatefulSet's claim templates replace the volumes of the same name.
    claimed = [dig(one, "metadata", "name") for one in dig(owner.body, "spec", "volumeClaimTemplates") or []]
    for index, volume in enumerate(spec.volumes):
        if (claim := volume.persistent_volume_claim) and volume.name not in claimed:
            yield _Need("PersistentVolumeClaim", claim.claim_name, (), ("volumes", index))
        for projection in (volume, *volume.projected.sources):
            for kind, mounted in [("ConfigMap", projection.config_map), ("Secret", projection.secret)]:
                if mounted and not mounted.optional:
                    items = [item.key for item in mounted.items]
                    yield _Need(kind, mounted.name or mounted.secret_name, items, ("volumes", index))


def _referred(
    config_map: schema.Reference | None, secret: schema.Reference | None, at: tuple[Key, ...]
) -> Iterator[_Need]:
    for kind, reference in [("ConfigMap", config_map), ("Secret", secret)]:
        if reference and not reference.optional:
            yield _Need(kind, reference.name, [reference.key] if reference.key else [], at)


def _lack(need: _Need, owner: Manifest, inventory: Inventory) -> str | None:
    if (need.kind, need.name) in _IN_EVERY_NAMESPACE:
        return None
    found = inventory.find(need.kind, need.name, owner)
    if found is None:
        return f"{need.kind}/{need.name}, which the manifests lack: add its file, or one with test values"
    # Kubernetes itself fills in a service account's token.
    if need.keys and found.body.get("type") != "kubernetes.io/service-account-token":
        entries = found.view(schema.Data).entries
        if missing := [repr(key) for key in need.keys if key not in entries]:
            return f"the key {', '.join(missing)}, which {found} lacks"
    return None
