"""What the commands share: arguments, notes and progress on standard error, and output."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import UserError
from analysis.progress import Progress

if TYPE_CHECKING:
    from analysis.charts import Table

ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's .h5 file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PropertyName = Annotated[str, typer.Option("--property", help="The property to predict.")]
ModelName = Annotated[str, typer.Option("--model", help="A saved model's name.")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="FIELD=VALUE", help="Use only these scans. May be repeated.")
]
PROGRESS_INTERVAL_S = 2.0


def note(text: str) -> None:
    print(text, file=sys.stderr)


def progress() -> Progress:
    """Prints a line now and then, so quick work stays silent."""
    last_s = time.monotonic()

    def report(fraction: float, text: str) -> None:
        nonlocal last_s
        if time.monotonic() - last_s >= PROGRESS_INTERVAL_S:
            last_s = time.monotonic()
            note(f"{fraction:4.0%} {text}")

    return Progress(report)


def conditions(where: list[str] | None) -> dict[str, str]:
    for condition in where or []:
        if "=" not in condition:
            raise UserError(f"Write {condition!r} as FIELD=VALUE, such as state=air_dry.")
    pairs = (condition.split("=", 1) for condition in where or [])
    return {field.strip(): value.strip() for field, value in pairs}


def print_json(value: Any) -> None:
    """NaN is printed as null."""
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_table(table: "Table") -> None:
    from analysis.charts import cell_text

    rows = [table.headers, *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(table.title)
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    if table.caption:
        print(table.caption)
