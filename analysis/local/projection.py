"""Distances between standardised PCA or PLS scores, and the choice of how many scores to use."""

from dataclasses import dataclass

import numpy as np

from analysis.local.dissimilarity import CACHED_VALUES, Euclidean, Metric, Prepared, blocks, by_blocks
from analysis.local.options import LocalOptions
from analysis.pls.fit import fit_pcr, fit_pls
from analysis.progress import Progress
from analysis.spectra import Floats, Ints

# Every sample looks for its nearest neighbour in a library of up to 4000. In a larger one, a share of them.
PROBED_PAIRS = 4000**2
FEWEST_PROBES = 500


@dataclass(frozen=True, eq=False)
class Projection(Metric, kind="local-projection"):
    """`rmsd` is the difference in value between nearest neighbours, by the number of scores, if optimised."""

    mean: Floats
    rotations: Floats
    rmsd: Floats | None = None

    @property
    def _in_scores(self) -> Euclidean:
        return Euclidean(np.zeros(len(self.rotations)))

    def prepare(self, values: Floats) -> Prepared:
        return self._in_scores.prepare(by_blocks(lambda rows: (rows - self.mean) @ self.rotations.T, values))

    def between(self, few: Prepared, many: Prepared) -> Floats:
        return self._in_scores.between(few, many)


def fit_projection(
    options: LocalOptions, values: Floats, y: Floats, groups: Ints, progress: Progress
) -> Projection:
    fit_latent = fit_pls if options.dissimilarity.endswith("pls") else fit_pcr
    latent = fit_latent(values, y, min(options.score_count, len(y) - 1, values.shape[1]))
    parts = latent.components
    real = parts.score_squares > 0
    if not real.any():  # Twin spectra, or for PLS equal values: nothing is nearer than anything else.
        return Projection(latent.x_mean, np.zeros((1, values.shape[1])))
    rotations = parts.rotations[real] * np.sqrt((len(y) - 1) / parts.score_squares[real, None])
    explained = (parts.score_squares * np.sum(parts.loadings**2, axis=1))[real] / latent.band_squares.sum()
    count, rmsd = len(rotations), None
    match options.score_rule:
        case "each_1_percent":
            count = max(int(np.cumprod(explained >= 0.01).sum()), 1)
        case "together_99_percent":
            count = int((explained.cumsum() < 0.99).sum()) + 1
        case "optimised":
            scores = Projection(latent.x_mean, rotations).prepare(values)[0]
            rmsd = nearest_neighbour_rmsd(scores, y, groups, progress)
            count = int(rmsd.argmin()) + 1
    return Projection(latent.x_mean, rotations[:count].copy(), rmsd)


def nearest_neighbour_rmsd(scores: Floats, y: Floats, groups: Ints, progress: Progress) -> Floats:
    """For 1, 2, ... scores: how far each sample's value lies from that of the nearest in another group."""
    probe_count = min(len(y), max(PROBED_PAIRS // len(y), FEWEST_PROBES))
    probes = np.linspace(0, len(y) - 1, probe_count).round().astype(np.intp)
    columns = np.ascontiguousarray(scores.T)
    squares = np.zeros(len(columns))
    for block in blocks(probe_count, CACHED_VALUES // 2 // len(y)):
        progress(block.start / probe_count)
        rows = probes[block]
        distances = np.where(groups[rows, None] == groups, np.inf, 0)
        steps = np.empty_like(distances)
        for count, column in enumerate(columns):
            np.subtract(column[rows, None], column, out=steps)
            distances += np.square(steps, out=steps)
            differences = y[rows] - y[distances.argmin(axis=1)]
            squares[count] += differences @ differences
    return np.sqrt(squares / probe_count)
