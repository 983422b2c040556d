"""Results as the judge gives them, for testing the reports alone."""

from msgspec.structs import replace

from spot_chaos.history.facts import Container, Place, Workload
from spot_chaos.history.recorded_scenario import RecordedScenario
from spot_chaos.judge.result import (
    CloudFit,
    Finding,
    LogLine,
    Loss,
    Moment,
    Node,
    Pause,
    PhaseTime,
    Pod,
    Requests,
    Result,
    Slice,
    TimeSpent,
)

HOSTILE = {
    "script": "<script>document.title='ran'</script><img src=x onerror=alert(1)>",
    "attribute": "\" onmouseover='alert(1)' x=\"",
    "closing-tags": "</title></svg></style></details></table><!--",
    "cdata": "<![CDATA[ ]]> &amp; &#0;",
    "backticks": "``` `````` ` | **bold** [link](x) $x$",
    "command": "::error::forged",
    "indented-command": "  ::add-mask::forged",
    "command-on-a-new-line": "first\n::error::forged\r::stop-commands::x\u2028::warning::forged",
    "legacy-command": "a ##[error]forged ###[[group]",
    "markup": "[bold red]x[/] [/nothing] [link=x]y[/link] :smile: {{ 7*7 }}",
    "controls": "\x00\x07\x08\x1b[2J\x1b]0;title\x07\x7f\x9b31m\u202e\ufffe\x0c",
    "replacement": "caf\ufffd 关闭完成",
    "long": "x" * 300_000,
    "long-of-commands": "::error::forged " * 2000,
}


def drained_pod(name="gateway-7d9f8-healthy", **changes):
    pod = Pod(
        name=name,
        node="spot-1",
        outcome="drained",
        exit_code=143,
        in_flight_at_signal=812,
        shutdown_s=4.5,
        margin_s=22.5,
        stop_signal=15,
        evicted_at=3.4,
        signal_at=6.4,
        marker_at=10.4,
        exit_at=10.9,
        grace_ends_at=33.4,
        stages=TimeSpent(detection_s=0.3, eviction_wait_s=3.1, prestop_s=3.0, drain_s=4.0, cleanup_s=0.5),
        log=[LogLine(6.5, "app", "draining 812 tasks"), LogLine(10.4, "app", "shutdown finished", "marker")],
    )
    return replace(pod, **changes)


def undrained_pod(name="gateway-7d9f8-broken", **changes):
    log = [LogLine(6.5 + index / 10, "app", f"task {index} is still queued") for index in range(30)]
    pod = drained_pod(
        name,
        outcome="exited-undrained",
        marker_at=None,
        lost=92,
        stages=TimeSpent(detection_s=0.3, eviction_wait_s=3.1, prestop_s=3.0, drain_s=4.5),
        gc_pauses=[Pause(8.0, 0.4), Pause(9.0, 0.2)],
        log=[LogLine(6.45, "app", "Graceful shutdown aborted", "failure"), *log],
    )
    return replace(pod, **changes)


def finding(**changes):
    cause = Finding(
        kind="drain-gave-up",
        severity="error",
        summary="The process waited 4.5 s, then exited with 92 requests open.",
        fix="Raise the hook's wait to 9 s.",
        pods=["gateway-7d9f8-broken"],
        requests=92,
        evidence=[Moment(10.9, "exit with 92 requests open")],
        place=Place("k8s/gateway.yaml", 17),
    )
    return replace(cause, **changes)


def traffic(lost_at=None):
    return [
        Slice(
            at=index / 10,
            ok=40 + index % 7,
            failed=0,
            unanswered=92 * (index == lost_at),
            resendable=0,
            median_s=0.03,
            slowest_s=0.05 + index % 5 / 20,
        )
        for index in range(-20, 130)
    ]


def passing(**changes):
    result = Result(
        verdict="pass",
        findings=[],
        requests=Requests(sent=6400, ok=6400),
        pods=[drained_pod()],
        nodes=[
            Node(
                name="spot-1",
                notice_at=0,
                deadline_at=120,
                first_read_at=0.25,
                acted_at=0.3,
                killed_at=12.5,
                killed_early=True,
            )
        ],
        scenario=RecordedScenario(name="gateway", cloud="aws"),
        workload=Workload(kind="Deployment", name="gateway", containers=(Container(name="app"),)),
        noticed_at=1_800_000_000,
        alterations=["deployed into a fresh namespace"],
        traffic=traffic(),
        clouds=[CloudFit(cloud="aws", window_s=120, fits=True), CloudFit(cloud="gcp", window_s=5, fits=False)],
        phases=[
            PhaseTime(name="deploy", seconds=2, overhead=True),
            PhaseTime(name="reclaim", seconds=12.5, overhead=False),
        ],
    )
    return replace(result, **changes)


def failing(**changes):
    result = passing(
        verdict="fail",
        findings=[finding()],
        requests=Requests(sent=6400, ok=6308, unanswered=92, lost_first_attempt=92),
        pods=[drained_pod(), undrained_pod()],
        losses=[Loss(pod="gateway-7d9f8-broken", phase="drain", error="closed", reused=True, count=92)],
        traffic=traffic(lost_at=90),
    )
    return replace(result, **changes)


def inconclusive(**changes):
    """A drill that ended before it deployed anything."""
    cause = Finding(kind="harness-trouble", severity="warning", summary="The cluster did not start.", fix="Run doctor.")
    result = Result(
        verdict="inconclusive", findings=[cause], requests=Requests(), pods=[], nodes=[], scenario=RecordedScenario()
    )
    return replace(result, **changes)


def wave(count=25):
    """A node for each pod, with notices a second apart. Every third pod fails."""
    pods, nodes = [], []
    for index in range(count):
        pod = (drained_pod if index % 3 else undrained_pod)(f"gateway-7d9f8-{index:05}", node=f"spot-{index}")
        times = ["notice_at", "evicted_at", "signal_at", "marker_at", "exit_at", "grace_ends_at"]
        later = {name: at + index for name in times if (at := getattr(pod, name)) is not None}
        pods.append(replace(pod, **later, gc_pauses=[Pause(at.at + index, at.seconds) for at in pod.gc_pauses]))
        nodes.append(Node(name=pod.node, notice_at=index, deadline_at=index + 30, killed_at=index + 30))
    return failing(pods=pods, nodes=nodes)


def hostile(text):
    """A fail with this text wherever a service, a cluster or a manifest has a say."""
    log = [LogLine(7, text, text), LogLine(8, "app", text, "failure")]
    cause = finding(summary=text, fix=text, pods=[text], evidence=[Moment(1, text)], place=Place(text, 1))
    return failing(
        findings=[cause],
        pods=[undrained_pod(text, node=text, log=log)],
        nodes=[replace(passing().nodes[0], name=text)],
        workload=replace(passing().workload, name=text),
        alterations=[text],
        losses=[Loss(pod=text, phase="drain", error=text, reused=False, count=1)],
        phases=[PhaseTime(name=text, seconds=1, overhead=True)],
    )
