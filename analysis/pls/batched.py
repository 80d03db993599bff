"""PLS on a stack of data sets, each under several sets of row weights.

A weight of zero leaves a row out, so nested neighbourhoods and folds share one copy of their spectra and one
matrix product for each component.
"""

import numpy as np

from analysis.pls.fit import LatentFit, inverse_deviations
from analysis.pls.recurrences import NEGLIGIBLE, in_band_space, reciprocal
from analysis.spectra import Floats


def weighted_moments(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """For each weighting: the means of x and y, and the bands' centred sums of squares and inverse spreads.

    Weights are taken to average 1 over the rows that have any.
    """
    sizes = np.count_nonzero(weights, axis=-1, keepdims=True).astype(float)
    shares = weights * reciprocal(weights.sum(axis=-1, keepdims=True))
    x_mean = shares @ x
    raw_squares = (shares * sizes) @ np.square(x)
    squares = raw_squares - sizes * np.square(x_mean)
    squares *= squares > 100 * NEGLIGIBLE * raw_squares
    return x_mean, np.matvec(shares, y), squares, inverse_deviations(squares, raw_squares, sizes)


def fit_weightings(
    x: Floats, y: Floats, weights: Floats, count: int, autoscale: bool = False, modified: bool = False
) -> LatentFit:
    """A stack of (set, weighting) from x (set, row, band), y (set, row) and weights (set, weighting, row).

    Subtract a typical row from x first: means are removed here, but far from zero that costs digits.
    """
    x_mean, y_mean, squares, factor = weighted_moments(x, y, weights)
    shares = weights * reciprocal(weights.sum(axis=-1, keepdims=True))
    weights = shares * np.count_nonzero(weights, axis=-1, keepdims=True)
    if autoscale:
        squares = squares * factor**2

    def scaled(bands: Floats) -> Floats:
        return bands * factor if autoscale else bands

    def times_covariance(rotations: Floats) -> Floats:
        scores = scaled(rotations) @ x.mT
        scores -= np.vecdot(shares, scores)[..., None]
        return scaled((weights * scores) @ x)

    xy = scaled((weights * (y[:, None] - y_mean[..., None])) @ x) * (squares > 0)
    components = in_band_space(times_covariance, xy, squares, count, modified)
    return LatentFit(x_mean, factor if autoscale else np.ones_like(factor), y_mean, squares, components)
