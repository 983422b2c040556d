"""Which cluster a run uses: ours, unless a staging cluster is named in full."""

from collections.abc import Mapping
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos.cluster.kind_config import Shape
from spot_chaos.cluster.owned import OwnedCluster
lazy from spot_chaos.cluster.protocols import Cluster
lazy from spot_chaos.cluster.staging import StagingCluster


def open_cluster(
    staging: Mapping[str, object], *, jobs: int, nodes: int, keep: bool, group: str | None = None
) -> Cluster:
    if not staging:
        # With a spare node, the next run need not wait for the one that this run kills to boot.
        return OwnedCluster(Shape(on_demand=jobs, spot=jobs * nodes), keep=keep, group=group, spare=int(keep))
    if missing := [name for name in ("kubeconfig", "context", "url", "kill_command") if name not in staging]:
        raise BadInput(
            f"a drill on a staging cluster also needs {', '.join(missing).replace('_', '-')}: none has a default"
        )

    return StagingCluster(
        Path(str(staging["kubeconfig"])),
        context=str(staging["context"]),
        url=str(staging["url"]),
        kill_command=str(staging["kill_command"]),
        restore_command=str(staging.get("restore_command", "")),
    )
