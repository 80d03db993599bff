"""LASSO (Tibshirani 1996) with glmnet's conventions, solved exactly."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.charts import Chart, Series
from analysis.errors import UserError
from analysis.lasso_path import lasso_path
from analysis.progress import Progress
from analysis.regressors import Fit, LinearPredictor, Regressor
from analysis.scaling import varies
from analysis.spectra import Floats
from analysis.training import Training

PENALTY_COUNT = 100
# glmnet ends its path once this share is explained, or once a step adds less than `LEAST_GAIN` of it.
MOST_EXPLAINED = 0.999
LEAST_GAIN = 1e-5
FEWEST_PENALTIES = 5


class _Standardised:
    """Bands with mean 0 and SD 1 (divisor n), and a centred response."""

    def __init__(self, training: Training) -> None:
        values = training.spectra.values
        self.means, self.y_mean = values.mean(axis=0), training.y.mean()
        self.spreads = np.where(varies(values), values.std(axis=0), np.inf)
        self.x, self.y = (values - self.means) / self.spreads, training.y - self.y_mean
        self.largest_penalty = float(np.abs(self.y @ self.x).max() / len(self.y))

    def solve(self, penalties: Floats, progress: Progress) -> tuple[Floats, Floats]:
        """The coefficients of the original bands, a column for each penalty, and the intercepts."""
        coefficients = lasso_path(self.x, self.y, penalties, lambda: progress(0)) / self.spreads[:, None]
        return coefficients, self.y_mean - self.means @ coefficients


def _useful_count(fitted: Floats, y: Floats) -> int:
    explained = 1 - ((fitted - y[:, None]) ** 2).mean(axis=0) / y.var()
    is_spent = (explained > MOST_EXPLAINED) | (np.diff(explained, prepend=0) < LEAST_GAIN * explained)
    is_spent[: FEWEST_PENALTIES - 1] = False
    return int(is_spent.argmax()) + 1 if is_spent.any() else len(is_spent)


class Lasso(Regressor, kind="lasso"):
    """A linear model on the few bands that earn their place."""

    title: ClassVar[str] = "LASSO"

    penalty: float = Field(
        0,
        ge=0,
        title="Penalty (0 chooses it)",
        description="glmnet's lambda. At 0, the one with the lowest cross-validation error is taken.",
    )

    def fit(self, training: Training, progress: Progress) -> Fit:
        data = _Standardised(training)
        values, y = training.spectra.values, training.y
        if not (varies(y) and data.largest_penalty):
            return Fit(LinearPredictor(np.zeros(values.shape[1]), float(y.mean())), "LASSO, no bands")
        if self.penalty:
            coefficients, intercepts = data.solve(np.array([self.penalty]), progress)
            return _fit(coefficients[:, 0], intercepts[0], self.penalty)

        smallest_share = 0.01 if len(y) < values.shape[1] else 1e-4
        penalties = data.largest_penalty * np.geomspace(1, smallest_share, PENALTY_COUNT)
        coefficients, intercepts = data.solve(penalties, progress)
        penalties = penalties[: _useful_count(values @ coefficients + intercepts, y)]

        folds = training.folds()
        if not folds.any():
            raise UserError("LASSO needs at least two groups of samples to choose its penalty.")
        predictions = np.empty((len(y), len(penalties)))
        for fold in np.unique(folds):
            part = progress.part(fold / (folds.max() + 1), 1)
            slopes, offsets = _Standardised(training.rows(folds != fold)).solve(penalties, part)
            predictions[folds == fold] = values[folds == fold] @ slopes + offsets
        errors = np.sqrt(((predictions - y[:, None]) ** 2).mean(axis=0))
        best = int(errors.argmin())
        chart = Chart(
            "Choice of penalty",
            "Penalty (log10)",
            "RMSECV (the response's unit)",
            (Series("Cross-validation", np.log10(penalties), errors),),
            x_marks=(("Chosen", float(np.log10(penalties[best]))),),
            caption="This error guided the choice, so it is not the model's accuracy.",
        )
        fit = _fit(coefficients[:, best], intercepts[best], penalties[best])
        return replace(fit, exhibits=(chart,), tuning=predictions[:, best].copy())


def _fit(coefficients: Floats, intercept: float, penalty: float) -> Fit:
    count = int(np.count_nonzero(coefficients))
    summary = f"LASSO, penalty {penalty:.3g}, bands: {count}"
    return Fit(LinearPredictor(coefficients.copy(), float(intercept)), summary, components=count)
