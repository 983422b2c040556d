"""Running the rules, so that each lost attempt has exactly one explanation."""

from collections.abc import Iterable

from spot_chaos._util.phrases import counted
from spot_chaos.judge.ledger import Attempt, AttemptId
from spot_chaos.judge.observations import ObservedDrill
from spot_chaos.judge.reclaimed import ReclaimedPod
from spot_chaos.judge.rules import (
    completion,
    doubts,
    drains,
    jobs,
    losses,
    pods,
    recovery,
    unproven,
    upstream,
    warnings,
)
from spot_chaos.judge.rules.diagnosis import QUIETER_MACHINE, Diagnosis, errors_of

# Each gets the lost attempts that no rule before it has claimed.
_ON_THE_DRILL = (
    recovery.slow_answers,
    recovery.cold_replacement,
    losses.survivors_overloaded,
    losses.unexplained_loss,
)
_GENERAL = (
    recovery.no_recovery,
    *completion.RULES,
    *doubts.RULES,
    jobs.awaiting_redelivery,
    *warnings.RULES,
    drains.unproven_drain,
)


class Diagnoser:
    """Runs every rule in turn. A lost attempt goes to the first rule that explains it."""

    def __init__(self, drill: ObservedDrill) -> None:
        self._drill = drill
        self._claimed: set[AttemptId] = set()
        self.found: list[Diagnosis] = []

        # What starvation explains can still be put down to a pod that is proved to have broken the rules.
        self._starved = {attempt.id for attempt in drill.losses if unproven.is_starved(drill, attempt)}
        for pod in drill.reclaimed:
            self._add([losses.sidecar_died_first(drill, pod, self._left(drill.losses_on(pod)))], pod)
            self._add(pods.container_faults(drill, pod), pod)
            self._add(jobs.accepted_work_lost(drill, pod), pod)
        for pod in drill.reclaimed:
            self._add([upstream.stale_upstream(drill, pod, self._left(drill.losses))], pod)
        self._add([_starved([attempt for attempt in self._left(drill.losses) if attempt.id in self._starved])])
        self._add(losses.no_ready_pod(drill, self._left(drill.losses)))
        for pod in drill.reclaimed:
            for rule in losses.ON_A_RECLAIMED_POD:
                self._add([rule(drill, pod, self._left(drill.losses_on(pod)))], pod)
        for loss_rule in _ON_THE_DRILL:
            self._add(loss_rule(drill, self._left(drill.losses)))
        for general_rule in _GENERAL:
            self._add(general_rule(drill))

    def _left(self, attempts: list[Attempt]) -> list[Attempt]:
        return [attempt for attempt in attempts if attempt.id not in self._claimed]

    def _add(self, diagnoses: Iterable[Diagnosis | None], pod: ReclaimedPod | None = None) -> None:
        for found in filter(None, diagnoses):
            rested_on_losses = bool(found.claims) and not found.breach
            barred = () if found.breach or found.kind == "starved-machine" else self._starved
            found.claims = list({each.id: each for each in self._left(found.claims) if each.id not in barred}.values())
            self._claimed.update(attempt.id for attempt in found.claims)
            if pod:
                found.pods = [pod.name]
            if not rested_on_losses or not all(unproven.is_unproven(self._drill, each) for each in found.claims):
                self.found.append(found)


def _starved(claims: list[Attempt]) -> Diagnosis | None:
    if not claims:
        return None
    return Diagnosis(
        "starved-machine",
        f"The machine was too slow to tell why {counted(len(claims), 'request')} failed ({errors_of(claims)}): "
        "it stalled, had no CPU to spare, or moved the routing late.",
        QUIETER_MACHINE,
        claims=claims,
    )
