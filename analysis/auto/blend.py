"""Tunes the members, weighs them, and freezes them into one predictor."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Self, TypeVar

import numpy as np

from analysis.auto.designs import DESIGNS
from analysis.auto.line import Line
from analysis.auto.member import ROWS_PER_PASS, Design, Member, Metric, exact_dual, sparse_dual
from analysis.auto.process import Tuning, tune
from analysis.auto.views import Treatment, View, features
from analysis.auto.warp import Warp
from analysis.binning import Binning
from analysis.errors import Cancelled
from analysis.local.threads import one_blas_thread
from analysis.progress import Progress
from analysis.regressors import Predictor
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.training import Training
from analysis.workers import POLL_S

MOST_BINS = 600
# Tuning costs the cube of a block's size, so larger sets are tuned as several blocks of like spectra.
LARGEST_BLOCK = 640
MOST_TUNING_SAMPLES = 8 * LARGEST_BLOCK
MOST_CENTRES = 3000
# Fitted shares (stacking) do worse than equal ones. So shares are equal, until a member's squared error
# is this many times the best, and then fall with its cube.
FAR_BEHIND = 1.7
MOST_THREADS = 3
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Blend(Predictor, kind="auto-blend"):
    binning: Binning
    centres: Floats  # Binned calibration spectra, in float32.
    members: tuple[Member, ...]
    line: Line

    @cached_property
    def _placed_centres(self) -> list[tuple[Floats, Floats]]:
        """Not stored, as they are many times the size of the spectra that they follow from."""
        placed = [member.metric.place(self.centres) for member in self.members]
        return [(places, np.vecdot(places, places)) for places in placed]

    def predict(self, spectra: Spectra) -> Floats:
        values = np.zeros(len(spectra))
        for start in range(0, len(spectra), ROWS_PER_PASS):
            rows = slice(start, start + ROWS_PER_PASS)
            binned = self.binning.apply(spectra.rows(rows))
            for member, centres in zip(self.members, self._placed_centres, strict=True):
                values[rows] += member.share * member.predict(binned, *centres)
            values[rows] = self.line.mixed_into(values[rows], spectra.rows(rows))
        return values


@dataclass(frozen=True, eq=False)
class _Tuned:
    metric: Metric
    warp: Warp
    tuning: Tuning
    error_variance: float
    squared_error: float  # In the property's unit.

    @classmethod
    def of(
        cls,
        design: Design,
        views: tuple[View, ...],
        binned: Floats,
        y: Floats,
        blocks: list[Ints],
        progress: Progress,
    ) -> Self:
        warp = Warp.fit(y, design.root)
        warped = warp.apply(y)
        tuning = tune(features(views, binned), warped, blocks, design.linear, design.robust, progress)
        variance = float(np.average((warped - tuning.left_out) ** 2, weights=1 / tuning.noise_factors))
        squared_error = float(np.mean((warp.undo(tuning.left_out, variance) - y) ** 2))
        return cls(Metric(views, tuning.scales, tuning.linear), warp, tuning, variance, squared_error)


class Tuner:
    """Everything that is chosen, chosen from the `allowed` samples alone."""

    def __init__(self, training: Training, allowed: Mask, progress: Progress) -> None:
        self.training, self.y = training, training.y
        self.order = np.random.default_rng(training.seed).permutation(len(training))
        self.rows = np.sort(self.order[allowed[self.order]][:MOST_TUNING_SAMPLES])
        self.binning = Binning.fit(training.spectra.rows(self.rows), MOST_BINS)
        self.binned = self.binning.apply(training.spectra).astype(np.float32)
        binned = self.binned[self.rows].astype(np.float64)
        treatments = {treatment for design in DESIGNS for treatment in design.treatments}
        views = {treatment: View.fit(treatment, binned) for treatment in treatments}
        blocks = _blocks(View.fit(Treatment(1, 4), binned).apply(binned), np.arange(len(binned)))

        def tuned(at: int, part: Progress) -> _Tuned:
            own = tuple(views[treatment] for treatment in DESIGNS[at].treatments)
            return _Tuned.of(DESIGNS[at], own, binned, self.y[self.rows], blocks, part)

        self.tuned = _for_each_member(tuned, progress)

    def blend(self, known: Mask, progress: Progress) -> Blend:
        """The tuned members, conditioned on the `known` samples."""
        binned = self.binned[known]
        is_exact = len(binned) <= MOST_CENTRES
        centres = binned if is_exact else self.binned[self.order[known[self.order]][:MOST_CENTRES]]
        errors = np.array([tuned.squared_error for tuned in self.tuned]) + np.finfo(float).tiny
        shares = np.minimum(1, FAR_BEHIND * errors.min() / errors) ** 3
        shares /= shares.sum()

        def member(at: int, part: Progress) -> Member:
            tuned = self.tuned[at]
            noise = np.full(len(self.y), tuned.tuning.noise)
            noise[self.rows] *= tuned.tuning.noise_factors
            given = tuned.metric, binned, tuned.warp.apply(self.y[known]), noise[known]
            dual = exact_dual(*given) if is_exact else sparse_dual(*given, centres, part)
            return Member(tuned.metric, tuned.warp, tuned.error_variance, float(shares[at]), dual)

        members = _for_each_member(member, progress.part(0, 0.9))
        line = Line.fit(self.training.rows(known), errors.min(), progress.part(0.9, 1))
        return Blend(self.binning, centres, tuple(members), line)


def _for_each_member(work: Callable[[int, Progress], T], progress: Progress) -> list[T]:
    """Members side by side use the cores better than BLAS does on one small matrix."""
    stopping = Event()

    def stop_if_asked(fraction: float, text: str) -> None:
        if stopping.is_set():
            raise Cancelled

    with one_blas_thread(), ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        jobs = [pool.submit(work, at, Progress(stop_if_asked)) for at in range(len(DESIGNS))]
        try:
            # Only the caller's thread reports, so `progress` need not be thread-safe.
            progress(0)
            while waiting := wait(jobs, POLL_S).not_done:
                progress(1 - len(waiting) / len(jobs))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return [job.result() for job in jobs]


def _blocks(places: Floats, rows: Ints) -> list[Ints]:
    """Halves the rows across their widest direction until each part is small enough."""
    if len(rows) <= LARGEST_BLOCK:
        return [rows]
    centred = places[rows] - places[rows].mean(axis=0)
    widest = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    halves = np.array_split(rows[np.argsort(centred @ widest, kind="stable")], 2)
    return [block for half in halves for block in _blocks(places, half)]
