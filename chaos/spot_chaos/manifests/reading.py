"""What came of reading the user's manifests."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from spot_chaos._util.errors import BadInput
from spot_chaos.manifests.objects import Manifest
from spot_chaos.manifests.owners import SCALED_OWNERS
from spot_chaos.manifests.unread import Unread

HOW_TO_GO_ON = "Mend what could not be read, give a narrower folder, or leave it out with --exclude PATTERN."


@dataclass
class Reading:
    """The objects that were read, each with the source that gave it, and all that was left out or is in doubt."""

    source_of: dict[Manifest, Path] = field(default_factory=dict)
    unread: list[Unread] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def manifests(self) -> list[Manifest]:
        return list(self.source_of)

    def whole(self) -> list[Manifest]:
        """For a drill, which deploys everything. Raises BadInput with each thing that could not be read."""
        if self.unread:
            raise BadInput("\n".join([*(one.problem for one in self.unread), *[HOW_TO_GO_ON] * bool(self.source_of)]))
        return self.manifests

    def unread_that_matters(self, workloads: Sequence[Manifest], *, only_these: bool) -> list[Unread]:
        """Unless `only_these` were asked for, a workload that was not read matters too."""
        return [
            one
            for one in self.unread
            if (one.may_be_a_workload and not only_these) or any(map(one.bears_on, workloads))
        ]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """What is then missed may be in what could not be read, so a refusal names that first."""
        try:
            yield
        except BadInput as error:
            lines = [one.problem for one in self.unread]
            has_workloads = any(one.is_a(*SCALED_OWNERS) for one in self.source_of)
            if has_workloads or not any(one.may_be_a_workload for one in self.unread):
                lines.append(f"Leaving that out, {error}" if lines else str(error))
            raise BadInput("\n".join(lines)) from None
