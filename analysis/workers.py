"""Calls that hold Python's global lock for seconds, and so would freeze the window and the bench."""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, TypeVar

from analysis.progress import Progress

T = TypeVar("T")
POLL_S = 0.1
IDLE_S = 20
# Each job has its own worker, so cancelling one job cannot kill another's.
_of_thread = threading.local()


def without_blocking(progress: Progress, function: Callable[..., T], *arguments: Any) -> T:
    """From a background thread of the main process, call in a worker process, which Cancel can stop."""
    if threading.current_thread() is threading.main_thread() or multiprocessing.parent_process():
        return function(*arguments)
    from joblib.externals.loky import ProcessPoolExecutor

    if not hasattr(_of_thread, "worker"):
        _of_thread.worker = ProcessPoolExecutor(max_workers=1, timeout=IDLE_S)
    try:
        future = _of_thread.worker.submit(function, *arguments)
        while not wait([future], POLL_S).done:
            progress(0)
        return future.result()
    except BaseException:
        _of_thread.worker.shutdown(kill_workers=True)
        del _of_thread.worker
        raise
