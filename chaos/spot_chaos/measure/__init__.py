"""Timing a bare process's shutdown under load, with the load, history, judge and reports of a drill."""
