"""What a PLS or PCR model has to show."""

import numpy as np
import scipy

from analysis.charts import Chart, Series, Table
from analysis.pls.fit import LatentFit, centred, column_squares
from analysis.pls.recurrences import reciprocal
from analysis.spectra import Axis, AxisUnit, Floats, Spectra


def numbered(label: str, values: Floats, first: int = 1) -> Series:
    return Series(label, np.arange(float(first), first + len(values)), values)


def tuning_chart(errors: Floats, suggested: int, used: int) -> Chart:
    marks = [("Suggested", float(suggested))] + [("Used", float(used))] * (used != suggested)
    return Chart(
        "Error against components",
        "Components",
        "Tuning RMSECV (modelled response)",
        (numbered("Tuning error", errors),),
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
        tuple(numbered(label, 100 * shares) for label, shares in curves.items()),
        caption="Covariance is the squared covariance of scores and response, summed over these components.",
    )


def vip(fit: LatentFit, count: int) -> Floats:
    """Each band's variable importance in projection. The squares average 1."""
    found = fit.components
    explained = (found.y_loadings**2 * found.score_squares)[:count]
    return np.sqrt(len(fit.x_mean) * (explained @ found.weights[:count] ** 2) * reciprocal(explained.sum()))


def is_scattered(axis: Axis) -> bool:
    """Whether the bands are separate picks, as a selector leaves them, and not stretches of a curve."""
    if axis.unit is AxisUnit.COMPONENT:
        return False
    steps = np.abs(np.diff(axis.positions))
    return len(axis) < 30 or bool(np.mean(np.abs(np.diff(steps)) > 0.4 * steps[1:]) > 0.1)


def vip_chart(fit: LatentFit, count: int, axis: Axis) -> Chart:
    return Chart(
        "Variable importance (VIP)",
        axis.unit.label,
        "VIP (no unit)",
        (Series("VIP", axis.positions, vip(fit, count), "bars" if is_scattered(axis) else "line"),),
        y_marks=(("Average importance", 1.0),),
    )


def band_shares(coefficients: Floats, spectra: Spectra, y: Floats) -> tuple[Chart, Table]:
    """Each band's share of the standardised coefficients, beside its own correlation with y."""
    x, y = centred(spectra.values)[0], y - y.mean()
    squares = column_squares(x)
    sizes = np.abs(coefficients) * np.sqrt(squares)
    shares = 100 * sizes * reciprocal(sizes.sum())
    r = np.clip(y @ x * np.sqrt(reciprocal(squares * (y @ y))), -1, 1)
    p = scipy.special.betainc((len(y) - 2) / 2, 0.5, 1 - r**2) if len(y) > 2 else np.ones_like(r)
    axis, share_label = spectra.axis, "Share (%)"
    rows = np.column_stack([axis.positions, shares, r, p])[np.argsort(-shares, kind="stable")]
    return (
        Chart(
            "Share of each band",
            axis.unit.label,
            share_label,
            (Series("Share", axis.positions, shares, "bars"),),
        ),
        Table(
            "Bands in the model",
            (axis.unit.label, share_label, "Pearson r", "p-value"),
            tuple((f"{position:g}", *cells) for position, *cells in rows.tolist()),
            "Shares are of the standardised coefficients. A p-value is for one band alone, and is too small "
            "where the band was chosen on these same samples.",
        ),
    )
