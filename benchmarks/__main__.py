"""Finds the benchmarks, runs those named, and prints their figures."""

import pkgutil
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from typing import Annotated

import typer

import benchmarks
from analysis.charts import Table
from benchmarks.harness import AnswersDiffer, Result
from benchmarks.inputs import source
from cli.terminal import AsJson, note, print_json, print_table

COLUMNS = ("id", "ours_s", "peer", "peer_s", "ratio", "cpu_ratio", "target", "note")


def declared(listing: str) -> dict[str, Callable[[], Result | None]]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = [import_module(f"benchmarks.{name}") for name in names]
    return {case: run for module in modules for case, run in getattr(module, listing, {}).items()}


def main(
    ids: Annotated[list[str] | None, typer.Argument(help="IDs, or the start of several: shape.")] = None,
    as_json: AsJson = False,
) -> None:
    """Time Loamlight against its peers, and check that the answers agree."""
    usual = declared("CASES")
    known = usual | declared("ON_REQUEST")
    chosen = []
    for wanted in ids or usual:
        matches = [wanted] if wanted in known else [case for case in known if case.startswith(f"{wanted}-")]
        if not matches:
            raise typer.BadParameter(f"There is no {wanted!r}. Choose from: {', '.join(known)}.")
        chosen += matches
    note(f"Generated input is {source()}.")
    rows, failed = [], False
    for case in chosen:
        note(f"Running {case}")
        try:
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                result = known[case]()
        except AnswersDiffer as error:
            note(f"Error: in {case}, {error}.")
            result, failed = None, True
        if result:
            note(f"{case} took {result.ours_s:.3g} s")
            rows.append({"id": case, **asdict(result), "ratio": result.ratio, "cpu_ratio": result.cpu_ratio})
    if as_json:
        print_json(rows)
    elif rows:
        cells = tuple(tuple(row[column] for column in COLUMNS) for row in rows)
        print_table(Table("Seconds, and how many times faster than the fastest peer", COLUMNS, cells))
    raise typer.Exit(failed)


if __name__ == "__main__":
    (app := typer.Typer(pretty_exceptions_enable=False, add_completion=False)).command()(main)
    app()
