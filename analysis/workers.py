"""Worker processes, from joblib: for using every core, and for calls that would freeze the window."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from analysis.progress import Progress

T = TypeVar("T")
POLL_S = 0.1
IDLE_S = 60
# Enough in hand that no worker waits, and few enough that tasks keep their order and memory stays small.
TASKS_PER_WORKER = 2
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Each job has its own worker, so cancelling one job cannot kill another's.
_of_thread = threading.local()


def _serve(lifeline: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which then stops its workers.
    # A window on Windows has no standard error, and loky's workers die without one.
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    if sys.platform != "win32":
        os.nice(5)  # The bench comes first.


class Processes:
    """Workers that use one BLAS thread each, and end when this process does, even if it is killed."""

    def __init__(self, count: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        lifeline, self._held_end = multiprocessing.Pipe(duplex=False)
        limits = dict.fromkeys(THREAD_VARIABLES, "1")
        self._pool = ProcessPoolExecutor(
            count, timeout=IDLE_S, initializer=_serve, initargs=(lifeline,), env=limits
        )

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Beyond `TASKS_PER_WORKER` for each worker, this may wait for room."""
        future = self._pool.submit(function, *arguments)
        # loky's manager thread crashes if it is stopped with a task that it has not yet taken up.
        while not (future.running() or future.done()):
            time.sleep(0.0005)
        return future

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)


def without_blocking(progress: Progress, function: Callable[..., T], *arguments: Any) -> T:
    """For a call that holds Python's global lock. From a background thread, it runs in a worker process."""
    if threading.current_thread() is threading.main_thread() or multiprocessing.parent_process():
        return function(*arguments)
    if not hasattr(_of_thread, "worker"):
        _of_thread.worker = Processes(1)
    try:
        future = _of_thread.worker.submit(function, *arguments)
        while not wait([future], POLL_S).done:
            progress(0)
        return future.result()
    except BaseException:
        _of_thread.worker.stop()
        del _of_thread.worker
        raise
