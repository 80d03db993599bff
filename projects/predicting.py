"""Predictions for a project's samples, and the table of stored results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from analysis.charts import Table
from analysis.domain import Verdict
from analysis.model import Model, Prediction
from analysis.progress import SILENT, Progress
from projects.datasets import mean_spectra, scan_conditions
from projects.models import load_model, model_label
from projects.records import Result, SavedModel, Scan, now
from projects.replicates import same_text
from projects.store import Project

RESULT_HEADERS = ("sample_id", "property", "value", "lower", "upper", "unit", "verdict", "model", "note")
SAMPLES_PER_PASS = 200


def under_conditions(prediction: Prediction, model: Model, conditions: dict[str, str]) -> Prediction:
    """A scan marked as moist is never "ok" for a model of dry soil, however ordinary it looks."""
    own = {name.casefold(): value for name, value in conditions.items()}
    for name, expected in model.conditions.items():
        if (value := own.get(name.casefold())) and not same_text(value, expected):
            reason = (
                f"{prediction.reason} The model was built on {name} {expected}, and this is {value}.".strip()
            )
            # Another unit of the same make often serves, and the spectrum itself shows when it does not.
            doubt = prediction.verdict is Verdict.OK and name != "instrument"
            prediction = replace(
                prediction, verdict=Verdict.CHECK if doubt else prediction.verdict, reason=reason
            )
    return prediction


def predict_scans(
    project: Project, model: Model, replicates: Sequence[Sequence[Scan]], progress: Progress = SILENT
) -> list[Prediction]:
    """A prediction from the mean of each list of scans."""
    # Only lists on the very same axes go together, so that no result depends on its batch.
    alike: dict[tuple, list[int]] = {}
    for row, scans in enumerate(replicates):
        alike.setdefault(tuple(dict.fromkeys((scan.axis, scan.quantity) for scan in scans)), []).append(row)
    found: dict[int, Prediction] = {}
    for rows in alike.values():
        for start in range(0, len(rows), SAMPLES_PER_PASS):
            progress(len(found) / len(replicates))
            part = rows[start : start + SAMPLES_PER_PASS]
            predictions = model.predict(mean_spectra(project, [replicates[row] for row in part]))
            found.update(zip(part, predictions, strict=True))
    return [
        under_conditions(found[row], model, scan_conditions(scans[0])) for row, scans in enumerate(replicates)
    ]


def record_results(
    project: Project,
    models: Sequence[SavedModel],
    replicates: Sequence[Sequence[Scan]],
    progress: Progress = SILENT,
) -> list[Result]:
    """Predict each list of one sample's scans with each model, and store the results that are new."""
    results = []
    for index, saved in enumerate(models):
        part = progress.part(index / len(models), (index + 1) / len(models), f"Predicting {saved.property}")
        predictions = predict_scans(project, load_model(project, saved), replicates, part)
        for scans, found in zip(replicates, predictions, strict=True):
            uuids = tuple(scan.uuid for scan in scans)
            stored = (
                old
                for old in project.results.by(scans[0].sample)
                if (old.model, old.scans) == (saved.uuid, uuids)
            )
            result = next(stored, None) or Result(
                model=saved.uuid,
                sample=scans[0].sample,
                scans=uuids,
                value=found.value,
                lower=found.lower,
                upper=found.upper,
                verdict=found.verdict.value,
                reason=found.reason,
                uncorrected=found.uncorrected,
                time=now(),
                operator=project.operator,
            )
            results.append(result)
    with project.edit("Store results", undoable=False) as edit:
        edit.put(*results)
    return results


def result_row(
    sample_id: str, saved: SavedModel, found: Result | Prediction
) -> tuple[str | float | None, ...]:
    numbers = found.value, found.lower, found.upper
    return (
        sample_id,
        saved.property,
        *numbers,
        saved.unit,
        str(found.verdict),
        model_label(saved),
        found.reason,
    )


def results_table(project: Project, results: Iterable[Result]) -> Table:
    rows = tuple(
        (*result_row(project.samples[r.sample].sample_id, project.models[r.model], r), r.time, r.operator)
        for r in results
    )
    return Table("Results", (*RESULT_HEADERS, "time", "operator"), rows)
