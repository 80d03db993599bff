"""Validates a saved model on reference values that it has not seen, and corrects its bias or slope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from analysis.errors import UserError
from analysis.metrics import Scores, score
from analysis.model import Model, Prediction
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats
from analysis.validation import ADVISED_SAMPLES, FEWEST_SAMPLES, Statistics
from projects.datasets import find_property, sample_spectra, scan_conditions
from projects.merging.differences import Past
from projects.models import load_model, model_label, save_model
from projects.predicting import predict_scans
from projects.records import Entry, Sample, SavedModel, Scan
from projects.replicates import same_text, values_by_field
from projects.samples.editing import counted
from projects.store import Project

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
        if found.n < ADVISED_SAMPLES:
            return f"A correction needs at least {ADVISED_SAMPLES} new samples, and there are {found.n}."
        if not (found.bias_is_significant if correction is Correction.BIAS else found.slope_is_significant):
            return f"The {correction} is within chance, so a correction would only add noise."
        if correction is Correction.SLOPE and (found.slope or 0) <= 0:
            return "The predictions do not rise with the reference values. Calibrate again instead."
        return ""


def lineage(project: Project, saved: SavedModel) -> list[SavedModel]:
    """The model, then those that it was corrected or transferred from."""
    line = [saved]
    while (parent := project.models.get(line[-1].parent or "")) and parent not in line:
        line.append(parent)
    return line


def _seen(
    project: Project, saved: SavedModel, samples: Sequence[Sample], predictions: Sequence[Prediction]
) -> list[bool]:
    """Which samples the model learned from, however they have been renamed, edited or rescanned since.

    An ID alone does not tell, since a model from another lab may know other soils by the same numbers.
    """
    learned = load_model(project, saved).evaluation
    calibrating = ~learned.is_test
    value_of = dict(zip(np.array(learned.sample_ids)[calibrating], learned.y[calibrating], strict=True))
    # The place on the principal components is a fingerprint of the very spectrum that calibrated.
    places = {tuple(place) for place in learned.places[calibrating].astype(np.float32).tolist()}
    same_spectrum = [tuple(np.array(each.place, np.float32).tolist()) in places for each in predictions]
    is_home = any(same_spectrum)
    models = {each.uuid for each in lineage(project, saved)}
    corrections = [entry for entry in project.entries.by(CORRECTION_ENTRY) if entry.name in models]
    corrected_on, past = {uuid for entry in corrections for uuid in entry.value}, Past(project)

    def by_id(sample: Sample) -> bool:
        return any(
            version.sample_id in value_of
            and (is_home or value_of[version.sample_id] in version.values.values())
            for version in (sample, *past.versions(sample))
        )

    return [
        same or sample.uuid in corrected_on or by_id(sample)
        for sample, same in zip(samples, same_spectrum, strict=True)
    ]


def _own_conditions(project: Project, model: Model, samples: Sequence[Sample]) -> dict[str, str]:
    """Where one sample has scans of several kinds, those of the kind that the model was built on."""
    own = {}
    for sample in samples:
        scans = [scan for scan in project.scans.by(sample.uuid) if not scan.excluded]
        for name, values in values_by_field(map(scan_conditions, scans)).items():
            if values[1:] and model.conditions.get(name) in values:
                own[name] = model.conditions[name]
    return own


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
    known = [sample for sample in project.samples if target.name in sample.values and not sample.excluded]
    if not known:
        raise UserError(
            f"No sample has a value of {target.name} yet. Type or import some in the Samples tab."
        )
    chosen = {name.casefold() for name in where or {}}
    own = {
        name: v for name, v in _own_conditions(project, model, known).items() if name.casefold() not in chosen
    }
    found = sample_spectra(project, own | (where or {}), known)
    predictions = predict_scans(project, model, found.scans, progress)
    seen = _seen(project, saved, found.samples, predictions)
    new = [row for row, was_seen in enumerate(seen) if not was_seen]
    learned = model.evaluation
    test_ids = set(np.array(learned.sample_ids)[learned.is_test])
    answered = [row for row in new if predictions[row].value is not None]
    # The test set stands in for new samples. Mixed with them, it would water their bias down.
    rows = [row for row in answered if found.samples[row].sample_id not in test_ids]
    if is_test_set := len(rows) < FEWEST_SAMPLES and len(answered) > len(rows):
        rows = [row for row in answered if found.samples[row].sample_id in test_ids]
    if len(rows) < FEWEST_SAMPLES:
        raise UserError(
            f"A validation needs samples that {model_label(saved)} has not learned from, and there are "
            f"{len(rows)}. Scan {ADVISED_SAMPLES} or more new ones, and type or import their {target.name}."
        )
    rows.sort(key=lambda row: found.scans[row][0].time)
    samples, kept = [found.samples[row] for row in rows], [predictions[row] for row in rows]
    reference = np.array([sample.values[target.name] for sample in samples])
    predicted = np.array([each.value for each in kept])
    secv = learned.cross_validation.rmse or 0.0
    freedom = max(1, int(np.count_nonzero(~learned.is_test)) - (learned.components or 0) - 1)
    counts = {
        "Left out, because the model learned from them": sum(seen),
        "Left out, because the spectrum gave no value": len(new) - len(answered),
        f"Left out, as {'too few and new' if is_test_set else 'its own test set'}": len(answered) - len(rows),
        "Kept, though their verdict is not OK": sum(each.verdict != "ok" for each in kept),
    }
    notes = (
        *(f"Only scans with {name} {value} were used." for name, value in (own | (where or {})).items()),
        *found.notes,
        *(f"{words}: {counted(count, 'sample')}." for words, count in counts.items() if count),
    )
    statistics = Statistics.of(reference, predicted, secv, freedom)
    scans = [found.scans[row] for row in rows]
    return Validation(saved, samples, scans, kept, reference, predicted, statistics, secv, is_test_set, notes)


def correct(project: Project, validation: Validation, correction: Correction) -> SavedModel:
    """Save the corrected model as the next version. Its results keep the uncorrected value too."""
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
    corrected = replace(model, property=saved.property, correction=line)
    new = save_model(project, corrected, saved.name, note, parent=saved)
    with project.edit(f"Note the samples that corrected {model_label(new)}", undoable=False) as edit:
        edit.put(
            Entry(kind=CORRECTION_ENTRY, name=new.uuid, value=[each.uuid for each in validation.samples])
        )
    return new


def correction_text(model: Model) -> str:
    if not model.correction:
        return "None"
    intercept, slope = model.correction
    factor = "" if slope == 1 else f"{slope:.5g} × "
    return (
        f"{factor}uncorrected value {'−' if intercept < 0 else '+'} {abs(intercept):.5g} {model.unit}".strip()
    )
