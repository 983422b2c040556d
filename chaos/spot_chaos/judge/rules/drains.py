"""A pod that ended well, and whose drain nothing put to the test."""

import math
from collections.abc import Iterator

from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.proof import WELL_AFTER_S
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules.diagnosis import Diagnosis, seconds, story
from spot_chaos.judge.rules.dropped import dropped

SUGGESTED_IN_FLIGHT = 20
SLOW_ENOUGH_S = 0.2
SLOW_ENOUGH_TO_MEASURE_S = 0.5


def unproven_drain(drill: ObservedDrill) -> Iterator[Diagnosis]:
    for pod in drill.reclaimed:
        if pod.outcome != "drained" or pod.name not in drill.busy_pods or drill.drain_is_proven(pod):
            continue
        if pod.main.marker and (dropped(drill, pod) or pod.signal_at > pod.main.alive_until):
            continue
        work = drill.open_work[pod.name]
        had = f"too little that ended {seconds(WELL_AFTER_S)} or more after" if work.count else "nothing in flight at"
        summary = f"{pod.name} had {had} its stop signal, so its drain had nothing to wait for."
        if drill.scenario.through:
            summary = f"Behind {drill.scenario.through}, the work that {pod.name} had open cannot be seen."
            yield Diagnosis("drain-not-exercised", summary, "Drill it without --through too.", pods=[pod.name])
        elif pod.main.marker or not (work.had_connections or drill.is_bare_process):  # `measure` takes them away itself
            fix = _load_that_would(drill, pod)
            yield Diagnosis("drain-not-exercised", summary, fix, pods=[pod.name], evidence=story(pod, pod.main))
        else:
            fix = f"{_load_that_would(drill, pod)} Or name the line that it logs after its drain with --marker."
            summary += " A service with no drain would look the same."
            yield Diagnosis("unproven-drain", summary, fix, pods=[pod.name], evidence=story(pod, pod.main))


def _load_that_would(drill: ObservedDrill, pod: ReclaimedPod) -> str:
    if not drill.traffic.requests.sent:
        return "Feed the worker enough jobs that it is never idle."
    takes_s = SLOW_ENOUGH_S
    if drill.is_bare_process:
        takes_s = SLOW_ENOUGH_TO_MEASURE_S
    elif not drill.open_work[pod.name].had_connections:
        takes_s = max(takes_s, math.ceil((pod.prestop_s(pod.main) or 0) - drill.routing.lag_s))
    slowest_s, scenario = drill.traffic.slowest_ok_s, drill.scenario
    slower = f"Load a path that takes {seconds(takes_s)} or more; the slowest answer here took {seconds(slowest_s)}."
    if not (scenario.in_flight or scenario.rate or scenario.locustfile):
        return slower
    return f"{slower} Or keep requests open with --in-flight {max(SUGGESTED_IN_FLIGHT, 2 * (scenario.in_flight or 0))}."
