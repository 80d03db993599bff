"""Which new samples would add most to a calibration, after Shenk and Westerhaus (1991)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.pca import Pca
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints

NEIGHBOUR_NH = 0.6
EXPLAINED_VARIANCE = 0.99
MOST_COMPONENTS = 15
MOST_PCA_SAMPLES = 1000
BLOCK_ROWS = 256


class Pick(NamedTuple):
    row: int
    neighbours: int  # Other candidates that only this one brings within reach.
    nh: float  # To the nearest sample that is covered or was picked before. Infinite if there is none.


def nh_scores(values: Floats) -> Floats:
    """Principal-component scores, scaled so that a squared distance is an NH and a squared length a GH."""
    rows = np.random.default_rng(0).permutation(len(values))[:MOST_PCA_SAMPLES]
    pca = Pca.of(values[rows], min(MOST_COMPONENTS, max(1, len(rows) // 3)))
    pca = pca.first(int(np.searchsorted(pca.shares.cumsum(), EXPLAINED_VARIANCE)) + 1)
    scores = values @ pca.loadings.T - pca.mean @ pca.loadings.T
    return scores / np.sqrt(pca.variances * len(pca.variances))


def _nh(scores: Floats, others: Floats, progress: Progress) -> Iterator[tuple[slice, Floats]]:
    """Blocks that fit a processor's cache, each with the rows of `scores` that it is for."""
    left = np.column_stack([-2 * scores, np.vecdot(scores, scores), np.ones(len(scores))])
    right = np.column_stack([others, np.ones(len(others)), np.vecdot(others, others)])
    for start in range(0, len(left), BLOCK_ROWS):
        progress(start / len(left))
        rows = slice(start, start + BLOCK_ROWS)
        for first in range(0, len(right), BLOCK_ROWS):
            yield rows, right[first : first + BLOCK_ROWS] @ left[rows].T


def _neighbour_counts(scores: Floats, others: Floats, progress: Progress = SILENT) -> Ints:
    counts = np.zeros(len(scores), np.intp)
    for rows, block in _nh(scores, others, progress):
        counts[rows] += (block <= NEIGHBOUR_NH).view(np.uint8).sum(axis=0, dtype=np.uint16)
    return counts


def pick_samples(candidates: Floats, covered: Floats, count: int, progress: Progress = SILENT) -> list[Pick]:
    """Both are `nh_scores`. Keeps picking the candidate with most neighbours that nothing covers yet.

    Ties, and the places left once no candidate has such a neighbour, go to the farthest from all that is
    covered. No n × n matrix is stored.
    """
    nearest = np.full(len(candidates), np.inf)
    for rows, block in _nh(candidates, covered, progress.part(0, 0.3)):
        nearest[rows] = np.minimum(nearest[rows], block.min(axis=0))
    uncovered = nearest > NEIGHBOUR_NH
    neighbours = np.zeros(len(candidates), np.intp)
    apart = candidates[uncovered]
    neighbours[uncovered] = _neighbour_counts(apart, apart, progress.part(0.3, 0.7)) - 1
    picks: list[Pick] = []
    while len(picks) < min(count, len(candidates)):
        progress(0.7 + 0.3 * len(picks) / count)
        row = int(np.where(neighbours == neighbours.max(), nearest, -np.inf).argmax())
        picks.append(Pick(row, int(neighbours[row]), float(max(nearest[row], 0))))
        np.minimum(nearest, np.square(candidates - candidates[row]).sum(axis=1), out=nearest)
        nearest[row] = -np.inf
        reached = uncovered & (nearest <= NEIGHBOUR_NH)
        uncovered &= ~reached
        neighbours[reached] = 0
        neighbours[uncovered] -= _neighbour_counts(candidates[uncovered], candidates[reached])
    return picks
