"""What a rule returns, and the phrases that rules share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from spot_chaos._util.phrases import listed
from spot_chaos.history.facts import Setting
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.kinds import Kind
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.reclaimed import ReclaimedPod

Sighting = tuple[float, str]
QUOTED_CHARACTERS = 160
QUIETER_MACHINE = "Run the drill on a quieter or larger machine, or with less load."


@dataclass
class Diagnosis:
    """What one rule found.

    `claims` are the lost attempts that it explains. With `breach`, it fails the drill whatever was lost.
    """

    kind: Kind
    summary: str
    fix: str
    pods: Sequence[str] = ()
    claims: list[Attempt] = field(default_factory=list)
    evidence: list[Sighting] = field(default_factory=list)
    setting: Setting | None = None
    breach: bool = False


def seconds(value: float) -> str:
    return f"{round(value, 2 if abs(value) < 1 else 1) + 0.0:g} s"


def quoted(text: str) -> str:
    """A log line's message is at its end."""
    return f'"{text.strip()}"' if len(text) <= QUOTED_CHARACTERS else f'"...{text[-QUOTED_CHARACTERS:].strip()}"'


def who(pod: ReclaimedPod, ending: Ending) -> str:
    return pod.name if ending.is_main else f"Container {ending.name} of {pod.name}"


def errors_of(attempts: list[Attempt]) -> str:
    names = Counter(each.described for each in attempts)
    return listed([f"{count:,} {name}" for name, count in names.most_common()])


def story(pod: ReclaimedPod, ending: Ending) -> list[Sighting]:
    """The steps of a container's shutdown that were seen."""
    steps: list[Sighting] = []
    if pod.deleting:
        steps.append((pod.deleting.t, f"{pod.name} is deleted, with {seconds(pod.deleting.grace_s)} of grace"))
    if ending.signal:
        steps.append((ending.signal.t, f"{ending.name} gets signal {ending.signal.signal}"))
    lines = (ending.marker, ending.failure, ending.fail_fast)
    steps += [(line.t, f"{ending.name} logs {quoted(line.text)}") for line in lines if line]
    if ending.force_kill:
        steps.append((ending.force_kill.t, f"the grace is over, and {ending.name} gets SIGKILL"))
    if ending.exit:
        steps.append((ending.exit.t, f"{ending.name} exits with {ending.exit.code}"))
    elif pod.kill:
        steps.append((pod.kill.t, f"{pod.node} dies"))
    return steps
