"""Which sources of a history are whole."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Numbering:
    """The numbers seen of one source. In order, they take no memory."""

    expected: int = 1
    ahead: set[int] = field(default_factory=set)
    count: int | None = None
    repeated: bool = False

    def admit(self, n: int) -> bool:
        """False for a number that was seen before."""
        if n < self.expected or n in self.ahead:
            self.repeated = True
            return False
        self.ahead.add(n)
        while self.expected in self.ahead:
            self.ahead.remove(self.expected)
            self.expected += 1
        return True

    @property
    def flaw(self) -> str | None:
        seen = self.expected - 1 + len(self.ahead)
        if self.repeated:
            return "repeats events"
        if self.count is None:
            return "has no end" if seen else "is missing"
        if seen < self.count:
            return f"lacks {self.count - seen} of its {self.count} events"
        return "goes on after its end" if self.ahead or seen > self.count else None
