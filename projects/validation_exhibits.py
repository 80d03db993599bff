"""A validation in words, tables and plots, for the window, the command and the report alike."""

import math
from collections import defaultdict
from dataclasses import asdict
from itertools import compress
from typing import Any

import numpy as np

from analysis.charts import Chart, Exhibit, Series, Table, cell_text, with_unit
from analysis.errors import UserError
from analysis.metrics import score
from analysis.validation import ACTION_SEPS, ADVISED_SAMPLES, WARNING_SEPS
from projects.models import model_label
from projects.records import SavedModel
from projects.replicates import listed, same_text
from projects.validating import Validation

# More groups than this cannot be told apart by colour.
MOST_GROUPS = 8


def conclusion(validation: Validation) -> str:
    found, unit = validation.statistics, validation.saved.unit
    faults = {
        f"It reads {abs(found.bias):.3g} {unit}".strip()
        + f" too {'high' if found.bias > 0 else 'low'}.": found.bias_is_significant,
        "Its slope differs from 1.": found.slope_is_significant,
        "It scatters more than in cross-validation, which no correction cures: add samples like these and "
        "calibrate again.": found.sep_is_too_large,
    }
    findings = " ".join(text for text, holds in faults.items() if holds)
    if validation.is_small:
        findings += f" With fewer than {ADVISED_SAMPLES} samples, the tests can miss a real fault."
    if found.passes:
        findings = f"No significant bias, slope or extra scatter.{findings}"
    error = f"{found.rmsep:.3g} {unit}".strip()
    samples = "samples of its test set" if validation.is_test_set else "new samples"
    for name, values in validation.other_kinds.items():
        samples += f", {name} {listed(values)}"
    return f"{model_label(validation.saved)} on {found.n} {samples}: RMSEP {error}. {findings}"


def statistics_table(validation: Validation) -> Table:
    found, scores = validation.statistics, validation.scores
    outliers = int(found.outliers(validation.errors).sum())

    def outcome(is_significant: bool) -> str:
        return "Significant" if is_significant else "Not significant"

    rows: list[tuple[str | float | None, ...]] = [
        ("Bias", found.bias, f"± {cell_text(found.bias_limit)}", outcome(found.bias_is_significant)),
        (
            "SEP",
            found.sep,
            cell_text(found.sep_limit),
            "Too large" if found.sep_is_too_large else "Acceptable",
        ),
        ("Slope", found.slope, "", ""),
        (
            "t for slope = 1",
            found.slope_t,
            cell_text(found.slope_t_limit),
            "Cannot be tested" if found.slope_t is None else outcome(found.slope_is_significant),
        ),
        ("Intercept", found.intercept, "", ""),
        ("RMSEP", found.rmsep, "", ""),
        ("R²", scores.r2, "", ""),
        ("RPD", scores.rpd, "", ""),
        (
            "Samples",
            found.n,
            f"{ADVISED_SAMPLES} or more",
            "Too few" if validation.is_small else "Enough",
        ),
        ("Outliers", outliers, f"{ACTION_SEPS} SEP", "Kept in the statistics" if outliers else ""),
        ("Within the 90 % interval (%)", round(100 * validation.coverage), "", ""),
    ]
    if lab_error := validation.lab_error:
        # Independent errors add in squares, and every reference value carries the lab's.
        rest = math.sqrt(found.sep**2 - lab_error**2) if found.sep > lab_error else None
        rows += [
            ("Lab's own error", lab_error, "", ""),
            ("SEP as a multiple of it", found.sep / lab_error, "", ""),
            ("SEP without it", rest, "", "" if rest else "Too small to tell"),
        ]
    return Table(
        with_unit(f"Statistics after ISO 12099 for {validation.saved.property}", validation.saved.unit),
        ("Statistic", "Value", "Limit", "Outcome"),
        tuple(rows),
        "Tests at the 5 % level. Bias is predicted minus reference, the opposite of the standard's sign. "
        f"The limit of SEP follows from the cross-validation error, {cell_text(validation.secv)}.",
    )


def _groups(validation: Validation, field: str) -> dict[str, list[int]]:
    fields = validation.fields()
    texts = next((texts for name, texts in fields.items() if same_text(name, field)), None)
    if texts is None:
        raise UserError(f"These samples have no field {field!r}. They have: {', '.join(fields) or 'none'}.")
    groups = defaultdict(list)
    for row, text in enumerate(texts):
        groups[text or "(none)"].append(row)
    return groups


def residuals_by(validation: Validation, field: str) -> Table:
    rows = []
    for text, own in _groups(validation, field).items():
        scores = score(validation.reference[own], validation.predicted[own])
        sep = float(validation.errors[own].std(ddof=1)) if own[1:] else None
        rows.append((text, scores.n, scores.bias, sep, scores.rmse, scores.mae))
    title = with_unit(f"Residuals by {field}", validation.saved.unit)
    return Table(title, (field, "n", "Bias", "SEP", "RMSEP", "MAE"), tuple(rows))


def samples_table(validation: Validation) -> Table:
    errors, found = validation.errors, validation.statistics
    remarks = (
        "; ".join(filter(None, ["outlier" if is_outlier else "", alarm]))
        for is_outlier, alarm in zip(found.outliers(errors), found.alarms(errors), strict=True)
    )
    rows = tuple(
        (sample.sample_id, reference, each.value, error, each.verdict.words, remark)
        for sample, reference, each, error, remark in zip(
            validation.samples,
            validation.reference.tolist(),
            validation.predictions,
            errors.tolist(),
            remarks,
            strict=True,
        )
    )
    headers = ("Sample", "Reference", "Predicted", "Residual", "Verdict", "Remark")
    return Table(with_unit("Each sample", validation.saved.unit), headers, rows)


def validation_charts(validation: Validation, field: str = "") -> tuple[Exhibit, ...]:
    """With a `field`, each of its values has a colour."""
    saved, found, errors = validation.saved, validation.statistics, validation.errors
    ids = np.array([sample.sample_id for sample in validation.samples])
    groups = _groups(validation, field) if field else {}
    if not 0 < len(groups) <= MOST_GROUPS:
        groups = {"Samples": list(range(found.n))}

    def points(x: np.ndarray, y: np.ndarray, groups: dict[str, list[int]]) -> tuple[Series, ...]:
        return tuple(
            Series(label, x[rows], y[rows], "points", tuple(ids[rows].tolist()))
            for label, rows in groups.items()
            if rows
        )

    reference = with_unit(f"Reference {saved.property}", saved.unit)
    residual = with_unit("Predicted − reference", saved.unit)
    ends = np.array([validation.reference.min(), validation.reference.max()])
    alarms = found.alarms(errors)
    states = {
        label: [row for row, alarm in enumerate(alarms) if bool(alarm) == is_alarm]
        for label, is_alarm in (("In control", False), ("Alarm", True))
    }
    limits = (("warning", WARNING_SEPS), ("action", ACTION_SEPS))
    return (
        Chart(
            "Predicted against reference",
            reference,
            with_unit(f"Predicted {saved.property}", saved.unit),
            (Series("1:1", ends, ends, "guide"), *points(validation.reference, validation.predicted, groups)),
        ),
        Chart(
            "Residuals", reference, residual, points(validation.reference, errors, groups), (), (("", 0.0),)
        ),
        Chart(
            "Running chart",
            "Sample (in the order of measuring)",
            residual,
            points(np.arange(1.0, found.n + 1), errors, states),
            y_marks=(
                ("", 0.0),
                *((name, side * seps * found.sep) for name, seps in limits for side in (1, -1)),
            ),
            caption="Alarms: one point past 3 SEP, two of three past 2 SEP, or nine in a row on one side.",
        ),
    )


def validation_exhibits(validation: Validation, field: str = "") -> tuple[Exhibit, ...]:
    """With a `field`, its table comes last."""
    by_field = [residuals_by(validation, field)] if field else []
    return *validation_charts(validation, field), samples_table(validation), *by_field


def corrected_text(saved: SavedModel, original: SavedModel) -> str:
    apart = f" It is for these scans only, and {model_label(original)} stays for the others."
    apart *= saved.name != original.name
    return f"Saved {model_label(saved)}.{apart} Judge it on other samples than these."


def plain_values(validation: Validation, field: str = "") -> dict[str, Any]:
    """For JSON."""
    found = validation.statistics
    outliers = compress(validation.samples, found.outliers(validation.errors))
    keys = ("value", "n", "bias", "sep", "rmsep", "mae")
    groups = residuals_by(validation, field).rows if field else ()
    return {
        "model": validation.saved.name,
        "version": validation.saved.version,
        **asdict(found),
        "bias_is_significant": found.bias_is_significant,
        "sep_is_too_large": found.sep_is_too_large,
        "slope_is_significant": found.slope_is_significant,
        "r2": validation.scores.r2,
        "coverage": validation.coverage,
        "lab_error": validation.lab_error,
        "outliers": [sample.sample_id for sample in outliers],
        "by": [dict(zip(keys, row, strict=True)) for row in groups],
    }
