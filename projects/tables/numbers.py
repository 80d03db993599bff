"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([., '’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)([.,])[0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_EMPTY = {"", "na", "n/a", "n.a.", "nan", "#n/a", "null", "none", "-", "–", "—", "."}


class SheetNumber(str):
    """A spreadsheet's numeric cell. Its point is a decimal point, whatever the cells of text use."""


class SheetPercent(SheetNumber):
    """One that the spreadsheet shows as a percentage: it holds 0.25, and the user sees 25%."""


def as_shown(cell: str) -> str:
    return f"{100 * float(cell):.13g}%" if isinstance(cell, SheetPercent) else cell


def without_percent(cell: str) -> str:
    """The 25 of 25%. Any other cell stays as it is."""
    if isinstance(cell, SheetPercent):
        return SheetNumber(as_shown(cell)[:-1])
    number = cell.removesuffix("%").rstrip() if cell.endswith("%") else ""
    return number if number and parse_number(number) is not None else cell


def _tidy(text: str) -> str:
    text = text.strip()
    if text.isascii() or any(unicodedata.category(letter) == "No" for letter in text):
        return text  # Normalising would turn 10² into 102.
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def parse_number(text: str, decimal: str = "") -> float | None:
    """The finite number that `text` spells, or None. Takes 1.5, 1,5, 1e-3, 1 234,5 and 1,234.5.

    The mark in 1,234 and 1.234 is a decimal mark, unless `decimal` says that the other one is.
    """
    if isinstance(text, SheetNumber):
        return float(text)
    text = _tidy(text)
    if _PLAIN.fullmatch(text) and not (decimal and ambiguous_mark(text) not in ("", decimal)):
        number = float(text.replace(",", "."))
    elif grouped := _GROUPED.fullmatch(text):
        number = float(text.replace(grouped[1], "").replace(",", "."))
    else:
        return None
    return number if math.isfinite(number) else None


def ambiguous_mark(text: str) -> str:
    """The mark of a number such as 1,234, where it may part thousands or decimals."""
    match = None if isinstance(text, SheetNumber) else _AMBIGUOUS.fullmatch(_tidy(text))
    return match[1] if match else ""


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    marks: set[str] = set()
    for cell in cells:
        text = _tidy(cell)
        if isinstance(cell, SheetNumber) or _AMBIGUOUS.fullmatch(text):
            continue
        if _PLAIN.fullmatch(text):
            marks.update(mark for mark in ".," if mark in text)
        elif (grouped := _GROUPED.fullmatch(text)) and grouped[2]:
            marks.add(grouped[2])
    return marks


def is_empty(text: str) -> bool:
    """Whether a cell only says that there is no value. "n.d." says more, so it is not empty."""
    return text.lower() in _EMPTY


def number_text(number: float, decimal: str = ".") -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number)).removesuffix(".0").replace(".", decimal)
