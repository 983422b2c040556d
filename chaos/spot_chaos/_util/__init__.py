"""Helpers that know nothing of drills: durations, waiting, threads, locks, files, other programs and errors."""
