"""One Gaussian process of the blend: tuned on some samples, then conditioned on all that it may see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from analysis.auto.process import add_noise, kernel
from analysis.auto.views import Treatment, View, features
from analysis.auto.warp import Warp
from analysis.frozen import Frozen
from analysis.progress import Progress
from analysis.spectra import Floats

ROWS_PER_PASS = 1000


class Design(NamedTuple):
    treatments: tuple[Treatment, ...]
    root: bool = True
    linear: bool = False
    robust: bool = False  # Whether samples that disagree with the rest count for less.


@dataclass(frozen=True, eq=False)
class Metric(Frozen, kind="auto-metric"):
    """What a member has learned about which spectra are alike."""

    views: tuple[View, ...]
    scales: Floats
    linear: float

    def place(self, binned: Floats) -> Floats:
        return features(self.views, binned) * self.scales


@dataclass(frozen=True, eq=False)
class Member(Frozen, kind="auto-member"):
    metric: Metric
    warp: Warp
    error_variance: float  # On the warped scale.
    share: float
    dual: Floats  # A coefficient for each of the blend's centres.

    def predict(self, binned: Floats, centres: Floats, centre_squares: Floats) -> Floats:
        likeness = kernel(self.metric.place(binned), centres, self.metric.linear, centre_squares)
        return self.warp.undo(likeness @ self.dual, self.error_variance)


def exact_dual(metric: Metric, binned: Floats, warped: Floats, noise: Floats) -> Floats:
    places = metric.place(binned)
    return _solve(kernel(places, places, metric.linear), noise, warped)


def sparse_dual(
    metric: Metric, binned: Floats, warped: Floats, noise: Floats, centres: Floats, progress: Progress
) -> Floats:
    """Nyström's approximation: every sample counts, but only the centres carry coefficients."""
    centres = metric.place(centres)
    # The normal equations square the condition number, which a floor on the noise keeps in bounds.
    noise = np.maximum(noise, 1e-5)
    normal, right = kernel(centres, centres, metric.linear), np.zeros(len(centres))
    for start in range(0, len(binned), ROWS_PER_PASS):
        progress(start / len(binned))
        rows = slice(start, start + ROWS_PER_PASS)
        likeness = kernel(metric.place(binned[rows]), centres, metric.linear) / np.sqrt(noise[rows, None])
        normal += likeness.T @ likeness
        right += warped[rows] / np.sqrt(noise[rows]) @ likeness
    return _solve(normal, 0.0, right, jitter=1e-13)


def _solve(matrix: Floats, noise: Floats | float, right: Floats, **jitter: float) -> Floats:
    add_noise(matrix, noise, **jitter)
    # NumPy's factorisation lets other threads run, so the window does not stall on a large one.
    factor = np.linalg.cholesky(matrix)
    return scipy.linalg.cho_solve((factor.T, False), right, check_finite=False)
