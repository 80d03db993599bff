"""A release: several models as one file, and the report that vouches for that very file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from analysis.charts import Table, cell_text, with_unit
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from projects.model_overview import is_doubtful
from projects.models import export_models, load_model, model_label
from projects.records import SavedModel
from projects.reports.calibration import SIMULATED, add_calibration, is_simulated, model_title, try_validation
from projects.reports.document import Report
from projects.reports.text import WRITING
from projects.store import Project
from projects.validating import Validation
from projects.validation_exhibits import conclusion
from projects.wording import counted


def _outcome(validation: Validation | str) -> tuple[str | float | None, ...]:
    if isinstance(validation, str):
        return None, None, "Not validated"
    found = validation.statistics
    return (
        found.n,
        found.rmsep,
        "Failed" if not found.passes else "Too few" if validation.is_small else "Passed",
    )


def _overview(project: Project, validations: dict[str, Validation | str]) -> Table:
    rows = []
    for uuid, validation in validations.items():
        model = load_model(project, saved := project.models[uuid])
        name, scores = model.evaluation.headline
        span = " to ".join(map(cell_text, model.domain.y_range))
        about = model_label(saved), with_unit(saved.property, saved.unit), span
        rows.append((*about, scores.rmse, scores.r2, name, *_outcome(validation)))
    return Table(
        "Models",
        ("Model", "Property", "Range", "RMSE", "R²", "Scored by", "Validated on", "RMSEP", "Outcome"),
        tuple(rows),
        "A validation tests bias, slope and SEP on samples that the model has not learned from. "
        "Each model's own report follows.",
    )


def release(project: Project, models: Sequence[SavedModel], path: Path, progress: Progress = SILENT) -> Path:
    """Writes the model file at `path`, and returns the path of the report beside it."""
    models = list({saved.uuid: saved for saved in models}.values())
    if not models:
        raise UserError("Choose at least one model to release.")
    if (report_path := path.with_suffix(".pdf")).exists() and not path.exists():
        raise UserError(f"The report would replace {report_path}. Choose another name.")
    checking = progress.part(0, 0.5, "Validating")
    validations = {
        saved.uuid: try_validation(project, saved, checking.part(at / len(models), (at + 1) / len(models)))
        for at, saved in enumerate(models)
    }
    export_models(project, models, path)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with WRITING:
        report = Report("Model release", path.stem)
        report.notice(f"{counted(len(models), 'model')}: {', '.join(map(model_label, models))}.")
        loaded = {model_label(saved): load_model(project, saved) for saved in models}
        if doubtful := [name for name, model in loaded.items() if is_doubtful(model)]:
            report.notice(f"Read the warning in the report of {', '.join(doubtful)}.", is_warning=True)
        if is_simulated(*(model.conditions.get("instrument", "") for model in loaded.values())):
            report.notice(SIMULATED, is_warning=True)
        report.facts({"Project": project.path.name, "Model file": path.name, "Its SHA-256": digest})
        report.table(_overview(project, validations))
        for validation in validations.values():
            if not isinstance(validation, str):
                report.text(conclusion(validation))
        report.signatures("Prepared by", "Released by")
        for saved in models:
            report.chapter("Calibration report", model_title(saved))
            add_calibration(report, project, saved, validations[saved.uuid])
        # With the model file written, a stop here would leave it beside an older report.
        report.write(report_path, SILENT)
    return report_path
