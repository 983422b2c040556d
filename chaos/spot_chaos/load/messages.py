"""What a drill and its Locust processes say to each other. Every time is on the drill's clock."""

import msgspec
from msgspec import Struct


class Destination(Struct, frozen=True):
    """The host and port that the load goes to."""

    tls: bool
    host: str
    port: int
    authority: str
    addresses: tuple[str, ...]  # resolved once, so that what was checked is what is used


class LoadPlan(Struct, tag=True, kw_only=True, frozen=True):
    """Everything that a load process needs to know: what to send, where, and with how many clients."""

    target: Destination
    protocol: str = "http1"
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    grpc_schema: bytes = b""  # a FileDescriptorSet
    expect_status: frozenset[int]
    expect_body: str | None
    max_latency_s: float | None
    retries: int
    retry_delay_s: float
    timeout_s: float  # during a warm-up
    given_timeout_s: float | None
    seed: int
    lifetime_s: int

    clients: int  # 0 with a rate
    ramp_s: float  # the time over which the clients start
    periods_s: tuple[float, ...]  # the clients take these in turn, as their least time between starts
    rate: float | None
    locustfile: str | None
    locustfile_source: bytes

    processes: int
    remote_workers: int
    bind: tuple[str, int]
    workload: str = ""

    @property
    def workers(self) -> int:
        return self.processes + self.remote_workers

    @property
    def needs_reflection(self) -> bool:
        return self.protocol == "grpc" and not self.grpc_schema and bool(self.body or self.expect_body)

    def clients_of(self, index: int) -> list[int]:
        """Dealt out in pairs, since even clients open fresh connections and odd ones keep theirs."""
        return [client for client in range(self.clients) if client // 2 % self.workers == index]

    def expects(self, status: int) -> bool:
        return status in self.expect_status if self.expect_status else status < 400


class Share(Struct, frozen=True):
    """One process's part in a plan."""

    index: int = 0
    clock_offset_s: float = 0.0  # add it to that process's clock
    remote: bool = False


class WarmUp(Struct, tag=True):
    """A command to begin a new warm-up, and forget what the clients have shown so far."""

    timeout_s: float


class SetTimeout(Struct, tag=True):
    """A command to change the clients' timeout, also for the attempts that are open."""

    timeout_s: float


class HangUp(Struct, tag=True):
    """A command to end the streams of requests that began before this time."""

    before: float


class AddClients(Struct, tag=True):
    """A command to have `total` kept-alive clients beside the plan's own. New ones start evenly over `spread_s`."""

    total: int
    period_s: float = 0.0
    spread_s: float = 0.0


class Stop(Struct, tag=True):
    """A command to start no more requests or, with `only_connecting`, none that needs a new connection."""

    only_connecting: bool = False


class Finish(Struct, tag=True):
    """A command to end every stream, and then the ledger."""


Command = WarmUp | SetTimeout | HangUp | AddClients | Stop | Finish


class Baseline(Struct, kw_only=True):
    """What one process has seen since its warm-up began."""

    began: float
    first_success: float | None = None
    slowest_s: float = 0.0
    usual_s: float | None = None  # the median of the latest answers that left their connection open
    server: str = ""
    errors: dict[str, int] = {}
    last_error: float = 0.0
    last_error_began: float = 0.0  # the latest start of any attempt that failed


class Report(Struct, tag=True, kw_only=True):
    """One process's new ledger lines, and its state once those are written."""

    index: int
    t: float
    lines: bytes
    obeyed: int  # commands so far
    ended: bool
    sent: int
    lost: int
    open: int
    oldest: float  # when the oldest open request began; `t` with none
    settled: float  # what began before this has its outcome, or is a stream that has delivered since
    unproven: int  # clients with no success in this warm-up
    stall_s: float
    baseline: Baseline
    self_reported: bool = False  # a locustfile has users that bring their own client


class Accepted(Struct, tag=True):
    """A reply that the plan's input is good, and that workers can connect."""


class Failed(Struct, tag=True):
    """A reply that a load process cannot go on, and why."""

    message: str
    bad_input: bool = True


Upward = Report | Accepted | Failed

encode = msgspec.msgpack.Encoder().encode


def ledger_source(index: int) -> str:
    return f"load/{index}"


def frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(4) + payload


class Frames:
    """Splits a pipe's bytes into the payloads of `frame`."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        self._buffer += data
        payloads = []
        while len(self._buffer) >= (end := 4 + int.from_bytes(self._buffer[:4])):
            payloads.append(bytes(self._buffer[4:end]))
            del self._buffer[:end]
        return payloads
