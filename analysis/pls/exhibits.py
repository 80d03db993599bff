"""What a PLS or PCR model has to show."""

import numpy as np

from analysis.charts import Chart, Series
from analysis.pls.fit import LatentFit
from analysis.pls.recurrences import reciprocal
from analysis.spectra import Axis, Floats


def _counts(values: Floats) -> Floats:
    return np.arange(1.0, len(values) + 1)


def tuning_chart(errors: Floats, suggested: int, used: int) -> Chart:
    marks = [("Suggested", float(suggested))] + [("Used", float(used))] * (used != suggested)
    return Chart(
        "Error against components",
        "Components",
        "Tuning RMSECV (modelled response)",
        (Series("Tuning error", _counts(errors), errors),),
        x_marks=tuple(marks),
        caption="This error guides the choice of components, so it is not the model's accuracy.",
    )


def explained_chart(fit: LatentFit, y: Floats) -> Chart:
    found = fit.components
    of_y = found.y_loadings**2 * found.score_squares
    of_x = np.vecdot(found.loadings, found.loadings) * found.score_squares
    # The squared covariance of each component's scores with y, as a share of that of all those fitted.
    covariances = of_y * found.score_squares
    curves = {
        "Covariance": covariances.cumsum() * reciprocal(covariances.sum()),
        "Variance of the spectra": of_x.cumsum() * reciprocal(fit.band_squares.sum()),
        "Variance of the response": of_y.cumsum() * reciprocal(len(y) * y.var()),
    }
    return Chart(
        "Explained covariance",
        "Components",
        "Cumulative share (%)",
        tuple(Series(label, _counts(shares), 100 * shares) for label, shares in curves.items()),
        caption="Covariance is the squared covariance of scores and response, summed over these components.",
    )


def vip(fit: LatentFit, count: int) -> Floats:
    """Each band's variable importance in projection. The squares average 1."""
    found = fit.components
    explained = (found.y_loadings**2 * found.score_squares)[:count]
    return np.sqrt(len(fit.x_mean) * (explained @ found.weights[:count] ** 2) * reciprocal(explained.sum()))


def vip_chart(fit: LatentFit, count: int, axis: Axis) -> Chart:
    steps = np.abs(np.diff(axis.positions))
    # A line would invent values between bands that a selector has chosen.
    is_scattered = len(axis) < 30 or np.mean(np.abs(np.diff(steps)) > 0.5 * steps[1:]) > 0.1
    return Chart(
        "Variable importance (VIP)",
        axis.unit.label,
        "VIP (no unit)",
        (Series("VIP", axis.positions, vip(fit, count), "bars" if is_scattered else "line"),),
        y_marks=(("Average importance", 1.0),),
    )
