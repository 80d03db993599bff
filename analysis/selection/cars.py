"""Competitive adaptive reweighted sampling (Li, Liang, Xu and Cao 2009)."""

from dataclasses import dataclass

import numpy as np

from analysis.pls.fit import fit_pls
from analysis.progress import SILENT, Progress
from analysis.selection.subsets import SubsetScorer
from analysis.spectra import Floats, Ints

FEWEST_BANDS = 2


@dataclass(frozen=True, eq=False)
class CarsPath:
    """The bands of each run, and their RMSECV."""

    subsets: list[Ints]
    errors: Floats

    @property
    def best_run(self) -> int:
        return int(self.errors.argmin())


def cars(
    x: Floats,
    y: Floats,
    folds: Ints,
    *,
    runs: int,
    count: int,
    sample_share: float,
    seed: int,
    progress: Progress = SILENT,
) -> CarsPath:
    rows, bands = len(x), int(x.shape[1])
    random = np.random.default_rng(seed)
    drawn = max(round(sample_share * rows), 2)
    subsets: list[Ints] = [np.arange(bands)]
    remaining = x
    for run in range(1, runs):
        progress(0.5 * run / runs)
        subset, samples = subsets[-1], random.permutation(rows)[:drawn]
        fit = fit_pls(remaining[samples], y[samples], min(count, len(subset), drawn - 1))
        weights = np.abs(fit.coefficients[-1])
        kept = round(bands * (FEWEST_BANDS / bands) ** (run / (runs - 1)))
        survivors = _survivors(weights, kept, random.random(bands))
        subsets.append(subset[survivors])
        remaining = remaining.take(survivors, axis=1)
    scorer = SubsetScorer(x, y, folds, count)
    errors = []
    for start in range(0, runs, 10):
        progress(0.5 + 0.5 * start / runs)
        errors.append(scorer.errors(subsets[start : start + 10]))
    return CarsPath(subsets, np.concatenate(errors))


def _survivors(weights: Floats, kept: int, draws: Floats) -> Ints:
    """Of the `kept` heaviest, those hit by a draw, each with a chance in proportion to its weight."""
    by_weight = np.argsort(-weights)
    candidates = np.sort(by_weight[:kept])
    edges = weights[candidates].cumsum()
    hits = np.searchsorted(np.sort(draws) * edges[-1], edges)
    hits[1:] -= hits[:-1].copy()
    survivors = candidates[hits > 0]
    return survivors if len(survivors) >= FEWEST_BANDS else np.sort(by_weight[:FEWEST_BANDS])
