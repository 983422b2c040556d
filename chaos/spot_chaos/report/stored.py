"""Finding the drills that an output folder holds."""

from collections.abc import Callable
from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive, SpotChaosError
from spot_chaos.history import read_history
from spot_chaos.judge import judge
from spot_chaos.judge.result import Result
from spot_chaos.report.folder import publish
from spot_chaos.report.index_entry import IndexEntry, Skipped
from spot_chaos.report.index_record import IndexRow, read_index
from spot_chaos.report.ownership import HISTORY, INDEX_FILES, refuse_foreign


def publish_all(folder: Path) -> list[IndexEntry]:
    """Judge each history in or below the folder again, and rewrite its reports."""
    drills = _with_history(folder)
    if drills not in ([], [folder]):
        refuse_foreign(folder, INDEX_FILES)
    return _entries(folder, drills, read_index(folder) or [], publish)


def judge_last_run(folder: Path) -> list[IndexEntry]:
    """Judge the drills of the last command that wrote here, and write nothing. Earlier ones may have left others."""
    if (rows := read_index(folder)) is not None:
        # A listed history that has gone is an error, and so no pass.
        drills = [folder / row.folder for row in rows if row.folder and not _has_no_result(row)]
    else:
        drills = _with_history(folder)
        if folder in drills and len(drills) > 1:
            is_last = max(drills, key=_began_at) == folder
            drills = [drill for drill in drills if (drill == folder) == is_last]
    return _entries(folder, drills, rows or [], lambda drill: judge(read_history(drill / HISTORY)))


def _entries(
    folder: Path, drills: list[Path], rows: list[IndexRow], result_of: Callable[[Path], Result]
) -> list[IndexEntry]:
    """Only the index remembers a drill that was skipped or refused. A refused one may have left half a history."""
    entries: dict[Path, IndexEntry] = {}
    names = {folder / row.folder: row.name for row in rows if row.folder}
    for drill in drills:
        try:
            result = result_of(drill)
            entries[drill] = IndexEntry(names.get(drill, result.scenario.name), result, drill)
        except SpotChaosError as error:
            if len(drills) == 1 and not rows:
                raise
            entries[drill] = IndexEntry(names.get(drill, drill.name), error, drill)
    remembered = []
    for row in filter(_has_no_result, rows):
        place = folder / row.folder if row.folder else None
        if place and place in entries:
            if entries[place].evidence:
                continue
            del entries[place]
        outcome = {"skipped": Skipped, "bad-input": BadInput}.get(row.verdict, Inconclusive)(row.message or "")
        remembered.append(IndexEntry(row.name, outcome, place))
    if not entries and not remembered:
        raise BadInput(f"there is no {HISTORY} in or below {folder}. Name the output folder of a drill.")
    return [*entries.values(), *remembered]


def _has_no_result(row: IndexRow) -> bool:
    return row.verdict != "pass" and row.cause is None


def _with_history(folder: Path) -> list[Path]:
    return sorted((path.parent for path in folder.rglob(HISTORY)), key=lambda drill: (len(str(drill)), drill))


def _began_at(drill: Path) -> float:
    return next(read_history(drill / HISTORY)).t
