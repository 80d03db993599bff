"""The calibration report: a model's data, recipe, scores, plots and limits."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from analysis.catalogue import REGRESSORS, STEPS
from analysis.charts import Table, cell_text, with_unit
from analysis.domain import OUTSIDE_RATIO
from analysis.errors import UserError
from analysis.model import Model
from analysis.model_exhibits import calibration_map, headline, model_exhibits, scores_table
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe, Split
from projects.model_overview import is_doubtful, split_text
from projects.models import load_model, model_label
from projects.provenance import correction_text, lineage
from projects.records import SavedModel, short_time
from projects.replicates import ANY
from projects.reports.document import Report
from projects.reports.text import WRITING
from projects.store import Project
from projects.validating import Validation, validate
from projects.validation_exhibits import (
    conclusion,
    residuals_by,
    samples_table,
    statistics_table,
    validation_charts,
)
from projects.wording import without_options

MOST_ROWS, MOST_DETAIL_ROWS = 50, 10
LARGEST_RESIDUAL_COUNT = 5
SIMULATED = "These data are simulated. They say nothing about real soil."


def model_title(saved: SavedModel) -> str:
    return f"Model {saved.name}, version {saved.version}, for {with_unit(saved.property, saved.unit)}"


def try_validation(project: Project, saved: SavedModel, progress: Progress) -> Validation | str:
    """On the project's new samples, or else the reason why there is none."""
    try:
        return validate(project, saved, progress=progress)
    except UserError as error:
        return without_options(str(error))


def write_calibration_report(
    project: Project,
    saved: SavedModel,
    path: Path,
    progress: Progress = SILENT,
    validation: Validation | None = None,
    residual_field: str = "",
) -> None:
    """Without a `validation`, the model is validated on the project's new samples, if there are any."""
    found = validation or try_validation(project, saved, progress.part(0, 0.5, "Validating"))
    with WRITING:
        report = Report("Calibration report", model_title(saved))
        add_calibration(report, project, saved, found, residual_field)
        report.signatures("Prepared by", "Released by")
        report.write(path, progress.part(0.5, 1, "Writing the pages"))


def add_calibration(
    report: Report,
    project: Project,
    saved: SavedModel,
    validation: Validation | str,
    residual_field: str = "",
) -> None:
    model = load_model(project, saved)
    _add_summary(report, project, saved, model)
    report.heading("Data")
    _add_data(report, project, saved, model)
    report.heading("Recipe")
    report.facts(_recipe_facts(model))
    report.heading("Scores")
    report.table(scores_table(model))
    exhibits = (*model_exhibits(model), calibration_map(model))
    report.figures(exhibits)
    for table in (*(each for each in exhibits if isinstance(each, Table)), _largest_residuals(model)):
        is_by_field = table.headers[0] == model.evaluation.report_by
        report.table(table, most_rows=MOST_ROWS if is_by_field else MOST_DETAIL_ROWS)
    report.heading("Validation on other samples")
    _add_validation(report, validation, residual_field)
    report.heading("Limits")
    report.facts(_limits(model))


def is_simulated(*instruments: str) -> bool:
    return any(instrument.startswith("Simulated") for instrument in instruments)


def _add_summary(report: Report, project: Project, saved: SavedModel, model: Model) -> None:
    report.notice(headline(model), is_warning=is_doubtful(model))
    if model.caveat:
        report.notice(model.caveat, is_warning=True)
    if is_simulated(model.conditions.get("instrument", "")):
        report.notice(SIMULATED, is_warning=True)
    report.facts(
        {
            "Project": project.path.name,
            "Model's UUID": saved.uuid,
            "Saved": f"{short_time(saved.time)}" + f" by {saved.operator}" * bool(saved.operator),
            "Note": saved.note,
            "Derived from": ", from ".join(map(model_label, lineage(project, saved)[1:])),
            "Correction": correction_text(model) if model.correction else "",
            "Scores below": "From before the correction" if model.correction else "",
        }
    )


def _add_data(report: Report, project: Project, saved: SavedModel, model: Model) -> None:
    found = model.evaluation
    excluded = [
        f"{sample.sample_id} ({sample.excluded})"
        for sample in project.samples
        if sample.excluded and saved.property in sample.values and sample.sample_id not in found.sample_ids
    ]
    report.facts(
        {
            "Spectra": f"{model.quantity.capitalize()}, {model.axis}; each sample's replicates averaged",
            **{
                name.capitalize(): "Several" if value == ANY else value
                for name, value in model.conditions.items()
            },
            "Reference values": "".join(each.basis for each in project.properties.by(saved.property)),
            "Excluded samples": "; ".join(excluded),
            "Notes": " ".join(found.notes),
        }
    )
    sets = {"Calibration": found.y[~found.is_test], "Test set": found.y[found.is_test]}
    rows = tuple(
        (name, len(y), y.min(), float(np.median(y)), y.mean(), y.max(), y.std(ddof=1) if len(y) > 1 else None)
        for name, y in sets.items()
        if len(y)
    )
    headers = ("Samples", "n", "Lowest", "Median", "Mean", "Highest", "SD")
    report.table(Table(with_unit(f"Reference values of {saved.property}", saved.unit), headers, rows))


def _setting_text(value: Any) -> str:
    if isinstance(value, list):
        return " / ".join(map(_setting_text, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _method_text(stored: dict[str, Any], catalogue: dict[str, Any]) -> str:
    """From the stored text, which a later version's settings might no longer accept."""
    method = catalogue.get(stored["kind"])
    titles = {name: field.title for name, field in method.model_fields.items()} if method else {}
    settings = "; ".join(
        f"{titles.get(name) or name}: {_setting_text(value)}"
        for name, value in stored.items()
        if name != "kind"
    )
    return f"{method.title if method else stored['kind']}. {settings}".removesuffix(". ")


def _recipe_facts(model: Model) -> dict[str, str]:
    stored = tomllib.loads(model.recipe_toml)
    test_set = split_text(Split.parse(stored["split"]))
    unseen = f"its {stored['group_by']}" if stored["group_by"] else "it"
    others = ("where", "group_by", "library")
    return {
        "Description": stored["description"],
        **{f"Step {at}": _method_text(step, STEPS) for at, step in enumerate(stored["steps"], 1)},
        "Response": {"log": "Logarithm", "sqrt": "Square root"}.get(stored["response"], ""),
        "Regressor": _method_text(stored["regressor"], REGRESSORS),
        "Fitted as": model.evaluation.summary,
        "Test set": test_set[0].upper() + test_set[1:],
        "Cross-validation": f"Each sample is predicted by a model that never saw {unseen}. "
        f"Folds asked for: {stored['folds']}; Seed: {stored['seed']}",
        **{
            Recipe.model_fields[name].title or name: (
                ", ".join(f"{field} {value}" for field, value in stored[name].items())
                if name == "where"
                else stored[name]
            )
            for name in others
        },
    }


def _largest_residuals(model: Model) -> Table:
    found = model.evaluation
    errors = found.unseen - found.y
    worst = np.argsort(-np.abs(errors))[:LARGEST_RESIDUAL_COUNT]
    rows = tuple(
        (
            found.sample_ids[at],
            "Test set" if found.is_test[at] else "Cross-validation",
            found.y[at],
            found.unseen[at],
            errors[at],
        )
        for at in worst
    )
    headers = ("Sample", "Scored by", "Reference", "Predicted", "Residual")
    return Table(with_unit("Largest residuals", model.unit), headers, rows)


def _add_validation(report: Report, validation: Validation | str, residual_field: str) -> None:
    if isinstance(validation, str):
        report.text(f"None is included. {validation}")
        return
    report.notice(conclusion(validation), is_warning=not validation.statistics.passes)
    report.text(" ".join([*validation.notes, "No compliance with ISO 12099 is claimed."]))
    report.table(statistics_table(validation))
    report.figures(validation_charts(validation, residual_field)[::2])
    if residual_field:
        report.table(residuals_by(validation, residual_field), most_rows=MOST_ROWS)
    each = samples_table(validation)
    flagged = tuple(row for row in each.rows if row[-1])
    report.table(Table("Outliers and alarms", each.headers, flagged), most_rows=MOST_ROWS)


def _limits(model: Model) -> dict[str, str]:
    low, high = map(cell_text, model.domain.y_range)
    conditions = ", ".join(f"{name} {value}" for name, value in model.conditions.items() if value != ANY)
    return {
        "Calibrated range": f"{low} to {high} {model.unit}",
        "Spectra": f"They must cover {model.axis.low:.5g} to {model.axis.high:.5g} {model.axis.unit.symbol}.",
        "Applies to": "Soils like the calibration samples, prepared in the same way."
        + f" Built on {conditions}." * bool(conditions),
        "Interval": "Each result has a 90 % interval, from errors on samples that the model had not seen. "
        "About one true value in ten lies outside it, and more for unfamiliar soils.",
        "Verdict": "A result is marked Check when its spectrum is past the limit of T² or Q, or its value is "
        f"beyond the calibrated range. Past {OUTSIDE_RATIO:g} times a limit, or far beyond the range, it is "
        "marked Outside the calibration, and needs wet chemistry.",
    }
