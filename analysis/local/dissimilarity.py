"""The dissimilarities that compare spectra band by band. All that they learn comes from the library."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from analysis.frozen import Frozen
from analysis.pls.recurrences import reciprocal
from analysis.spectra import Floats

# Arrays with a row for each spectrum.
Prepared = tuple[NDArray[Any], ...]

SID_FLOOR = 1e-4
CACHED_VALUES = 2**16


def blocks(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, start + size) for start in range(0, count, size))


def by_blocks(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    """Apply a row-wise function without a temporary array of the library's size."""
    parts = list(blocks(len(values), CACHED_VALUES // values.shape[1]))
    first = function(values[parts[0]])
    result = np.empty((len(values), *first.shape[1:]))
    result[parts[0]] = first
    for part in parts[1:]:
        result[part] = function(values[part])
    return result


def squared_lengths(rows: Floats) -> Floats:
    return np.vecdot(rows, rows)


class Metric(Frozen):
    def prepare(self, values: Floats) -> Prepared:
        """What can be worked out for each spectrum on its own."""
        raise NotImplementedError

    def between(self, few: Prepared, many: Prepared) -> Floats:
        """A row for each of the few, and a column for each of the many."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Euclidean(Metric, kind="local-euclidean"):
    """The root mean square difference."""

    mean: Floats

    def prepare(self, values: Floats) -> Prepared:
        return values, by_blocks(lambda rows: squared_lengths(rows - self.mean), values)

    def between(self, few: Prepared, many: Prepared) -> Floats:
        centred = few[0] - self.mean
        squares = (-2 * centred) @ many[0].T
        squares += (few[1] + 2 * centred @ self.mean)[:, None]
        squares += many[1]
        squares /= len(self.mean)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


@dataclass(frozen=True, eq=False)
class Angle(Metric, kind="local-angle"):
    """The angle in radians as seen from `origin`, or with `correlation` half of one minus Pearson's r."""

    origin: Floats
    correlation: bool

    def prepare(self, values: Floats) -> Prepared:
        raw = squared_lengths(values)
        squares = raw + (self.origin @ self.origin - 2 * (values @ self.origin))
        if self.correlation:
            squares -= (values @ np.ones(len(self.origin)) - self.origin.sum()) ** 2 / len(self.origin)
        return values, np.sqrt(reciprocal(squares, 1e-14 * raw))

    def between(self, few: Prepared, many: Prepared) -> Floats:
        # Centring one side of a product is enough, which spares a second copy of the library.
        directions = (few[0] - self.origin) * few[1][:, None]
        if self.correlation:
            directions -= directions.mean(axis=1, keepdims=True)
        cosines = directions @ many[0].T
        cosines -= (directions @ self.origin)[:, None]
        cosines *= many[1]
        np.clip(cosines, -1, 1, out=cosines)
        if not self.correlation:
            return np.arccos(cosines, out=cosines)
        cosines *= -0.5
        cosines += 0.5
        return cosines


@dataclass(frozen=True, eq=False)
class MovingCorrelation(Metric, kind="local-moving-correlation"):
    """Half of one minus r, averaged over every window. A window that is flat has r = 0."""

    origin: Floats
    window: int

    def _inverse_lengths(self, values: Floats) -> Floats:
        def window_sums(terms: Floats) -> Floats:
            running = np.cumulative_sum(terms, axis=1, include_initial=True)
            return running[:, self.window :] - running[:, : -self.window]

        centred = values - self.origin
        centred -= centred.mean(axis=1, keepdims=True)
        squares = window_sums(centred**2) - window_sums(centred) ** 2 / self.window
        return np.sqrt(reciprocal(squares, 1e-13 * squared_lengths(centred)[:, None]))

    def prepare(self, values: Floats) -> Prepared:
        return values, by_blocks(self._inverse_lengths, values)

    def between(self, few: Prepared, many: Prepared) -> Floats:
        window_count = many[1].shape[1]
        total = np.zeros((len(few[0]), len(many[0])))
        # A run of windows is one banded matrix product. Long runs suit one spectrum, and short ones many.
        for run in blocks(window_count, max(32 // len(total), 2)):
            scales = few[1][:, run]
            starts = np.arange(scales.shape[1])[:, None]
            bands = slice(run.start, run.start + len(starts) + self.window - 1)
            places = starts + np.arange(self.window)
            windows = (few[0][:, bands] - self.origin[bands])[:, places]
            banded = np.zeros((*scales.shape, bands.stop - bands.start))
            banded[:, starts, places] = (windows - windows.mean(axis=2, keepdims=True)) * scales[..., None]
            flat = banded.reshape(scales.size, -1)
            for rows in blocks(total.shape[1], CACHED_VALUES // scales.size):
                products = flat @ (many[0][rows, bands] - self.origin[bands]).T
                products = products.reshape(*scales.shape, -1)
                total[:, rows] += np.einsum("fwm,wm->fm", products, many[1][rows, run].T.copy())
        return np.clip(0.5 - total / (2 * window_count), 0, 1)


class Divergence(Metric):
    """Spectral information divergence: Σ (u − v) ln(u / v), between shares that add up to 1."""

    def amounts(self, values: Floats) -> Floats:
        raise NotImplementedError

    def _shares(self, values: Floats) -> Floats:
        amounts = np.maximum(self.amounts(values), SID_FLOOR)
        return amounts / amounts.sum(axis=1, keepdims=True)

    def prepare(self, values: Floats) -> Prepared:
        shares = by_blocks(self._shares, values)
        logs = np.log(shares)
        return shares, logs, np.vecdot(shares, logs)

    def between(self, few: Prepared, many: Prepared) -> Floats:
        return np.maximum(few[2][:, None] + many[2] - few[0] @ many[1].T - few[1] @ many[0].T, 0)


@dataclass(frozen=True, eq=False)
class BandDivergence(Divergence, kind="local-band-divergence"):
    offset: float
    span: float

    @classmethod
    def of(cls, library: Floats) -> Self:
        lowest = float(library.min())
        return cls(lowest, float(library.max()) - lowest) if lowest < 0 else cls(0.0, 1.0)

    def amounts(self, values: Floats) -> Floats:
        return (values - self.offset) / self.span


@dataclass(frozen=True, eq=False)
class DensityDivergence(Divergence, kind="local-density-divergence"):
    """Compares Gaussian kernel estimates of how each spectrum's values are distributed."""

    low: float
    high: float
    points: int
    bandwidth: float

    @classmethod
    def of(cls, library: Floats) -> Self:
        low, high = float(library.min()), float(library.max())
        pooled = library[:: len(library) // 2000 + 1]  # Enough for a spread, and quick to sort.
        deviation = float(pooled.std(ddof=1))
        quartile_range = float(np.ptp(np.quantile(pooled, [0.25, 0.75])))
        bandwidth = 0.9 * (min(deviation, quartile_range / 1.34) or deviation) * library.size**-0.2  # nrd0
        points = max(round(library.shape[1] / 2), 2)
        return cls(low - 3 * bandwidth, high + 3 * bandwidth, points, bandwidth)

    def amounts(self, values: Floats) -> Floats:
        # Values are shared between the two nearest points of a finer grid, which is then smoothed.
        fineness = 4 * -(-128 // self.points)
        count = (self.points - 1) * fineness + 1
        step = (self.high - self.low) / (count - 1)
        place = np.clip((values - self.low) / step, 0, count - 1)
        below = np.minimum(place.astype(np.intp), count - 2)
        share = (place - below).ravel()
        bins = (below + count * np.arange(len(values))[:, None]).ravel()
        size = count * len(values)
        masses = np.bincount(bins, 1 - share, size) + np.bincount(bins + 1, share, size)
        smooth = scipy.ndimage.gaussian_filter1d(
            masses.reshape(-1, count), self.bandwidth / step, mode="constant", truncate=5
        )
        return smooth[:, ::fineness] / (step * values.shape[1])
