"""Validates a saved model on reference values that it has not seen, and corrects its bias or slope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.errors import UserError
from analysis.intervals import COVERAGE, Intervals
from analysis.metrics import Scores, score
from analysis.model import Model, Prediction
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats
from analysis.validation import ADVISED_SAMPLES, FEWEST_SAMPLES, Statistics
from projects.datasets import (
    find_property,
    mixing_notes,
    replicate_scans,
    samples_with_value,
    scan_conditions,
)
from projects.models import load_model, model_label, save_model
from projects.predicting import predict_scans
from projects.provenance import lineage, rows_in, variant_name
from projects.records import Entry, Sample, SavedModel, Scan
from projects.replicates import ANY, folded, listed, same_text, values_by_field
from projects.samples.columns import lab_error
from projects.store import Project
from projects.wording import counted

CORRECTION_ENTRY = "correction"  # Named by a corrected model's UUID. Lists the samples behind the correction.


class Correction(StrEnum):
    BIAS = "bias"
    SLOPE = "slope"


@dataclass(frozen=True, eq=False)
class Validation:
    """Lists and arrays have an entry for each sample, in the order of measuring."""

    saved: SavedModel
    samples: list[Sample]
    scans: list[list[Scan]]
    predictions: list[Prediction]
    reference: Floats
    predicted: Floats
    statistics: Statistics
    secv: float
    is_test_set: bool
    # The conditions in which the scans are not those that the model was built on, with their values.
    other_kinds: dict[str, list[str]]
    lab_error: float | None
    notes: tuple[str, ...]

    @property
    def errors(self) -> Floats:
        return self.predicted - self.reference

    @property
    def scores(self) -> Scores:
        return score(self.reference, self.predicted)

    @property
    def coverage(self) -> float:
        """The fraction of the reference values that lie within their 90 % intervals."""
        lower, upper = np.array([(each.lower, each.upper) for each in self.predictions]).T
        return float(np.mean((lower <= self.reference) & (self.reference <= upper)))

    @property
    def is_small(self) -> bool:
        return self.statistics.n < ADVISED_SAMPLES

    def fields(self) -> dict[str, list[str]]:
        """Each sample's value of every field, and of its first scan's day, instrument and operator."""
        rows = [
            {"day": scan.time[:10], "instrument": scan.instrument, "operator": scan.operator}
            | scan.fields
            | sample.fields
            for sample, (scan, *_) in zip(self.samples, self.scans, strict=True)
        ]
        names = dict.fromkeys(name for row in rows for name, text in row.items() if text)
        return {name: [row.get(name, "") for row in rows] for name in names}

    def objection(self, correction: Correction) -> str:
        """Why this correction must not be made, or nothing."""
        found = self.statistics
        if self.is_small:
            return f"A correction needs at least {ADVISED_SAMPLES} new samples, and there are {found.n}."
        for name, values in self.other_kinds.items():
            if values[1:]:
                return f"The scans differ in {name} ({listed(values)}). Correct each kind on its own."
        if not (found.bias_is_significant if correction is Correction.BIAS else found.slope_is_significant):
            return f"The {correction} is within chance, so a correction would only add noise."
        if correction is Correction.SLOPE and (found.slope or 0) <= 0:
            return "The predictions do not rise with the reference values. Calibrate again instead."
        return ""


def _own_conditions(project: Project, model: Model, samples: Sequence[Sample]) -> dict[str, str]:
    """Where one sample has scans of several kinds, those of the kind that the model was built on."""
    own = {}
    for sample in samples:
        scans = [scan for scan in project.scans.by(sample.uuid) if not scan.excluded]
        for name, values in values_by_field(map(scan_conditions, scans)).items():
            if values[1:] and model.conditions.get(name) in values:
                own[name] = model.conditions[name]
    return own


def _other_kinds(model: Model, kinds: dict[str, list[str]]) -> dict[str, list[str]]:
    """An unmarked scan is of the model's kind. For a model of several kinds, one alone is another."""
    own = folded(model.conditions)

    def is_other(expected: str | None, values: list[str]) -> bool:
        if expected in (None, ANY):
            return len(values) == 1 or (expected is None and "" in values)
        return any(value and not same_text(value, expected or "") for value in values)

    return {name: values for name, values in kinds.items() if is_other(own.get(name.casefold()), values)}


def _replicates(
    project: Project, model: Model, samples: list[Sample], where: dict[str, str]
) -> list[list[Scan]]:
    """Those that the model's range allows. With none that fit, the model itself says why."""
    found = replicate_scans(project, where, samples)
    covering = {name for name in {scans[0].axis for scans in found} if project.axis(name).covers(model.axis)}
    return [scans for scans in found if scans[0].axis in covering or not covering]


def _corrected_on(project: Project, saved: SavedModel) -> set[str]:
    models = {each.uuid for each in lineage(project, saved)}
    return {
        uuid for entry in project.entries.by(CORRECTION_ENTRY) if entry.name in models for uuid in entry.value
    }


def validate(
    project: Project, saved: SavedModel, where: dict[str, str] | None = None, progress: Progress = SILENT
) -> Validation:
    """On the samples that have a scan and a value, meet `where`, and did not calibrate or correct it."""
    model, target = load_model(project, saved), find_property(project, saved.property)
    if not same_text(target.unit, saved.unit):
        raise UserError(
            f"{model_label(saved)} predicts in {saved.unit or 'no unit'}, but the values of {target.name} "
            f"are in {target.unit or 'no unit'}. They cannot be compared."
        )
    known, learned = samples_with_value(project, target), model.evaluation
    where = folded(_own_conditions(project, model, known)) | folded(where or {})
    replicates = _replicates(project, model, known, where)
    samples = [project.samples[scans[0].sample] for scans in replicates]
    predictions = predict_scans(project, model, replicates, progress)
    met = rows_in(learned, project, samples, [each.place for each in predictions])
    corrected_on = _corrected_on(project, saved)
    unseen = [
        row
        for row, own in enumerate(met)
        if (own is None or learned.is_test[own]) and samples[row].uuid not in corrected_on
    ]
    answered = [row for row in unseen if predictions[row].value is not None]
    # The test set stands in for new samples. Mixed with them, it would water their bias down.
    rows = [row for row in answered if met[row] is None]
    if is_test_set := len(rows) < FEWEST_SAMPLES and len(answered) > len(rows):
        rows = [row for row in answered if met[row] is not None]
    if len(rows) < FEWEST_SAMPLES:
        raise UserError(
            f"A validation needs samples that {model_label(saved)} has not learned from, and there are "
            f"{len(rows)}. Scan {ADVISED_SAMPLES} or more new ones, and type or import their {target.name}."
        )
    rows.sort(key=lambda row: replicates[row][0].time)
    kinds = values_by_field(scan_conditions(scan) for row in rows for scan in replicates[row])
    counts = {
        "Left out, because the model learned from them": len(samples) - len(unseen),
        "Left out, because the spectrum gave no value": len(unseen) - len(answered),
        f"Left out, as {'too few and new' if is_test_set else 'its own test set'}": len(answered) - len(rows),
        "Kept, though their verdict is not OK": sum(predictions[row].verdict != "ok" for row in rows),
    }
    notes = (
        *(f"Only scans with {name} {value} were used." for name, value in where.items() if value != ANY),
        *mixing_notes(kinds),
        *(f"{words}: {counted(count, 'sample')}." for words, count in counts.items() if count),
    )
    reference = np.array([samples[row].values[target.name] for row in rows])
    predicted = np.array([predictions[row].value for row in rows])
    secv = learned.cross_validation.rmse or 0.0
    freedom = max(1, learned.cross_validation.n - (learned.components or 0) - 1)
    return Validation(
        saved=saved,
        samples=[samples[row] for row in rows],
        scans=[replicates[row] for row in rows],
        predictions=[predictions[row] for row in rows],
        reference=reference,
        predicted=predicted,
        statistics=Statistics.of(reference, predicted, secv, freedom),
        secv=secv,
        is_test_set=is_test_set,
        other_kinds=_other_kinds(model, kinds),
        lab_error=lab_error(project, target.name),
        notes=notes,
    )


def _widened(model: Model, validation: Validation, line: tuple[float, float]) -> Intervals:
    """A correction leaves the scatter. Where that has outgrown the intervals, they must grow with it."""

    def on_own_scale(values: Sequence[float | None] | Floats, applied: tuple[float, float] | None) -> Floats:
        intercept, slope = applied or (0.0, 1.0)
        return model.pipeline.response.forward((np.array(values, float) - intercept) / slope)

    fitted = on_own_scale(validation.predicted, model.correction)
    reach = on_own_scale([each.upper for each in validation.predictions], model.correction) - fitted
    errors = np.abs(on_own_scale(validation.reference, line) - fitted)
    ratios = np.divide(errors, reach, out=np.zeros_like(errors), where=reach > 0)
    factor = float(np.nanquantile(ratios, COVERAGE, method="higher"))
    return replace(model.intervals, half_width=model.intervals.half_width * max(factor, 1.0))


def correct(project: Project, validation: Validation, correction: Correction) -> SavedModel:
    """Save the corrected model as the next version. Its results keep the uncorrected value too.

    One that was corrected on another kind of scans gets a name of its own, as it would misread the old kind.
    """
    if objection := validation.objection(correction):
        raise UserError(objection)
    saved, found = validation.saved, validation.statistics
    intercept, slope = -found.bias, 1.0
    if correction is Correction.SLOPE:
        assert found.intercept is not None and found.slope is not None
        intercept, slope = found.intercept, found.slope
    model = load_model(project, saved)
    old_intercept, old_slope = model.correction or (0.0, 1.0)
    line = (intercept + slope * old_intercept, slope * old_slope)
    note = f"{correction.capitalize()} of {model_label(saved)} corrected on {found.n} samples"
    kind = {name: values[0] for name, values in validation.other_kinds.items()}
    corrected = replace(
        model,
        correction=line,
        intervals=_widened(model, validation, line),
        conditions=folded(model.conditions) | folded(kind),
        evaluation=replace(model.evaluation, headline_name="Before the correction"),
    )
    name = variant_name(saved, kind.values()) if kind else saved.name
    new = save_model(project, corrected, name, note, parent=saved)
    with project.edit(f"Note the samples that corrected {model_label(new)}", undoable=False) as edit:
        edit.put(
            Entry(kind=CORRECTION_ENTRY, name=new.uuid, value=[each.uuid for each in validation.samples])
        )
    return new
