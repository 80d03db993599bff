"""Worker processes, from joblib: for using every core, and for calls that would freeze the window."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, TypeVar

from analysis.progress import Progress

T = TypeVar("T")
POLL_S = 0.1
IDLE_S = 60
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
    if sys.platform != "win32":
        os.nice(5)  # The bench comes first.


def process_pool(size: int) -> Any:
    """An executor whose workers use one BLAS thread each, and end when this process does, even if killed."""
    from joblib.externals.loky import ProcessPoolExecutor

    lifeline, held_end = multiprocessing.Pipe(duplex=False)
    limits = dict.fromkeys(THREAD_VARIABLES, "1")
    pool = ProcessPoolExecutor(size, timeout=IDLE_S, initializer=_serve, initargs=(lifeline,), env=limits)
    pool.held_end = held_end
    return pool


def without_blocking(progress: Progress, function: Callable[..., T], *arguments: Any) -> T:
    """For a call that holds Python's global lock. From a background thread, it runs in a worker process."""
    if threading.current_thread() is threading.main_thread() or multiprocessing.parent_process():
        return function(*arguments)
    if not hasattr(_of_thread, "worker"):
        _of_thread.worker = process_pool(1)
    try:
        future = _of_thread.worker.submit(function, *arguments)
        while not wait([future], POLL_S).done:
            progress(0)
        return future.result()
    except BaseException:
        _of_thread.worker.shutdown(kill_workers=True)
        del _of_thread.worker
        raise
