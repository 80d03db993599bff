"""Spectra, lab values and results, into and out of a project."""

from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analysis.errors import UserError
from cli.terminal import ProjectPath, note, progress
from projects.wording import counted

if TYPE_CHECKING:
    from projects.formats import ReadOptions
    from projects.importing import ImportPlan
    from projects.lab_tables import LabPlan

app = typer.Typer()

QuantityOption = Annotated[
    Literal["reflectance", "transmittance", "absorbance"] | None,
    typer.Option("--quantity", help="What the values are, where a file does not say."),
]
AxisOption = Annotated[
    Literal["nm", "cm-1"] | None, typer.Option("--axis", help="The axis unit, where a file does not say.")
]
ScaleOption = Annotated[
    Literal["fraction", "percent"] | None,
    typer.Option("--scale", help="The scale, where a file does not say."),
]
ReplicatesOption = Annotated[
    str | None,
    typer.Option(
        "--replicates", metavar="PATTERN", help="Groups file names, as {id}_{n} does. {id} groups none."
    ),
]
Output = Annotated[Path, typer.Argument(metavar="OUT", help="A .csv, .tsv, .csv.gz or .xlsx file.")]
Separator = Annotated[str, typer.Option(help="One of , ; | or tab.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")]


def read_options(
    quantity: str | None,
    axis: str | None,
    scale: Literal["fraction", "percent"] | None = None,
    replicates: str | None = None,
) -> "ReadOptions":
    from analysis.spectra import AxisUnit, Quantity
    from projects.formats import ReadOptions

    return ReadOptions(
        Quantity(quantity) if quantity else None, AxisUnit(axis) if axis else None, scale, replicates
    )


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _show(plan: "ImportPlan | LabPlan") -> None:
    for place, sample_id, what in plan.problems:
        note(f"{place}, {sample_id or 'no ID'}: {what}")
    for text in plan.notes:
        note(text)


def _show_spectra(plan: "ImportPlan") -> None:
    for files, name, count, axis, quantity, scale, ids in plan.preview().rows:
        note(
            f"{files} ({name}): {count} × {quantity}{f' as {scale}' if scale else ''}, {axis}. Samples: {ids}"
        )
    _show(plan)


@app.command("import")
def import_(
    project_path: ProjectPath,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", help="Files or folders.")] = None,
    lab: Annotated[Path | None, typer.Option(metavar="TABLE", help="Reference values, by sample ID.")] = None,
    axis: AxisOption = None,
    quantity: QuantityOption = None,
    scale: ScaleOption = None,
    replicates: ReplicatesOption = None,
    id_column: Annotated[str, typer.Option(help="The lab table's column of sample IDs.")] = "",
    sheet: Annotated[str, typer.Option(help="The lab table's sheet, in a workbook.")] = "",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let lab values replace the project's.")
    ] = False,
    average_duplicates: Annotated[
        bool, typer.Option("--average-duplicates", help="Average the lab's rows for one sample.")
    ] = False,
    add_unmatched: Annotated[
        bool, typer.Option("--add-unmatched", help="Make samples of the lab's unmatched rows.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show what would come in, and change nothing.")
    ] = False,
) -> None:
    """Add spectra and reference values to a project, which is created if it is missing."""
    from projects.formats import read_files
    from projects.importing import counted, import_reading, known_ids, plan_import, require_spectra
    from projects.lab_tables import LabOptions, import_lab, lab_table, plan_lab
    from projects.store import Project
    from projects.tables import read_table

    if not files and not lab:
        raise UserError("Name the files to import, or a lab table with --lab.")
    # A missing project is created only once there is something to put in it.
    existing = Project.open(project_path, read_only=preview) if project_path.exists() else None
    with existing or nullcontext():
        ids = known_ids(existing) if existing else set()
        lab_cells = read_table(lab, sheet) if lab else None
        lab_ids = {row[lab_cells.id_column or 0] for row in lab_cells.rows} if lab_cells else set()
        options = read_options(quantity, axis, scale, replicates)
        reading = read_files(files or [], options, progress(), ids | lab_ids)
        if files:
            require_spectra(reading)
        ids |= {label.sample_id for batch in reading.batches for label in batch.labels}
        table = lab_table(lab, lab_cells, ids, id_column) if lab and lab_cells else None
        lab_options = LabOptions(overwrite, average_duplicates, add_unmatched)
        if preview:
            project = existing or Project(project_path)
            _show_spectra(plan := plan_import(project, reading))
            if table:
                _show(plan_lab(project, table, lab_options, plan.records))
            print("Nothing was changed.")
        else:
            with nullcontext(existing) if existing else Project.open(project_path, create=True) as project:
                if files:
                    _show_spectra(plan := import_reading(project, reading))
                    print(f"Imported {plan.summary()}")
                if table:
                    _show(plan_lab(project, table, lab_options))
                    print(f"Imported {import_lab(project, table, lab_options).summary()}")
    if reading.refused:
        raise UserError(
            "\n".join([f"{counted(len(reading.refused), 'file')} could not be read:", *reading.refused])
        )


@app.command()
def export(
    project_path: ProjectPath,
    out: Output,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Write only this field or property, or 'spectra'. May be repeated."
        ),
    ] = None,
    separator: Separator = "",
    decimal: Decimal = None,
) -> None:
    """Write a row for each scan, with its sample's fields and properties."""
    from projects.exporting import SPECTRA, export_scans
    from projects.store import Project

    with Project.open(project_path, read_only=True) as project:
        for path in export_scans(project, out, column, _separator(separator), decimal or ".", progress()):
            print(f"Wrote {path}")
        unscanned = sum(not project.scans.by(sample.uuid) for sample in project.samples)
        if unscanned and (not column or SPECTRA in column):
            note(f"Samples that have no scans, and so no row: {unscanned}. --column NAME lists them too.")


@app.command("export-results")
def export_results(
    project_path: ProjectPath,
    out: Output,
    layout: Annotated[str, typer.Option(metavar="NAME", help="A layout that is saved in the project.")] = "",
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEADER=SOURCE", help="Such as LabNo=sample_id or TOC=value:carbon. May be repeated."
        ),
    ] = None,
    separator: Separator = "",
    decimal: Decimal = None,
    decimals: Annotated[int | None, typer.Option(min=0, max=12, help="Round to so many places.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only from this day on.")
    ] = None,
    save_layout: Annotated[str, typer.Option(metavar="NAME", help="Keep these choices in the project.")] = "",
) -> None:
    """Write the stored results as one row for each sample, for a LIMS."""
    from projects import lims
    from projects.store import Project

    with Project.open(project_path, read_only=not save_layout) as project:
        base = lims.saved_layout(project, layout) if layout else lims.default_layout(project)
        pairs = [text.rpartition("=") for text in column or []]
        columns = tuple(
            lims.LayoutColumn(header or lims.usual_header(source), source) for header, _, source in pairs
        )
        chosen = lims.Layout(
            columns or base.columns,
            _separator(separator) or base.separator,
            decimal or base.decimal,
            base.decimals if decimals is None else decimals,
        )
        table = lims.export_results(project, out, chosen, since.date() if since else None)
        if save_layout:
            lims.save_layout(project, save_layout, chosen)
    if table.caption:
        note(table.caption)
    print(f"Wrote {counted(len(table.rows), 'sample')} to {out}")
