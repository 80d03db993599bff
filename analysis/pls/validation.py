"""Cross-validated predictions for every component count. Centring and scaling are redone in each fold."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from analysis.errors import UserError
from analysis.pls.fit import centred, column_squares, fit_pcr, inverse_deviations
from analysis.pls.recurrences import in_band_space, in_sample_space
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints

# Folds advance together in stacks of about this many numbers, which stay in the processor's cache.
STACK_SIZE = 300_000
LARGEST_KERNEL_ROWS = 8000


def most_components(folds: Ints, bands: int) -> int:
    """The most components that every fold's training samples can support."""
    return int(min(len(folds) - np.bincount(folds).max() - 1, bands))


def training_masks(folds: Ints, wanted: Ints | None = None) -> Floats:
    """(fold, row): 1 where the fold learns from the row."""
    return (folds != (np.unique(folds) if wanted is None else wanted)[:, None]).astype(np.float64)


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


def _stacks(folds: Ints, size: int, progress: Progress) -> Iterator[Ints]:
    total = int(folds.max()) + 1
    for stack in np.array_split(np.arange(total), -(-total // max(size, 1))):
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


def _in_sample_space(
    kernel_of: Callable[[Floats], tuple[Callable[[Floats], Floats], Floats | float]],
    y: Floats,
    folds: Ints,
    count: int,
    progress: Progress,
) -> Floats:
    predictions = np.empty((count, len(y)))
    for stack in _stacks(folds, max(STACK_SIZE // (len(y) * count), 32), progress):
        trains = training_masks(folds, stack)
        residuals = in_sample_space(*kernel_of(trains), y - y[0], trains, count)
        model, row = np.nonzero(trains == 0)
        predictions[:, row] = y[row] - residuals[:, model, row]
    return predictions


def by_kernel(x: Floats, y: Floats, folds: Ints, count: int, progress: Progress = SILENT) -> Floats:
    """For wide, unscaled data: once X Xᵀ is formed, the number of bands no longer matters."""
    x, _ = centred(x)
    kernel = x @ x.T
    return _in_sample_space(lambda _: (lambda r: r @ kernel, np.trace(kernel)), y, folds, count, progress)


def by_products(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool, progress: Progress = SILENT
) -> Floats:
    """Two products with X for each component, shared by the folds, each of which has its own scaling."""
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

    return _in_sample_space(kernel_of, y, folds, count, progress)


def by_covariance(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool, progress: Progress = SILENT
) -> Floats:
    """For tall data: each fold's XᵀX is the whole less its own rows' share (Engstrøm and Jensen 2025)."""
    rows, bands = x.shape
    sizes = np.bincount(folds)
    members = np.split(np.argsort(folds, kind="stable"), sizes.cumsum()[:-1])
    x, _ = centred(x)
    y, y_mean = centred(y[:, None])
    y = y[:, 0]
    large = sizes > bands / 2
    shares = {}
    for fold in np.flatnonzero(large):
        progress(0.8 * sizes[:fold].sum() / rows)
        block = x[members[fold]]
        shares[fold] = block.T @ block
    rest = x[~large[folds]]
    covariance = sum(shares.values(), rest.T @ rest)
    totals, x_sums, xy_total = np.diag(covariance), x.sum(axis=0), y @ x
    predictions = np.empty((count, rows))

    def predict(stack: Ints) -> None:
        # Folds of unequal size are padded with zero rows.
        real = np.arange(sizes[stack].max()) < sizes[stack, None]
        index = np.zeros(real.shape, np.intp)
        index[real] = np.concatenate([members[fold] for fold in stack])
        held_x, held_y = x[index], y[index] * real
        held_x[~real] = 0
        size = rows - sizes[stack, None]
        x_mean = (x_sums - held_x.sum(axis=1)) / size
        y_sum = y.sum() - held_y.sum(axis=1, keepdims=True)
        xy = xy_total - np.vecmat(held_y, held_x) - x_mean * y_sum
        own = covariance - shares[stack[0]] if large[stack[0]] else None
        squares = (totals - column_squares(held_x) if own is None else np.diag(own)) - size * x_mean**2
        factors = inverse_deviations(squares, totals, size)
        if not autoscale:
            factors = np.sign(factors)

        def times_covariance(r: Floats) -> Floats:
            r = r * factors
            product = r @ covariance - np.vecmat(np.matvec(held_x, r), held_x) if own is None else r @ own
            return (product - x_mean * (size * np.vecdot(x_mean, r)[:, None])) * factors

        found = in_band_space(times_covariance, xy * factors, totals * factors**2, count)
        slopes = found.rotations * found.y_loadings[..., None] * factors[:, None]
        steps = held_x @ slopes.mT - np.matvec(slopes, x_mean)[:, None]
        predictions[:, index[real]] = (steps.cumsum(axis=-1) + (y_sum / size + y_mean)[..., None])[real].T

    small = np.flatnonzero(~large)
    small = small[np.argsort(sizes[small], kind="stable")]
    stack_size = max(STACK_SIZE // (bands * count), 32)
    stacks = [np.array([fold]) for fold in shares]
    stacks += [small[start : start + stack_size] for start in range(0, len(small), stack_size)]
    progress = progress.part(0.8 * large[folds].mean(), 1)
    for done, stack in enumerate(stacks):
        progress(done / len(stacks))
        predict(stack)
    return predictions


def cross_validate_pcr(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool = False, progress: Progress = SILENT
) -> Floats:
    """(component, row), as `cross_validate_pls` gives."""
    folds = _checked(x, y, folds)
    if x.shape[1] > len(x) and not autoscale:
        # A rotation changes no prediction, and this one leaves as many columns as there are samples.
        x = scipy.linalg.qr(centred(x)[0].T, mode="r")[0][: len(x)].T
    predictions = np.empty((count, len(y)))
    for (fold,) in _stacks(folds, 1, progress):
        held = folds == fold
        predictions[:, held] = fit_pcr(x[~held], y[~held], count, autoscale).predict(x[held])
    return predictions
