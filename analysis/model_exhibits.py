"""The scores and plots of any model, for the window and the reports alike."""

import numpy as np

from analysis.charts import Chart, Exhibit, Series, Table, with_unit
from analysis.coefficients import treated_coefficients
from analysis.evaluation import USELESS_R2
from analysis.metrics import score
from analysis.model import Model
from analysis.spectra import Floats, Mask


def headline(model: Model) -> str:
    """How good the model is, in a sentence."""
    name, scores = model.evaluation.headline
    error = f"{scores.rmse or 0:.3g} {model.unit}".strip()
    r2 = "–" if scores.r2 is None else f"{scores.r2:.{3 if scores.r2 > 0.99 else 2}f}"
    text = f"{name}: RMSE {error}, R² {r2} on {scores.n} samples."
    if rmse := model.evaluation.leave_one_label_out.rmse:
        error = f"{rmse:.3g} {model.unit}".strip()
        text += f" On a {model.evaluation.report_by} that it never saw: RMSE {error}."
    if scores.r2 is not None and scores.r2 < USELESS_R2:
        text += f" This model cannot predict {model.property}."
    return text


def scores_table(model: Model) -> Table:
    found = model.evaluation
    sets = {
        "Calibration (RMSEC)": found.calibration,
        "Cross-validation (RMSECV)": found.cross_validation,
        "Test set (RMSEP)": found.test,
        f"Leave one {found.report_by} out": found.leave_one_label_out,
    }
    rows = tuple(
        (name, s.n, s.rmse, s.r2, s.r2_pearson, s.bias, s.mae, s.rpd, s.rpiq)
        for name, s in sets.items()
        if s.n
    )
    return Table(
        with_unit(f"Scores for {model.property}", model.unit),
        ("Samples", "n", "RMSE", "R²", "Pearson r²", "Bias", "MAE", "RPD", "RPIQ"),
        rows,
        "Bias is predicted minus reference. The calibration row flatters, as the model saw those samples.",
    )


def _label_table(model: Model) -> Table:
    found = model.evaluation
    labels, rows = np.array(found.labels), []
    for label in dict.fromkeys(found.labels):
        own = (labels == label) & ~np.isnan(found.unseen)
        if not own.any():
            continue
        y, errors = found.y[own], np.abs(found.unseen - found.y)[own]
        s = score(y, found.unseen[own])
        alone = None if found.label_held_out is None else score(y, found.label_held_out[own]).rmse
        extremes = float(errors.min()), s.mae, float(errors.max())
        rows.append((label or "(none)", s.n, s.rmse, s.r2, s.bias, s.rpd, s.rpiq, *extremes, alone))
    return Table(
        f"Scores by {found.report_by}",
        (
            found.report_by,
            "n",
            "RMSE",
            "R²",
            "Bias",
            "RPD",
            "RPIQ",
            "Least error",
            "MAE",
            "Most error",
            "RMSE left out",
        ),
        tuple(rows),
        f"From cross-validation and the test set. The last column is for a model that never saw that "
        f"{found.report_by}.",
    )


def _by_set(model: Model, x: Floats, y: Floats, first_name: str = "Cross-validation") -> tuple[Series, ...]:
    found, ids = model.evaluation, np.array(model.evaluation.sample_ids)

    def points(name: str, rows: Mask) -> Series:
        rows = rows & np.isfinite(x) & np.isfinite(y)
        return Series(name, x[rows], y[rows], "points", tuple(ids[rows].tolist()))

    return tuple(
        s for s in (points(first_name, ~found.is_test), points("Test set", found.is_test)) if len(s.x)
    )


def model_exhibits(model: Model) -> tuple[Exhibit, ...]:
    found = model.evaluation
    reference, predicted = (
        with_unit(f"{kind} {model.property}", model.unit) for kind in ("Reference", "Predicted")
    )
    ends = np.array([found.y.min(), found.y.max()])
    exhibits: list[Exhibit] = [
        Chart(
            "Predicted against reference",
            reference,
            predicted,
            (Series("1:1", ends, ends, "guide"), *_by_set(model, found.y, found.unseen)),
        ),
        Chart(
            "Residuals",
            reference,
            with_unit("Predicted − reference", model.unit),
            _by_set(model, found.y, found.unseen - found.y),
            y_marks=(("", 0.0),),
        ),
        *([_label_table(model)] if found.labels else []),
        *found.exhibits,
    ]
    if linear := treated_coefficients(model):
        axis, coefficients = linear
        style = "line" if axis.is_even and len(axis) > 30 else "points"
        series = (Series("Coefficient", axis.positions, coefficients, style),)
        exhibits.append(Chart("Coefficients", axis.unit.label, "Coefficient", series, y_marks=(("", 0.0),)))
    outliers = _by_set(model, found.t2_ratio, found.q_ratio, "Calibration")
    limit = (("Limit", 1.0),)
    exhibits.append(
        Chart("T² against Q", "T² (times its limit)", "Q (times its limit)", outliers, limit, limit)
    )
    return tuple(exhibits)


def calibration_map(model: Model) -> Chart:
    places = model.evaluation.places
    series = _by_set(model, places[:, 0], places[:, 1], "Calibration")
    return Chart("Among the calibration samples", "Principal component 1", "Principal component 2", series)
