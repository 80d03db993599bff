"""How many components to keep, judged from cross-validated predictions of (component, row)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from analysis.spectra import Floats, Ints
from analysis.training import Training

Rule = Literal["lowest", "one-sigma"]


def tuning_folds(training: Training, count: int | None = None) -> Ints:
    """The training's folds. A single group cannot be held out, so its samples are then split instead."""
    if (training.groups == training.groups[0]).all():
        training = replace(training, groups=np.arange(len(training)))
    return training.folds(count)


def rmse_by_count(predictions: Floats, y: Floats) -> Floats:
    return np.sqrt(np.mean((predictions - y) ** 2, axis=-1))


def lowest(predictions: Floats, y: Floats) -> int:
    """The count with the lowest error. Of counts that differ only by rounding error, the smallest."""
    errors = rmse_by_count(predictions, y)
    return int(np.argmax(errors <= errors.min() + 1e-10 * y.std())) + 1


def one_sigma(predictions: Floats, y: Floats) -> int:
    """The fewest components within one standard error of the lowest error, as R's `selectNcomp`. May be 0."""
    mean_of_others = (y.sum() - y) / (len(y) - 1)
    predictions = np.vstack([mean_of_others, predictions[: lowest(predictions, y)]])
    errors = rmse_by_count(predictions, y)
    standard_errors = (predictions - y).std(axis=1, ddof=1) / np.sqrt(len(y))
    return int(np.argmax(errors - standard_errors <= errors.min()))


def suggested_count(predictions: Floats, y: Floats, rule: Rule) -> int:
    """At least 1."""
    return lowest(predictions, y) if rule == "lowest" else max(one_sigma(predictions, y), 1)
