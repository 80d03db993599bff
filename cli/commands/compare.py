from pathlib import Path
from typing import Annotated

import typer

from cli import terminal
from cli.terminal import AsJson, ProjectPath, PropertyName, Where

app = typer.Typer()


@app.command()
def compare(
    path: ProjectPath,
    property_name: PropertyName,
    models: Annotated[
        str,
        typer.Option(metavar="LIST", help="Names with commas. Any regressor, or local-main or local-all."),
    ] = "plsr,pcr,cubist,lasso,forest",
    pretreatments: Annotated[
        str,
        typer.Option(
            metavar="LIST", help="Such as raw,snv,log1_R,sg.q.*.1. All 26 by default.", show_default=False
        ),
    ] = "*",
    rank_by: Annotated[
        str, typer.Option(metavar="SCORE", help="rpiq, r2, r2_pearson, rmse or bias.")
    ] = "rpiq",
    rank_on: Annotated[
        str, typer.Option(metavar="SET", help="validation or cross_validation.")
    ] = "validation",
    top: Annotated[int | None, typer.Option(min=1, help="Rows to print: 10, or all as JSON.")] = None,
    test_set: Annotated[
        bool, typer.Option(help="From 100 samples on, keep a fifth to test the winner.")
    ] = True,
    where: Where = None,
    group_by: Annotated[str, typer.Option(metavar="FIELD", help="Keep samples that share it together.")] = "",
    seed: Annotated[int, typer.Option(help="Draws the splits, folds and forests.")] = 0,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = "",
    cores: Annotated[int | None, typer.Option(min=1, help="Use no more cores than this.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write every row and statistic to .csv or .xlsx.")] = None,
    save: Annotated[int | None, typer.Option(min=1, metavar="RANK", help="Save this row as a model.")] = None,
    name: Annotated[str, typer.Option(help="The saved model's name.")] = "",
    as_json: AsJson = False,
) -> None:
    """Rank every pre-treatment with every model. A run that was stopped resumes."""
    from analysis.comparison.leaderboard import Ranking
    from analysis.comparison.runner import Plan
    from analysis.errors import UserError
    from projects.comparing import prepare_comparison, run_comparison, save_candidate
    from projects.models import model_label
    from projects.store import Project
    from projects.tables import write_table

    ranking = Ranking.parse({"by": rank_by.lower(), "on": rank_on.lower()} | ({"top": top} if top else {}))
    plan = Plan.parse(
        {
            "pretreatments": pretreatments.split(","),
            "models": models.split(","),
            "keeps_test_set": test_set,
            "where": terminal.conditions(where),
            "group_by": group_by,
            "seed": seed,
        }
    )
    if name and not save:
        raise UserError("--name names a saved model. Add --save 1 to save the winner.")
    with Project.open(path, read_only=not save) as project:
        comparison = prepare_comparison(project, property_name, plan)
        for text in comparison.dataset.notes:
            terminal.note(text)
        leaderboard = run_comparison(
            comparison, ranking, terminal.progress(), scheduler=scheduler, cores=cores
        )
        ranked = leaderboard.ranked(ranking)
        for row in ranked:
            if row.failure and (as_json or ranked[0].failure):
                terminal.note(f"{row.candidate.name} failed: {row.failure}")
        if ranked[0].failure:
            raise UserError("Every combination failed.")
        if as_json:
            terminal.note(leaderboard.verdict(ranking, comparison.dataset.unit))
            terminal.print_json([row.as_json() for row in (leaderboard.shown(ranking) if top else ranked)])
        else:
            terminal.print_table(leaderboard.table(ranking, comparison.dataset.unit))
        if out:
            write_table(out, leaderboard.full_table(ranking))
        if save:
            if save > len(ranked) or ranked[save - 1].failure:
                raise UserError(f"There is no row of rank {save} to save.")
            saved = save_candidate(project, comparison, ranked[save - 1].candidate, name, terminal.progress())
            terminal.note(f"Saved the model {model_label(saved)}.")
