"""A pure function from a history to a result."""

lazy from spot_chaos.judge.verdict import judge

__all__ = ["judge"]
