"""The one way that slow work leaves the GUI thread, and the one way that its results come back."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from analysis.errors import Cancelled, UserError
from analysis.progress import Progress

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    title: str
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object] | None
    on_error: Callable[[Exception], object]
    on_end: Callable[[], object] | None
    key: object
    must_finish: bool
    failure: Exception | None = None
    fraction: float = 0.0
    text: str = ""
    is_cancelled: bool = False
    thread: threading.Thread | None = field(default=None, repr=False)

    def cancel(self) -> None:
        """The work stops at its next progress report, and `on_done` is not called."""
        self.is_cancelled = True

    def report(self, fraction: float, text: str) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.fraction, self.text = fraction, text


def wait_for(jobs: Iterable[Job], grace_s: float) -> None:
    """From any thread. Only a job that must finish is waited for beyond `grace_s`."""
    deadline_s = time.monotonic() + grace_s
    for job in jobs:
        if job.thread:
            job.thread.join(None if job.must_finish else max(deadline_s - time.monotonic(), 0))


class Jobs(QObject):
    changed = Signal()
    _posted = Signal(object)

    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        super().__init__()
        self.active: list[Job] = []
        self._on_error = on_error
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None = None,
        *,
        on_error: Callable[[Exception], object] | None = None,
        on_end: Callable[[], object] | None = None,
        key: object = None,
        must_finish: bool = False,
    ) -> Job:
        """Run `work` on a thread. The callbacks run on the GUI thread, and `on_end` always does, last.

        A job with a title shows in the status bar, with progress and Cancel. A job with a `key` cancels
        the earlier ones with that key and waits for them, so only the latest request is answered. A job that
        `must_finish`, such as writing a copy, goes on when the project or the window closes.
        """
        job = Job(title, work, on_done, on_error or self._on_error, on_end, key, must_finish)
        earlier = [other for other in self.active if key is not None and other.key == key]
        self.active.append(job)
        for other in earlier:
            other.cancel()
            if other.thread is None:
                self._end(other, None)
        if not any(other.thread for other in earlier):
            self._launch(job)
        self.changed.emit()
        return job

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: run `call` on the GUI thread soon."""
        self._posted.emit(call)

    def cancel_all(self) -> None:
        for job in self.active:
            if not job.must_finish:
                job.cancel()

    def wait(self, grace_s: float) -> None:
        wait_for(self.active, grace_s)

    def _call(self, call: Callable[[], object]) -> None:
        try:
            call()
        except UserError as error:
            self._on_error(error)

    def _launch(self, job: Job) -> None:
        def run() -> None:
            result = None
            try:
                result = job.work(Progress(job.report))
            except Cancelled:
                job.cancel()
            except Exception as error:
                job.failure = error
            self.post(lambda: self._end(job, result))

        # A daemon, so that work which never reports cannot keep the program from quitting.
        job.thread = threading.Thread(target=run, name=job.title or "job", daemon=True)
        job.thread.start()

    def _end(self, job: Job, result: Any) -> None:
        self.active.remove(job)
        if job.thread and (
            waiting := [other for other in self.active if other.key == job.key and not other.thread]
        ):
            self._launch(waiting[0])
        try:
            if job.failure and not job.is_cancelled:
                job.on_error(job.failure)
            elif job.on_done and not job.is_cancelled:
                job.on_done(result)
        finally:
            if job.on_end:
                job.on_end()
            self.changed.emit()
