"""Printing what a command found: each drill's report, and for several, their index."""

import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from spot_chaos._util.errors import SpotChaosError
from spot_chaos._util.text import harmless
from spot_chaos.report import github
from spot_chaos.report.console import Lines, display, say, tabulated, words
from spot_chaos.report.index import write_index
from spot_chaos.report.index_entry import IndexEntry, Skipped, index_table, labelled_worst_first
from spot_chaos.report.spread import overall_exit_code, render_spread
from spot_chaos.report.terminal import render


def present(out: Path, entries: Sequence[IndexEntry], *, repeated: bool = False, blocking: bool = True) -> int:
    """Print the reports, write the index if there are several, and give the exit code.

    With `repeated`, entries of one name are runs of one drill. Without `blocking`, GitHub gets only warnings.
    """
    if len(entries) == 1 and isinstance(entries[0].outcome, SpotChaosError) and entries[0].folder == out:
        raise entries[0].outcome
    is_indexed = [entry.folder for entry in entries] != [out]
    page = write_index(out, entries) if is_indexed else None  # first, so that a closed pipe cannot cost it
    if page:
        github.announce_table(index_table(entries), say)
    _show_reports(entries, repeated=repeated, blocking=blocking)
    if repeated:
        _show_spreads(entries)
    if page:
        # The spread of a lone drill already has a row for each run.
        if not (repeated and len({entry.name for entry in entries}) == 1 and all(entry.result for entry in entries)):
            display(Lines([tabulated(index_table(entries)), ""]))
        display(Lines([words(f"Index: {page}")]))
    return exit_code_of(entries)


def exit_code_of(entries: Sequence[IndexEntry]) -> int:
    return overall_exit_code(entry.outcome for entry in entries if not isinstance(entry.outcome, Skipped))


def _show_reports(entries: Sequence[IndexEntry], *, repeated: bool, blocking: bool) -> None:
    """Worst first, since GitHub keeps only the first annotations. Of a drill's runs, one for each verdict."""
    shown = set()
    for label, entry in labelled_worst_first(entries):
        if repeated and (entry.name, entry.verdict) in shown:
            continue
        shown.add((entry.name, entry.verdict))
        if entry.result:
            display(render(entry.result))
            github.announce(entry.result, say, blocking=blocking)
            display(Lines(["", words(f"Report: {entry.folder / 'report.html'}"), ""] if entry.folder else [""]))
        elif isinstance(entry.outcome, SpotChaosError):
            print(harmless(f"spot-chaos: {label}: {entry.message}"), file=sys.stderr, flush=True)
            github.annotate(f"{label}: {entry.verdict}", str(entry.outcome), say, blocking=blocking)


def _show_spreads(entries: Sequence[IndexEntry]) -> None:
    for name, runs in groupby(entries, lambda entry: entry.name):
        if results := [run.result for run in runs if run.result]:
            display(Lines([words(name, "bold"), render_spread(results), ""]))
