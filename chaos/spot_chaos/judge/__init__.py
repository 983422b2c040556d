"""A pure function from a history to a result. It is imported on first use, because `budget` needs only a part."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spot_chaos.judge.verdict import judge

__all__ = ["judge"]


def __getattr__(name: str) -> object:
    if name != "judge":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from spot_chaos.judge.verdict import judge

    return judge
