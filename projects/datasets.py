"""From a project's scans to one spectrum for each sample."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.dataset import Dataset
from analysis.errors import UserError
from analysis.spectra import Spectra
from projects.records import Property, Sample, Scan
from projects.replicates import (
    ANY,
    axis_families,
    check_replicates,
    choose,
    common_axis,
    common_quantity,
    is_label,
    listed,
    matches,
    same_text,
    values_by_field,
)
from projects.store import Project
from projects.wording import counted

SCANS_PER_PASS = 1000


@dataclass(frozen=True, eq=False)
class SampleSpectra:
    """A row of `spectra` for each sample: the mean of its `scans`."""

    samples: list[Sample]
    scans: list[list[Scan]]
    spectra: Spectra
    conditions: dict[str, str]
    notes: tuple[str, ...]


def find_property(project: Project, name: str) -> Property:
    found = project.properties.by(name) or [each for each in project.properties if same_text(each.name, name)]
    if len(found) != 1:
        names = ", ".join(each.name for each in project.properties) or "none"
        raise UserError(f"{project.path.name} has no property {name!r}. Its properties are: {names}.")
    return found[0]


def scan_conditions(scan: Scan) -> dict[str, str]:
    """Scans are replicates only where these agree."""
    return {"instrument": scan.instrument} | {
        name: value for name, value in scan.fields.items() if not is_label(name)
    }


def _kinds(project: Project, scans: Sequence[Scan]) -> list[dict[str, str]]:
    families = axis_families(project.axis(name) for name in dict.fromkeys(scan.axis for scan in scans))
    return [
        {"axis": families[project.axis(scan.axis)], "quantity": scan.quantity.value} | scan_conditions(scan)
        for scan in scans
    ]


def scan_choices(project: Project) -> dict[str, list[str]]:
    """The fields in which the project's scans differ, with their values: what `where` can choose between."""
    found = values_by_field(_kinds(project, [scan for scan in project.scans if not scan.excluded]))
    return {name: values for name, values in found.items() if len(values) > 1}


def field_choices(project: Project) -> list[str]:
    """The fields by which samples can be split or grouped."""
    return list(dict.fromkeys(name for each in (*project.samples, *project.scans) for name in each.fields))


def mean_spectra(project: Project, replicates: Sequence[Sequence[Scan]]) -> Spectra:
    """A row for each list of scans. Axes that differ are resampled to the range that they share."""
    batches: dict[tuple, list[tuple[int, Scan]]] = defaultdict(list)
    for row, scans in enumerate(replicates):
        for scan in scans:
            batches[scan.axis, scan.quantity].append((row, scan))
    axis = common_axis([project.axis(name) for name in dict.fromkeys(name for name, _ in batches)])
    quantity = common_quantity(quantity for _, quantity in batches)
    sums = np.zeros((len(replicates), len(axis)))
    for batch in batches.values():
        for start in range(0, len(batch), SCANS_PER_PASS):
            rows, scans = zip(*batch[start : start + SCANS_PER_PASS], strict=True)
            values = project.spectra(scans).in_float64().on_axis(axis).as_quantity(quantity).values
            for row, spectrum in zip(rows, values, strict=True):
                sums[row] += spectrum
    sums /= np.array([len(scans) for scans in replicates])[:, None]
    return Spectra(sums, axis, quantity)


def _chosen(
    project: Project, where: dict[str, str], samples: Sequence[Sample]
) -> tuple[dict[str, list[Scan]], dict[str, list[str]]]:
    """Each sample's scans that meet `where`, by its UUID, and the values that their conditions take."""
    pairs = [
        (sample, scan) for sample in samples for scan in project.scans.by(sample.uuid) if not scan.excluded
    ]
    if not pairs:
        raise UserError("None of the samples has a scan yet. Measure or import some first.")
    rows = list(zip(pairs, _kinds(project, [scan for _, scan in pairs]), strict=True))
    if where:
        fields = [sample.fields | scan.fields | kind for (sample, scan), kind in rows]
        rows = [row for row, own in zip(rows, fields, strict=True) if matches(own, where)]
        if not rows:
            raise UserError(_nothing_matches(where, values_by_field(fields)))
    check_replicates(((sample.sample_id, kind) for (sample, _), kind in rows), where)
    scans_of: dict[str, list[Scan]] = defaultdict(list)
    for (sample, scan), _ in rows:
        scans_of[sample.uuid].append(scan)
    return scans_of, values_by_field(kind for _, kind in rows)


def replicate_scans(project: Project, where: dict[str, str], samples: Sequence[Sample]) -> list[list[Scan]]:
    """The scans to average for each sample that has any. Different samples may be on different axes."""
    return list(_chosen(project, where, samples)[0].values())


def mixing_notes(kinds: dict[str, list[str]]) -> list[str]:
    return [
        f"The scans differ in {name} ({listed(values)}) and were used together."
        for name, values in kinds.items()
        if values[1:]
    ]


def sample_spectra(
    project: Project, where: dict[str, str] | None = None, samples: Sequence[Sample] | None = None
) -> SampleSpectra:
    """Of `samples`, or of all that are not excluded. Those with no scan that meets `where` are left out.

    `where` may name a scan's or a sample's field, `instrument`, `axis` or `quantity`.
    """
    where = where or {}
    if samples is None:
        samples = [sample for sample in project.samples if not sample.excluded]
    scans_of, found = _chosen(project, where, samples)
    if len(found["axis"]) > 1 and where.get("axis") != ANY:
        raise UserError(choose("The scans have different axes", "axis", found["axis"]))
    notes = mixing_notes(found)
    spectra = mean_spectra(project, list(scans_of.values()))
    axes = [project.axis(name) for name in {scan.axis for scans in scans_of.values() for scan in scans}]
    if axes[1:]:
        notes.append(f"{len(axes)} different axes were resampled to {spectra.axis}.")
    if len({axis.joins for axis in axes if axis.joins}) > 1:
        notes.append("Their detectors join at different bands. A recipe knows only the first scan's joins.")
    conditions = {
        name: ANY if values[1:] else values[0]
        for name, values in found.items()
        if name not in ("axis", "quantity")
    }
    kept = [sample for sample in samples if sample.uuid in scans_of]
    return SampleSpectra(kept, list(scans_of.values()), spectra, conditions, tuple(notes))


def _nothing_matches(where: dict[str, str], found: dict[str, list[str]]) -> str:
    folded = {name.casefold(): values for name, values in found.items()}
    for name, value in where.items():
        if name.casefold() not in folded:
            return f"No scan has the field {name!r}. The fields are: {', '.join(found)}."
        if value != ANY and not any(same_text(value, known) for known in folded[name.casefold()]):
            return f"No scan has {name}={value}. The values are: {listed(folded[name.casefold()])}."
    return f"No scan meets all of {', '.join(f'{name}={value}' for name, value in where.items())}."


def samples_with_value(project: Project, target: Property) -> list[Sample]:
    samples = [sample for sample in project.samples if not sample.excluded and target.name in sample.values]
    if not samples:
        raise UserError(
            f"No sample has a value of {target.name} yet. Type or import some in the Samples tab."
        )
    return samples


def dataset(project: Project, property_name: str, where: dict[str, str] | None = None) -> Dataset:
    """The samples that have a scan and a value, and are not excluded."""
    target = find_property(project, property_name)
    found = sample_spectra(project, where, samples_with_value(project, target))
    notes = found.notes
    if censored := sum(
        target.name in sample.remarks and target.name not in sample.values for sample in project.samples
    ):
        notes += (
            f"Left out, for a remark such as “<0.05” in place of {target.name}: "
            f"{counted(censored, 'sample')}.",
        )
    fields = [
        scans[0].fields | sample.fields for sample, scans in zip(found.samples, found.scans, strict=True)
    ]
    return Dataset(
        spectra=found.spectra,
        y=np.array([sample.values[target.name] for sample in found.samples]),
        sample_ids=tuple(sample.sample_id for sample in found.samples),
        property=target.name,
        unit=target.unit,
        fields={
            name: tuple(own.get(name, "") for own in fields)
            for name in dict.fromkeys(name for own in fields for name in own)
        },
        conditions=found.conditions,
        notes=notes,
    )
