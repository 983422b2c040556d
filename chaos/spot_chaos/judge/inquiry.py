"""Running the rules, so that each lost attempt has exactly one explanation."""

from collections.abc import Iterable

from spot_chaos.judge.case import Case
from spot_chaos.judge.ledger import Attempt, AttemptId
from spot_chaos.judge.lives import Life
from spot_chaos.judge.rules import doubts, excuses, losses, pods, warnings
from spot_chaos.judge.rules.diagnosis import Diagnosis, errors_of
from spot_chaos.phrases import counted


class Inquiry:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._claimed: set[AttemptId] = set()
        self.found: list[Diagnosis] = []

        # What starvation explains can still be put down to a pod that is proved to have broken the rules.
        self._starved = {attempt.id for attempt in case.losses if excuses.starved(case, attempt)}
        for life in case.lives:
            self._add([losses.sidecar_died_first(case, life, self._left(case.losses_on(life)))], life)
            self._add(pods.container_faults(case, life), life)
            self._add(pods.accepted_work_lost(case, life), life)
        self._add([_starved([attempt for attempt in self._left(case.losses) if attempt.id in self._starved])])
        self._add(losses.no_ready_pod(case, self._left(case.losses)))
        for life in case.lives:
            for rule in losses.ON_A_RECLAIMED_POD:
                self._add([rule(case, life, self._left(case.losses_on(life)))], life)
        self._add(losses.survivors_overloaded(case, self._left(case.losses)))
        self._add(losses.unexplained_loss(self._left(case.losses)))
        for general_rule in (*doubts.RULES, *warnings.RULES):
            self._add(general_rule(case))

    def _left(self, attempts: list[Attempt]) -> list[Attempt]:
        return [attempt for attempt in attempts if attempt.id not in self._claimed]

    def _add(self, diagnoses: Iterable[Diagnosis | None], life: Life | None = None) -> None:
        for found in filter(None, diagnoses):
            rested_on_losses = bool(found.claims) and not found.breach
            barred = () if found.breach or found.kind == "starved-machine" else self._starved
            found.claims = list({each.id: each for each in self._left(found.claims) if each.id not in barred}.values())
            self._claimed.update(attempt.id for attempt in found.claims)
            if life:
                found.pods = [life.name]
            if not rested_on_losses or not all(excuses.unproven(self._case, each) for each in found.claims):
                self.found.append(found)


def _starved(claims: list[Attempt]) -> Diagnosis | None:
    if not claims:
        return None
    return Diagnosis(
        "starved-machine",
        f"The machine was too slow to tell why {counted(len(claims), 'request')} failed ({errors_of(claims)}): "
        "it stalled, had no CPU to spare, or moved the routing late.",
        "Run the drill on a quieter or larger machine, or with less load.",
        claims=claims,
    )
