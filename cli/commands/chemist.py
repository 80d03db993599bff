"""Validating, tracing, reporting, releasing, and choosing samples for wet chemistry."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from analysis.errors import UserError
from cli.terminal import AsJson, ProjectPath, Where, conditions, note, print_json, print_table, progress

app = typer.Typer()
Model = Annotated[str, typer.Option("--model", metavar="NAME[@VERSION]", help="A saved model.")]


@app.command()
def validate(
    path: ProjectPath,
    model: Model,
    where: Where = None,
    by: Annotated[str, typer.Option(metavar="FIELD", help="Also give the residuals by this field.")] = "",
    lab_error: Annotated[
        float | None, typer.Option(min=0, help="The reference method's own error, which the project keeps.")
    ] = None,
    correct: Annotated[
        Literal["bias", "slope"] | None, typer.Option(help="Save a corrected version, if that is justified.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write each sample's residual to this table.")] = None,
    as_json: AsJson = False,
) -> None:
    """Test a model's bias, SEP and slope on new reference values, after ISO 12099."""
    from projects import validating
    from projects import validation_exhibits as exhibits
    from projects.models import find_model
    from projects.samples.columns import set_lab_error
    from projects.store import Project
    from projects.tables import write_table

    with Project.open(path, read_only=not correct and lab_error is None) as project:
        original = find_model(project, model)
        if lab_error is not None:
            set_lab_error(project, original.property, lab_error)
        found = validating.validate(project, original, conditions(where), progress())
        tables = [
            exhibits.statistics_table(found),
            *([exhibits.residuals_by(found, by)] if by else []),
        ]
        for text in found.notes:
            note(text)
        if out:
            write_table(out, exhibits.samples_table(found))
        if as_json:
            print_json(exhibits.plain_values(found, by))
        else:
            for table in tables:
                print_table(table)
            print(exhibits.conclusion(found))
        if correct:
            saved = validating.correct(project, found, validating.Correction(correct))
            note(exhibits.corrected_text(saved, original))


@app.command()
def trace(
    path: ProjectPath,
    sample_id: Annotated[str, typer.Argument(metavar="ID", help="The sample.")],
    model: Model = "",
) -> None:
    """Show how a sample's stored results arose, and compute them again. Fails if one differs."""
    from projects import tracing
    from projects.store import Project

    with Project.open(path, read_only=True) as project:
        traces = [tracing.trace(project, each) for each in tracing.find_results(project, sample_id, model)]
    for found in traces:
        for table in found.tables:
            print_table(table)
            print()
        print(found.conclusion, end="\n\n")
    if not all(found.agrees for found in traces):
        raise UserError("A result could not be reproduced.")


@app.command()
def report(
    path: ProjectPath,
    out: Annotated[Path, typer.Option(metavar="FILE.pdf", help="The report to write.")],
    model: Model = "",
    batch: Annotated[bool, typer.Option("--batch", help="Report the last day's results instead.")] = False,
    day: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="Report this day's results instead.")] = "",
) -> None:
    """Write a model's calibration report, or a day's batch report, as PDF."""
    if bool(model) == bool(batch or day):
        raise UserError("Give --model NAME for a calibration report, or else --batch or --day.")
    if out.suffix.lower() != ".pdf":
        raise UserError(f"A report is a PDF, so its name must end in .pdf, unlike {out.name}.")
    from projects.batches import results_of_day
    from projects.models import find_model
    from projects.reports.batch import write_batch_report
    from projects.reports.calibration import write_calibration_report
    from projects.store import Project

    with Project.open(path, read_only=True) as project:
        if model:
            write_calibration_report(project, find_model(project, model), out, progress())
        else:
            write_batch_report(project, results_of_day(project, day), out, progress())
    note(f"Wrote {out}.")


@app.command()
def release(
    path: ProjectPath,
    model: Annotated[
        list[str], typer.Option(metavar="NAME[@VERSION]", help="A saved model. May be repeated.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.loam", help="The report goes beside it, as FILE.pdf.")],
) -> None:
    """Write models as one file for other laptops, with one report on them all."""
    from projects.models import find_model
    from projects.reports.release import release as release_models
    from projects.store import Project

    with Project.open(path, read_only=True) as project:
        written = release_models(project, [find_model(project, label) for label in model], out, progress())
    note(f"Wrote {out} and {written}.")


@app.command()
def choose(
    path: ProjectPath,
    count: Annotated[int, typer.Option(min=1, help="How many samples the lab can take.")],
    property_name: Annotated[
        str, typer.Option("--property", help="Samples with a value of it are covered. By default, of any.")
    ] = "",
    library: Annotated[
        Path | None, typer.Option(metavar="PROJECT", help="Its samples are covered too.")
    ] = None,
    where: Where = None,
    mark: Annotated[bool, typer.Option("--mark", help="Note in the project that they are sent.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write the list to this table.")] = None,
) -> None:
    """Choose the samples to send for wet chemistry, given those that the calibration has."""
    from projects.samples.choosing import choose_for_lab, mark_as_sent
    from projects.store import Project
    from projects.tables import write_table

    with Project.open(path, read_only=not mark) as project:
        choice = choose_for_lab(project, property_name, count, conditions(where), library, progress())
        if out:
            write_table(out, choice.table)
        if mark:
            mark_as_sent(project, choice)
    for text in choice.notes:
        note(text)
    print_table(choice.table)
