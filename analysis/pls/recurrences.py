"""The PLS recurrence, in band space and in sample space. Each advances a whole stack of models at once.

Neither sees the spectra, only a function that multiplies by their cross-products, so the caller decides how
that is done most cheaply. Once a model's data are used up, its further components are zero.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.spectra import Floats

# A component that holds less than this share of the spectra's sum of squares is rounding error.
NEGLIGIBLE = 1e-15
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Components:
    """Arrays of (..., component, band) or (..., component). Scores are centred spectra @ rotations.T."""

    weights: Floats
    rotations: Floats
    loadings: Floats
    y_loadings: Floats
    score_squares: Floats


def reciprocal(values: Floats, floor: Floats | float = TINY) -> Floats:
    """1 / values, and 0 where they are not above `floor`."""
    return (values > floor) / np.maximum(values, TINY)


def in_band_space(
    times_covariance: Callable[[Floats], Floats], xy: Floats, trace: Floats, count: int
) -> Components:
    """Improved kernel PLS (Dayal and MacGregor 1997), from Xᵀy of (..., band).

    `times_covariance(r)` is XᵀX r for each model, and `trace` is that matrix's trace.
    """
    shape = (*xy.shape[:-1], count, xy.shape[-1])
    weights, rotations, loadings = np.empty(shape), np.empty(shape), np.empty(shape)
    y_loadings, score_squares = np.empty(shape[:-1]), np.empty(shape[:-1])
    floor = NEGLIGIBLE * trace
    for a in range(count):
        weight = xy / np.sqrt(np.vecdot(xy, xy) + TINY)[..., None]
        rotation = weight - np.vecmat(np.matvec(loadings[..., :a, :], weight), rotations[..., :a, :])
        product = times_covariance(rotation)
        squares = np.vecdot(rotation, product)
        inverse = reciprocal(squares, floor * np.maximum(np.vecdot(rotation, rotation), 1))
        weights[..., a, :], rotations[..., a, :] = weight, rotation
        loadings[..., a, :] = product * inverse[..., None]
        y_loadings[..., a] = np.vecdot(rotation, xy) * inverse
        score_squares[..., a] = squares * (inverse > 0)
        xy = xy - product * y_loadings[..., a, None]
    return Components(weights, rotations, loadings, y_loadings, score_squares)


def in_sample_space(
    times_kernel: Callable[[Floats], Floats], trace: Floats | float, y: Floats, trains: Floats, count: int
) -> Floats:
    """Each model's residual, y less its prediction, in every row: (component, ..., row).

    `trains` is (..., row): 1 for the rows that a model learns from and 0 for those that it only predicts.
    `times_kernel(r)` is X Xᵀ r for each model, and `trace` is that matrix's trace.
    """
    # The first score is constant, so that being orthogonal to it centres the others.
    scores = np.empty((*trains.shape[:-1], count + 1, trains.shape[-1]))
    size = trains.sum(axis=-1, keepdims=True)
    scores[..., 0, :] = score = size**-0.5
    residuals = np.empty((count, *trains.shape))
    residual = y - np.vecdot(trains, y)[..., None] / size
    known = residual * trains
    floor = (NEGLIGIBLE * trace) ** 2 * np.vecdot(known, known)
    known_score = score * trains
    for a in range(count):
        new = times_kernel(known)
        # In exact arithmetic only the last score overlaps the new one. The full pass clears rounding error.
        new -= score * np.vecdot(new, known_score)[..., None]
        earlier = scores[..., : a + 1, :]
        new -= np.vecmat(np.matvec(earlier, new * trains), earlier)
        known_score = new * trains
        inverse = np.sqrt(reciprocal(np.vecdot(known_score, known_score), floor))[..., None]
        known_score *= inverse
        score = np.multiply(new, inverse, out=scores[..., a + 1, :])
        residual = np.subtract(residual, score * np.vecdot(known_score, known)[..., None], out=residuals[a])
        known = residual * trains
    return residuals
