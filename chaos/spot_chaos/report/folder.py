"""A drill's output folder."""

import fcntl
import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from spot_chaos._util.errors import BadInput, Inconclusive
from spot_chaos.judge.result import Result
from spot_chaos.report.index_record import remove_index, remove_indexes_of
from spot_chaos.report.logs import LogFiles
from spot_chaos.report.ownership import HISTORY, INDEX_FILES, LOGS, REPORTS, is_ours, refuse, refuse_foreign, write_new
lazy from spot_chaos.history import read_history
lazy from spot_chaos.judge import judge
lazy from spot_chaos.report import data, page


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Clear away an earlier drill's files, and no others, and keep other runs out. Gives the path for the history."""
    with _locked(folder):
        with _writing_to(folder):
            _clear(folder, [HISTORY, *REPORTS])
            remove_indexes_of(folder)
        yield folder / HISTORY


def prepare(folder: Path) -> Path:
    """The same ahead of a drill, so that a folder that cannot be used is refused before any work."""
    with claimed(folder) as history:
        return history


def prepare_index(out: Path) -> None:
    """Ahead of several drills. The files of a single one that ran here would otherwise pass for part of them."""
    with _locked(out), _writing_to(out):
        refuse_foreign(out, INDEX_FILES)
        remove_index(out)
        _clear(out, [name for name in (HISTORY, *REPORTS) if is_ours(out / name)], needs_logs=False)


def discard_index(out: Path) -> None:
    """Before anything can go wrong, so that even a run that is refused leaves no index of an earlier one."""
    with _writing_to(out):
        remove_index(out)


def series_in(folder: Path) -> list[Path]:
    """The histories of `run --repeat` or of `measure`."""
    return sorted(folder.glob(f"run-[0-9]*/{HISTORY}"))


def clear_series(folder: Path) -> None:
    """The last runs of a longer series would otherwise count as part of the next."""
    discard_index(folder)
    for history in filter(is_ours, series_in(folder)):
        prepare(history.parent)


def preload() -> None:
    """Do the part of `publish` that needs no history. Call it while the drill waits for something else."""
    _ = judge, data.report_json  # using a lazy import loads it
    page.template()


def publish(folder: Path) -> Result:
    """Judge the folder's history in one pass, and write the logs and the reports beside it."""
    events = read_history(folder / HISTORY)
    header = list(itertools.islice(events, 1))  # a file that is no history must not cost the reports that are there
    try:
        _clear(folder, list(REPORTS))
        (folder / LOGS).mkdir(exist_ok=True)
        result = judge(LogFiles(folder / LOGS).copying(itertools.chain(header, events)))
        write_new(folder / "report.json", data.report_json(result))
        write_new(folder / "junit.xml", data.junit_xml(result))
        write_new(folder / "report.html", page.report_html(result))
    except OSError as error:
        remedy = f"Mend that, then run `spot-chaos report` on {folder}."
        raise Inconclusive(f"cannot write the reports: {error}. {remedy}") from None
    return result


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        with _writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a program being started may hold a copy
            tempfile.TemporaryFile(dir=folder).close()
        yield


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except BlockingIOError:
        raise BadInput(f"another run is writing to {folder}. Name another output folder.") from None
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error}. Name another output folder.") from None


def _clear(folder: Path, names: list[str], *, needs_logs: bool = True) -> None:
    present = [folder / name for name in names if os.path.lexists(folder / name)]
    foreign = [path for path in present if not is_ours(path) and not _is_unbegun_history(path)]
    if needs_logs and os.path.lexists(folder / LOGS) and not (folder / LOGS).is_dir():
        foreign.append(folder / LOGS)
    refuse(foreign)
    for path in [*present, *filter(is_ours, (folder / LOGS).glob("*.log"))]:
        path.unlink()


def _is_unbegun_history(path: Path) -> bool:
    """What a drill leaves on a disk that was already full."""
    return path.name == HISTORY and not path.is_symlink() and path.is_file() and path.stat().st_size == 0
