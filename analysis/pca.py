"""Principal components, with Hotelling's T² and the residual Q."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from analysis.charts import Chart, Series
from analysis.errors import UserError
from analysis.pls.fit import centred, principal_components
from analysis.spectra import Axis, AxisUnit, Floats, Quantity, Spectra
from analysis.steps import Transform


@dataclass(frozen=True, eq=False)
class Pca(Transform, kind="fitted-pca"):
    is_linear = True

    mean: Floats
    loadings: Floats  # A component in each row.
    variances: Floats
    total_variance: float
    sample_count: int

    @classmethod
    def of(cls, values: Floats, count: int) -> Self:
        """`count` components, or as many as the data have."""
        x, mean = centred(values)
        if x.shape[1] <= len(x):
            squares, loadings = principal_components(x.T @ x, count)
            loadings = loadings[squares > 0]
        else:
            squares, scores = principal_components(x @ x.T, count)
            loadings = scores[squares > 0] @ x / np.sqrt(squares[squares > 0, None])
        if not len(loadings):
            raise UserError("The spectra are all the same, so there is nothing to learn from them.")
        # A component's sign is arbitrary. Fixing it keeps plots from flipping between runs.
        loadings *= np.sign(loadings[np.arange(len(loadings)), np.abs(loadings).argmax(axis=1)])[:, None]
        freedom = len(x) - 1
        return cls(mean, loadings, squares[squares > 0] / freedom, float(np.vdot(x, x)) / freedom, len(x))

    def first(self, count: int) -> "Pca":
        return Pca(
            self.mean, self.loadings[:count], self.variances[:count], self.total_variance, self.sample_count
        )

    @property
    def shares(self) -> Floats:
        """The fraction of the variance that each component explains."""
        return self.variances / self.total_variance

    def scores(self, values: Floats) -> Floats:
        return (values - self.mean) @ self.loadings.T

    def distances(self, values: Floats) -> tuple[Floats, Floats]:
        """T² and Q of each row."""
        residuals = values - self.mean
        scores = residuals @ self.loadings.T
        residuals -= scores @ self.loadings
        return scores**2 @ (1 / self.variances), np.vecdot(residuals, residuals)

    def t2_limit(self, confidence: float, is_new: bool = True) -> float:
        """For a new sample, or for one of those that the components were found from."""
        n, a = self.sample_count, len(self.variances)
        if not is_new:
            return float((n - 1) ** 2 / n * scipy.special.betaincinv(a / 2, (n - a - 1) / 2, confidence))
        return float(a * (n - 1) / (n - a) * (n + 1) / n * scipy.special.fdtri(a, n - a, confidence))

    def apply(self, spectra: Spectra) -> Spectra:
        axis = Axis(np.arange(1.0, len(self.variances) + 1), AxisUnit.COMPONENT)
        return Spectra(self.scores(spectra.values), axis, Quantity.TREATED)

    def exhibits(self) -> tuple[Chart, ...]:
        numbers, percent = np.arange(1.0, len(self.variances) + 1), 100 * self.shares
        series = (
            Series("Each component", numbers, percent, "bars"),
            Series("Cumulative", numbers, percent.cumsum()),
        )
        return (Chart("Scree", "Principal component", "Explained variance (%)", series),)


def q_limit(q: Floats, confidence: float) -> float:
    """From the chi-squared distribution with the mean and variance of `q`."""
    mean, variance = q.mean(), q.var(ddof=1)
    if variance <= 0:
        return float(mean)
    return float(variance / (2 * mean) * scipy.special.chdtri(2 * mean**2 / variance, 1 - confidence))
