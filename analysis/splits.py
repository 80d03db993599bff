"""Choosing calibration samples that span the data: Kennard-Stone (1969) and SPXY (Galvão et al. 2005).

Both start from the farthest pair, then keep adding the sample that is farthest from all those chosen. For
many samples, distances are computed in blocks and the spectra are not copied, so memory stays small.
"""

from collections.abc import Iterator

import numpy as np

from analysis.errors import UserError
from analysis.pls.fit import centred
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints

MOST_ROWS_AT_ONCE = 1000
BLOCK_ROWS = 256
SKETCH_AXES = 31
# One distance on its own costs as much as this many within a matrix product.
PAIR_COST = 40


def kennard_stone(x: Floats, count: int, progress: Progress = SILENT) -> Ints:
    """The rows chosen by Euclidean distance, in the order of their choice."""
    return spxy(x, np.zeros(len(x)), count, progress)


def spxy(x: Floats, y: Floats, count: int, progress: Progress = SILENT) -> Ints:
    """The rows chosen by the sum of spectral and response distances, each as a share of its largest."""
    if not 1 <= count <= len(x):
        raise UserError(f"{count} samples cannot be chosen from {len(x)}.")
    if not (np.isfinite(x.sum(dtype=np.float64)) and np.isfinite(y).all()):
        raise UserError("A spectrum or a reference value is not a number. Exclude that sample.")
    if len(x) <= MOST_ROWS_AT_ONCE:
        return _all_at_once(x, y, count)
    distances = _Distances(x)
    pair, largest = _farthest_pair(distances, progress.part(0, 0.1))
    if np.ptp(y) > 0:
        distances.y = (y - y.mean()) * ((largest or 1) / np.ptp(y))
        pair, _ = _farthest_pair(distances, progress.part(0.1, 0.2))
    return _spread_from(pair, distances, count, progress.part(0.2, 1))[:count]


def _farthest_first(among: Floats, nearest: Floats, count: int, lowest: float = 0) -> list[np.intp]:
    """Up to `count` choices, while the farthest is at least `lowest` away. It updates `nearest`."""
    picks: list[np.intp] = []
    while len(picks) < count and nearest[best := nearest.argmax()] >= lowest:
        picks.append(best)
        np.minimum(nearest, among[best], out=nearest)
        nearest[best] = -1
    return picks


def _all_at_once(x: Floats, y: Floats, count: int) -> Ints:
    x, _ = centred(x)
    products = x @ x.T
    among = np.sqrt(np.abs(products.diagonal() + products.diagonal()[:, None] - 2 * products))
    gaps = np.abs(y - y[:, None])
    among = among / (among.max() or 1) + gaps / (gaps.max() or 1)
    # One end of the farthest pair comes first, and the other then follows by itself.
    nearest = np.full(len(x), among.max())
    nearest[among.argmax() // len(x)] = np.inf
    return np.array(_farthest_first(among, nearest, count), np.intp)


def _blocks(rows: Ints) -> Iterator[Ints]:
    return (rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS))


class _Distances:
    """Euclidean distances between rows, plus the distance in `y` once that is set."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        self.y: Floats | None = None
        self.mean = x.mean(axis=0, dtype=np.float64)
        blocks = (x[rows] - self.mean for rows in _blocks(np.arange(len(x))))
        self.squares = np.concatenate([np.vecdot(block, block) for block in blocks])

    def to_centre(self) -> Floats:
        return np.sqrt(self.squares) + (0 if self.y is None else np.abs(self.y))

    def between(self, few: Ints, many: Ints) -> Iterator[Floats]:
        """Blocks of (few, many), side by side."""
        # Centring one side is enough to keep rounding error small.
        left = -2 * (self.x[few] - self.mean)
        offsets = (self.squares[few] - left @ self.mean)[:, None]
        for rows in _blocks(many):
            block = left @ self.x[rows].T
            block += offsets
            block += self.squares[rows]
            np.sqrt(np.abs(block, out=block), out=block)
            if self.y is not None:
                gaps = self.y[few, None] - self.y[rows]
                block += np.abs(gaps, out=gaps)
            yield block

    def of_pairs(self, first: Ints, second: Ints) -> Floats:
        gaps = np.subtract(self.x[first], self.x[second], dtype=np.float64)
        return np.sqrt(np.vecdot(gaps, gaps)) + (
            0 if self.y is None else np.abs(self.y[first] - self.y[second])
        )

    def lower_bounds(self) -> "_Distances":
        """Distances in a few leading directions plus the length of the rest. For spectra they come close."""
        sample = self.x[:: -(-len(self.x) // BLOCK_ROWS)] - self.mean
        axes = np.linalg.qr(sample.T @ (sample @ sample[:SKETCH_AXES].T))[0]
        scores = np.concatenate(
            [(self.x[rows] - self.mean) @ axes for rows in _blocks(np.arange(len(self.x)))]
        )
        rest = np.sqrt(np.abs(self.squares - np.vecdot(scores, scores)))
        bounds = _Distances(np.column_stack([scores, rest]))
        bounds.y = self.y
        return bounds


def _lowered(
    nearest: Floats, few: Ints, many: Ints, distances: _Distances, bounds: _Distances | None
) -> Floats:
    """`nearest`, for each of `many`, or its distance to one of `few` where that is less."""
    if bounds is None:
        return np.minimum(nearest, np.concatenate([b.min(axis=0) for b in distances.between(few, many)]))
    nearest = nearest.copy()
    for start, floors in zip(range(0, len(many), BLOCK_ROWS), bounds.between(few, many), strict=True):
        rows, own = many[start : start + BLOCK_ROWS], nearest[start : start + BLOCK_ROWS]
        # The likeliest of `few` goes first, since its true distance rules out most of the others.
        hopeful = np.flatnonzero(floors.min(axis=0) < own)
        floors = floors[:, hopeful]
        likeliest = floors.argmin(axis=0)
        own[hopeful] = np.minimum(own[hopeful], distances.of_pairs(few[likeliest], rows[hopeful]))
        floors[likeliest, np.arange(len(hopeful))] = np.inf
        i, j = np.nonzero(floors < own[hopeful])
        if len(i) * PAIR_COST > floors.size:
            own[hopeful] = _lowered(own[hopeful], few, rows[hopeful], distances, None)
        else:
            np.minimum.at(own, hopeful[j], distances.of_pairs(few[i], rows[hopeful[j]]))
    return nearest


def _farthest_pair(distances: _Distances, progress: Progress) -> tuple[Ints, float]:
    """No two rows are farther apart than the sum of their distances to the centre, which rules most out."""
    radii = distances.to_centre()
    order = np.argsort(-radii, kind="stable")
    pair, largest = order[:2], 0.0
    start, size = 0, 8
    while start < len(order):
        progress(start / len(order))
        few, later = order[start : start + size], order[start:]
        many = later[radii[later] + radii[few[0]] > largest]
        if not len(many):
            break
        for rows, block in zip(_blocks(many), distances.between(few, many), strict=True):
            i, j = np.unravel_index(block.argmax(), block.shape)
            if block[i, j] > largest and few[i] != rows[j]:
                pair, largest = np.array([few[i], rows[j]]), float(block[i, j])
        start, size = start + size, min(2 * size, BLOCK_ROWS)
    return np.sort(pair), largest


def _spread_from(pair: Ints, distances: _Distances, count: int, progress: Progress) -> Ints:
    """Distances to the chosen only fall. So while the best of the leading candidates beats what the others
    had at their last update it is the best of all, and the others can be updated for many choices at once."""
    chosen, latest = list(pair), pair
    left = np.arange(len(distances.x))
    nearest = np.full(len(left), np.inf)
    bounds = distances.lower_bounds() if distances.x.shape[1] > 8 * SKETCH_AXES else None
    while len(chosen) < count:
        progress(len(chosen) / count)
        still_left = ~np.isin(left, latest)
        left = left[still_left]
        nearest = _lowered(nearest[still_left], latest, left, distances, bounds)
        order = np.argsort(-nearest, kind="stable")
        leading = np.sort(order[:BLOCK_ROWS])
        best_of_others = nearest[order[BLOCK_ROWS]] if len(left) > BLOCK_ROWS else 0.0
        among = next(distances.between(left[leading], left[leading]))
        picks = _farthest_first(among, nearest[leading], count - len(chosen), best_of_others)
        latest = left[leading[picks]]
        chosen.extend(latest)
    return np.array(chosen, np.intp)
