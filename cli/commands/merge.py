from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import UserError
from cli.terminal import ProjectPath, note, print_table, progress

app = typer.Typer()


class Keep(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"
    BOTH = "both"


@app.command()
def merge(
    path: ProjectPath,
    other_path: Annotated[Path, typer.Argument(metavar="OTHER", help="The project to take from.")],
    keep: Annotated[
        Keep | None,
        typer.Option(help="Settles all conflicts. 'both' keeps two samples that share an ID apart."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would happen.")] = False,
) -> None:
    """Merge another project into this one, without duplicates. Conflicts are shown first."""
    from projects import merging
    from projects.store import Project

    with Project.open(path, read_only=dry_run) as project, Project.open(other_path, read_only=True) as other:
        plan = merging.plan_merge(project, other, progress=progress())
        for table in (plan.update_table(), plan.conflict_table()):
            if table.rows:
                print_table(table)
        choices = {conflict.key: merging.Choice(keep) for conflict in plan.conflicts} if keep else {}
        if dry_run:
            plan = merging.plan_merge(project, other, choices) if choices else plan
        elif plan.conflicts and not keep:
            raise UserError(
                "Nothing was merged, because of the conflicts above. Add --keep ours, theirs or both, "
                "or settle them one by one in the window."
            )
        else:
            plan = merging.merge(project, other, choices, progress())
    for text in plan.notes:
        note(text)
    print(f"{'Not merged yet' if dry_run else 'Merged'}. {plan.summary()}")
