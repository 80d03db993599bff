"""Predictions for a project's samples, and the table of stored results."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from analysis.charts import Table
from analysis.domain import Verdict
from analysis.errors import UserError
from analysis.model import Model, Prediction
from analysis.progress import SILENT, Progress
from projects.acquiring.place import STATE_FIELD
from projects.datasets import mean_spectra, replicate_scans, scan_conditions
from projects.models import load_model, model_label
from projects.records import Result, Sample, SavedModel, Scan, now, short_time
from projects.replicates import ANY, folded, same_text
from projects.store import Project

if TYPE_CHECKING:
    from projects.formats import Reading

RESULT_HEADERS = (
    "sample_id",
    "property",
    "value",
    "lower",
    "upper",
    "unit",
    "verdict",
    "model",
    "version",
    "note",
)
SAMPLES_PER_PASS = 200


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _fits(name: str, value: str, expected: str) -> bool:
    if name.casefold() != STATE_FIELD:
        return expected == ANY or same_text(value, expected)
    # A table's "moist" is the bench's "field_moist".
    return expected == ANY or _words(value) <= _words(expected) or _words(expected) <= _words(value)


def under_conditions(prediction: Prediction, model: Model, conditions: dict[str, str]) -> Prediction:
    """A scan marked as moist is never "ok" for a model of dry soil, however ordinary it looks."""
    own = folded(conditions)
    doubts = {
        name: f"The model was built on {name} {expected}, and this is {value}."
        for name, expected in model.conditions.items()
        if (value := own.get(name.casefold())) and not _fits(name, value, expected)
    }
    # Dry soil seldom says that it is dry.
    is_unstated = STATE_FIELD not in folded(model.conditions)
    if is_unstated and _words(own.get(STATE_FIELD, "")) & {"moist", "wet"}:
        doubts[STATE_FIELD] = "This soil is moist, but the model is for dry soil."
    # Another unit of the same make often serves, and the spectrum itself shows when it does not.
    # But a model that was carried to one instrument, or corrected on it, would distort any other's spectra.
    is_doubtful = any(name != "instrument" or model.front or model.correction for name in doubts)
    verdict = Verdict.CHECK if is_doubtful and prediction.verdict is Verdict.OK else prediction.verdict
    return replace(
        prediction, verdict=verdict, reason=" ".join([*doubts.values(), prediction.reason]).strip()
    )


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


def predict_samples(
    project: Project, models: Sequence[SavedModel], samples: Sequence[Sample], progress: Progress = SILENT
) -> list[Result]:
    """Store a result for each kind of scan that each sample has, where the model's range allows."""
    kinds: dict[tuple, list[Scan]] = {}
    for scan in (scan for sample in samples for scan in project.scans.by(sample.uuid) if not scan.excluded):
        kinds.setdefault(
            (scan.sample, scan.axis, scan.quantity, *sorted(scan_conditions(scan).items())), []
        ).append(scan)
    if not kinds:
        raise UserError("None of the samples has a scan yet. Measure or import some first.")
    results = []
    for index, saved in enumerate(models):
        axis = load_model(project, saved).axis
        covering = {name for name in {key[1] for key in kinds} if project.axis(name).covers(axis)}
        # With none that fit, the model itself says why.
        replicates = [scans for scans in kinds.values() if scans[0].axis in covering or not covering]
        results += record_results(
            project, [saved], replicates, progress.part(index / len(models), (index + 1) / len(models))
        )
    return results


def predict_files(
    project: Project,
    models: Sequence[SavedModel],
    reading: "Reading",
    where: dict[str, str],
    progress: Progress = SILENT,
) -> Table:
    """A row for each sample in the files and each model. The project is not changed."""
    from projects.importing import import_reading

    import_reading(scratch := Project.in_memory(), reading)
    replicates = replicate_scans(scratch, where, list(scratch.samples))
    found = [predict_scans(scratch, load_model(project, saved), replicates, progress) for saved in models]
    rows = tuple(
        result_row(scratch.samples[scans[0].sample].sample_id, saved, predictions[row])
        for row, scans in enumerate(replicates)
        for saved, predictions in zip(models, found, strict=True)
    )
    return Table("Predictions", RESULT_HEADERS, rows)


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
        saved.name,
        saved.version,
        found.reason,
    )


def results_table(project: Project, results: Iterable[Result]) -> Table:
    rows = tuple(
        (*result_row(project.samples[r.sample].sample_id, project.models[r.model], r), r.time, r.operator)
        for r in results
    )
    return Table("Results", (*RESULT_HEADERS, "time", "operator"), rows)


def rounded(value: float, lower: float, upper: float) -> tuple[str, ...]:
    """To the digits that the interval supports: two of its half width."""
    reach = (upper - lower) / 2 or abs(value) / 100 or 1
    places = min(max(1 - math.floor(math.log10(reach)), 0), 8)
    return tuple(f"{number:z.{places}f}" for number in (value, lower, upper))


def results_for_reading(project: Project, results: Iterable[Result]) -> Table:
    rows = []
    for found in results:
        sample, saved = project.samples[found.sample], project.models[found.model]
        numbers: Iterable[float | None] = (None,) * 3
        if found.value is not None and found.lower is not None and found.upper is not None:
            numbers = map(float, rounded(found.value, found.lower, found.upper))
        about = saved.unit, found.verdict, model_label(saved), short_time(found.time), found.reason
        rows.append((sample.sample_id, saved.property, *numbers, *about))
    headers = "Sample", "Property", "Value", "Lower", "Upper", "Unit", "Verdict", "Model", "Time", "Note"
    return Table("Results", headers, tuple(rows))
