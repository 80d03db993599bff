"""Times our code and its peers on the same input, and checks that their answers agree."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

# Quick work is repeated for this long, and its best time is kept.
REPEAT_FOR_S = 2.0
MOST_REPEATS = 30
# A first run pays for imports, so it stands alone only if it is so long that they do not matter.
LONG_RUN_S = 30.0


class PeerMissing(Exception):
    """Raised by a peer that is not installed. A ModuleNotFoundError means the same."""


class AnswersDiffer(Exception):
    """A ratio means nothing unless both sides did the same work."""


@dataclass(frozen=True)
class Timed:
    """A peer returns this in place of its answer to report its own time, such as R without its start-up."""

    answer: Any
    seconds: float
    cpu_seconds: float | None = None


@dataclass(frozen=True)
class Result:
    """`peer` is the fastest of those installed."""

    ours_s: float
    peer: str
    peer_s: float | None
    ours_cpu_s: float | None = None
    peer_cpu_s: float | None = None
    target: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.peer_s is None else self.peer_s / self.ours_s

    @property
    def cpu_ratio(self) -> float | None:
        return self.peer_cpu_s / self.ours_cpu_s if self.peer_cpu_s and self.ours_cpu_s else None


def best_time(work: Callable[[], Any], threads: int | None = 1) -> Timed:
    """The fastest of repeated runs, so that neither side pays for imports or a cold cache."""
    runs: list[Timed] = []
    deadline_s = time.perf_counter() + REPEAT_FOR_S
    while len(runs) < MOST_REPEATS:
        # Set for each run, since the first may load another BLAS.
        with threadpool_limits(threads):
            start_s, start_cpu_s = time.perf_counter(), time.process_time()
            answer = work()
            run = Timed(answer, time.perf_counter() - start_s, time.process_time() - start_cpu_s)
        runs.append(answer if isinstance(answer, Timed) else run)
        is_warm = len(runs) > 1 or isinstance(answer, Timed) or run.seconds > LONG_RUN_S
        if is_warm and time.perf_counter() > deadline_s:
            break
    return min(runs, key=lambda run: run.seconds)


def race(
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    agree: Callable[[Any, Any], bool],
    target: float | None = None,
    note: str = "",
    our_threads: int | None = 1,
) -> Result:
    """`agree(our answer, the peer's answer)` must hold for the fastest peer."""
    our_run = best_time(ours, our_threads)
    runs = {}
    for name, peer in peers.items():
        try:
            runs[name] = best_time(peer)
        except (ModuleNotFoundError, PeerMissing):
            continue
    if not runs:
        return Result(our_run.seconds, next(iter(peers)), None, our_run.cpu_seconds, None, target, note)
    name, run = min(runs.items(), key=lambda item: item[1].seconds)
    if not agree(our_run.answer, run.answer):
        raise AnswersDiffer(f"our answer differs from that of {name}")
    return Result(our_run.seconds, name, run.seconds, our_run.cpu_seconds, run.cpu_seconds, target, note)
