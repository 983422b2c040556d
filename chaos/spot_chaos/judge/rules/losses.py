"""Rules that explain lost requests. Each is given those that no earlier rule has claimed."""

import math
from collections.abc import Iterator

from spot_chaos._util.phrases import counted, listed
from spot_chaos.history import events as ev
from spot_chaos.history.facts import NEVER_REPLACED
from spot_chaos.judge.ledger import CONNECT_ERRORS, Attempt
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.routing import SETTLES_WITHIN_S
from spot_chaos.judge.rules.advice import hook_s, retry_advice, sleep_advice
from spot_chaos.judge.rules.diagnosis import Diagnosis, errors_of, quoted, seconds, story
from spot_chaos.judge.rules.dropped import SAME_MOMENT_S
from spot_chaos.judge.rules.unproven import is_unproven, met_tomcats_race

OUTLIVES_BY_S = 0.5
QUICK_S = 2.0
OVERLOAD_STATUSES = (429, 503)
GATEWAY_STATUSES = (502, 504)
GRPC_OVERLOAD = (8, 14)  # RESOURCE_EXHAUSTED and UNAVAILABLE


def sidecar_died_first(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    first = min(pod.endings, key=lambda ending: ending.alive_until)
    if not first.exit or pod.gone_at - first.exit.t < OUTLIVES_BY_S or first.outcome == "oom-killed":
        return None
    left_at = first.exit.t
    if first.is_main:
        claims = [each for each in lost if each.error == "status" and each.start >= left_at]
        fix = f"Give {first.name} a preStop sleep, so that routing has moved before it stops: {sleep_advice(drill)}."
    else:
        stopped_at = first.signal.t if first.signal else left_at - SAME_MOMENT_S
        claims = [each for each in lost if each.end >= stopped_at and each.start <= pod.gone_at]
        # A log shipper also ends first, so the errors must begin where the main container gives no cause.
        before_main = any(each.end < pod.stop_at - SAME_MOMENT_S for each in claims)
        with_its_exit = any(each.error not in CONNECT_ERRORS and abs(each.end - left_at) <= 0.1 for each in claims)
        if not before_main and not (with_its_exit and pod.main.outcome == "drained"):
            return None
        fix = f"Make {first.name} a native sidecar: move it to initContainers, with restartPolicy: Always."
    last = max(pod.endings, key=lambda ending: ending.alive_until)
    lead = f"{seconds(last.exit.t - left_at)} " if last.exit else ""
    return _if_any(
        Diagnosis(
            "sidecar-died-first",
            f"In {pod.name}, {first.name} ended {lead}before {last.name}, "
            f"and requests failed meanwhile ({errors_of(claims)}).",
            fix,
            claims=claims,
            evidence=story(pod, first) + story(pod, last),
            setting="prestop" if first.is_main else "sidecar",
        )
    )


def _turned_away(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> list[Attempt]:
    """What a hop passes on counts only while routing still led to the pod: later, it may be the pod's own answer."""
    until = drill.routing.moved_off_at(pod.name, pod.leaving_at) + SETTLES_WITHIN_S
    return [
        each
        for each in lost
        if each.end >= pod.leaving_at - SAME_MOMENT_S
        and (each.was_not_accepted or (drill.found_no_server(each) and each.start <= until))
    ]


def broken_prestop(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    main, took_s = pod.main, pod.prestop_s(pod.main)
    declared_s = min(main.container.prestop_s or 0, pod.deleting.grace_s if pod.deleting else 0)
    warnings = [each for each in drill.evidence.all(ev.PodWarning, pod.name) if each.reason == "FailedPreStopHook"]
    claims = _turned_away(drill, pod, lost)
    cut_short = took_s is not None and declared_s >= 1 and took_s < declared_s / 2
    if not warnings and not (cut_short and claims):
        return None
    seen = f"failed: {quoted(warnings[0].message)}" if warnings else f"should take {seconds(declared_s)}"
    came = f" The stop signal came after {seconds(took_s)}." if took_s is not None else ""
    return Diagnosis(
        "broken-prestop",
        f"The preStop hook of {pod.name} {seen}.{came}",
        f"Use the native action, which needs no program in the image: {sleep_advice(drill, declared_s)}.",
        claims=claims,
        evidence=[(each.t, "FailedPreStopHook") for each in warnings[:1]] + story(pod, main),
        setting="prestop",
    )


def ready_while_stopping(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    if not drill.is_node_shutdown or not (claims := _turned_away(drill, pod, lost)):
        return None
    gap_s = max(each.start for each in claims) - min(each.start for each in claims)
    return Diagnosis(
        "ready-while-stopping",
        f"In a node shutdown a pod stays ready until it has ended, so {pod.name} turned away "
        f"{counted(len(claims), 'new connection')} ({errors_of(claims)}) over {seconds(gap_s)}.",
        "Neither a preStop sleep nor a failing probe moves routing here. Have clients retry for longer than that, and "
        f"declare it: --retries 2 --retry-delay {math.ceil(gap_s + 1)}. Or run a handler that deletes the pod at the "
        "notice, with a preStop sleep, and drill with --disruption drain.",
        claims=claims,
        evidence=story(pod, pod.main),
        setting="workload",
    )


def endpoint_race(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    claims = _turned_away(drill, pod, lost)
    if not claims or not pod.deleting or drill.is_bare_process:
        return None
    last_at = max(each.start for each in claims)
    routed_s = max(0, last_at - pod.deleting.t)
    if pod.name in drill.routing.ready_at(pod.deleting.t + drill.routing.lag_s + QUICK_S):
        fix = "The pod stayed a ready endpoint after its deletion: turn off the Service's publishNotReadyAddresses."
    else:
        fix = f"preStop takes {seconds(hook_s(pod, pod.main))}, and the routing lag is "
        fix += f"{seconds(drill.routing.lag_s)}. Set {sleep_advice(drill, routed_s + 1)}."
    return Diagnosis(
        "endpoint-race",
        f"{pod.name} turned away {counted(len(claims), 'new connection')} ({errors_of(claims)}), "
        f"which were still routed to it up to {seconds(routed_s)} after its deletion.",
        fix,
        claims=claims,
        evidence=story(pod, pod.main),
        setting="prestop",
    )


def rejects_while_draining(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    rejections = (each for each in lost if each.error == "status" and (each.status == 429 or each.status // 100 != 4))
    claims = [each for each in rejections if each.end >= pod.leaving_at and each.seconds <= QUICK_S]
    claims = [each for each in claims if not (drill.scenario.through and each.status in GATEWAY_STATUSES)]
    return _if_any(
        Diagnosis(
            "rejects-while-draining",
            f"{pod.name} rejected {counted(len(claims), 'new request')} while it stopped ({errors_of(claims)}).",
            f"Keep serving, with `Connection: close` on each answer, until clients have moved. {retry_advice(drill)}",
            claims=claims,
            evidence=story(pod, pod.main),
            setting="workload",
        )
    )


def rejects_as_it_pauses(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    claims = [each for each in lost if met_tomcats_race(each, pod)]
    return _if_any(
        Diagnosis(
            "rejects-while-draining",
            f"{pod.name} answered 400 to {counted(len(claims), 'request')} on a kept-alive connection, just after "
            "its stop signal. Tomcat does that to a request that it is reading at the instant when it pauses.",
            "Move clients off first: from the start of preStop, send `Connection: close` with each answer, so that no "
            "kept-alive connection is left when the connector pauses.",
            claims=claims,
            evidence=story(pod, pod.main),
            setting="workload",
        )
    )


def keep_alive_cut(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    claims = [each for each in lost if each.met_a_closing_connection and each.end >= pod.leaving_at]
    return _if_any(
        Diagnosis(
            "keep-alive-cut",
            f"{pod.name} closed kept-alive connections under {counted(len(claims), 'request')} that clients may not "
            "simply resend.",
            "From the stop signal on, send `Connection: close` with each answer, close only connections that stay "
            f"idle, and exit when none is left. A longer wait or preStop will not help. {retry_advice(drill)}",
            claims=claims,
            evidence=story(pod, pod.main),
            setting="workload",
        )
    )


def socket_cut(drill: ObservedDrill, pod: ReclaimedPod, lost: list[Attempt]) -> Diagnosis | None:
    claims = [each for each in lost if each.error == "socket-cut" and each.end >= pod.leaving_at]
    return _if_any(
        Diagnosis(
            "socket-cut",
            f"{pod.name} ended {counted(len(claims), 'WebSocket')} with no close frame.",
            "At the stop signal, answer what each socket has open, close it with code 1001, and wait for the client's "
            "close frame before the exit.",
            breach=not (
                pod.main.marker or drill.drain_is_proven(pod) or all(is_unproven(drill, each) for each in claims)
            ),
            claims=claims,
            evidence=story(pod, pod.main),
            setting="workload",
        )
    )


def no_ready_pod(drill: ObservedDrill, lost: list[Attempt]) -> Iterator[Diagnosis]:
    claims = [each for each in lost if drill.found_no_server(each) and drill.routing.outage_at(each.start)]
    if claims and (outage := drill.routing.outage_at(claims[0].start)):
        start, end = outage
        over = math.isfinite(end)
        yield Diagnosis(
            "capacity-gap",
            f"The Service had no ready pod {f'for {seconds(end - start)}' if over else 'to the end of the drill'}, "
            f"and {counted(len(claims), 'new connection')} failed ({errors_of(claims)}).",
            _more_replicas(drill),
            claims=claims,
            evidence=[(start, "no pod is ready"), *([(end, "a pod is ready again")] if over else [])],
            setting="replicas",
        )


def survivors_overloaded(drill: ObservedDrill, lost: list[Attempt]) -> Iterator[Diagnosis]:
    since = min((pod.leaving_at for pod in drill.reclaimed), default=math.inf)
    elsewhere = (each for each in lost if each.pod and not drill.traffic.reclaimed_pod_of(each) and each.end >= since)
    claims = [
        each
        for each in elsewhere
        if each.error in (*CONNECT_ERRORS, "timeout")
        or each.status in OVERLOAD_STATUSES
        or each.grpc_status in GRPC_OVERLOAD
    ]
    if claims:
        pods = sorted({each.pod for each in claims if each.pod})
        yield Diagnosis(
            "capacity-gap",
            f"{listed(pods)} could not take over the load ({errors_of(claims)}).",
            _more_replicas(drill),
            pods=pods,
            claims=claims,
            setting="replicas",
        )


def _more_replicas(drill: ObservedDrill) -> str:
    if drill.kind in NEVER_REPLACED:
        return (
            f"Nothing replaces a lost pod of this {drill.kind}. Serve clients from a Deployment of 2 or more replicas."
        )
    replicas = drill.workload.replicas if drill.workload else 1
    return (
        f"Run at least {replicas + max(1, len(drill.reclaimed))} replicas (you have {replicas}), spread over nodes, "
        "with a disruption budget that keeps enough of them ready."
    )


def unexplained_loss(drill: ObservedDrill, lost: list[Attempt]) -> Iterator[Diagnosis]:
    if lost:
        yield Diagnosis(
            "unexplained-loss",
            f"No known fault explains {counted(len(lost), 'lost request')} ({errors_of(lost)}).",
            "Compare their times with the pods' logs. --control shows whether a rolling update loses them too."
            + (" A drain that is merely slow needs a longer --timeout." if _any_timeout(lost) else ""),
            pods=sorted({each.pod for each in lost if each.pod}),
            claims=lost,
        )


def _any_timeout(attempts: list[Attempt]) -> bool:
    return any(each.error == "timeout" for each in attempts)


def _if_any(found: Diagnosis) -> Diagnosis | None:
    return found if found.claims else None


ON_A_RECLAIMED_POD = (
    socket_cut,
    ready_while_stopping,
    broken_prestop,
    endpoint_race,
    rejects_while_draining,
    rejects_as_it_pauses,
    keep_alive_cut,
)
