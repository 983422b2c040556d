"""What each cloud does when it reclaims a node. Every pytest run imports this, so it does next to no work."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

lazy from spot_chaos._util.errors import BadInput


class Cloud(NamedTuple):
    """`taint` is a NoSchedule key. With `pod_grace_s`, pods get at most that grace, and budgets are ignored."""

    name: str
    window_s: float
    taint: str = "node.kubernetes.io/spot-recalled"
    eviction_delay_s: float = 3.0
    pod_grace_s: float | None = None
    hostnames: Mapping[str, str] = MappingProxyType({})


NODE_SHUTDOWN_GRACE_S = 15.0  # what GKE gives each of its two groups of pods

CLOUDS = {
    cloud.name: cloud
    for cloud in (
        Cloud("generic", 300.0),
        Cloud("alibaba", 300.0),
        Cloud("aws", 120.0, taint="aws-node-termination-handler/spot-itn"),
        Cloud("azure", 30.0, taint="remediator.kubernetes.azure.com/unschedulable"),
        Cloud(
            "gcp",
            30.0,
            taint="cloud.google.com/impending-node-termination",
            eviction_delay_s=0.0,
            pod_grace_s=NODE_SHUTDOWN_GRACE_S,
            hostnames={"metadata.google.internal": "169.254.169.254"},
        ),
        Cloud("tencent", 120.0, hostnames={"metadata.tencentyun.com": "169.254.0.23"}),
    )
}

# Nodes hold these, so that a request for one never leaves the node. Nothing here sends to them.
# Azure's 168.63.129.16 is left out: it serves no notice, and it is the DNS resolver of GitHub's runners.
WELL_KNOWN_ADDRESSES = (
    "169.254.169.254",  # aws, azure, gcp
    "100.100.100.200",  # alibaba, generic
    "169.254.0.23",  # tencent
    "169.254.10.10",  # tencent
    "fd00:ec2::254",  # aws
    "fd20:ce::254",  # gcp
    "fd00:100::100:200",  # alibaba
)


def cloud_named(name: str) -> Cloud:
    try:
        return CLOUDS[name.lower()]
    except KeyError:
        raise BadInput(f"unknown cloud {name!r}: choose from {', '.join(CLOUDS)}") from None


if TYPE_CHECKING:

    class Timed(Protocol):
        """A scenario, live or recorded."""

        @property
        def cloud(self) -> str: ...
        @property
        def window(self) -> float | None: ...
        @property
        def eviction_delay(self) -> float | None: ...


def timing(scenario: Timed) -> tuple[float, float]:
    """The window and the eviction delay in seconds: the scenario's, or else its cloud's."""
    cloud = CLOUDS[scenario.cloud]
    return (
        cloud.window_s if scenario.window is None else scenario.window,
        cloud.eviction_delay_s if scenario.eviction_delay is None else scenario.eviction_delay,
    )


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def endpoint_variables(url: str) -> dict[str, str]:
    """The environment variables that point the common clients at a metadata server."""
    address = url.removeprefix("http://")
    return {
        "SPOT_CHAOS_METADATA_URL": url,
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": url,
        "INSTANCE_METADATA_URL": url,  # aws-node-termination-handler
        "GCE_METADATA_HOST": address,
        "GCE_METADATA_IP": address,  # google-auth's detection ping
    }
