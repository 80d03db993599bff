"""How slow work reports its progress, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """Call it often with the fraction done. It raises `Cancelled` once the user has asked to stop."""

    report: Callable[[float, str], None] = lambda fraction, text: None
    start: float = 0.0
    stop: float = 1.0
    text: str = ""

    def __call__(self, fraction: float, text: str = "") -> None:
        self.report(self._overall(fraction), text or self.text)

    def part(self, start: float, stop: float, text: str = "") -> "Progress":
        """The progress of a sub-task that covers this stretch of the work."""
        return Progress(self.report, self._overall(start), self._overall(stop), text or self.text)

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.stop - self.start)


SILENT = Progress()
