from dataclasses import replace

import numpy as np

from analysis.pls.choice import suggested_count
from analysis.pls.fit import fit_pls
from analysis.pls.regressor import LatentRegressor
from analysis.pls.validation import cross_validate_pls, without_fold_pairs
from analysis.progress import Progress
from analysis.regressors import Fit
from analysis.training import Training

# Pairs of folds grow with the square of their number. Outside this range, each outer fold is fitted alone.
PAIRED_FOLD_COUNTS = range(5, 21)


class Plsr(LatentRegressor, kind="plsr"):
    """Partial least squares: a linear model on the components that vary most with the property."""

    title = "PLSR"
    scores_itself = True
    fit_all_counts = fit_pls
    cross_validate = cross_validate_pls

    def fit_unscored(self, training: Training, progress: Progress) -> Fit:
        return super().fit(training, progress)

    def fit(self, training: Training, progress: Progress) -> Fit:
        fit = self.fit_unscored(training, progress.part(0, 0.3))
        x, y, folds = training.spectra.values, training.y, training.folds()
        most = min(len(y) - np.sort(np.bincount(folds))[-2:].sum() - 1, x.shape[1])
        if self.components:
            # No choice was made, so the ordinary cross-validation is already honest.
            return fit if self.leave_one_out else replace(fit, held_out=fit.tuning)
        if self.leave_one_out or folds.max() + 1 not in PAIRED_FOLD_COUNTS or most < 1:
            return fit
        count, held_out = min(self.max_components, most), np.empty(len(y))
        inner = without_fold_pairs(x, y, folds, count, self.autoscale, progress.part(0.3, 1))
        for fold, predictions in enumerate(inner):
            held = folds == fold
            chosen = suggested_count(predictions[:, ~held], y[~held], self.rule)
            held_out[held] = predictions[chosen - 1, held]
        return replace(fit, held_out=held_out)
