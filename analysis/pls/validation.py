"""Cross-validated predictions for every component count. Centring and scaling are redone in each fold."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from analysis.errors import UserError
from analysis.pls.fit import centred, column_squares, fit_pcr, inverse_deviations
from analysis.pls.recurrences import in_band_space, in_sample_space
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints, Mask

# Folds advance together in stacks of about this many numbers, which stay in the processor's cache.
STACK_SIZE = 300_000
LARGEST_KERNEL_ROWS = 8000
BLOCK_ROWS = 2000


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


class _CrossProducts:
    """XᵀX, Xᵀy and the sums of all rows, from which a fold takes its own rows' share away.

    A large fold's share is kept as a matrix. A small fold's rows are cheaper to use as they are.
    """

    def __init__(self, x: Floats, y: Floats, folds: Ints, progress: Progress) -> None:
        self.x, self.folds, self.y = x, folds, y - y.mean()
        # Any origin near the mean keeps rounding error small, and this one needs no copy of x.
        self.origin = centred(x[:: max(len(x) // 100, 1)])[1]
        large = np.bincount(folds) > x.shape[1] / 2
        rest = np.flatnonzero(~large[folds])
        blocks = [(int(fold), np.flatnonzero(folds == fold)) for fold in np.flatnonzero(large)]
        blocks += [(-1, rest[start : start + BLOCK_ROWS]) for start in range(0, len(rest), BLOCK_ROWS)]
        self.shares: dict[int, Floats] = {}
        self.xx, self.x_sums, self.xy = np.zeros((x.shape[1], x.shape[1])), np.zeros(1), np.zeros(1)
        for done, (fold, rows) in enumerate(blocks):
            progress(done / len(blocks))
            block = self._rows(rows)
            self.xx += (share := block.T @ block)
            self.x_sums, self.xy = self.x_sums + np.ones(len(rows)) @ block, self.xy + self.y[rows] @ block
            if fold >= 0:
                self.shares[fold] = share

    def _rows(self, index: Ints) -> Floats:
        rows = self.x[index].astype(np.float64, copy=False)
        rows -= self.origin
        return rows

    def predict(self, stack: Ints, count: int, autoscale: bool) -> tuple[Ints, Floats]:
        """The rows of one large fold or of several small ones, and their predictions less the mean of y."""
        index, real = fold_layout(self.folds, stack)
        held_x, held_y = self._rows(index), self.y[index] * real
        held_x[~real] = 0
        size = len(self.y) - real.sum(axis=1, keepdims=True)
        x_mean = (self.x_sums - np.vecmat(real * 1.0, held_x)) / size
        y_sum = self.y.sum() - held_y.sum(axis=1, keepdims=True)
        xy = self.xy - np.vecmat(held_y, held_x) - x_mean * y_sum
        own = self.shares.pop(stack[0], None)
        if own is not None:
            np.subtract(self.xx, own, out=own)
        totals = self.xx.diagonal()
        squares = totals - column_squares(held_x) if own is None else own.diagonal()
        factors = inverse_deviations(squares - size * x_mean**2, totals, size)
        if not autoscale:
            factors = np.sign(factors)

        def times_covariance(r: Floats) -> Floats:
            r = r * factors
            if own is None:
                product = r @ self.xx - np.vecmat(np.matvec(held_x, r), held_x)
            else:
                product = scipy.linalg.blas.dsymv(1.0, own.T, r[0])
            return (product - x_mean * (size * np.vecdot(x_mean, r)[:, None])) * factors

        found = in_band_space(times_covariance, xy * factors, totals * factors**2, count)
        slopes = found.rotations * found.y_loadings[..., None] * factors[:, None]
        steps = held_x @ slopes.mT - np.matvec(slopes, x_mean)[:, None]
        return index[real], (steps.cumsum(axis=-1) + (y_sum / size)[..., None])[real].T


def by_covariance(
    x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool, progress: Progress = SILENT
) -> Floats:
    """For tall data: each fold's XᵀX is the whole less its own rows' share (Engstrøm and Jensen 2025)."""
    products = _CrossProducts(x, y, folds, progress.part(0, 0.5))
    # Folds of like size go together, which wastes the least on padding.
    small = np.argsort(np.bincount(folds), kind="stable")[: folds.max() + 1 - len(products.shares)]
    stack_size = max(STACK_SIZE // (x.shape[1] * count), 32)
    stacks = [np.array([fold]) for fold in products.shares]
    stacks += [small[start : start + stack_size] for start in range(0, len(small), stack_size)]
    predictions = np.empty((count, len(y)))
    for done, stack in enumerate(stacks):
        progress(0.5 + 0.5 * done / len(stacks))
        rows, found = products.predict(stack, count, autoscale)
        predictions[:, rows] = found + y.mean()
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
