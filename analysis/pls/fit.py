"""PLS and PCR models with every component count up to a limit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from analysis.pls.recurrences import NEGLIGIBLE, Components, in_band_space, reciprocal
from analysis.spectra import Floats

LARGEST_DENSE_SIZE = 600


@dataclass(frozen=True, eq=False)
class LatentFit:
    """`components` belong to (x − x_mean) · x_factor. Arrays lead with the stack's dimensions, if any."""

    x_mean: Floats
    x_factor: Floats
    y_mean: Floats
    band_squares: Floats
    components: Components

    @cached_property
    def coefficients(self) -> Floats:
        """(..., component, band), for spectra as they were given. Row a − 1 is the model of a components."""
        steps = self.components.rotations * self.components.y_loadings[..., None]
        return steps.cumsum(axis=-2) * self.x_factor[..., None, :]

    @property
    def intercepts(self) -> Floats:
        return self.y_mean[..., None] - np.matvec(self.coefficients, self.x_mean)

    def scores(self, x: Floats) -> Floats:
        """(..., row, component) for x of (..., row, band)."""
        return (x - self.x_mean[..., None, :]) @ (self.components.rotations * self.x_factor[..., None, :]).mT

    def predict(self, x: Floats) -> Floats:
        """(..., component, row) for x of (..., row, band)."""
        steps = self.scores(x).mT * self.components.y_loadings[..., None]
        return steps.cumsum(axis=-2) + self.y_mean[..., None, None]


def inverse_deviations(band_squares: Floats, raw_squares: Floats, size: Floats | float) -> Floats:
    """What autoscales each band: 0 for one that is constant but for the rounding of `raw_squares`."""
    return np.sqrt(reciprocal(band_squares, 100 * NEGLIGIBLE * raw_squares) * np.maximum(size - 1, 1))


def centred(x: Floats) -> tuple[Floats, Floats]:
    """x less its mean row, and that mean. A constant band becomes exactly zero."""
    first = x[..., :1, :]
    values = np.subtract(x, first, dtype=np.float64)
    offset = np.vecmat(np.ones(x.shape[-2]), values) / x.shape[-2]
    values -= offset[..., None, :]
    return values, first[..., 0, :] + offset


def column_squares(x: Floats) -> Floats:
    return np.einsum("...ij,...ij->...j", x, x)


def _prepared(
    x: Floats, y: Floats, autoscale: bool
) -> tuple[Floats, Floats, tuple[Floats, Floats, Floats, Floats]]:
    """The x to regress on, Xᵀy, and the leading fields of a `LatentFit`."""
    x, x_mean = centred(x)
    y, y_mean = centred(y[..., None])
    squares = column_squares(x)
    factor = inverse_deviations(squares, squares, x.shape[-2]) if autoscale else np.ones_like(squares)
    if autoscale:
        x *= factor[..., None, :]
    return x, np.vecmat(y[..., 0], x), (x_mean, factor, y_mean[..., 0], squares * factor**2)


def fit_pls(x: Floats, y: Floats, count: int, autoscale: bool = False) -> LatentFit:
    """PLS of y (..., row) on x (..., row, band)."""
    x, xy, fields = _prepared(x, y, autoscale)
    rows, bands = x.shape[-2:]
    # Matrix products run some twenty times faster than the two passes over x that each component needs.
    covariance = x.mT @ x if 2 * bands < rows and bands < 50 * count else None

    def times_covariance(r: Floats) -> Floats:
        return np.vecmat(np.matvec(x, r), x) if covariance is None else np.matvec(covariance, r)

    return LatentFit(*fields, in_band_space(times_covariance, xy, fields[-1].sum(axis=-1), count))


def principal_components(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues and their vectors in rows. Those beyond the rank are zero."""
    kept = min(count, len(gram))
    values, vectors = np.zeros(count), np.zeros((count, len(gram)))
    if len(gram) > max(LARGEST_DENSE_SIZE, 10 * kept) and gram.any():
        # Lanczos iteration is quicker here, and unlike SciPy's LAPACK calls it lets the window's thread run.
        found = scipy.sparse.linalg.eigsh(gram, kept, which="LA", rng=0)
    else:
        found = scipy.linalg.eigh(gram, subset_by_index=(len(gram) - kept, len(gram) - 1), check_finite=False)
    values[:kept], vectors[:kept] = found[0][::-1], found[1].T[::-1]
    real = values > 10 * NEGLIGIBLE * np.trace(gram)
    return values * real, vectors * real[:, None]


def fit_pcr(x: Floats, y: Floats, count: int, autoscale: bool = False) -> LatentFit:
    """Least squares of y (row) on the leading principal components of x (row, band)."""
    x, xy, fields = _prepared(x, y, autoscale)
    if x.shape[1] <= len(x):
        squares, axes = principal_components(x.T @ x, count)
    else:
        squares, scores = principal_components(x @ x.T, count)
        axes = (scores * np.sqrt(reciprocal(squares))[:, None]) @ x
    return LatentFit(*fields, Components(axes, axes, axes, axes @ xy * reciprocal(squares), squares))
