"""Writes a project's scans as a wide table that `import` reads back unchanged."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from analysis.charts import Table
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Axis, Floats, Quantity
from projects.formats.annotations import FIELD, PROPERTY, SCAN_FIELD, UNCERTAINTY, Column, header_for
from projects.records import Sample, Scan
from projects.sample_updates import shown
from projects.store import Project
from projects.tables import write_table
from projects.tables.numbers import number_text

SPECTRA = "spectra"  # Stands for all the bands in a choice of columns.
Cells = list[str | float | None]


def _rows(project: Project, has_spectra: bool) -> list[Scan]:
    """In a table without spectra, a sample that has no scans gets a row too, from a blank scan."""
    unscanned = [] if has_spectra else [one for one in project.samples if not project.scans.by(one.uuid)]
    return [*project.scans, *(Scan(sample=one.uuid, quantity=Quantity.REFLECTANCE) for one in unscanned)]


def _columns(project: Project, scans: Sequence[Scan], samples: Sequence[Sample]) -> dict[Column, Cells]:
    """Fields, then properties. A column that would be empty is left out, unless it is a property."""
    axes = {scan.axis for scan in scans} - {""}
    joins = {name: " ".join(map(number_text, project.axis(name).joins)) for name in axes}
    known: dict[str, Cells] = {
        "detector_joins": [joins.get(scan.axis, "") for scan in scans],
        "instrument": [scan.instrument for scan in scans],
        "scan_time": [scan.time for scan in scans],
        "operator": [scan.operator for scan in scans],
        "excluded": [sample.excluded for sample in samples],
        "scan_excluded": [scan.excluded for scan in scans],
    }
    columns = {Column(name, name): cells for name, cells in known.items() if any(cells)}
    records: Sequence[Sample | Scan]
    for role, records in ((FIELD, samples), (SCAN_FIELD, scans)):
        for name in dict.fromkeys(name for record in records for name in record.fields):
            columns[Column(name, role)] = [record.fields.get(name) for record in records]
    for prop in project.properties:
        columns[Column(prop.name, PROPERTY, prop.unit)] = [
            sample.values.get(prop.name, sample.remarks.get(prop.name)) for sample in samples
        ]
        if any(prop.name in sample.uncertainties for sample in samples):
            columns[Column(prop.name, UNCERTAINTY)] = [
                sample.uncertainties.get(prop.name) for sample in samples
            ]
    return columns


def column_names(project: Project) -> list[str]:
    """What `export_scans` can be asked for, beside the sample ID."""
    scans = _rows(project, has_spectra=False)
    columns = _columns(project, scans, [project.samples[scan.sample] for scan in scans])
    return [*dict.fromkeys(column.name for column in columns), SPECTRA]


def _table(project: Project, scans: list[Scan], chosen: Collection[str] | None, decimal: str) -> Table:
    samples = [project.samples[scan.sample] for scan in scans]
    ids = [sample.sample_id for sample in samples]
    has_spectra = chosen is None or SPECTRA in chosen
    columns: dict[str, Sequence[str | float | None]] = {"sample_id": ids}
    bands = []
    if has_spectra:
        axis = project.axis(scans[0].axis)
        bands = [number_text(position, decimal) for position in axis.positions]
        columns |= {
            "quantity": [scan.quantity.value for scan in scans],
            "axis_unit": [axis.unit.value] * len(ids),
        }
    offered = _columns(project, scans, samples)
    names = [column.name for column in offered if column.role != UNCERTAINTY]
    for column, cells in offered.items():
        if chosen is None or column.name in chosen:
            texts = ["" if cell is None else shown(cell) for cell in cells]
            columns[header_for(column, texts, ids, names)] = cells
    return Table("Scans", (*columns, *bands), tuple(zip(*columns.values(), strict=True)))


def _values(project: Project, scans: list[Scan]) -> Floats:
    quantities = np.array([scan.quantity.value for scan in scans])
    if len(set(quantities)) == 1:
        return project.spectra(scans).values
    values = np.empty((len(scans), len(project.axis(scans[0].axis))), np.float32)
    for quantity in set(quantities):
        values[quantities == quantity] = project.spectra(
            [one for one in scans if one.quantity == quantity]
        ).values
    return values


def _paths(path: Path, axes: list[Axis]) -> list[Path]:
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    spans = [f"{axis.low:.0f}-{axis.high:.0f}{axis.unit}" for axis in axes]
    names = [
        f"{span}_{spans[: at + 1].count(span)}" if spans.count(span) > 1 else span
        for at, span in enumerate(spans)
    ]
    return [path.with_name(f"{path.name.removesuffix(suffix)}_{name}{suffix}") for name in names]


def export_scans(
    project: Project,
    path: Path,
    columns: Collection[str] | None = None,
    separator: str = "",
    decimal: str = ".",
    progress: Progress = SILENT,
) -> list[Path]:
    """A row for each scan. Several axes give a file for each, named after its range. Returns the files."""
    has_spectra = columns is None or SPECTRA in columns
    if not (rows := _rows(project, has_spectra)):
        advice = " Choose columns other than the spectra." if len(project.samples) else ""
        raise UserError(f"The project has no scans to export.{advice}")
    if columns is not None and (unknown := set(columns) - {"sample_id", *(names := column_names(project))}):
        raise UserError(f"There is no column {min(unknown)!r}. Choose from: {', '.join(names)}.")
    by_axis: dict[str, list[Scan]] = defaultdict(list)
    for scan in rows:
        by_axis[scan.axis if has_spectra else ""].append(scan)
    paths = _paths(path, [project.axis(name) for name in by_axis]) if len(by_axis) > 1 else [path]
    for at, (target, scans) in enumerate(zip(paths, by_axis.values(), strict=True)):
        write_table(
            target,
            _table(project, scans, columns, decimal),
            separator,
            decimal,
            values=_values(project, scans) if has_spectra else None,
            progress=progress.part(at / len(paths), (at + 1) / len(paths), f"Writing {target.name}"),
        )
    return paths
