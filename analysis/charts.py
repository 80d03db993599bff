"""What a method has to show, as data that both the window and the reports can draw."""

import math
from dataclasses import dataclass

from analysis.frozen import Frozen
from analysis.spectra import Floats


@dataclass(frozen=True, eq=False)
class Series(Frozen, kind="series"):
    """`style` is "line", "points", "bars" or "guide" (a quiet dashed line). Points may name their samples."""

    label: str
    x: Floats
    y: Floats
    style: str = "line"
    sample_ids: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Chart(Frozen, kind="chart"):
    """Axis labels carry their units. `x_marks` and `y_marks` are labelled lines, such as a limit."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    x_marks: tuple[tuple[str, float], ...] = ()
    y_marks: tuple[tuple[str, float], ...] = ()
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Table(Frozen, kind="table"):
    """Cells are text, numbers, or None where there is no value."""

    title: str
    headers: tuple[str, ...]
    rows: tuple[tuple[str | float | None, ...], ...]
    caption: str = ""


Exhibit = Chart | Table


def cell_text(cell: str | float | None) -> str:
    """A table's cell for reading: four significant digits, and a dash for no value."""
    if isinstance(cell, str | int):
        return str(cell)
    if cell is None or not math.isfinite(cell):
        return "–"
    return f"{cell:.0f}" if 1e4 <= abs(cell) < 1e9 else f"{cell:.4g}"


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
