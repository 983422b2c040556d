"""The events of a history. docs/formats.md describes the file."""

import time
from typing import Literal

from msgspec import Struct, field

from spot_chaos.history.facts import Workload
from spot_chaos.history.recorded_scenario import RecordedScenario

FORMAT_VERSION = 2


class Event(Struct, kw_only=True, tag_field="e", omit_defaults=True, gc=False):
    """Something that a drill saw or did.

    `t` is in seconds since the epoch, on the host's clock. Each source `src` numbers its events from 1. `of` names the
    workload, and is empty for what concerns the nodes, the machine or the whole drill.

    A `pod` is the pod's name, with `#2` and so on appended where a StatefulSet uses the name again.
    """

    t: float = field(default_factory=time.time)
    src: str = ""
    n: int = 0
    of: str = ""


class Header(Event, tag="header", kw_only=True):
    """A history's first line."""

    version: int
    scenario: RecordedScenario


class End(Event, tag="end", kw_only=True):
    """A source's last event: its `n` is the count. A source that lost evidence writes none."""


class Closed(Event, tag="closed", kw_only=True):
    """Names every source, so that one that is missing altogether shows."""

    sources: list[str]


class Trouble(Event, tag="trouble", kw_only=True):
    """The harness failed. Nothing that happens after `t` can be held against the service."""

    message: str


class PhaseStart(Event, tag="phase-start", kw_only=True):
    """A step of the drill began."""

    name: str


class Phase(Event, tag="phase", kw_only=True):
    """A step of the drill that ended at `t`. `overhead` is false for the service's own time."""

    name: str
    seconds: float
    overhead: bool


class Pressure(Event, tag="pressure", kw_only=True):
    """The second before `t`: the share of CPU in use, and the longest that a sleeping thread woke late."""

    cpu_busy: float
    stall_s: float


class Deployed(Event, tag="deployed", kw_only=True):
    """What runs, and how much of it can be seen.

    `attribution` says how requests are tied to pods: by `Connection.port`; `connections` where the pods of connections
    are known but not the clients' ports; `single` where one process gets all; or `none`. Where `signals_seen` is false,
    there is no StopSignal or ForceKill, and an Exit's time is only good to a second.
    """

    workload: Workload
    namespace: str = ""
    alterations: list[str] = []
    attribution: Literal["ports", "connections", "single", "none"] = "ports"
    signals_seen: bool = True
    emptied_volumes: bool = False  # a replacement does not get the data that it would on the real cluster
    loads_probe: bool = False  # the load's request is the readiness probe's


class PodPlaced(Event, tag="pod", kw_only=True):
    """A pod of the workload was bound to a node. Other pods have no events, but for Eviction."""

    pod: str
    node: str


class ContainerStarted(Event, tag="started", kw_only=True):
    """A container was seen running."""

    pod: str
    container: str
    restarts: int = 0


class PodReadiness(Event, tag="readiness", kw_only=True):
    """The pod became ready, or stopped being so."""

    pod: str
    ready: bool = False


class MainProcess(Event, tag="pid1", kw_only=True):
    """The container's PID 1 before the notice: its command name, and the signals that it handles or waits for."""

    pod: str
    container: str
    name: str
    catches: list[int]
    programs: list[str] = []  # the names of all its processes, and `go` where one was built by Go


class Endpoints(Event, tag="endpoints", kw_only=True):
    """The Service's ready pods changed; or, with `routed`, the load's entry caught up after the routing lag."""

    ready: list[str]
    routed: bool = False


class Steady(Event, tag="steady", kw_only=True):
    """The warm-up is over: requests that start at `since` or later are judged. Of several, the last counts."""

    since: float
    timeout_s: float
    server: str = ""  # the Server header
    added_clients: int = 0  # by which the drill raised its own load
    self_reported: bool = False  # some outcomes are the word of a locustfile's own client, with no port


class Control(Event, tag="control", kw_only=True):
    """A rolling update ran from `since` to `t`, before the last Steady, and replaced these pods."""

    since: float
    pods: list[str]


class Notice(Event, tag="notice", kw_only=True):
    """The node is doomed. With `published` false, the metadata says nothing and the deadline is now."""

    node: str
    deadline: float
    published: bool = True
    disruption: str = ""  # how the built-in handler stops its pods


class MetadataRead(Event, tag="metadata-read", kw_only=True):
    """A request to the metadata server. `noticed` is true where the answer carried the notice."""

    node: str
    method: str
    path: str
    status: int
    noticed: bool = False


class Taint(Event, tag="taint", kw_only=True):
    """The node was seen to gain this taint, from whichever handler. A cordon is `node.kubernetes.io/unschedulable`."""

    node: str
    key: str


class Eviction(Event, tag="eviction", kw_only=True):
    """One attempt by the built-in handler, sent at `t`. For a 429, `message` names the disruption budget.

    With a `status` of 0, the handler chose not to try, and `message` says why.
    """

    pod: str
    status: int
    message: str = ""


class PodDeleting(Event, tag="deleting", kw_only=True):
    """The pod's deletion was seen, with the grace that it was really given. preStop starts now."""

    pod: str
    grace_s: float


class PodWarning(Event, tag="pod-warning", kw_only=True):
    """A Kubernetes event of type Warning, such as FailedPreStopHook."""

    pod: str
    reason: str
    message: str


class StopSignal(Event, tag="signal", kw_only=True):
    """The runtime sent a container its stop signal."""

    pod: str
    container: str
    signal: int


class ForceKill(Event, tag="force-kill", kw_only=True):
    """The grace ran out, and the runtime sent SIGKILL."""

    pod: str
    container: str


class Exit(Event, tag="exit", kw_only=True):
    """A container ended. That includes one that crashes and is restarted, before the notice or after it."""

    pod: str
    container: str
    code: int


class OutOfMemory(Event, tag="oom", kw_only=True):
    """Kubernetes or the kernel gave lack of memory as the reason of the container's latest Exit. Both may."""

    pod: str
    container: str


class Log(Event, tag="log", kw_only=True):
    """One line of a log. Each container's log is a source of its own, named by `log_source`."""

    pod: str
    container: str
    text: str


class NodeKill(Event, tag="node-kill", kw_only=True):
    """A node was frozen, and what it stamps later does not count. `early` is ahead of the deadline."""

    node: str
    early: bool = False


class NodeRemoved(Event, tag="node-removed", kw_only=True):
    """The pods that were still bound to the dead node were deleted, as a cloud's controller does."""

    node: str


class Recovery(Event, tag="recovery", kw_only=True):
    """The drill watched the workload's recovery until `t`. Where it did not come, `account` has a pod's last words."""

    account: str = ""


class JobState(Event, tag="job-state", kw_only=True):
    """Where a reclaimed Job stood when the drill stopped watching it. `reason` is Kubernetes' own, for a failed one."""

    state: Literal["running", "complete", "failed"]
    reason: str = ""
    failures: int = 0
    backoff_limit: int = 0


class Connection(Event, tag="connection", kw_only=True):
    """kube-proxy sent a new connection from this client port to this pod. Ports are used again."""

    port: int
    pod: str


class RequestStart(Event, tag="request", kw_only=True):
    """An attempt began. `id` is unique within the source, and a retry has the same `id` and the next `attempt`."""

    id: int
    attempt: int = 0


Failure = Literal[
    "refused", "unreachable", "connect-timeout", "status", "closed", "cut", "timeout", "client", "body", "slow",
    "socket-cut", "reported",
]  # fmt: skip


class RequestEnd(Event, tag="response", kw_only=True):
    """The one outcome of an attempt, which is ok where `error` is None.

    The client knows of `refused`, `unreachable`, `connect-timeout` and an unexpected `status`. The request was sent and
    never answered in full where the connection `closed` with no byte of an answer, was `cut` within one, or met the
    `timeout`. `client` is the load generator's own trouble, such as running out of files. A whole answer can have the
    wrong `body`, or be too `slow`. A WebSocket that ends with no close frame is a `socket-cut`, even with no message
    open. A locustfile's own client can have `reported` a failure.
    """

    id: int
    attempt: int = 0
    error: Failure | None = None
    status: int = 0
    port: int = 0
    opened: float = 0.0  # when a reused connection was opened; 0 for a fresh one
    idempotent: bool = True
    streaming: bool = False  # the answer had begun, with no stated length, and had not ended
    streamed: bool = False  # the answer was a stream, and ended by itself
    unread: bool = False  # the connection was `closed` by a reset, so the server had not read the request
    unsized: int = 0  # the length of an answer that only the connection's end delimits, plus 1
    resendable: bool = False  # the protocol proves that the server never took the work that it `closed`
    grpc_status: int = 0


class SocketClosed(Event, tag="socket-closed", kw_only=True):
    """The server closed a WebSocket cleanly, with a close frame of this code. `opened` is when the socket was."""

    port: int
    opened: float
    code: int


class LoadStatus(Event, tag="load-status", kw_only=True):
    """Running totals for display, and the longest that the load generator's loop ran late since the last one."""

    sent: int
    lost: int
    open: int
    stall_s: float


AnyEvent = (
    Header | End | Closed | Trouble | PhaseStart | Phase | Pressure | Deployed | PodPlaced | ContainerStarted
    | MainProcess | Endpoints | Steady | Control | Notice | MetadataRead | Taint | Eviction | PodDeleting | PodWarning
    | StopSignal | ForceKill | Exit | OutOfMemory | Log | NodeKill | Connection | RequestStart | RequestEnd | LoadStatus
    | SocketClosed | PodReadiness | NodeRemoved | Recovery | JobState
)  # fmt: skip


SHARED_BY_WORKLOADS = (
    End,
    Closed,
    Trouble,
    PhaseStart,
    Phase,
    Pressure,
    Notice,
    MetadataRead,
    Taint,
    NodeKill,
    NodeRemoved,
)


def log_source(pod: str, container: str) -> str:
    return f"log/{pod}/{container}"
