"""What the program lends a driver: time, the user's request to stop, the traffic log and a file reader."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from analysis.errors import Cancelled
from analysis.spectra import AxisUnit, Quantity, Spectra

TRAFFIC_LOG_LIMIT_BYTES = 20_000_000


class Clock:
    def now_s(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, stop: threading.Event) -> None:
        stop.wait(seconds)


class SimulatedClock(Clock):
    """Time that passes only when something waits, and then at once."""

    def __init__(self) -> None:
        self.time_s = 0.0

    def now_s(self) -> float:
        return self.time_s

    def sleep(self, seconds: float, stop: threading.Event) -> None:
        self.time_s += seconds


@dataclass(frozen=True)
class Arrival:
    """A sample's finished spectra, from another program. `problem` says why a file gave none."""

    source: Path
    sample_id: str = ""
    spectra: Spectra | None = None
    problem: str = ""


# Given a file, and its quantity and axis unit where the user has named them. Raises `UserError`.
FileReader = Callable[[Path, Quantity | None, AxisUnit | None], list[Arrival]]


@dataclass
class Host:
    clock: Clock = field(default_factory=Clock)
    stop: threading.Event = field(default_factory=threading.Event)
    traffic_log: Path | None = None  # The user may set or clear it at any time.
    read_file: FileReader = lambda path, quantity, unit: []

    def check(self) -> None:
        """Raises `Cancelled` once the user has asked to stop. Call it at least five times a second."""
        if self.stop.is_set():
            raise Cancelled

    def wait(self, seconds: float) -> None:
        self.clock.sleep(seconds, self.stop)
        self.check()

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        """For putting the instrument to rest, which a request to stop must not cut short."""
        stop, self.stop = self.stop, threading.Event()
        try:
            yield
        finally:
            self.stop = stop

    def log(self, direction: str, data: bytes | str) -> None:
        """Note what was sent (">") or received ("<"). A full log is moved aside, so two files at most."""
        path = self.traffic_log
        if path is None:
            return
        text = data.hex(" ") if isinstance(data, bytes) else repr(data)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now().isoformat(timespec='milliseconds')} {direction} {text}\n")
            full = file.tell() > TRAFFIC_LOG_LIMIT_BYTES
        if full:
            path.replace(path.with_suffix(".old"))
