"""The scenario that `init` writes down: the user's options, and what it takes for a drill to start."""

import glob
import os
from typing import NamedTuple

from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import STANDARD_INPUT
from spot_chaos.manifests.reader import read_manifests
from spot_chaos.manifests.target import Target, find_target
from spot_chaos.scenario.model import Scenario
from spot_chaos.starter.discovery import discover_manifests


class FirstDrill(NamedTuple):
    """A scenario whose manifests can be read, the workload that it drills, and what to tell the user of them."""

    scenario: Scenario
    target: Target
    warnings: list[str]


def first_drill(scenario: Scenario) -> FirstDrill:
    """Raises BadInput where a drill could not read the manifests, or could not choose."""
    if STANDARD_INPUT in scenario.manifests:
        raise BadInput("a scenario file cannot keep standard input: save the manifests to a file, and name it")
    if scenario.manifests:
        return _completed(scenario)
    found = discover_manifests(scenario)
    try:
        return _completed(scenario.changed({"manifests": found}))
    except BadInput as error:
        raise BadInput(f"found manifests in {', '.join(map(str, found))}, but:\n{error}") from None


def _completed(scenario: Scenario) -> FirstDrill:
    reading = read_manifests(scenario)
    with reading.explaining():
        target = find_target(reading.manifests, scenario)
    in_use = set(reading.source_of.values())
    spared = [
        one
        for one in reading.unread
        if len(one.sources) == 1 and one.sources[0] not in in_use and not one.bears_on(target.workload)
    ]
    reading.unread = [one for one in reading.unread if one not in spared]
    reading.whole()
    patterns = dict.fromkeys(glob.escape(os.path.relpath(one.sources[0])) for one in spared)
    warnings = [*reading.warnings, *(f"excluded from the drill: {one.problem}" for one in spared)]
    options = {"exclude": (*scenario.exclude, *patterns), "no_load": not target.target_port}
    return FirstDrill(scenario.changed(options), target, warnings)
