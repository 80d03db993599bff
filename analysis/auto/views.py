"""The pre-treatments through which the members of the blend see a binned spectrum."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.spectra import Floats
from analysis.steps import nonzero

# Filters have their full width from this many bins, and narrow in proportion below it.
BINS_FOR_FULL_WIDTH = 350
FEWEST_BINS_FOR_SHAPE = 6
BASELINE_WIDTH_BINS = 20.0
WHITENED_COMPONENTS = 40
WHITENING_POWER = 0.3  # Of the variances: 0.5 would make all components equal, noise included.


def _smoother(bins: int, width_bins: float) -> Floats:
    distances = np.abs(np.arange(1 - bins, bins)) / width_bins
    bell = np.exp(-0.5 * np.minimum(distances, 6) ** 2) * (distances < 5)
    weights = np.lib.stride_tricks.sliding_window_view(bell, bins)[::-1]
    return weights / weights.sum(axis=0)


@lru_cache(maxsize=32)
def _filter_matrix(bins: int, derivative: int, width_bins: float, without_baseline: bool) -> Floats:
    """Gaussian smoothing, differencing and thinning in one matrix, bins x features."""
    share = min(1.0, bins / BINS_FOR_FULL_WIDTH)
    matrix = _smoother(bins, width_bins * share)
    if without_baseline:
        matrix -= _smoother(bins, max(2, BASELINE_WIDTH_BINS * share))
    stride = max(1, round(max(2, width_bins) * share))
    return np.ascontiguousarray(np.diff(matrix, derivative)[:, ::stride])


@dataclass(frozen=True)
class Treatment(Frozen, kind="auto-treatment"):
    derivative: int
    width_bins: float  # The standard deviation of the smoothing.
    snv: bool = False  # After the filter.
    autoscaled: bool = True
    whitened: bool = False
    without_baseline: bool = False

    def __str__(self) -> str:
        name = ("smoothed", "first derivative", "second derivative")[self.derivative]
        name = "baseline removed" if self.without_baseline else name
        return "whitened " * self.whitened + name + " with SNV" * self.snv

    def filter_matrix(self, bins: int) -> Floats:
        has_shape = bins >= FEWEST_BINS_FOR_SHAPE
        return _filter_matrix(
            bins, self.derivative * has_shape, self.width_bins, self.without_baseline and has_shape
        )

    def apply(self, binned: Floats) -> Floats:
        values = binned @ self.filter_matrix(binned.shape[1])
        if self.snv and binned.shape[1] >= FEWEST_BINS_FOR_SHAPE:
            values -= values.mean(axis=1, keepdims=True)
            values /= nonzero(values.std(axis=1, keepdims=True))
        return values


@dataclass(frozen=True, eq=False)
class View(Frozen, kind="auto-view"):
    """A treatment, centred and scaled so that the calibration's rows have a mean square length of 1."""

    treatment: Treatment
    mean: Floats
    scale: Floats
    # Whitening shrinks the leading components and leaves the rest, so each feature stays near its band.
    components: Floats
    shrinkage: Floats

    @classmethod
    def fit(cls, treatment: Treatment, binned: Floats) -> Self:
        values = treatment.apply(binned)
        mean, spread = values.mean(axis=0), values.std(axis=0)
        # The floor keeps a band that barely varies from being blown up to the size of the rest.
        scale = nonzero(np.maximum(spread, 1e-3 * spread.mean()) if treatment.autoscaled else spread * 0 + 1)
        view = cls(treatment, mean, scale, np.zeros((len(mean), 0)), np.zeros(0))
        if treatment.whitened:
            scaled = (values - mean) / scale
            variances, components = np.linalg.eigh(scaled.T @ scaled)
            count = max(1, min(WHITENED_COMPONENTS, len(values) // 3, len(mean) // 2))
            floor = max(variances[-count], 1e-8 * variances[-1], 1e-30)
            leading = slice(-2 * count, None)
            shrinkage = 1 - (1 + np.maximum(variances[leading], 0) / floor) ** -WHITENING_POWER
            view = replace(view, components=components[:, leading].copy(), shrinkage=shrinkage)
        length = np.sqrt((view._standard(values) ** 2).sum(axis=1).mean())
        return replace(view, scale=scale * nonzero(length))

    def apply(self, binned: Floats) -> Floats:
        return self._standard(self.treatment.apply(binned))

    def _standard(self, treated: Floats) -> Floats:
        values = (treated - self.mean) / self.scale
        if len(self.shrinkage):
            values -= (values @ self.components * self.shrinkage) @ self.components.T
        return values


def features(views: tuple[View, ...], binned: Floats) -> Floats:
    return np.hstack([view.apply(binned) for view in views]) / np.sqrt(len(views))
