"""Weighted and modified PLS on a stack of data sets, each under several sets of row weights.

A weight of zero leaves a row out, and the row is still predicted. Nested neighbourhoods and folds thus share
one copy of their spectra and two matrix products for each component. Scores are made orthogonal among the
rows, which are far fewer than the bands, and no rotation is ever formed.
"""

from dataclasses import dataclass

import numpy as np

from analysis.pls.fit import inverse_deviations
from analysis.pls.recurrences import NEGLIGIBLE, TINY, reciprocal
from analysis.spectra import Floats, Ints

# A score of which less than this share is new, by sum of squares, is rounding error.
SPENT_SCORE = 1e-20


@dataclass(frozen=True)
class WeightedFits:
    """Arrays start with (set, weighting, component). Component a − 1 is the model of a components.

    Residuals and coefficients are those of the scaled bands, if they were autoscaled.
    """

    predictions: Floats  # Of every row.
    residual_squares: Floats  # What the model leaves of its target's spectrum.
    coefficient_squares: Floats


def band_moments(x: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each weighting: the bands' means, their variances, and what autoscales them."""
    shares = weights * reciprocal(weights.sum(axis=-1, keepdims=True))
    means = shares @ x
    raw = shares @ np.square(x)
    variances = raw - np.square(means)
    sizes = np.count_nonzero(weights, axis=-1, keepdims=True).astype(float)
    factors = inverse_deviations(variances * sizes, raw * sizes, sizes)
    return means, variances * (factors > 0), factors


def fit_weightings(
    x: Floats, y: Floats, weights: Floats, targets: Ints, count: int, autoscale: bool, modified: bool
) -> WeightedFits:
    """From x (set, row, band), y (set, row), weights (set, weighting, row) and one target row a weighting.

    `modified` weights the bands by correlation with y, not covariance (Shenk and Westerhaus 1991). Subtract
    a typical row from x first: means are removed here, but far from zero that costs digits.
    """
    means, variances, factors = band_moments(x, weights)
    shares = weights * reciprocal(weights.sum(axis=-1, keepdims=True))
    sets, weightings = np.arange(len(x))[:, None], np.arange(targets.shape[1])

    def scaled(bands: Floats) -> Floats:
        return bands * factors if autoscale else bands

    y_means = np.matvec(shares, y)[..., None]
    weighted_y = shares * (y[:, None] - y_means)
    covariances = scaled(weighted_y @ x)
    residuals = scaled(x[sets, targets] - means)
    floor = np.where(factors > 0, scaled(scaled(variances)) * 100 * NEGLIGIBLE + TINY, np.inf)
    variances = scaled(scaled(variances))

    # The first score is constant, so that being orthogonal to it centres the others.
    scores = np.ones((*targets.shape, count + 1, x.shape[1]))
    band_weights = np.empty((*targets.shape, count, x.shape[2]))
    mixing = np.zeros((*targets.shape, count + 1, count))  # Rotations, as sums of band weights.
    y_loadings, residual_squares = np.empty((2, *targets.shape, count))
    scratch = np.empty_like(means)
    for a in range(count):
        if modified:
            np.sqrt(np.maximum(variances, floor, out=scratch), out=scratch)
        direction = np.divide(covariances, scratch if modified else 1, out=band_weights[:, :, a])
        score = scaled(direction) @ x.mT
        whole = np.vecdot(shares * score, score)
        earlier = scores[:, :, : a + 1]
        overlap = np.matvec(earlier, shares * score)
        score -= np.vecmat(overlap, earlier)
        score -= np.vecmat(np.matvec(earlier, shares * score), earlier)  # Clears the rounding error.
        to_unit = np.sqrt(reciprocal(np.vecdot(shares * score, score), SPENT_SCORE * whole + TINY))[..., None]
        score = np.multiply(score, to_unit, out=scores[:, :, a + 1])
        mixing[:, :, a + 1] = np.vecmat(overlap, mixing[:, :, : a + 1]) * -to_unit
        mixing[:, :, a + 1, a : a + 1] = to_unit
        y_loadings[:, :, a] = np.vecdot(weighted_y, score)
        loadings = scaled((shares * score) @ x)
        covariances -= np.multiply(loadings, y_loadings[:, :, a, None], out=scratch)
        residuals -= np.multiply(loadings, score[sets, weightings, targets, None], out=scratch)
        residual_squares[:, :, a] = np.vecdot(residuals, residuals)
        if modified:
            variances -= np.square(loadings, out=scratch)

    so_far = np.tri(count) * y_loadings[:, :, None]
    mixtures = so_far @ mixing[:, :, 1:]
    coefficient_squares = np.vecdot(mixtures @ (band_weights @ band_weights.mT), mixtures)
    return WeightedFits(
        so_far @ scores[:, :, 1:] + y_means[..., None], residual_squares, np.maximum(coefficient_squares, 0)
    )
