"""Cross-validation of the whole automatic fit, and of plain PLSR on the same folds."""

from typing import NamedTuple

import numpy as np

from analysis.auto.blend import Tuner
from analysis.progress import Progress
from analysis.spectra import Floats
from analysis.training import Training

MOST_FOLDS = 10
# Tuning is the slow part, so one tuning, which saw neither, serves two folds.
MOST_TUNINGS = 5
# This many errors give the RMSE to within a few percent, so a large library leaves the other folds out.
ENOUGH_SCORED = 1000


class HeldOut(NamedTuple):
    auto: Floats
    plsr: Floats


def held_out(training: Training, progress: Progress) -> HeldOut:
    """No sample's value reaches anything that predicts it. NaN for the samples that were not scored."""
    folds = training.folds(min(training.fold_count or MOST_FOLDS, MOST_FOLDS))
    sizes = np.bincount(folds)
    # A few large groups differ too much for some to stand for the rest.
    _, first_rows = np.unique(training.groups, return_index=True)
    groups_so_far = np.bincount(folds[first_rows]).cumsum()
    is_enough = (sizes.cumsum() >= ENOUGH_SCORED) & (groups_so_far >= 30)
    count = int(is_enough.argmax()) + 1 if is_enough.any() else len(sizes)
    per_tuning = 2 if len(sizes) > MOST_TUNINGS else 1
    found = HeldOut(np.full(len(training), np.nan), np.full(len(training), np.nan))
    for first in range(0, count, per_tuning):
        scored = range(first, min(first + per_tuning, count))
        part = progress.part(first / count, scored.stop / count)
        tuner = Tuner(training, ~np.isin(folds, scored), part.part(0, 0.7))
        for fold in scored:
            start = 0.7 + 0.3 * (fold - first) / len(scored)
            blend = tuner.blend(folds != fold, part.part(start, start + 0.3 / len(scored)))
            unseen = training.spectra.rows(folds == fold)
            found.auto[folds == fold] = blend.predict(unseen)
            found.plsr[folds == fold] = blend.line.predict(unseen)
    return found
