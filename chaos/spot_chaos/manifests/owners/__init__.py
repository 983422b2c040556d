"""The kinds of workload that can be drilled. A new one is a file here and a line in the list below."""

from typing import TYPE_CHECKING

from spot_chaos.manifests.owners.deployment import DeploymentOwner
from spot_chaos.manifests.owners.protocol import Owner
from spot_chaos.manifests.owners.rollout import RolloutOwner
from spot_chaos.manifests.owners.stateful_set import StatefulSetOwner

if TYPE_CHECKING:
    from spot_chaos.manifests.objects import Manifest

_VARIANTS: list[Owner] = [
    DeploymentOwner(),
    StatefulSetOwner(),
    RolloutOwner(),
]
OWNERS = {owner.kind: owner for owner in _VARIANTS}


def owner_of(workload: Manifest) -> Owner:
    return OWNERS[workload.kind]
