from dataclasses import replace

import numpy as np

from analysis.local.dissimilarity import blocks
from analysis.local.options import LocalOptions
from analysis.local.predictor import LocalPredictor
from analysis.local.tuning import VALIDATION_NAMES, Tuned, some_rows, tune
from analysis.progress import Progress
from analysis.regressors import Fit, Regressor
from analysis.spectra import Floats, Mask
from analysis.training import Training

# Enough to know the error within a few percent.
MOST_SCORED = 2000
SCORED_AT_ONCE = 50
REGRESSION_NAMES = {
    "pls": "PLS",
    "wapls1": "Weighted-average PLS",
    "wapls2": "Weighted-average PLS (by local cross-validation)",
    "gpr": "A Gaussian process",
}


class Local(LocalOptions, Regressor, kind="local"):
    """Memory-based learning: each spectrum is predicted by a model of its nearest neighbours alone."""

    title = "Local (memory-based)"
    scores_itself = True

    def fit_unscored(self, training: Training, progress: Progress) -> Fit:
        tuned = self._tuned(training, progress)
        return Fit(tuned.predictor, self._summary(tuned, training), tuned.exhibits())

    def fit(self, training: Training, progress: Progress) -> Fit:
        fit = self.fit_unscored(training, progress.part(0, 0.1))
        scored = some_rows(len(training), MOST_SCORED, training.seed)
        fitted = np.full(len(training), np.nan)
        for part in blocks(len(scored), SCORED_AT_ONCE):
            progress(0.1 + 0.1 * part.start / len(scored))
            fitted[scored[part]] = fit.predictor.predict(training.spectra.rows(scored[part]))
        held_out = self._held_out(training, np.isfinite(fitted), progress.part(0.2, 1))
        return replace(fit, held_out=held_out, fitted=fitted)

    def _tuned(self, training: Training, progress: Progress) -> Tuned:
        return tune(LocalPredictor.of(self, training, progress.part(0, 0.3)), progress.part(0.3, 1))

    def _held_out(self, training: Training, scored: Mask, progress: Progress) -> Floats:
        """The dissimilarity and the neighbourhood are chosen afresh in each fold."""
        held_out = np.full(len(training), np.nan)
        folds = training.folds()
        names = np.unique(folds[scored])
        for index, fold in enumerate(names):
            part = progress.part(index / len(names), (index + 1) / len(names))
            predictor = self._tuned(training.rows(folds != fold), part.part(0, 0.7)).predictor
            rows = scored & (folds == fold)
            outcomes = predictor.outcomes(training.spectra.rows(rows), progress=part.part(0.7, 1))
            held_out[rows] = outcomes.predictions[:, 0]
        return held_out

    def _summary(self, tuned: Tuned, training: Training) -> str:
        library = tuned.predictor.library
        text = (
            f"{REGRESSION_NAMES[self.regression]} on {tuned.predictor.reach} of {len(library.y)}, "
            f"by {self.dissimilarity}"
        )
        if tuned.errors is not None:
            text += f", chosen by {VALIDATION_NAMES[self.validation]}"
        if len(library.spiked):
            text += f"; {len(library.spiked)} spiked"
        if len(library.y) < len(training):
            text += f"; {len(training) - len(library.y)} barred or flat"
        known = set(() if training.sample_ids is None else training.sample_ids.tolist())
        if missing := sorted({*self.spiked, *self.barred} - known):
            text += f"; not among the calibration samples: {', '.join(missing)}"
        return text
