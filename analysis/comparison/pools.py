"""Where trials run: on this machine's cores, or on a Dask cluster."""

import asyncio
import logging
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, TypeVar

from analysis.comparison.trials import Trial, run_trial
from analysis.errors import UserError
from analysis.workers import POLL_S, TASKS_PER_WORKER, Processes

K = TypeVar("K")
Arguments = tuple[Any, ...]
CONNECT_S = 10
SILENCE_S = 60
CRASHED = "Its worker stopped without an answer, perhaps for lack of memory."


class Pool:
    """Workers start with the first trial, so a run that finds everything in its cache starts none."""

    size = 1
    remark = ""  # What the run is waiting for, if that is not the work itself.

    def submit(self, arguments: Arguments) -> Future[Trial]:
        raise NotImplementedError

    def answer(self, future: Future[Trial]) -> Trial | None:
        """None if a worker died, and it is not known which trial was the cause."""
        raise NotImplementedError

    def look(self) -> None:
        """Called while nothing arrives."""

    def close(self) -> None:
        raise NotImplementedError

    def run(self, tasks: Iterable[tuple[K, Arguments]]) -> Iterator[tuple[K, Trial] | None]:
        """Yields answers as they come, and None now and then while waiting, so that the caller can cancel."""
        waiting = iter(tasks)
        running: dict[Future[Trial], tuple[K, Arguments]] = {}
        suspects: deque[tuple[K, Arguments]] = deque()
        is_alone = False
        while True:
            if not running:
                is_alone = bool(suspects)
                if is_alone:
                    running[self.submit(suspects[0][1])] = suspects[0]
                    suspects.popleft()
            while not (is_alone or suspects) and len(running) < TASKS_PER_WORKER * self.size:
                if (task := next(waiting, None)) is None:
                    break
                running[self.submit(task[1])] = task
            if not running:
                return
            done = wait(running, POLL_S, FIRST_COMPLETED).done
            if not done:
                self.look()
                yield None
            for future in done:
                task = running.pop(future)
                trial = self.answer(future)
                if trial is None and not is_alone:
                    suspects.append(task)
                else:
                    yield task[0], trial or Trial(failure=CRASHED)


class Cores(Pool):
    def __init__(self, count: int | None = None) -> None:
        from joblib import cpu_count

        self.size = min(count or cpu_count(), cpu_count())
        self._pool: Processes | None = None

    def submit(self, arguments: Arguments) -> Future[Trial]:
        self._pool = self._pool or Processes(self.size)
        try:
            return self._pool.submit(run_trial, *arguments)
        except BrokenExecutor:
            self.close()
            return self.submit(arguments)

    def answer(self, future: Future[Trial]) -> Trial | None:
        return None if isinstance(future.exception(), BrokenExecutor) else future.result()

    def close(self) -> None:
        if self._pool:
            self._pool.stop()
            self._pool = None


async def _greet(address: str) -> None:
    """Dask's client waits for ever on a port that is open but not a scheduler's, such as the dashboard's."""
    from distributed import Security
    from distributed.comm import connect

    connecting = connect(address, timeout=CONNECT_S, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connecting, CONNECT_S)).close()


class Cluster(Pool):
    """Each task carries its own data, so the scheduler can give a lost worker's tasks to another."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError('A cluster needs the cluster extra: pip install "loamlight[cluster]".') from None
        self.address = address
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its tracebacks are not for users.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            asyncio.run(_greet(address))
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            cause = str(error) or "timed out"
            raise UserError(
                f"No Dask scheduler answers at {address} ({cause}). An address looks like tcp://HOST:8786."
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self.look()

    def _lost(self, cause: object) -> UserError:
        return UserError(
            f"The cluster at {self.address} stopped working ({cause}). Check that it is running, with this "
            "version of Loamlight on the scheduler and every worker, then compare again to resume."
        )

    def look(self) -> None:
        try:
            threads = sum(self._client.nthreads(callback_timeout=SILENCE_S).values())
        except Exception as error:
            raise self._lost(error) from None
        self.size = max(threads, 1)
        self.remark = "" if threads else f"Waiting for a worker to join {self.address}"

    def submit(self, arguments: Arguments) -> Future[Trial]:
        try:
            return self._executor.submit(run_trial, *arguments)
        except Exception as error:
            raise self._lost(error) from None

    def answer(self, future: Future[Trial]) -> Trial:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Trial(failure=CRASHED)
        except Exception as error:
            raise self._lost(str(error).partition("\n")[0] or type(error).__name__) from None

    def close(self) -> None:
        self._client.close(timeout=CONNECT_S)
