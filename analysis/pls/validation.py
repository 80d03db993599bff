"""Cross-validated predictions for every component count. Centring and scaling are redone in each fold."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy

from analysis.errors import UserError
from analysis.pls.fit import LatentFit, centred, column_squares, fit_pcr, inverse_deviations
from analysis.pls.recurrences import in_band_space, in_sample_space
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints, Mask

# Folds advance together in stacks of about this many numbers, which stay in the processor's cache.
STACK_SIZE = 300_000
LARGEST_KERNEL_ROWS = 8000
BLOCK_ROWS = 2000
# From a stack of training masks: the product with each model's X Xᵀ, and that matrix's trace.
KernelOf = Callable[[Floats], tuple[Callable[[Floats], Floats], Floats | float]]


def most_components(folds: Ints, bands: int) -> int:
    """The most components that every fold's training samples can support."""
    return int(min(len(folds) - np.bincount(folds).max() - 1, bands))


def training_masks(folds: Ints, wanted: Ints | None = None) -> Floats:
    """(fold, row): 1 where the fold learns from the row."""
    return (folds != (np.unique(folds) if wanted is None else wanted)[:, None]).astype(np.float64)


def fold_layout(folds: Ints, wanted: Ints | None = None) -> tuple[Ints, Mask]:
    """(fold, place): each fold's rows, padded to one length, and which places are not padding."""
    sizes = np.bincount(folds)
    chosen = slice(None) if wanted is None else wanted
    places = np.arange(sizes[chosen].max())
    real = places < sizes[chosen, None]
    return np.argsort(folds, kind="stable")[((sizes.cumsum() - sizes)[chosen, None] + places) * real], real


def _checked(x: Floats, y: Floats, folds: Ints) -> Ints:
    """The folds, numbered from 0 without gaps."""
    if not len(x) == len(y) == len(folds):
        raise ValueError(f"{len(x)} spectra, {len(y)} values and {len(folds)} fold numbers")
    if not np.isfinite(y @ x).all():
        raise UserError("A spectrum or a reference value is not a number. Exclude that sample.")
    names, folds = np.unique(folds, return_inverse=True)
    if len(names) < 2:
        raise UserError("Cross-validation needs at least two samples or groups.")
    return folds


def _pieces(items: Ints, size: int) -> list[Ints]:
    return np.array_split(items, math.ceil(len(items) / max(size, 1))) if len(items) else []


def _stacks(total: int, size: int, progress: Progress) -> Iterator[Ints]:
    for stack in _pieces(np.arange(total), size):
        progress(stack[0] / total)
        yield stack


def cross_validate_pls(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool = False, progress: Progress = SILENT
) -> Floats:
    """(component, row): each row as predicted without its fold. Row a − 1 is for a components."""
    folds = _checked(x, y, folds)
    rows, bands = x.shape
    fold_count = int(folds.max()) + 1
    # Rough costs of each form, in the time of one multiplication within a large matrix product.
    steps = fold_count * count
    thin = 2 + 20 / min(fold_count, 32)
    orthogonalising = 10 * steps * count
    direct = thin * steps * 2 * rows * bands + orthogonalising * rows
    kernel = rows**2 * bands / 2 + thin * steps * rows**2 + orthogonalising * rows
    covariance = rows * bands**2 / 2 + thin * steps * bands**2 + orthogonalising * bands
    covariance += 10 * count * bands * min(2 * rows, fold_count * bands)
    if autoscale or rows > LARGEST_KERNEL_ROWS:
        kernel = np.inf
    if covariance < min(direct, kernel):
        return by_covariance(x, y, folds, count, autoscale, progress)
    if kernel < direct:
        return by_kernel(x, y, folds, count, progress)
    return by_products(x, y, folds, count, autoscale, progress)


def _kernel_form(x: Floats) -> KernelOf:
    x, _ = centred(x)
    kernel = x @ x.T
    return lambda _: (lambda r: r @ kernel, np.trace(kernel))


def _product_form(x: Floats, autoscale: bool) -> KernelOf:
    x, _ = centred(x)
    totals = column_squares(x)
    x_squared = x * x if autoscale else None

    def kernel_of(trains: Floats) -> tuple[Callable[[Floats], Floats], Floats | float]:
        if x_squared is None:
            return lambda r: r @ x @ x.T, totals.sum()
        size = trains.sum(axis=1, keepdims=True)
        raw_squares = trains @ x_squared
        factors = inverse_deviations(raw_squares - (trains @ x) ** 2 / size, totals, size) ** 2
        return lambda r: (r @ x * factors) @ x.T, np.vecdot(factors, raw_squares)

    return kernel_of


def _in_sample_space(kernel_of: KernelOf, y: Floats, folds: Ints, count: int, progress: Progress) -> Floats:
    predictions = np.empty((count, len(y)))
    for stack in _stacks(int(folds.max()) + 1, max(STACK_SIZE // (len(y) * count), 32), progress):
        trains = training_masks(folds, stack)
        residuals = in_sample_space(*kernel_of(trains), y - y[0], trains, count)
        model, row = np.nonzero(trains == 0)
        predictions[:, row] = y[row] - residuals[:, model, row]
    return predictions


def by_kernel(x: Floats, y: Floats, folds: Ints, count: int, progress: Progress = SILENT) -> Floats:
    """For wide, unscaled data: once X Xᵀ is formed, the number of bands no longer matters."""
    return _in_sample_space(_kernel_form(x), y, folds, count, progress)


def by_products(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool, progress: Progress = SILENT
) -> Floats:
    """Two products with X for each component, shared by the folds, each of which has its own scaling."""
    return _in_sample_space(_product_form(x, autoscale), y, folds, count, progress)


def without_fold_pairs(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool = False, progress: Progress = SILENT
) -> Floats:
    """(fold, component, row): each row as predicted without both that fold and its own.

    These are the inner cross-validations of a nested one. A pair of folds serves two of them with one model.
    """
    folds = _checked(x, y, folds)
    is_wide = len(x) <= min(x.shape[1], LARGEST_KERNEL_ROWS) and not autoscale
    kernel_of = _kernel_form(x) if is_wide else _product_form(x, autoscale)
    firsts, seconds = np.triu_indices(folds.max() + 1)
    predictions = np.empty((folds.max() + 1, count, len(y)))
    for stack in _stacks(len(firsts), 32, progress):
        trains = training_masks(folds, firsts[stack]) * training_masks(folds, seconds[stack])
        residuals = in_sample_space(*kernel_of(trains), y - y[0], trains, count)
        for model, pair in enumerate(zip(firsts[stack], seconds[stack], strict=True)):
            for outer, inner in (pair, pair[::-1]):
                rows = np.flatnonzero(folds == inner)
                predictions[outer][:, rows] = y[rows] - residuals[:, model, rows]
    return predictions


class _Sums(NamedTuple):
    """Over some rows, or a stack of sets of them: their count, Σx, Σy, Xᵀy and the diagonal of XᵀX."""

    size: Floats
    x: Floats
    y: Floats
    xy: Floats
    squares: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, real: Floats, squares: Floats) -> Self:
        x_sums, xy = np.vecmat(real, x), np.vecmat(y, x)
        return cls(real.sum(axis=-1, keepdims=True), x_sums, y.sum(axis=-1, keepdims=True), xy, squares)


def _fit_without(
    held: _Sums, total: _Sums, times_gram: Callable[[Floats], Floats], count: int, autoscale: bool
) -> LatentFit:
    """PLS on the rows that are not held out. `times_gram(r)` is their uncentred XᵀX r."""
    left = _Sums(*(whole - part for whole, part in zip(total, held, strict=True)))
    x_mean = left.x / left.size
    squares = left.squares - left.x * x_mean
    factors = inverse_deviations(squares, total.squares, left.size)
    if not autoscale:
        factors = np.sign(factors)

    def times_covariance(r: Floats) -> Floats:
        r = r * factors
        return (times_gram(r) - left.x * np.vecdot(x_mean, r)[..., None]) * factors

    xy, trace = (left.xy - x_mean * left.y) * factors, np.vecdot(total.squares, factors**2)
    found = in_band_space(times_covariance, xy, trace, count)
    return LatentFit(x_mean, factors, (left.y / left.size)[..., 0], squares * factors**2, found)


def by_covariance(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool, progress: Progress = SILENT
) -> Floats:
    """For tall data: each fold's XᵀX is the whole less its own rows' share (Engstrøm and Jensen 2025).

    A large fold's share is kept as a matrix. A small fold's rows are cheaper to use as they are.
    """
    # Any origin near the mean keeps rounding error small, and this one needs no copy of x.
    origin, y_mean = centred(x[:: max(len(x) // 100, 1)])[1], y.mean()
    y, sizes, bands = y - y_mean, np.bincount(folds), x.shape[1]

    def summed(rows: Ints) -> tuple[Floats, _Sums]:
        block = x[rows].astype(np.float64, copy=False)
        block -= origin
        share = block.T @ block
        return share, _Sums.of(block, y[rows], np.ones(len(rows)), share.diagonal().copy())

    large = [np.flatnonzero(folds == fold) for fold in np.flatnonzero(sizes > bands / 2)]
    others = np.flatnonzero(sizes[folds] <= bands / 2)
    blocks = large + _pieces(others, BLOCK_ROWS)
    gram, shares, sums = np.zeros((bands, bands)), [], []
    for done, rows in enumerate(blocks):
        progress(0.5 * done / len(blocks))
        share, block_sums = summed(rows)
        gram += share
        sums.append(block_sums)
        shares += [share] * (done < len(large))
    total = _Sums(*(np.sum(parts, axis=0) for parts in zip(*sums, strict=True)))
    predictions = np.empty((count, len(y)))
    for done, (rows, share, held) in enumerate(zip(large, shares, sums, strict=False)):
        progress(0.5 + 0.5 * done / (folds.max() + 1))
        times_gram = partial(scipy.linalg.blas.dsymv, 1.0, np.subtract(gram, share, out=share).T)
        fit = _fit_without(held, total, times_gram, count, autoscale)
        intercepts = fit.intercepts - fit.coefficients @ origin
        for piece in _pieces(rows, STACK_SIZE // (4 * bands)):
            predictions[:, piece] = (x[piece] @ fit.coefficients.T + intercepts).T

    def predict_small(stack: Ints) -> None:
        index, real = fold_layout(folds, stack)
        held_x = x[index] - origin
        held_x[~real] = 0
        held = _Sums.of(held_x, y[index] * real, real.astype(float), column_squares(held_x))
        fit = _fit_without(
            held, total, lambda r: r @ gram - np.vecmat(np.matvec(held_x, r), held_x), count, autoscale
        )
        predictions[:, index[real]] = fit.predict(held_x).mT[real].T

    # Folds of like size go together, which wastes the least on padding.
    small = np.argsort(sizes, kind="stable")[: len(sizes) - len(large)]
    for done, stack in enumerate(stacks := _pieces(small, max(STACK_SIZE // (bands * count), 32))):
        progress(1 - 0.5 * (1 - done / len(stacks)) * len(small) / len(sizes))
        predict_small(stack)
    return predictions + y_mean


def cross_validate_pcr(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool = False, progress: Progress = SILENT
) -> Floats:
    """(component, row), as `cross_validate_pls` gives."""
    folds = _checked(x, y, folds)
    if x.shape[1] > len(x) and not autoscale:
        # A rotation changes no prediction, and this one leaves as many columns as there are samples.
        x = scipy.linalg.qr(centred(x)[0].T, mode="r")[0][: len(x)].T
    predictions = np.empty((count, len(y)))
    for (fold,) in _stacks(int(folds.max()) + 1, 1, progress):
        held = folds == fold
        predictions[:, held] = fit_pcr(x[~held], y[~held], count, autoscale).predict(x[held])
    return predictions
