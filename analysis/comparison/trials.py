"""The work that a worker does: one regressor on one split. It takes arrays and returns JSON values."""

from functools import cache
from typing import TypedDict

import numpy as np

from analysis.comparison.splits import calibration_set
from analysis.comparison.statistics import Statistics, statistics
from analysis.errors import UserError
from analysis.pls.choice import tuning_folds
from analysis.progress import SILENT
from analysis.regressors import Fit, Regressor
from analysis.spectra import Ints
from analysis.training import Training


class Trial(TypedDict, total=False):
    summary: str
    calibration: Statistics
    cross_validation: Statistics
    validation: Statistics
    failure: str


@cache
def _use_one_blas_thread() -> None:
    """For a cluster's workers, whose environment is not ours to set. Results then match to the last bit."""
    import scipy.linalg  # noqa: F401  Its own BLAS has to be loaded to be limited.
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def _fit(regressor: Regressor, training: Training) -> Fit:
    # A regressor whose own scoring costs many fits offers a way around it.
    return getattr(regressor, "fit_unscored", regressor.fit)(training, SILENT)


def _validate(regressor: Regressor, calibration: Training, validation: Training) -> Trial:
    fit = _fit(regressor, calibration)
    predicted = fit.predictor.predict(validation.spectra)
    if not np.isfinite(predicted).all():
        raise UserError("Some predictions are not numbers.")
    fitted = fit.predictor.predict(calibration.spectra) if fit.fitted is None else fit.fitted
    trial = Trial(
        summary=fit.summary,
        calibration=statistics(calibration.y, fitted),
        validation=statistics(validation.y, predicted),
    )
    if (left_out := fit.tuning if fit.held_out is None else fit.held_out) is not None:
        trial["cross_validation"] = statistics(calibration.y, left_out)
    return trial


def _cross_validate(regressor: Regressor, training: Training) -> Trial:
    folds = tuning_folds(training)
    predicted = np.empty(len(training))
    for fold in np.unique(folds):
        predictor = _fit(regressor, training.rows(folds != fold)).predictor
        predicted[folds == fold] = predictor.predict(training.spectra.rows(folds == fold))
    return Trial(cross_validation=statistics(training.y, predicted))


def run_trial(regressor: Regressor, training: Training, fit_rows: Ints, score_rows: Ints | None) -> Trial:
    """Fit on some rows and score on others or, with no others, cross-validate."""
    _use_one_blas_thread()
    try:
        calibration = calibration_set(training, fit_rows)
        if score_rows is None:
            return _cross_validate(regressor, calibration)
        return _validate(regressor, calibration, training.rows(score_rows))
    except UserError as error:
        return Trial(failure=str(error))
    except Exception as error:  # Whatever stops one combination, the rest go on.
        return Trial(failure=f"{type(error).__name__}: {error}")
