"""Checking one object as the API server would, as far as its kind and fields go."""

from collections.abc import Iterator

from spot_chaos.manifests import schema
from spot_chaos.manifests.built_in import REMOVED_VERSIONS, built_in_api, is_built_in_group, newest_versions
from spot_chaos.manifests.fields import Flaw, flaws_in
from spot_chaos.manifests.objects import KNOWN_KINDS, Manifest, dig
from spot_chaos.manifests.owners import OWNERS
lazy from spot_chaos.manifests.spelling import meant_by

_HEAD = ("apiVersion", "kind", "metadata")


def flaws_of(manifest: Manifest) -> Iterator[Flaw]:
    """Stop at the first mistake: what follows it may raise BadInput, as a value of the wrong type does."""
    for key in manifest.body:
        if key not in _HEAD and (meant := meant_by(key, (name for name in _HEAD if name not in manifest.body))):
            yield Flaw((key,), f"Kubernetes knows no {key!r}: write {meant!r}", is_mistake=True)
    manifest.view(schema.Object)
    yield from _of_kind(manifest)
    yield from _of_fields(manifest)
    if not manifest.name:
        yield Flaw(("metadata",), f"this {manifest.kind} has no name", is_mistake=True)
    if manifest.is_a(*KNOWN_KINDS):
        manifest.view(KNOWN_KINDS[manifest.kind][1])


def _of_kind(manifest: Manifest) -> Iterator[Flaw]:
    api, version, kind = built_in_api(), manifest.body["apiVersion"], manifest.kind
    if f"{version} {kind}" in api.kinds:
        return
    is_built_in = is_built_in_group(manifest.group)
    kinds = [name for name, (groups, _) in KNOWN_KINDS.items() if is_built_in or manifest.group in groups]
    meant = meant_by(kind, [*kinds, *newest_versions()] if is_built_in else kinds)
    runs_pods = bool(dig(manifest.body, "spec", "template", "spec", "containers"))
    if meant and meant != kind:
        yield Flaw(("kind",), f"Kubernetes knows no kind {kind!r}: write {meant!r}", is_mistake=True)
    elif version in REMOVED_VERSIONS:
        yield Flaw(("apiVersion",), f"Kubernetes {REMOVED_VERSIONS[version][0]} and later do not serve {version}")
    elif meant and is_built_in:
        right = newest_versions().get(kind) or f"the group {KNOWN_KINDS[kind][0][0]}"
        is_dropped = kind in KNOWN_KINDS and not manifest.is_a(kind)
        yield Flaw(("apiVersion",), f"there is no {kind} in {version}: use {right}", is_mistake=is_dropped)
    elif is_built_in:
        yield Flaw(("kind",), f"Kubernetes {api.release} has no kind {kind!r} in {version}", is_mistake=runs_pods)
    elif runs_pods and not meant:
        yield Flaw(("kind",), f"{manifest} of {version} runs pods, but its kind is not one that is judged")


def _of_fields(manifest: Manifest) -> Iterator[Flaw]:
    kinds, kind = built_in_api().kinds, manifest.kind
    if shape := kinds.get(f"{manifest.body['apiVersion']} {kind}"):
        yield from flaws_in(manifest.body, shape)
    elif manifest.is_a(*KNOWN_KINDS) and (kind in newest_versions() or kind in OWNERS):
        # An older version, or a custom resource: only its pod template is sure to have a shape of the table's.
        shape = kinds[f"{newest_versions()[kind]} {kind}" if kind in newest_versions() else "apps/v1 Deployment"]
        for flaw in flaws_in(manifest.body, shape):
            in_template = manifest.has_pods and flaw.at[: len(manifest.template_at)] == manifest.template_at
            if flaw.is_mistake or in_template:
                yield flaw
