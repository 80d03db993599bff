"""The usual scores, with the partition of the mean squared deviation of Gauch, Hwang and Fick (2003)."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from analysis.metrics import score
from analysis.spectra import Floats

# None where the values leave a statistic undefined.
Statistics = dict[str, float | None]
NAMES = (
    *("n", "rmse", "r2", "r2_pearson", "bias", "mae", "rpd", "rpiq"),
    *("r", "intercept", "slope", "mse", "sb", "nu", "lc", "mse_c", "rmse_c"),
)


def statistics(reference: Floats, predicted: Floats) -> Statistics:
    """`intercept` and `slope` regress the reference on the prediction. `sb` + `nu` + `lc` = `mse`."""
    scores = score(reference, predicted)
    found: Statistics = dict.fromkeys(NAMES) | scores._asdict()
    if scores.rmse is None or scores.bias is None:
        return found
    known = ~np.isnan(predicted)
    reference, predicted = reference[known], predicted[known]
    corrected = float(np.var(predicted - reference))
    found |= {"mse": scores.rmse**2, "sb": scores.bias**2, "mse_c": corrected, "rmse_c": math.sqrt(corrected)}
    if not np.ptp(predicted):
        return found | {"r2_pearson": 0.0}
    slope = float(np.cov(reference, predicted, ddof=0)[0, 1] / predicted.var())
    return found | {
        "r": None if scores.r2_pearson is None else math.copysign(math.sqrt(scores.r2_pearson), slope),
        "intercept": float(reference.mean() - slope * predicted.mean()),
        "slope": slope,
        "nu": float((1 - slope) ** 2 * predicted.var()),
        "lc": float((1 - (scores.r2_pearson or 0)) * reference.var()),
    }


def averaged(splits: Sequence[Statistics]) -> Statistics:
    """A statistic that one split leaves undefined has no mean."""
    means: Statistics = {}
    for name in NAMES:
        values = [value for split in splits if (value := split[name]) is not None]
        means[name] = fmean(values) if len(values) == len(splits) else None
    return means | {"n": round(means["n"] or 0)}
