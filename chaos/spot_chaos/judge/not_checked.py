"""What a drill did not check, each with the reason and the way to check it."""

from collections.abc import Iterator

from spot_chaos._util.phrases import listed
from spot_chaos.history.events import JobState
from spot_chaos.history.facts import NEVER_REPLACED
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.rules.diagnosis import quoted

LAST_LINES = 2


def not_checked(drill: ObservedDrill) -> dict[str, str]:
    return dict(_gaps(drill)) if drill.reclaimed else {}


def _gaps(drill: ObservedDrill) -> Iterator[tuple[str, str]]:
    scenario, sent = drill.scenario, drill.traffic.requests.sent
    if silent := [pod for pod in drill.reclaimed if not (pod.main.marker or pod.main.needs_marker)]:
        pod = silent[0]
        last = [text for t, _, text in sorted(pod.main.log.tail) if pod.leaving_at <= t <= pod.death][-LAST_LINES:]
        offer = f"Its last lines were {' and '.join(map(quoted, last))}; pin one" if last else "Log one, and pin it"
        yield "marker", f"No line says that the drain ended. {offer} with --marker."
    if idle := [pod.name for pod in drill.reclaimed if pod.outcome == "drained" and not drill.drain_is_proven(pod)]:
        yield "drain", f"No open work put the drain of {listed(idle)} to the test."
    if why := _recovery(drill):
        yield "recovery", why
    if sent and drill.evidence.deployed and drill.evidence.deployed.loads_probe:
        yield (
            "real-requests",
            "The load was the readiness probe's request, which does none of the service's work, and which a pod that "
            "is stopping may answer with an error. Give the workload a path.",
        )
    if sent and not (scenario.expect_body or scenario.locustfile):
        yield "bodies", "Any whole answer with the right status counted. --expect-body checks its text."
    if drill.traffic.self_reported:
        yield (
            "resends",
            "The locustfile's own client reported its calls. It may hide resends, and shows no connections.",
        )
    if not drill.jobs:
        yield "background-work", "Work that outlives its request was not followed. --job-accepted names it."
    if sent and drill.traffic.attribution != "none" and not scenario.through:
        way, remedy = ("the process", "") if drill.is_bare_process else ("the Service", " --through names one.")
        yield (
            "way-in",
            f"The load went straight to {way}, past any ingress, load balancer or caller.{remedy}",
        )


def _recovery(drill: ObservedDrill) -> str | None:
    availability = drill.availability
    if drill.is_bare_process:
        return "A bare process has no replacement."
    if drill.kind in NEVER_REPLACED:
        return (
            f"Nothing replaces a lost pod of a {drill.kind}." if drill.kind != "Pod" else "Nothing replaces a bare Pod."
        )
    if state := drill.evidence.first(JobState):
        return "The Job was still running after --ready-timeout." if state.state == "running" else None
    if not availability.watched:
        return "The drill ended before the replacements had served."
    if not drill.traffic.requests.sent:
        worked = {pod for pod in availability.replacements if drill.jobs and drill.jobs.accepted_by[pod]}
    elif drill.traffic.attribution == "none":
        return "Requests cannot be tied to pods here, so the replacements may have had none."
    else:
        worked = set(drill.evidence.connections.latest)
    idle = [pod for pod in availability.replacements if pod not in worked and availability.ready_at(pod)]
    return f"The replacement {listed(idle)} was ready, but got no work." if idle else None
