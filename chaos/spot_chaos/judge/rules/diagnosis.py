"""What a rule returns, and the phrases that rules share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from spot_chaos.facts import Setting
from spot_chaos.judge.endings import Ending
from spot_chaos.judge.kinds import Kind
from spot_chaos.judge.ledger import Attempt
from spot_chaos.judge.lives import Life
from spot_chaos.phrases import listed

Sighting = tuple[float, str]
QUOTED_CHARACTERS = 160


@dataclass
class Diagnosis:
    """`claims` are the lost attempts that it explains. With `breach`, it fails the drill whatever was lost."""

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


def who(life: Life, ending: Ending) -> str:
    return life.name if ending.is_main else f"Container {ending.name} of {life.name}"


def errors_of(attempts: list[Attempt]) -> str:
    names = Counter(f"status {each.status}" if each.error == "status" else each.error for each in attempts)
    return listed([f"{count:,} {name}" for name, count in names.most_common()])


def story(life: Life, ending: Ending) -> list[Sighting]:
    """The steps of a container's shutdown that were seen."""
    steps: list[Sighting] = []
    if life.deleting:
        steps.append((life.deleting.t, f"{life.name} is deleted, with {seconds(life.deleting.grace_s)} of grace"))
    if ending.signal:
        steps.append((ending.signal.t, f"{ending.name} gets signal {ending.signal.signal}"))
    lines = (ending.marker, ending.failure, ending.fail_fast)
    steps += [(line.t, f"{ending.name} logs {quoted(line.text)}") for line in lines if line]
    if ending.force_kill:
        steps.append((ending.force_kill.t, f"the grace is over, and {ending.name} gets SIGKILL"))
    if ending.exit:
        steps.append((ending.exit.t, f"{ending.name} exits with {ending.exit.code}"))
    elif life.kill:
        steps.append((life.kill.t, f"{life.node} dies"))
    return steps
