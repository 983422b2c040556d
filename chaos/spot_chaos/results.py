"""What a test gets back from a drill, or from a fleet of them."""

from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos._util.text import harmless
from spot_chaos.judge.result import Finding, Result
from spot_chaos.report.terminal import plain_text
lazy from spot_chaos.report.index_entry import IndexEntry, labelled_worst_first
lazy from spot_chaos.report.overview import exit_code_of

__tracebackhide__ = True
_ERRORS = {error.exit_code: error for error in (BadInput, Inconclusive)}


class DrillResult:
    """The outcome of one drill. Unless it passed, a test that never looks at its verdict or findings fails."""

    def __init__(self, result: Result, folder: Path) -> None:
        self._result, self.folder = result, folder
        self.pods, self.requests = result.pods, result.requests
        self._looked_at = False

    @property
    def report(self) -> Result:
        """All that report.json holds."""
        self._looked_at = True
        return self._result

    @property
    def verdict(self) -> str:
        return self.report.verdict

    @property
    def findings(self) -> list[Finding]:
        return self.report.findings

    def assert_drained(self) -> None:
        """Check the whole verdict: AssertionError for a fail, Inconclusive for a drill that proves nothing."""
        if self.report.exit_code:
            raise (AssertionError if self.verdict == "fail" else Inconclusive)(str(self))

    def __bool__(self) -> bool:
        return not self._result.exit_code

    def __str__(self) -> str:
        return f"{plain_text(self._result)}\nReport: {self.folder / 'report.html'}"

    def __repr__(self) -> str:
        kinds = ", ".join(finding.kind for finding in self._result.findings)
        return f"<DrillResult {self._result.verdict}: {kinds or 'no findings'}>"


class FleetResult:
    """The outcomes of `Spot.run_all`. Unless all passed, a test that never looks at them fails."""

    def __init__(self, entries: list[IndexEntry], folder: Path) -> None:
        self._entries, self.folder = {entry.name: entry for entry in entries}, folder
        self._exit_code = exit_code_of(entries)
        self._looked_at = False

    @property
    def verdicts(self) -> dict[str, str]:
        """By workload. Besides a drill's own, a verdict can be `bad-input` or `skipped`."""
        self._looked_at = True
        return {name: entry.verdict for name, entry in self._entries.items()}

    def __getitem__(self, name: str) -> DrillResult:
        """Raises BadInput for a workload that was not drilled."""
        entry = self._entries[name]
        if not (entry.result and entry.folder):
            raise BadInput(f"{name} was not drilled: {entry.message}")
        return DrillResult(entry.result, entry.folder)

    def assert_drained(self) -> None:
        """AssertionError if any failed; otherwise BadInput or Inconclusive if any did not pass."""
        self._looked_at = True
        if self._exit_code:
            raise _ERRORS.get(self._exit_code, AssertionError)(str(self))

    def __bool__(self) -> bool:
        return not self._exit_code

    def __str__(self) -> str:
        entries = labelled_worst_first(list(self._entries.values()))
        rows = [f"{label}: {entry.verdict}. {entry.message or ''}".rstrip() for label, entry in entries]
        return harmless("\n".join([*rows, f"Index: {self.folder / 'index.html'}"]))
