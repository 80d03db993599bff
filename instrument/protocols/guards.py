"""Care that several drivers take in the same way."""

from collections.abc import Callable

import numpy as np

from analysis.spectra import Floats
from instrument.transports.link import Link


class RepeatGuard:
    """Noise never repeats, so counts that equal the last are an old frame, unless they are clipped."""

    def __init__(self) -> None:
        self._last: Floats = np.empty(0)

    def is_repeat(self, counts: Floats, full_scale: float = np.inf) -> bool:
        last, self._last = self._last, counts
        return np.array_equal(counts, last) and counts.min() < counts.max() < full_scale


class LightSwitch:
    """A lamp or shutter. While a cancelled reading still runs, the change waits for `ensure`."""

    def __init__(self, link: Link, command: Callable[[bool], None]) -> None:
        self._link = link
        self._command = command
        self._wanted = True
        self.is_on: bool | None = None  # None while it is not known.

    def set(self, on: bool) -> None:
        self._wanted = on
        if self._link.settle(patience_s=1.0):
            self.ensure()

    def ensure(self) -> None:
        if self.is_on != self._wanted:
            self.is_on = None
            self._command(self._wanted)
            self.is_on = self._wanted
