"""A Gaussian process with a Matérn 3/2 plus linear kernel, and a weight for each feature.

Settings maximise the marginal likelihood times a prior. The prior on the log weights is smooth along the
spectrum, which is what lets a thousand weights be learned from a hundred samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from analysis.progress import Progress
from analysis.spectra import Floats, Ints

# Logarithms of: the inverse square length scale, the noise variance, and the linear term's strength.
PRIOR_MEANS = np.array([-2.5, -4.0, 0.0])
PRIOR_SPREADS = np.array([2.0, 3.0, 2.0])
LIMITS = [(-12.0, 4.0), (-16.0, 5.0), (-8.0, 8.0)]
LOG_WEIGHT_SPREAD = 1.2
LOG_WEIGHT_LIMIT = 12.0
WEIGHT_SMOOTHING = 2.0  # In features.
STUDENT_DEGREES = 4.0
JITTER = 1e-9
FARTHEST = 40.0  # The kernel is nothing here, and smaller numbers only slow the processor.
# Products are twice as fast in single precision, which serves while the noise dwarfs its rounding.
SINGLE_PRECISION_NOISE = 1e-4


def _matern(cross: Floats, row_squares: Floats, column_squares: Floats) -> tuple[Floats, Floats]:
    """The kernel from inner products, and the exponential in it, which is -2/3 of its slope in distance²."""
    distance = cross * -6
    distance += 3 * row_squares[:, None]
    distance += 3 * column_squares
    np.sqrt(np.clip(distance, 0, FARTHEST**2, out=distance), out=distance)
    decay = np.negative(distance)
    np.exp(decay, out=decay)
    distance += 1
    distance *= decay
    return distance, decay


def kernel(rows: Floats, columns: Floats, linear: float, column_squares: Floats | None = None) -> Floats:
    """Between features that already carry their weights. The constant stands for an unknown mean."""
    cross = rows @ columns.T
    if column_squares is None:
        column_squares = np.vecdot(columns, columns)
    likeness = _matern(cross, np.vecdot(rows, rows), column_squares)[0]
    likeness += 1
    if linear:
        likeness += linear * cross
    return likeness


@dataclass(frozen=True, eq=False)
class Tuning:
    scales: Floats  # What each feature is multiplied by.
    linear: float
    noise: float
    noise_factors: Floats  # Above 1 for a sample whose value disagrees with the rest.
    left_out: Floats  # Each sample's prediction from the others, under settings that have seen it.


class Evidence:
    """The negative log posterior of the settings, summed over blocks of samples taken as independent."""

    def __init__(self, features: Floats, y: Floats, blocks: list[Ints], has_linear: bool) -> None:
        self.y, self.blocks, self.has_linear = y, blocks, has_linear
        self._double = [features[rows] for rows in blocks]
        self._single = [block.astype(np.float32) for block in self._double]
        self._squares = features**2
        self.noise_factors = np.ones(len(y))
        self.residuals, self.surprises = np.zeros(len(y)), np.zeros(len(y))
        self._plain_products = [block @ block.T for block in self._double]

    def scales(self, point: Floats) -> Floats:
        log_weights = _smooth(point[3:]) if len(point) > 3 else np.zeros(self._squares.shape[1])
        return np.exp((point[0] + np.clip(log_weights, -LOG_WEIGHT_LIMIT, LOG_WEIGHT_LIMIT)) / 2)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """`point` is the three settings, then optionally one standard normal variable for each feature."""
        noise, linear = np.exp(point[1]), np.exp(point[2]) * self.has_linear
        has_weights, scales = len(point) > 3, self.scales(point)
        longest = (self._squares @ scales**2).max()
        is_single = noise > SINGLE_PRECISION_NOISE * longest * (3 + linear)
        value, misfit, solved = 0.0, 1e-12, []
        for at, rows in enumerate(self.blocks):
            if has_weights:
                block = self._single[at] if is_single else self._double[at]
                scaled = block * scales.astype(block.dtype)
                cross = np.asarray(scaled @ scaled.T, dtype=np.float64)
            else:
                scaled, cross = None, self._plain_products[at] * np.exp(point[0])
            covariance, decay = _matern(cross, cross.diagonal(), cross.diagonal())
            covariance += 1
            if linear:
                covariance += linear * cross
            add_noise(covariance, noise * self.noise_factors[rows])
            inverse, half_log_determinant = _invert(covariance)
            dual = inverse @ self.y[rows]
            value += half_log_determinant
            misfit += float(dual @ self.y[rows])
            self.residuals[rows] = dual / inverse.diagonal()
            self.surprises[rows] = dual * self.residuals[rows]
            solved.append((rows, scaled, cross, decay, inverse, dual))
        # The kernel's overall size has a closed-form optimum, so it is not searched for.
        size = misfit / len(self.y)
        self.surprises /= size
        gradient = np.zeros(len(point))
        for rows, scaled, cross, decay, slope, dual in solved:
            slope -= np.outer(dual, dual / size)  # Twice the derivative by the covariance.
            gradient[1] += noise * slope.diagonal() @ self.noise_factors[rows] / 2
            gradient[2] += linear * np.vdot(slope, cross) / 2
            by_cross = np.multiply(slope, decay, out=decay)
            by_cross *= 1.5
            by_cross[np.diag_indices(len(rows))] -= by_cross.sum(axis=1)
            if linear:
                by_cross += linear / 2 * slope
            gradient[0] += np.vdot(by_cross, cross)
            if scaled is not None:
                by_scaled = by_cross.astype(scaled.dtype, copy=False) @ scaled
                gradient[3:] += _smooth(np.einsum("ij,ij->j", by_scaled, scaled).astype(np.float64))
        departures = np.concatenate([(point[:3] - PRIOR_MEANS) / PRIOR_SPREADS, point[3:]])
        gradient[:3] += departures[:3] / PRIOR_SPREADS
        gradient[3:] += departures[3:]
        return value + len(self.y) / 2 * np.log(size) + departures @ departures / 2, gradient

    def doubt_outliers(self) -> None:
        """One step towards Student's t noise: a sample that the others predict badly counts for less."""
        self.noise_factors = np.maximum(1, (STUDENT_DEGREES + self.surprises) / (STUDENT_DEGREES + 1))


def _smooth(values: Floats) -> Floats:
    """Turns white noise into log weights. It is symmetric, so it also carries their gradient back."""
    gain = LOG_WEIGHT_SPREAD * np.sqrt(2 * np.sqrt(np.pi) * WEIGHT_SMOOTHING)
    return gain * scipy.ndimage.gaussian_filter1d(values, WEIGHT_SMOOTHING, mode="constant")


def add_noise(covariance: Floats, noise: Floats | float, jitter: float = JITTER) -> None:
    # The jitter is relative, so the matrix stays positive definite however large the linear term is.
    covariance[np.diag_indices(len(covariance))] += noise + jitter * covariance.diagonal()


def _invert(covariance: Floats) -> tuple[Floats, float]:
    factor = scipy.linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    half_log_determinant = np.log(factor.diagonal()).sum()
    triangle = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = triangle + triangle.T
    inverse[np.diag_indices(len(inverse))] /= 2
    return inverse, half_log_determinant


def _descend(evidence: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> Floats:
    bounds = np.array(LIMITS + [(-np.inf, np.inf)] * (len(start) - 3))
    options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
    return scipy.optimize.minimize(
        evidence, start, jac=True, method="L-BFGS-B", bounds=scipy.optimize.Bounds(*bounds.T), options=options
    ).x


def tune(
    features: Floats, y: Floats, blocks: list[Ints], has_linear: bool, robust: bool, progress: Progress
) -> Tuning:
    evidence = Evidence(features, y, blocks, has_linear)

    def cancellable(point: Floats) -> tuple[float, Floats]:
        progress(0)
        return evidence(point)

    point = _descend(cancellable, PRIOR_MEANS, 8)
    if robust:
        evidence.doubt_outliers()
        point = _descend(cancellable, point, 4)
    point = _descend(cancellable, np.concatenate([point, np.zeros(features.shape[1])]), 15)
    linear, noise = float(np.exp(point[2]) * has_linear), float(np.exp(point[1]))
    return Tuning(evidence.scales(point), linear, noise, evidence.noise_factors, y - evidence.residuals)
