"""Carries a saved model to a second instrument, to moist soil, or through a soil standard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.gaps import LARGEST_GAP_FRACTION
from analysis.model import HARMLESS_GAP_FRACTION, Model
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.settings import Settings
from analysis.spectra import Floats, Spectra
from analysis.transfer.epo import Epo, carry_to_moist_soil
from analysis.transfer.pds import carry_to_instrument
from analysis.transfer.soils import Soils, group_names
from analysis.transfer.standard import correct_by_standard, present_correction
from projects.calibrating import dataset_with_library
from projects.datasets import SampleSpectra, mean_spectra, sample_spectra, scan_choices, scan_conditions
from projects.models import load_model, model_label, save_model
from projects.provenance import rows_in, variant_name
from projects.records import Sample, SavedModel, Scan
from projects.replicates import ANY, folded, matches, same_text, values_by_field
from projects.store import Project

METHODS = {
    "pds": "A second instrument (piecewise direct standardisation)",
    "epo": "Moist soil (external parameter orthogonalisation)",
    "standard": "Correction by a soil standard",
}
OWN_SETTINGS = {
    "pds": ("half_window", "components"),
    "epo": ("directions",),
    "standard": ("standard", "benchmark"),
}
# Fewer of the calibration samples than this, and a refit would be another model.
FEWEST_FOUND_FRACTION = 0.9
Conditions = dict[str, str]


class Transfer(Settings):
    """`new` picks the scans that the model is carried to. `old` defaults to those it was calibrated on."""

    method: Literal["pds", "epo", "standard"] = "pds"
    new: Conditions = Field({})
    old: Conditions = Field({})
    half_window: int | None = Field(
        None, ge=0, le=100, title="Half window (bands)", description="Empty chooses it by cross-validation."
    )
    components: int | None = Field(
        None, ge=1, le=10, title="Components", description="Empty chooses them by cross-validation."
    )
    directions: int | None = Field(
        None,
        ge=1,
        le=50,
        title="Directions removed",
        description="EPO's g. Empty chooses it by the error on other moist soils.",
    )
    standard: str = Field(
        "", title="Standard's sample ID", description="Its scans of the latest day are corrected."
    )
    benchmark: str = Field(
        "",
        title="Benchmark's sample ID",
        description="A sample that holds the standard's true spectrum. Empty takes the standard's first "
        "scans of the model's own kind.",
    )

    @model_validator(mode="after")
    def _only_own_settings(self) -> Self:
        for method, names in OWN_SETTINGS.items():
            for name in names:
                if method != self.method and getattr(self, name) not in (None, ""):
                    raise ValueError(f"{name} is a setting of the method {method}, not of {self.method}")
        return self


def default_name(saved: SavedModel, transfer: Transfer) -> str:
    kinds = [value for value in transfer.new.values() if value not in ("", ANY)]
    return variant_name(saved, kinds or ["standard"])


def likeliest_transfer(project: Project, saved: SavedModel) -> Transfer:
    """To the first kind of scans here that the model was not built on."""
    own = folded(load_model(project, saved).conditions)
    for name, values in scan_choices(project).items():
        others = [value for value in values if value and not same_text(value, own.get(name.casefold(), ""))]
        if others and name not in ("axis", "quantity"):
            return Transfer(method="pds" if name == "instrument" else "epo", new={name: others[0]})
    return Transfer()


def save_carried(
    project: Project, parent: SavedModel, model: Model, transfer: Transfer, name: str
) -> SavedModel:
    note = f"From {model_label(parent)}: {METHODS[transfer.method]}"
    return save_model(project, model, name.strip() or default_name(parent, transfer), note, parent)


def carry_model(
    project: Project, saved: SavedModel, transfer: Transfer, progress: Progress = SILENT
) -> Model:
    """The model is not saved yet: see `save_carried`."""
    progress(0, "Reading the scans")
    model = replace(load_model(project, saved), property=saved.property)
    own, asked = folded(model.conditions), folded(transfer.new)
    # A scan with no such field at all is of the old kind, as dry soil seldom says that it is dry.
    settled = {name: value for name, value in own.items() if value != ANY}
    old = folded(transfer.old) or dict.fromkeys(asked.keys() - {"axis", "quantity"}, "") | settled
    old = _completed(project, old, folded(Recipe.from_toml(model.recipe_toml).where))
    new = _completed(project, asked, old)
    is_same_kind = all(same_text(value, old.get(name, "")) for name, value in asked.items())
    if transfer.method == "standard":
        carried = _by_standard(project, model, transfer, old, new, is_same_kind)
    elif is_same_kind:
        example = "instrument=field" if transfer.method == "pds" else "state=moist"
        raise UserError(
            f"Say which scans to carry the model to, such as {example}. They must be of another kind than "
            "those it was made for."
        )
    elif transfer.method == "pds":
        soils = _soils(project, model, _scans(project, new, "--to"), old)
        part = progress.part(0.05, 1, "Standardising")
        carried = carry_to_instrument(model, soils, transfer.half_window, transfer.components, 0, part)
    else:
        carried = _to_moist_soil(project, model, old, new, transfer.directions, progress)
    conditions = {name: value for name, value in (own | new).items() if value}
    return replace(carried, conditions=conditions)


def _completed(project: Project, asked: Conditions, usual: Conditions) -> Conditions:
    """Settles the other fields in which the scans differ: as is `usual`, or else as unmarked."""
    found = {tuple(folded(scan_conditions(scan)).items()) for scan in project.scans if not scan.excluded}
    kinds = [dict(items) for items in sorted(found)]
    names = sorted({name for kind in kinds for name in kind})
    where = dict(asked)
    for name in names:
        settled = {other: value for other, value in where.items() if other in names}
        values = values_by_field(kind for kind in kinds if matches(kind, settled)).get(name, [])
        wanted = usual.get(name, "")
        if len(values) == 1:
            where.setdefault(name, values[0])
        elif wanted == ANY or any(same_text(wanted, value) for value in values):
            where.setdefault(name, wanted)
    return where


def _scans(
    project: Project, where: Conditions, option: str, samples: Sequence[Sample] | None = None, whose: str = ""
) -> SampleSpectra:
    try:
        return sample_spectra(project, where, samples)
    except UserError as error:
        raise UserError(whose + str(error).replace("--where", option)) from None


def _as_input(model: Model, spectra: Spectra) -> tuple[Spectra, Floats]:
    return replace(model, front=()).conform(spectra)


def _as_calibrated(project: Project, model: Model, sample_ids: Sequence[str]) -> list[str]:
    """The IDs by which the model knows these samples. A namesake from another lab gets one of its own."""
    known = model.evaluation.sample_ids
    samples = [sample for name in sample_ids for sample in project.samples.by(name)]
    rows, taken = rows_in(model.evaluation, project, samples), set(known)
    aliases = {
        sample.sample_id: f"{project.path.stem}: {sample.sample_id}" if row is None else known[row]
        for sample, row in zip(samples, rows, strict=True)
        if row is not None or sample.sample_id in taken
    }
    return [aliases.get(name, name) for name in sample_ids]


def _soils(project: Project, model: Model, found: SampleSpectra, old: Conditions | None) -> Soils:
    """With no `old`, none is paired."""
    new, missing = _as_input(model, found.spectra)
    old_values, is_paired = new.values.copy(), np.zeros(len(new), dtype=bool)
    if old is not None:
        partners = _scans(
            project, old, "--from", found.samples, "Of the samples that are scanned the new way: "
        )
        row_of = {sample.uuid: row for row, sample in enumerate(found.samples)}
        rows = [row_of[sample.uuid] for sample in partners.samples]
        spectra, gaps = _as_input(model, partners.spectra)
        old_values[rows] = spectra.values
        is_paired[rows] = (gaps <= LARGEST_GAP_FRACTION) & (np.ptp(spectra.values, axis=1) > 0)
    ids = _as_calibrated(project, model, [sample.sample_id for sample in found.samples])
    field = Recipe.from_toml(model.recipe_toml).group_by.casefold()
    groups = [
        folded(scans[0].fields | sample.fields).get(field, "")
        for sample, scans in zip(found.samples, found.scans, strict=True)
    ]
    # Values in another unit than the model's would give nonsense scores.
    same_unit = any(same_text(each.unit, model.unit) for each in project.properties.by(model.property))
    y = np.array(
        [sample.values.get(model.property, np.nan) if same_unit else np.nan for sample in found.samples]
    )
    soils = Soils(np.array(ids), group_names(ids, groups), y, new, replace(new, values=old_values), is_paired)
    return soils.rows((missing <= LARGEST_GAP_FRACTION) & (np.ptp(new.values, axis=1) > 0))


def _to_moist_soil(
    project: Project, model: Model, old: Conditions, new: Conditions, count: int | None, progress: Progress
) -> Model:
    if model.front or any(isinstance(step, Epo) for step in model.pipeline.transforms):
        raise UserError(
            "This model has been carried already. Carry the original to moist soil first, and then that to "
            "another instrument or standard."
        )
    soils = _soils(project, model, _scans(project, new, "--to"), old)
    recipe = Recipe.from_toml(model.recipe_toml)
    where = folded(recipe.where) | old
    data = dataset_with_library(project, model.property, where, recipe.library)
    data = replace(data, sample_ids=tuple(_as_calibrated(project, model, data.sample_ids)))
    calibrated = np.array(model.evaluation.sample_ids)[~model.evaluation.is_test]
    rows = np.isin(data.sample_ids, calibrated)
    if rows.sum() < FEWEST_FOUND_FRACTION * len(calibrated) or not same_text(data.unit, model.unit):
        raise UserError(
            f"The model is fitted again, which needs its {len(calibrated)} calibration samples with "
            f"{model.property} in {model.unit or 'no unit'}. {project.path.name} has {rows.sum()} of them, "
            f"in {data.unit or 'no unit'}."
        )
    training = data.training(recipe).rows(rows)
    training = training.with_spectra(_as_input(model, training.spectra)[0])
    groups = group_names(
        data.sample_ids, data.column(recipe.group_by) if recipe.group_by else [""] * len(data)
    )
    return carry_to_moist_soil(
        model, training, groups[rows], soils, count, progress.part(0.05, 1, "Refitting")
    )


def _by_standard(
    project: Project, model: Model, transfer: Transfer, old: Conditions, new: Conditions, is_same_kind: bool
) -> Model:
    if not transfer.standard.strip():
        raise UserError("Name the sample that is the soil standard.")
    standard = _sample(project, transfer.standard)
    latest = _of_one_day(project, standard, new, "--to", last=True)
    earlier = present_correction(model)
    if transfer.benchmark.strip():
        source = _scans(project, {}, "--from", [_sample(project, transfer.benchmark)]).scans[0]
        benchmark = _standard_spectrum(project, model, source)
    elif earlier:
        source, benchmark = [], earlier.benchmark
    else:
        source = _of_one_day(project, standard, old, "--from", last=False)
        benchmark = _standard_spectrum(project, model, source)
    if {scan.uuid for scan in source} & {scan.uuid for scan in latest}:
        raise UserError(
            f"{standard.sample_id} has no benchmark apart from its latest scans. Name a sample that "
            "holds one, or choose scans of another kind to carry the model to."
        )
    measured = _standard_spectrum(project, model, latest)
    # Correcting for drift towards what the model already knows leaves its scores as they were.
    is_known = earlier is not None and np.array_equal(earlier.benchmark.values, benchmark.values)
    if is_same_kind and (is_known or not transfer.benchmark.strip()):
        return correct_by_standard(model, benchmark, measured, None)
    others = [sample for sample in project.samples if not sample.excluded and sample != standard]
    found = _scans(project, new, "--to", [standard, *others])
    try:
        soils = _soils(project, model, found, None if is_same_kind or earlier else old)
    except UserError:  # The standard needs no pairs: they would only score the correction.
        soils = _soils(project, model, found, None)
    is_soil = ~np.isin(soils.sample_ids, [standard.sample_id, transfer.benchmark.strip()])
    return correct_by_standard(model, benchmark, measured, soils.rows(is_soil))


def _sample(project: Project, sample_id: str) -> Sample:
    if not (found := project.samples.by(sample_id.strip())):
        raise UserError(f"{project.path.name} has no sample {sample_id!r}. Measure or import it first.")
    return found[0]


def _of_one_day(project: Project, sample: Sample, where: Conditions, option: str, last: bool) -> list[Scan]:
    """A day's scans are one batch. Those with no time count as the earliest."""
    scans = _scans(project, where, option, [sample], f"Of the standard {sample.sample_id}: ").scans[0]
    day = (max if last else min)(scan.time[:10] for scan in scans)
    return [scan for scan in scans if scan.time[:10] == day]


def _standard_spectrum(project: Project, model: Model, scans: list[Scan]) -> Spectra:
    spectrum, missing = _as_input(model, mean_spectra(project, [scans]))
    if missing[0] > HARMLESS_GAP_FRACTION:
        name = project.samples[scans[0].sample].sample_id
        raise UserError(f"The scan of {name} lacks {missing[0]:.0%} of the model's bands. Scan it again.")
    return spectrum
