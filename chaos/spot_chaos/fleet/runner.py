"""Drilling a fleet: one group after another, until each workload has a verdict that is its own."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from spot_chaos._util.errors import BadInput, SpotChaosError
from spot_chaos._util.phrases import counted, listed
from spot_chaos.cluster.protocols import Cluster
from spot_chaos.drill.deploying.deployer import ObjectRefused
from spot_chaos.drill.deploying.readiness import MissingImage
from spot_chaos.drill.group import DrillGroup
from spot_chaos.drill.plan import owner_label
from spot_chaos.fleet.grouping import Calls, Candidate, needs_more_room, next_group, reached_from
from spot_chaos.fleet.members import FleetMember
from spot_chaos.fleet.planning import FleetManifests
from spot_chaos.judge.result import Result
from spot_chaos.report.folder import prepare
from spot_chaos.report.index_entry import IndexEntry, Skipped
from spot_chaos.report.live import LiveView


class Fleet:
    """The drills of many workloads. `folders` has an output folder for each that is wanted, by its scenario's name.

    Making it needs no cluster, and finds what bad input it can.
    """

    def __init__(self, members: Sequence[FleetMember], folders: dict[str, Path]) -> None:
        self._members, self._folders = members, folders
        self._left_out: defaultdict[object, dict[str, str]] = defaultdict(dict)  # by source
        self._calls: Calls = set()
        self._outcomes: dict[str, Result | SpotChaosError] = {}
        self._waiting: list[Candidate] = []
        self._wanted = [member for member in members if member.scenario.name in folders]
        for folder in filter(Path.exists, (folders[member.scenario.name] for member in self._wanted)):
            prepare(folder)
        for source in dict.fromkeys(member.source for member in members):
            manifests = self._read(source)
            manifests.leave_out_unrunnable()
            for member in (each for each in self._wanted if each.source == source and not each.skipped):
                try:
                    plan = manifests.plan(member)
                    self._waiting.append(Candidate(member, plan, manifests.ties(member), most=len(members)))
                except BadInput as error:
                    self._outcomes[member.scenario.name] = error

    def _read(self, source: object) -> FleetManifests:
        return FleetManifests([each for each in self._members if each.source == source], self._left_out[source])

    def run(self, cluster: Cluster, view: LiveView, *, last: bool) -> list[IndexEntry]:
        """`last` says that the run plans no other drill."""
        if not cluster.most_loads:
            raise BadInput("a staging cluster has one --url, so name one --workload in place of --all")
        for source in self._left_out:
            self._read(source).leave_out_foreign_images()
        self._waiting = [each._replace(most=cluster.most_loads) for each in self._waiting]
        while self._waiting:
            group = next_group(self._waiting, self._calls, workloads=len(self._members))
            names = {each.member.scenario.name for each in group}
            self._waiting = [each for each in self._waiting if each.member.scenario.name not in names]
            self._drill(group, cluster, view, last=last)
        return list(map(self._entry, self._wanted))

    def _drill(self, group: list[Candidate], cluster: Cluster, view: LiveView, *, last: bool) -> None:
        source = group[0].member.source
        manifests = self._read(source)
        manifests.leave_out_unrunnable()
        for lost in (each.member for each in group if each.member.title in self._left_out[source]):
            self._outcomes[lost.scenario.name] = BadInput(self._left_out[source][lost.title])
        if not (group := [each for each in group if each.member.title not in self._left_out[source]]):
            return
        manifests.shrink_all_but([each.member for each in group])
        shared = [f"{counted(len(group) - 1, 'other workload')} shared the reclaim, and the load"] * (len(group) > 1)
        plans = [manifests.plan(each.member, [*shared, *each.notes]) for each in group]
        drills = DrillGroup(cluster, [(plan, self._folders[plan.scenario.name]) for plan in plans], view)
        try:
            outcomes = drills.run()
            self._calls |= drills.calls
            refused = next((each for each in outcomes if isinstance(each, ObjectRefused)), None)
            if refused and manifests.leave_out_refused(refused.body, str(refused)):
                self._waiting += group
                return
            self._leave_out_the_broken(source, drills.never_ready, alone=plans[0].owner if len(plans) == 1 else None)
            crowded = len(group) > cluster.most_loads // 4
            for candidate, outcome in zip(group, outcomes, strict=True):
                self._outcomes[candidate.member.scenario.name] = outcome
                if note := len(group) > 1 and self._why_again(candidate, outcome, group, drills, crowded=crowded):
                    self._waiting.append(candidate._replace(most=len(group) // 2, notes=(*candidate.notes, note)))
        finally:
            drills.release(last=last and not self._waiting)

    def _leave_out_the_broken(self, source: object, never_ready: dict[str, SpotChaosError], alone: str | None) -> None:
        """Among many, a pod can also crash for want of CPU or memory. It gets a try alone."""
        for member in (each for each in self._members if each.source == source):
            error = never_ready.get(owner := owner_label(member.title))
            if error and (isinstance(error, MissingImage) or owner == alone or member.skipped):
                self._left_out[source].setdefault(member.title, str(error))

    def _why_again(
        self,
        candidate: Candidate,
        outcome: Result | SpotChaosError,
        group: list[Candidate],
        drills: DrillGroup,
        *,
        crowded: bool,
    ) -> str | None:
        owner, before = candidate.plan.owner, f"in a reclaim of {len(group)} workloads"
        if owner in drills.never_ready:
            return None if isinstance(outcome, MissingImage) else f"it was drilled again: {before}, it never got ready"
        if not isinstance(outcome, Result):
            return None
        before += f", its verdict was {outcome.verdict}" + "".join(f" ({each.kind})" for each in outcome.findings[:1])
        reached = reached_from(owner, self._calls)
        called = [each.member.title for each in group if each.plan.owner in reached]
        if called and outcome.verdict != "pass":
            return f"it was drilled again apart from {listed(called)}, which it calls: {before}"
        again = needs_more_room(outcome, crowded=crowded)
        return f"it was drilled again with more of the machine: {before}" if again else None

    def _entry(self, member: FleetMember) -> IndexEntry:
        name = member.scenario.name
        if member.skipped:
            broken = self._left_out[member.source].get(member.title)
            return IndexEntry(name, Skipped(member.skipped + (f" It could not run: {broken}" if broken else "")))
        folder = self._folders[name]
        return IndexEntry(name, self._outcomes[name], folder if folder.exists() else None)
