"""The record of a drill: its events, and how they are written and read."""

lazy from spot_chaos.history.reader import read_history

__all__ = ["read_history"]
