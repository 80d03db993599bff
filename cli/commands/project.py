"""What a project holds, and moving its models."""

from pathlib import Path
from typing import Annotated

import typer

from cli.terminal import AsJson, ModelName, ProjectPath, print_json

app = typer.Typer()


@app.command()
def info(project_path: ProjectPath, as_json: AsJson = False) -> None:
    """Count a project's samples and scans, and name its properties and models."""
    from projects.store import Project

    project = Project.open(project_path, read_only=True)
    facts: dict[str, int | list[str]] = {
        "samples": len(project.samples),
        "scans": len(project.scans),
        "results": len(project.results),
        "properties": [each.name for each in project.properties],
        "models": list(dict.fromkeys(saved.name for saved in project.models)),
        "axes": [str(project.axis(name)) for name in dict.fromkeys(scan.axis for scan in project.scans)],
    }
    if as_json:
        print_json(facts)
        return
    for name, fact in facts.items():
        print(f"{name.capitalize() + ':':12}{fact if isinstance(fact, int) else '; '.join(fact) or 'none'}")


@app.command("export-model")
def export_model(
    project_path: ProjectPath,
    model: Annotated[list[str], typer.Option(metavar="NAME", help="NAME or NAME@VERSION. May be repeated.")],
    out: Annotated[Path, typer.Option(metavar="FILE.loam", help="The model file to write.")],
) -> None:
    """Write models as one file, which another laptop can load."""
    from projects.models import export_models, find_model
    from projects.store import Project

    project = Project.open(project_path, read_only=True)
    export_models(project, [find_model(project, label) for label in model], out)
    print(f"Wrote {out}")


@app.command("import-model")
def import_model(
    project_path: ProjectPath, file: Annotated[Path, typer.Argument(help="A .loam file or a project.")]
) -> None:
    """Load the models of a model file. A missing project is created."""
    from projects.models import import_models, model_label, open_models
    from projects.store import Project

    source = open_models(file)
    with Project.open(project_path, create=True) as project:
        added = import_models(project, source)
    print(f"Loaded {', '.join(map(model_label, added)) or 'nothing new'}")


@app.command()
def coefficients(
    project_path: ProjectPath,
    model: ModelName,
    out: Annotated[Path, typer.Option(metavar="OUT.csv", help="A .csv or .xlsx file to write.")],
) -> None:
    """Write a linear model's intercept and coefficients."""
    from analysis.coefficients import coefficients_table
    from projects.models import find_model, load_model
    from projects.store import Project
    from projects.tables import write_table

    project = Project.open(project_path, read_only=True)
    write_table(out, coefficients_table(load_model(project, find_model(project, model))))
    print(f"Wrote {out}")
