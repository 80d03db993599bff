"""Regressors. A module in this package declares its regressor, and the catalogue finds it."""

from dataclasses import dataclass
from typing import ClassVar

from analysis.charts import Exhibit
from analysis.frozen import Frozen
from analysis.progress import Progress
from analysis.settings import Method
from analysis.spectra import Floats, Spectra
from analysis.training import Training


class Predictor(Frozen):
    """A fitted regressor: arrays only. A row's prediction depends on that row alone."""

    def predict(self, spectra: Spectra) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor, kind="linear"):
    coefficients: Floats
    intercept: float

    def predict(self, spectra: Spectra) -> Floats:
        return spectra.values @ self.coefficients + self.intercept


@dataclass(frozen=True, eq=False)
class Fit:
    """`summary` says in a few plain words what was chosen. An error that guided a choice is labelled so."""

    predictor: Predictor
    summary: str
    exhibits: tuple[Exhibit, ...] = ()
    # A prediction for each training sample (NaN for some, in a large library) by a model that neither saw
    # its group nor was tuned on it. Only from a regressor that `scores_itself`.
    held_out: Floats | None = None
    # The cross-validation predictions at the setting that they chose, so a little flattering.
    tuning: Floats | None = None
    # The predictions of the training samples, where that is cheaper than predicting them again.
    fitted: Floats | None = None
    # The degrees of freedom that a linear fit used up.
    components: int | None = None


class Regressor(Method):
    # Whether `fit` fills in `Fit.held_out`, which spares fitting it again in each outer fold.
    scores_itself: ClassVar[bool] = False

    def fit(self, training: Training, progress: Progress) -> Fit:
        raise NotImplementedError

    def fit_unscored(self, training: Training, progress: Progress) -> Fit:
        """For a fold of an outer validation, where `held_out` and exhibits are not wanted."""
        return self.fit(training, progress)
