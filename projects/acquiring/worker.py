"""The one thread that owns the instrument. It runs requests, and between them the live view."""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from analysis.errors import Cancelled
from instrument.interface import Disconnected
from instrument.station import Frame
from projects.acquiring.bench import Bench
from projects.acquiring.outcome import Outcome
from projects.acquiring.status import Status, status_of
from projects.acquiring.watching import collect
from projects.log import explain

Action = Callable[[Bench], Outcome | None]
SHORTEST_FRAME_S = 0.1
IDLE_S = 1.0


@dataclass(frozen=True)
class Report:
    """`request` names the request that has just ended, if one has."""

    status: Status
    outcome: Outcome | None = None
    request: str = ""
    failed: bool = False


class BenchWorker:
    """`report` and `frame_ready` are called on its thread: a daemon, which cannot block quitting."""

    def __init__(
        self, bench: Bench, report: Callable[[Report], None], frame_ready: Callable[[], None]
    ) -> None:
        self.bench = bench
        self.live = True
        self._report, self._frame_ready = report, frame_ready
        self._stop = bench.host.stop
        self._requests: queue.SimpleQueue[tuple[str, Action, int]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._frame: Frame | None = None
        self._cancels = 0
        self._retired = False
        self._last = Report(Status())
        self._thread = threading.Thread(target=self._run, name="instrument", daemon=True)
        self._thread.start()

    def submit(self, action: Action, request: str = "") -> None:
        self._requests.put((request, action, self._cancels))

    def cancel(self) -> None:
        """Stops what is running, and the named requests that wait."""
        with self._lock:
            self._cancels += 1
            self._stop.set()

    def take_frame(self) -> Frame | None:
        """The newest frame. Those that came while the last one waited are dropped."""
        with self._lock:
            frame, self._frame = self._frame, None
        return frame

    def retire(self, wait_s: float) -> None:
        """The thread puts the instrument to rest as soon as its driver lets it, and reports no more."""
        with self._lock:
            self._retired = True
            self._stop.set()
        self.submit(lambda bench: None)
        self._thread.join(wait_s)

    def _run(self) -> None:
        pause_s = IDLE_S
        try:
            while not self._retired:
                try:
                    request, action, cancels = self._requests.get(timeout=pause_s)
                except queue.Empty:
                    pause_s = self._between_requests()
                else:
                    self._attempt(action, request, cancels)
                    pause_s = 0.0
        finally:
            self.bench.disconnect()

    def _between_requests(self) -> float:
        """Returns how long to rest."""
        feed, started_s = self.bench.feed, time.monotonic()
        if feed:
            return feed.poll_interval_s if self._attempt(collect) else IDLE_S
        if self._attempt(self._read_frame) and self.live and self.bench.station:
            return max(SHORTEST_FRAME_S - (time.monotonic() - started_s), 0.0)
        return IDLE_S

    def _read_frame(self, bench: Bench) -> None:
        if bench.station is None or not self.live:
            return
        frame = bench.station.frame(give_way=lambda: not self._requests.empty())
        with self._lock:
            waiting, self._frame = self._frame, frame
            if waiting is None and not self._retired:
                self._frame_ready()

    def _attempt(self, action: Action, request: str = "", cancels: int = 0) -> bool:
        failed = True
        try:
            with self._lock:
                if self._retired or (request and cancels != self._cancels):
                    raise Cancelled
                self._stop.clear()
            outcome, failed = action(self.bench), False
        except Cancelled:
            outcome = Outcome("Cancelled.") if request else None
        except Exception as error:
            outcome = Outcome(explain(error), warning=True)
            if isinstance(error, Disconnected):
                self.bench.disconnect()
        report = Report(status_of(self.bench), outcome, request, failed)
        # A fault that repeats with every frame is told once.
        is_news = request or report.status != self._last.status or (outcome and outcome != self._last.outcome)
        with self._lock:
            if is_news and not self._retired:
                self._report(report)
        self._last = report
        return not failed
