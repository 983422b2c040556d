"""Turning a scenario into a plan: how many clients, at what pace, in how many processes."""

import math
import os
import resource

from spot_chaos._util.errors import BadInput
from spot_chaos.load.addresses import host_and_port, is_loopback, resolve
from spot_chaos.load.messages import LoadPlan
from spot_chaos.load.protocols import check_request
from spot_chaos.scenario.clouds import timing
from spot_chaos.scenario.model import Scenario

CLIENTS_PER_POD = 20
QUICK_PERIOD_S = 0.2
SLOW_PERIOD_S = 0.9  # under the shortest keep-alive timeout in common use
LONGEST_PERIOD_S = 1.8  # gunicorn closes an idle connection after 2 s
REQUESTS_IN_PRESTOP = 60  # Tomcat closes a connection after 100, and the warm-up needs some

RAMP_PER_POD = 500  # connections a second
RAMP_PER_PROCESS = 4000
CLIENTS_PER_PROCESS = 10_000
RATE_PER_PROCESS = 2500
CLIENTS_PER_MACHINE = 25_000  # Linux has 28,232 ports for the connections to one address
SPARE_FILES = 128

WARM_UP_TIMEOUT_S = 120.0
SPARE_LIFETIME_S = 3600
LARGEST_LOCUSTFILE = 10 * 2**20


def check_load(scenario: Scenario, *, pods: int) -> None:
    """What `make_plan` would refuse whatever the URL, so that it is refused before there is a cluster."""
    _bind(scenario)
    _processes(scenario, _clients(scenario, pods))
    _locustfile_source(scenario)
    check_request(scenario)


def make_plan(
    scenario: Scenario, *, url: str, pods: int, prestop_s: float, workload: str = "", shared_by: int = 1
) -> LoadPlan:
    target = resolve(url)
    bind = _bind(scenario)
    if is_loopback(target) and bind[0] != "localhost" and not bind[0].startswith("127."):
        raise BadInput(f"remote workers cannot reach {target.authority}, which is on this machine's loopback")
    pods = max(pods, 1)
    clients = _clients(scenario, pods)
    processes = _processes(scenario, clients)
    if scenario.in_flight:
        at_once = min(pods, os.cpu_count() or 1)  # cold JVMs that share a core fail their probes under a faster ramp
        ramp_s = clients / min(at_once * RAMP_PER_POD, (processes + scenario.remote_workers) * RAMP_PER_PROCESS)
        periods: tuple[float, ...] = (0.0,)
    else:
        ramp_s = quick_s = min(QUICK_PERIOD_S * max(1, shared_by / (os.cpu_count() or 1)), SLOW_PERIOD_S)
        slow_s = min(max(SLOW_PERIOD_S, prestop_s / REQUESTS_IN_PRESTOP), LONGEST_PERIOD_S)
        periods = (quick_s, quick_s, quick_s, slow_s)
    return LoadPlan(
        target=target,
        protocol=scenario.protocol or "http1",
        grpc_schema=check_request(scenario),
        method=scenario.method,
        path=scenario.path,
        headers=scenario.headers,
        body=(scenario.body or "").encode(errors="surrogateescape"),
        expect_status=frozenset(scenario.expect_status),
        expect_body=scenario.expect_body,
        max_latency_s=scenario.max_latency,
        workload=workload,
        retries=scenario.retries,
        retry_delay_s=scenario.retry_delay,
        timeout_s=max(WARM_UP_TIMEOUT_S, scenario.timeout or 0),
        given_timeout_s=scenario.timeout,
        seed=scenario.seed,
        lifetime_s=_lifetime_s(scenario),
        clients=clients,
        ramp_s=ramp_s,
        periods_s=periods,
        rate=scenario.rate,
        locustfile=str(scenario.locustfile.absolute()) if scenario.locustfile else None,
        locustfile_source=_locustfile_source(scenario),
        processes=processes,
        remote_workers=scenario.remote_workers,
        bind=bind,
    )


def _bind(scenario: Scenario) -> tuple[str, int]:
    return host_and_port(scenario.load_bind) if scenario.load_bind else ("127.0.0.1", 0)


def _clients(scenario: Scenario, pods: int) -> int:
    return 0 if scenario.rate else pods * (scenario.in_flight or CLIENTS_PER_POD)


def _processes(scenario: Scenario, clients: int) -> int:
    machines = 1 + scenario.remote_workers
    if clients > machines * CLIENTS_PER_MACHINE:
        raise BadInput(
            f"{clients:,} clients are more than the {CLIENTS_PER_MACHINE:,} a machine that the ports allow: "
            "lower --in-flight, or add --remote-workers"
        )
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    room = CLIENTS_PER_MACHINE if files == resource.RLIM_INFINITY else max(files - SPARE_FILES, 1)
    rate = scenario.rate or (0 if scenario.in_flight else clients / QUICK_PERIOD_S)
    needed = math.ceil(max(clients / min(room, CLIENTS_PER_PROCESS), rate / RATE_PER_PROCESS))
    processes = scenario.load_processes or min(max(needed - scenario.remote_workers, 1), 64)
    each = math.ceil(clients / (processes + scenario.remote_workers))
    if each > room:
        raise BadInput(
            f"{each:,} clients in one process need {each + SPARE_FILES:,} open files, and the hard limit is {files:,}: "
            "raise it (ulimit -Hn), or raise --load-processes"
        )
    return processes


def _lifetime_s(scenario: Scenario) -> int:
    notices_s = scenario.nodes * (scenario.stagger + scenario.jitter)
    waits_s = (
        scenario.ready_timeout + (scenario.replacement_delay or 0) + (scenario.timeout or 0) + scenario.retry_delay
    )
    return math.ceil(SPARE_LIFETIME_S + sum(timing(scenario)) + notices_s + (scenario.retries + 1) * waits_s)


def _locustfile_source(scenario: Scenario) -> bytes:
    path = scenario.locustfile
    if path is None:
        return b""
    try:
        if not path.is_file():
            raise BadInput(f"the locustfile {path} is not a file")
        if path.stat().st_size > LARGEST_LOCUSTFILE:
            raise BadInput(f"the locustfile {path} is larger than {LARGEST_LOCUSTFILE >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read the locustfile: {error}") from None
