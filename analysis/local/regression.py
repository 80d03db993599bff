"""The four local regressions, for a stack of neighbourhoods under several sets of weights."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.local.options import LocalOptions
from analysis.pls.batched import band_moments, fit_weightings
from analysis.pls.recurrences import reciprocal
from analysis.spectra import Floats, Ints, Mask

SPLITS = 10
STRATUM = 4  # One of every four is held out.
TINY = 1e-100


@dataclass(frozen=True)
class Neighbourhoods:
    """`x` is (unknowns, rows, bands). `weights` is (unknowns, models, rows), and zero outside a model.

    Each model predicts its row in `targets`, which has no weight in it.
    """

    x: Floats
    y: Floats
    groups: Ints
    weights: Floats
    targets: Ints


def regress(
    options: LocalOptions, hoods: Neighbourhoods, seed: int, cross_validate: bool
) -> tuple[Floats, Floats]:
    """Each model's prediction, and its local RMSECV where that was needed or asked for."""
    tune = options.tune_components and options.regression != "gpr"
    every_row, shares = _fit(options, hoods)
    predictions = np.take_along_axis(every_row, hoods.targets[..., None, None], axis=3)[..., 0]
    choice = np.full((*hoods.targets.shape, 1), predictions.shape[2] - 1)
    errors = np.full(predictions.shape, np.nan)
    if cross_validate or tune or options.regression == "wapls2":
        held_out = _splits(hoods, seed)
        split_predictions = _predict_splits(options, hoods, held_out)
        if options.regression == "wapls2":
            shares = 1 / (np.nan_to_num(_mean_rmse(split_predictions, hoods.y, held_out), nan=1) + TINY)
        if shares is not None:
            split_predictions = _running_average(split_predictions, shares[:, :, None, :, None], axis=3)
        errors = _mean_rmse(split_predictions, hoods.y, held_out)
        if tune:
            choice = np.nan_to_num(errors).argmin(axis=2, keepdims=True)
    if shares is not None:
        predictions = _running_average(predictions, shares, axis=2)
    values = np.take_along_axis(predictions, choice, axis=2)[..., 0]
    inside = hoods.weights > 0
    if options.clip:
        lowest = np.where(inside, hoods.y[:, None], np.inf).min(axis=2)
        values = np.clip(values, lowest, np.where(inside, hoods.y[:, None], -np.inf).max(axis=2))
    values[~inside.any(axis=2)] = np.nan
    return values, np.take_along_axis(errors, choice, axis=2)[..., 0]


def _fit(options: LocalOptions, hoods: Neighbourhoods) -> tuple[Floats, Floats | None]:
    """Predictions of (unknowns, models, component counts, rows), and wapls1's share for each count."""
    x, y, weights = hoods.x, hoods.y, hoods.weights
    if options.regression == "gpr":
        return _gaussian_process(x, y, weights, options.noise_variance)[:, :, None], None
    fits = fit_weightings(
        x, y, weights, hoods.targets, options.components, options.autoscale, options.modified
    )
    counts = slice(0 if options.regression == "pls" else options.min_components - 1, None)
    shares = 1 / (np.sqrt(fits.residual_squares * fits.coefficient_squares) + TINY)
    return fits.predictions[:, :, counts], shares[:, :, counts] if options.regression == "wapls1" else None


def _running_average(predictions: Floats, shares: Floats, axis: int) -> Floats:
    return np.cumsum(predictions * shares, axis=axis) / np.cumsum(shares, axis=axis)


def _splits(hoods: Neighbourhoods, seed: int) -> Mask:
    """(unknowns, models, splits, rows): whole groups, one from every four that are next in value."""
    unknowns, models, rows = hoods.weights.shape
    draws = (np.random.default_rng(seed).random((rows // STRATUM + 1, SPLITS)) * STRATUM).astype(int)
    held_out = np.zeros((unknowns, models, SPLITS, rows), dtype=bool)
    for unknown, model in np.ndindex(unknowns, models):
        inside = np.flatnonzero(hoods.weights[unknown, model])
        names, group_of_row = np.unique(hoods.groups[unknown, inside], return_inverse=True)
        if len(names) > 1:
            means = np.bincount(group_of_row, hoods.y[unknown, inside]) / np.bincount(group_of_row)
            ranks = means.argsort(kind="stable").argsort()[group_of_row]
            held_out[unknown, model][:, inside] = ranks % STRATUM == draws[ranks // STRATUM].T
    return held_out


def _predict_splits(options: LocalOptions, hoods: Neighbourhoods, held_out: Mask) -> Floats:
    """(unknowns, models, splits, component counts, rows)"""
    weights = (hoods.weights[:, :, None] * ~held_out).swapaxes(0, 1)
    no_targets = np.zeros((len(held_out), SPLITS), dtype=np.intp)
    return np.stack(
        [_fit(options, replace(hoods, weights=each, targets=no_targets))[0] for each in weights], 1
    )


def _mean_rmse(predictions: Floats, y: Floats, held_out: Mask) -> Floats:
    """The mean over the splits that hold anything out. NaN if none does."""
    counts = held_out.sum(axis=3, keepdims=True)
    squares = np.vecdot((predictions - y[:, None, None, None]) ** 2, held_out[:, :, :, None])
    used = (counts > 0).sum(axis=2)
    return np.sqrt(squares / np.maximum(counts, 1)).sum(axis=2) / np.where(used > 0, used, np.nan)


def _gaussian_process(x: Floats, y: Floats, weights: Floats, noise_variance: float) -> Floats:
    """Every row's prediction by a linear kernel on autoscaled bands."""
    means, _, scales = band_moments(x, weights)
    y_means = (np.matvec(weights, y) * reciprocal(weights.sum(axis=2)))[..., None]
    predictions = np.empty(weights.shape)
    for model in range(weights.shape[1]):
        used = slice(np.flatnonzero(weights[:, model].any(axis=0)).max(initial=0) + 1)
        roots = np.sqrt(weights[:, model, used, None])
        scaled = x[:, used] - means[:, model, None]
        scaled *= scales[:, model, None]
        kernel = scaled @ scaled.mT * roots * roots.mT + noise_variance * np.eye(used.stop)
        dual = roots * np.linalg.solve(kernel, roots * (y - y_means[:, model])[:, used, None])
        coefficients = (dual.mT @ scaled)[:, 0] * scales[:, model]
        offsets = y_means[:, model] - np.vecdot(coefficients, means[:, model])[:, None]
        predictions[:, model] = (x @ coefficients[..., None])[..., 0] + offsets
    return predictions
