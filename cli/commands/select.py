from typing import Annotated

import typer

from analysis.errors import UserError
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

app = typer.Typer()


@app.command()
def select(
    path: ProjectPath,
    property_name: PropertyName,
    pretreatment: Annotated[
        str, typer.Option(metavar="RECIPE", help="Pre-treat the spectra as this recipe does.")
    ] = "",
    split: Annotated[str, typer.Option(help="The test set: random, spxy, kennard-stone or none.")] = "random",
    split_by: Annotated[
        str, typer.Option(metavar="FIELD", help="Calibrate where this is 1, and test where it is 0.")
    ] = "",
    group_by: Annotated[
        str, typer.Option(metavar="FIELD", help="Samples that share this stay on one side.")
    ] = "",
    seed: Annotated[int, typer.Option(help="For the split and the selectors.")] = 0,
    seeds: Annotated[int, typer.Option(help="Run each selector with this many seeds.")] = 5,
    grade: Annotated[
        list[float] | None, typer.Option(help="An edge between grades of the property. May be repeated.")
    ] = None,
    where: Where = None,
    save: Annotated[str, typer.Option(metavar="RECIPE", help="Save this one of the four as a model.")] = "",
    name: Annotated[str, typer.Option(help="The saved model's name.")] = "",
    as_json: AsJson = False,
) -> None:
    """Compare PLSR on the whole spectrum with PLSR on the bands chosen by SPA, annealing and CARS."""
    from analysis.charts import Table
    from analysis.selection.study import model_bands
    from projects.models import model_label, save_model
    from projects.selecting import RECIPES, StudySettings, default_model_name, select_bands
    from projects.store import Project

    if (save or name) and save not in RECIPES:
        raise UserError(f"To save a model, give --save one of {', '.join(RECIPES)}.")
    settings = StudySettings.parse(
        {"pretreatment": pretreatment, "split": split, "split_by": split_by, "group_by": group_by}
        | {"seed": seed, "seed_count": seeds, "grades": grade or ()}
    )
    with Project.open(path, read_only=not save) as project:
        study = select_bands(project, property_name, settings, conditions(where), progress())
        if save:
            saved = save_model(project, study.models[save], name or default_model_name(study, save))
            note(f"Saved the model {model_label(saved)}.")
    for text in study.models[RECIPES[0]].evaluation.notes:
        note(text)
    if not as_json:
        print_table(study.scores_table())
        for table in study.exhibits:
            if isinstance(table, Table):
                print()
                print_table(table)
        return
    print_json(
        [
            {
                "recipe": recipe,
                "bands": model_bands(model),
                "axis_unit": model.axis.unit,
                "components": model.evaluation.components,
                **{
                    scored: getattr(model.evaluation, scored)._asdict()
                    for scored in ("calibration", "cross_validation", "test")
                },
            }
            for recipe, model in study.models.items()
        ]
    )
