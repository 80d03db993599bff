"""Building models, and predicting with them."""

from pathlib import Path
from typing import Annotated

import typer

from cli.commands.files import AxisOption, QuantityOption, ReplicatesOption, ScaleOption, read_options
from cli.terminal import (
    AsJson,
    ProjectPath,
    PropertyName,
    Where,
    conditions,
    note,
    print_json,
    print_table,
    progress,
)
from projects.wording import counted

app = typer.Typer()


@app.command()
def calibrate(
    project_path: ProjectPath,
    property_name: PropertyName,
    recipe_name: Annotated[
        str, typer.Option("--recipe", metavar="NAME|FILE", help="`recipes` lists the names.")
    ] = "",
    split_by: Annotated[
        str, typer.Option(metavar="FIELD", help="Calibrate where it is 1, test where it is 0.")
    ] = "",
    group_by: Annotated[
        str, typer.Option(metavar="FIELD", help="Keep samples that share it on one side.")
    ] = "",
    library: Annotated[
        Path | None, typer.Option(metavar="PROJECT", help="Calibrate on its samples too.")
    ] = None,
    where: Where = None,
    name: Annotated[str, typer.Option(help="The model's name. By default, the property's.")] = "",
    as_json: AsJson = False,
) -> None:
    """Build a model, score it, and save it in the project."""
    from analysis.model_exhibits import headline, scores_table
    from analysis.recipe import Split
    from projects.calibrating import calibrate_project
    from projects.datasets import find_property
    from projects.models import checked_name, model_label, save_model
    from projects.recipes import DEFAULT_RECIPE, load_recipe
    from projects.store import Project

    recipe = load_recipe(recipe_name or DEFAULT_RECIPE)
    recipe = recipe.changed(
        where=recipe.where | conditions(where),
        split=Split(method="field", field=split_by) if split_by else recipe.split,
        group_by=group_by or recipe.group_by,
        library=str(library or recipe.library),
    )
    with Project.open(project_path) as project:
        target = find_property(project, property_name).name
        name = checked_name(project, name or target.replace("@", " "), target)
        model = calibrate_project(project, target, recipe, progress())
        saved = save_model(project, model, name)
    found = model.evaluation
    for text in found.notes:
        note(text)
    if as_json:
        sets = {
            "calibration": found.calibration,
            "cross_validation": found.cross_validation,
            "test": found.test,
        }
        if found.label_held_out is not None:
            sets["leave_one_group_out"] = found.leave_one_label_out
        about = {
            "model": saved.name,
            "version": saved.version,
            "property": saved.property,
            "unit": saved.unit,
        }
        print_json(
            about | {"summary": found.summary} | {key: scores._asdict() for key, scores in sets.items()}
        )
    else:
        print_table(scores_table(model))
        print(f"\n{found.summary.rstrip('.')}.\n{headline(model)}\nSaved as {model_label(saved)}.")


@app.command()
def predict(
    project_path: ProjectPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders of spectra.")],
    model: Annotated[list[str], typer.Option(metavar="NAME", help="NAME or NAME@VERSION. May be repeated.")],
    out: Annotated[Path, typer.Option(metavar="OUT.csv", help="A .csv or .xlsx file to write.")],
    quantity: QuantityOption = None,
    axis: AxisOption = None,
    scale: ScaleOption = None,
    replicates: ReplicatesOption = None,
    where: Where = None,
) -> None:
    """Predict each sample in files of spectra. The project is not changed."""
    from analysis.errors import UserError
    from projects.formats import read_files
    from projects.importing import require_spectra
    from projects.models import find_model
    from projects.predicting import predict_files
    from projects.store import Project
    from projects.tables import write_table

    if out.resolve() in {path.resolve() for path in files}:
        raise UserError(f"{out} is one of the files to predict. Choose another name for the results.")
    project = Project.open(project_path, read_only=True)
    models = [find_model(project, label) for label in model]
    reading = read_files(files, read_options(quantity, axis, scale, replicates), progress())
    require_spectra(reading)
    for text in reading.notes:
        note(text)
    table = predict_files(project, models, reading, conditions(where), progress())
    write_table(out, table)
    print(f"Wrote {counted(len(table.rows), 'result')} to {out}")
    if reading.refused:
        raise UserError("\n".join(["These files could not be read:", *reading.refused]))


@app.command()
def recipes(
    name: Annotated[str, typer.Argument(help="Print this recipe, to save and change it.")] = "",
) -> None:
    """List the recipes, and the steps and regressors that a recipe can name."""
    from analysis.catalogue import REGRESSORS, STEPS
    from projects.recipes import load_recipe, recipe_files

    if name:
        print(load_recipe(name).to_toml(), end="")
        return
    print("Recipes")
    for known in recipe_files():
        print(f"  {known:14} {load_recipe(known).description}")
    for title, methods in (("Steps", STEPS), ("Regressors", REGRESSORS)):
        print(title)
        for kind, method in methods.items():
            print(f"  {kind:14} {method.help_text()}")
            if method.model_fields:
                print(f"  {'':14}   {', '.join(method.model_fields)}")
