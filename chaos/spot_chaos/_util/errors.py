"""The package's exceptions."""


class SpotChaosError(Exception):
    """The base of this package's errors. `exit_code` is what the command then exits with."""

    exit_code: int


class BadInput(SpotChaosError):
    """Bad input or a missing prerequisite, found before the drill. The message names the remedy."""

    exit_code = 2


class Inconclusive(SpotChaosError):
    """The drill proves nothing about the service. Not an AssertionError, on purpose."""

    exit_code = 3
