"""Chooses the samples to send for wet chemistry, given those that the calibration already has."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.charts import Chart, Series, Table
from analysis.coverage import NEIGHBOUR_NH, Pick, nh_scores, pick_samples
from analysis.errors import UserError
from analysis.gaps import LARGEST_GAP_FRACTION, bridged, without_empty_ends
from analysis.pipeline import apply_all, leading_row_steps
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Mask, Quantity, Spectra
from projects.acquiring.checks import checks
from projects.datasets import dataset, find_property, sample_spectra
from projects.recipes import load_recipe
from projects.records import Sample, replace
from projects.replicates import common_axis
from projects.samples.editing import current_samples
from projects.store import Project
from projects.wording import counted

SENT_FIELD = "sent_for"  # The properties that the lab has been asked for, with semicolons between them.
ROWS_PER_PASS = 200
MOST_BANDS = 400  # Smoothed spectra lose nothing by being thinned to this.


@dataclass(frozen=True, eq=False)
class LabChoice:
    property: str
    samples: list[Sample]
    table: Table
    chart: Chart
    notes: tuple[str, ...]


def _sent_for(sample: Sample) -> list[str]:
    return [name.strip() for name in sample.fields.get(SENT_FIELD, "").split(";") if name.strip()]


def _scores(parts: list[Spectra], progress: Progress) -> tuple[Floats, Mask]:
    """After the general recipe's pre-treatment, on one axis. Also gives which spectra are whole enough."""
    axis = common_axis([without_empty_ends(part).axis for part in parts])
    steps = leading_row_steps(load_recipe("plsr").steps)
    treated, whole = [], []
    for part in parts:
        for start in range(0, len(part), ROWS_PER_PASS):
            progress(start / len(part), "Pre-treating the spectra")
            spectra, missing = bridged(part.rows(slice(start, start + ROWS_PER_PASS)).on_axis(axis))
            whole.append(missing <= LARGEST_GAP_FRACTION)
            if whole[-1].any():
                absorbance = spectra.rows(whole[-1]).as_quantity(Quantity.ABSORBANCE)
                values = apply_all(steps, absorbance).values
                treated.append(values[:, :: -(-values.shape[1] // MOST_BANDS)].astype(np.float32))
    if sum(map(len, treated)) < 2:
        raise UserError("Choosing needs at least two samples with whole spectra.")
    return nh_scores(np.concatenate(treated)), np.concatenate(whole)


def choose_for_lab(
    project: Project,
    property_name: str,
    count: int,
    where: dict[str, str] | None = None,
    library: Path | None = None,
    progress: Progress = SILENT,
) -> LabChoice:
    """Samples that have a value, or have been sent for one, count as covered. So do those of `library`.

    With no `property_name`, a value of any property counts.
    """
    if count < 1:
        raise UserError("Choose at least one sample.")
    name = find_property(project, property_name).name if property_name else ""
    standards = {check.sample for check in checks(project)}
    soils = [sample for sample in project.samples if not sample.excluded and sample.uuid not in standards]
    progress(0, "Reading the scans")
    found = sample_spectra(project, where, soils)
    parts = [found.spectra]
    if library:
        other = Project.open(library, read_only=True)
        parts.append((dataset(other, name) if name else sample_spectra(other)).spectra)
    scores, whole = _scores(parts, progress.part(0.2, 0.5))
    samples = [sample for sample, usable in zip(found.samples, whole, strict=False) if usable]
    is_covered = np.ones(len(scores), bool)
    for row, sample in enumerate(samples):
        known = {*sample.values, *sample.remarks, *_sent_for(sample)}
        is_covered[row] = name in known if name else bool(known)
    rows = np.flatnonzero(~is_covered)
    if not len(rows):
        raise UserError(f"Every scanned sample has a value of {name or 'a property'}, or was sent for one.")
    picks = pick_samples(scores[rows], scores[is_covered], count, progress.part(0.5, 1, "Choosing"))
    chosen = rows[[pick.row for pick in picks]]
    notes = found.notes
    if gapped := len(found.samples) - len(samples):
        notes += (f"Left out, for lack of too many bands: {counted(gapped, 'sample')}.",)
    caption = (
        f"{len(picks):,} of {counted(len(rows), 'sample')} without a value, given {is_covered.sum():,} that "
        f"are covered. NH is the distance to the nearest of those or of the earlier choices; within "
        f"{NEIGHBOUR_NH} is a neighbour."
    )
    table_rows = tuple(
        (rank, samples[row].sample_id, _why(pick), pick.nh if math.isfinite(pick.nh) else None)
        for rank, (row, pick) in enumerate(zip(chosen, picks, strict=True), 1)
    )
    table = Table("Samples for wet chemistry", ("Rank", "Sample", "Why", "NH"), table_rows, caption)
    chart = _map(scores, samples, is_covered, np.isin(np.arange(len(scores)), chosen))
    return LabChoice(name, [samples[row] for row in chosen], table, chart, notes)


def _why(pick: Pick) -> str:
    if pick.neighbours:
        return f"Stands for {counted(pick.neighbours, 'other')}"
    return "Unlike any other" if pick.nh > NEIGHBOUR_NH else "Fills the widest gap left"


def _map(scores: Floats, samples: list[Sample], is_covered: Mask, is_chosen: Mask) -> Chart:
    x, y = np.pad(scores, ((0, 0), (0, 1)))[:, :2].T
    ids = np.array([sample.sample_id for sample in samples] + [""] * (len(scores) - len(samples)))
    groups = {"Covered": is_covered, "Not chosen": ~is_covered & ~is_chosen, "Chosen": is_chosen}
    series = tuple(
        Series(label, x[rows], y[rows], "points", tuple(ids[rows].tolist()))
        for label, rows in groups.items()
        if rows.any()
    )
    return Chart("The choice", "Principal component 1 (scaled)", "Principal component 2 (scaled)", series)


def mark_as_sent(project: Project, choice: LabChoice) -> None:
    """A later choice then counts them as covered, though their values have not come back yet."""
    with project.edit(f"Mark {counted(len(choice.samples), 'sample')} for wet chemistry") as edit:
        for sample in current_samples(project, [sample.uuid for sample in choice.samples]):
            names = dict.fromkeys([*_sent_for(sample), choice.property or "wet chemistry"])
            edit.put(replace(sample, fields=sample.fields | {SENT_FIELD: "; ".join(names)}))
