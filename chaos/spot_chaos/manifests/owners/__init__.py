"""The kinds of workload that can be drilled. A new one is a file here and a line in the list below."""

from typing import TYPE_CHECKING

from spot_chaos.manifests.owners.cron_job import CronJobOwner
from spot_chaos.manifests.owners.daemon_set import DaemonSetOwner
from spot_chaos.manifests.owners.deployment import DeploymentOwner
from spot_chaos.manifests.owners.job import JobOwner
from spot_chaos.manifests.owners.pod import PodOwner
from spot_chaos.manifests.owners.protocol import Owner
from spot_chaos.manifests.owners.rollout import RolloutOwner
from spot_chaos.manifests.owners.stateful_set import StatefulSetOwner

if TYPE_CHECKING:
    from spot_chaos.manifests.objects import Manifest

_VARIANTS: list[Owner] = [
    DeploymentOwner(),
    StatefulSetOwner(),
    RolloutOwner(),
    DaemonSetOwner(),
    JobOwner(),
    CronJobOwner(),
    PodOwner(),
]
OWNERS = {owner.kind: owner for owner in _VARIANTS}
SCALED_OWNERS = [owner.kind for owner in _VARIANTS if owner.is_scaled]


def owner_of(workload: Manifest) -> Owner:
    return OWNERS[workload.kind]
