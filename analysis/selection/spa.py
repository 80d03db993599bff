"""The successive projections algorithm (Araújo et al. 2001), with the elimination of Galvão et al. (2008)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from analysis.pls.fit import centred, column_squares
from analysis.pls.recurrences import reciprocal
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints, Mask

SIGNIFICANCE = 0.25
# A band with less than this share of its sum of squares left is a combination of those already chosen.
SPENT = 1e-12
LARGEST_STORED_GRAM_BANDS = 4000
STACKED_VALUES = 1_000_000


@dataclass(frozen=True, eq=False)
class SpaPath:
    """Validation RMSE for 1, 2, ... bands: of the best chain of each length, then of the winner's bands in
    order of relevance."""

    bands: Ints
    chain_errors: Floats
    elimination_errors: Floats


def chains(x: Floats, length: int, progress: Progress = SILENT) -> Iterator[tuple[Ints, Floats]]:
    """From each band of centred x in turn, in stacks: the chains and R of the QR of each chain's columns.

    A chain is a pivoted Cholesky factorisation of XᵀX, so all starts share that matrix. Where a chain runs
    out of independent bands, R has rows of zeros.
    """
    bands = x.shape[1]
    gram = x.T @ x if bands <= LARGEST_STORED_GRAM_BANDS else None
    squares = column_squares(x)
    floors = SPENT * squares
    stack_size = max(STACKED_VALUES // (bands * length), 1 if gram is not None else 32)
    workspace = np.empty((stack_size, length, bands))
    for first in range(0, bands, stack_size):
        progress(first / bands)
        pivots = np.arange(first, min(first + stack_size, bands))
        stack = np.arange(len(pivots))
        factor, chain = workspace[: len(stack)], np.empty((len(stack), length), np.intp)
        left = np.tile(squares, (len(stack), 1))
        for k in range(length):
            chain[:, k] = pivots
            row = x[:, pivots].T @ x if gram is None else gram[pivots]
            row -= np.vecmat(factor[stack, :k, pivots], factor[:, :k])
            scale = np.sqrt(reciprocal(left[stack, pivots], floors[pivots]))
            np.multiply(row, scale[:, None], out=factor[:, k])
            left -= np.square(factor[:, k], out=row)
            left[stack, pivots] = -np.inf
            pivots = left.argmax(axis=1)
        yield chain, np.triu(factor[stack[:, None], :, chain].mT)


def _press_by_length(factors: Floats, xy: Floats, held_x: Floats, held_y: Floats) -> Floats:
    """The validation PRESS of least squares on the first 1, 2, ... columns: (..., length).

    `factors` are the columns' R, `xy` is (..., column), and `held_x` is (..., column, row).
    """
    # Forward substitution, which gives Qᵀy beside the validation rows' coordinates in Q.
    solved = np.concatenate([xy[..., None], held_x], axis=-1)
    inverse_diagonal = reciprocal(np.abs(diagonal := factors.diagonal(0, -2, -1))) * np.sign(diagonal)
    for k in range(xy.shape[-1]):
        solved[..., k, :] -= np.vecmat(factors[..., :k, k], solved[..., :k, :])
        solved[..., k, :] *= inverse_diagonal[..., k, None]
    residuals = (solved[..., 1:] * solved[..., :1]).cumsum(axis=-2) - held_y
    return np.vecdot(residuals, residuals)


def spa(
    x: Floats,
    y: Floats,
    validates: Mask,
    *,
    fewest: int,
    most: int,
    eliminate: bool = True,
    progress: Progress = SILENT,
) -> SpaPath:
    """Chains are built and fitted on the other rows, and judged on those where `validates` is set."""
    learn_x, x_mean = centred(x[~validates])
    y = y - y[~validates].mean()
    held_x, held_y = np.ascontiguousarray((x[validates] - x_mean).T), y[validates]
    xy = y[~validates] @ learn_x
    most = max(min(most, len(learn_x) - 1, x.shape[1]), 1)
    fewest = min(fewest, most)
    lowest, best_chains = np.full(most, np.inf), np.zeros((most, most), np.intp)
    for chain, factors in chains(learn_x, most, progress):
        press = _press_by_length(factors, xy[chain], held_x[chain], held_y)
        better = press.min(axis=0) < lowest
        lowest[better], best_chains[better] = press.min(axis=0)[better], chain[press.argmin(axis=0)][better]
    # Without this margin, rounding error would choose among subsets that all fit exactly.
    margin = SPENT * (held_y @ held_y)
    length = fewest + int(np.argmax(lowest[fewest - 1 :] <= lowest[fewest - 1 :].min() + margin))
    bands = best_chains[length - 1, :length]
    press = np.empty(0)
    if eliminate:
        columns = learn_x[:, bands]
        relevance = np.abs(np.linalg.lstsq(columns, y[~validates])[0]) * columns.std(axis=0)
        bands = bands[np.argsort(-relevance, kind="stable")]
        factors = scipy.linalg.qr(learn_x[:, bands], mode="r")[0][:length]
        factors[factors.diagonal() ** 2 <= SPENT * column_squares(factors)] = 0
        press = _press_by_length(factors, xy[bands], held_x[bands], held_y)
        critical = scipy.special.fdtri(len(held_y), len(held_y), 1 - SIGNIFICANCE)
        allowed = press[fewest - 1 :]
        bands = bands[: fewest + int(np.argmax(allowed <= allowed.min() * critical + margin))]
    return SpaPath(np.sort(bands), np.sqrt(lowest / len(held_y)), np.sqrt(press / len(held_y)))
