from typing import Annotated

import typer

from cli import terminal
from cli.terminal import AsJson, ModelName, ProjectPath

app = typer.Typer()


@app.command()
def transfer(
    path: ProjectPath,
    model: ModelName,
    method: Annotated[
        str,
        typer.Option(
            metavar="pds|epo|standard",
            help="A second instrument, moist soil, or correction by a soil standard.",
        ),
    ],
    new: Annotated[
        list[str] | None,
        typer.Option("--to", metavar="FIELD=VALUE", help="The scans to carry it to. May be repeated."),
    ] = None,
    old: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="FIELD=VALUE", help="The scans it was made for, if named otherwise here."
        ),
    ] = None,
    name: Annotated[str, typer.Option(help="The new model's name. By default, NAME (VALUE).")] = "",
    half_window: Annotated[
        int | None, typer.Option(help="pds: bands on each side. Chosen if not given.")
    ] = None,
    components: Annotated[int | None, typer.Option(help="pds: for each window. Chosen if not given.")] = None,
    directions: Annotated[
        int | None, typer.Option(help="epo: how many to remove. Chosen if not given.")
    ] = None,
    standard: Annotated[
        str, typer.Option(metavar="ID", help="standard: the sample that is the standard.")
    ] = "",
    benchmark: Annotated[
        str, typer.Option(metavar="ID", help="standard: a sample with its true spectrum.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Carry a model to a second instrument or to moist soil, or correct it by a soil standard."""
    from analysis.charts import Table
    from analysis.model_exhibits import headline
    from projects.models import find_model, model_label
    from projects.store import Project
    from projects.transfer import Transfer, carry_model, save_carried

    asked = Transfer.parse(
        {
            "method": method,
            "new": terminal.conditions(new),
            "old": terminal.conditions(old),
            "half_window": half_window,
            "components": components,
            "directions": directions,
            "standard": standard,
            "benchmark": benchmark,
        }
    )
    with Project.open(path) as project:
        parent = find_model(project, model)
        carried = carry_model(project, parent, asked, terminal.progress())
        saved = save_carried(project, parent, carried, asked, name)
    found = carried.evaluation
    for text in found.notes:
        terminal.note(text)
    if as_json:
        scored_on, scores = found.headline
        names = {"model": saved.name, "version": saved.version, "parent": model_label(parent)}
        terminal.print_json(
            names | {"summary": found.summary, "scored_on": scored_on, "scores": scores._asdict()}
        )
        return
    print(f"Saved {model_label(saved)}. {found.summary}\n{headline(carried)}")
    for exhibit in found.exhibits:
        if isinstance(exhibit, Table):
            terminal.print_table(exhibit)
