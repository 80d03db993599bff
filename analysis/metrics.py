"""Scores of predictions against reference values, in the property's own unit."""

import math
from typing import NamedTuple

import numpy as np

from analysis.spectra import Floats


class Scores(NamedTuple):
    """Bias is predicted minus reference. A score that the values leave undefined is None."""

    n: int
    rmse: float | None = None
    r2: float | None = None  # 1 - SSE / SST
    r2_pearson: float | None = None  # Squared correlation
    bias: float | None = None
    mae: float | None = None
    rpd: float | None = None
    rpiq: float | None = None


def _ratio(numerator: float, denominator: float) -> float | None:
    return float(numerator / denominator) if denominator > 0 else None


def score(reference: Floats, predicted: Floats) -> Scores:
    """Samples with no prediction (NaN) are left out, and `n` counts the rest."""
    known = ~np.isnan(predicted)
    reference, predicted = reference[known], predicted[known]
    if not (n := len(reference)):
        return Scores(0)
    errors = predicted - reference
    rmse = math.sqrt(errors @ errors / n)
    # From the first value, so that equal values leave exactly zero whatever their mean rounds to.
    spread, predicted_spread = (v - v[0] - (v - v[0]).mean() for v in (reference, predicted))
    total = spread @ spread
    unexplained = _ratio(n * rmse**2, total)
    lower_quartile, upper_quartile = np.percentile(reference, [25, 75])
    return Scores(
        n=n,
        rmse=rmse,
        r2=None if unexplained is None else 1 - unexplained,
        r2_pearson=_ratio((spread @ predicted_spread) ** 2, total * (predicted_spread @ predicted_spread)),
        bias=float(errors.mean()) if abs(errors.mean()) > 1e-10 * rmse else 0.0,  # Not 6e-16 for a fit.
        mae=float(np.abs(errors).mean()),
        rpd=_ratio(math.sqrt(total / (n - 1)), rmse) if n > 1 else None,
        rpiq=_ratio(upper_quartile - lower_quartile, rmse) if n > 1 else None,
    )
