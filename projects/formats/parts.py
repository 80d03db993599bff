"""What the readers of instruments' files share."""

import re
import struct
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.errors import UserError
from analysis.spectra import Floats
from projects.formats.batch import MAX_BANDS
from projects.tables import parse_number, source
from projects.tables.numbers import is_empty
from projects.tables.reader import clean

CUT_SHORT = "The file is cut short or damaged."
FEWEST_COMPARED_CELLS, COMPARED_CELLS = 10, 50


def require(data: bytes, offset: int, size: int) -> None:
    if offset < 0 or size < 0 or offset + size > len(data):
        raise UserError(CUT_SHORT)


def unpack(layout: str, data: bytes, offset: int) -> tuple[Any, ...]:
    require(data, offset, struct.calcsize(layout))
    return struct.unpack_from(layout, data, offset)


def array(dtype: str, data: bytes, offset: int, count: int) -> NDArray[Any]:
    require(data, offset, count * np.dtype(dtype).itemsize)
    return np.frombuffer(data, dtype, count, offset)


def text_at(data: bytes, offset: int, size: int) -> str:
    """Instruments' programs write Windows text, ended by a zero byte."""
    return clean(data[offset : offset + size].partition(b"\0")[0].decode("cp1252", "replace"))


def single(number: float) -> float:
    """A single-precision number as it was typed: 1.19, not 1.190000057."""
    return float(str(np.float32(number)))


def time_of(year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0) -> str:
    """By the instrument's clock, whose time zone is unknown. Empty if it is no date."""
    try:
        return datetime(year, month, day, hour, minute, second).isoformat()
    except (ValueError, OverflowError):
        return ""


def time_in(text: str, order: str) -> str:
    """`order` names the places of year, month and day, such as "mdy"."""
    match = re.search(r"(\d{1,4})[/.-](\d\d?)[/.-](\d{1,4})\D+(\d\d?):(\d\d):(\d\d)[.\d]*\s*([AP]M)?", text)
    if not match:
        return ""
    date = dict(zip(order, map(int, match.groups()[:3]), strict=True))
    hour = int(match[4]) % 12 + 12 * (match[7] == "PM") if match[7] else int(match[4])
    year = date["y"] if date["y"] > 99 else date["y"] + (2000 if date["y"] < 70 else 1900)
    return time_of(year, date["m"], date["d"], hour, int(match[5]), int(match[6]))


def lines_of(data: bytes) -> list[str]:
    return source.split_lines(source.decode(data))


def header_values(lines: list[str], mark: str) -> dict[str, str]:
    pairs = (line.partition(mark) for line in lines)
    return {key.strip().lower(): clean(value) for key, found, value in pairs if found}


def band_value(text: str) -> float | None:
    """NaN where the instrument gave no value, and None for what is no number."""
    number = parse_number(text)
    if number is None and (
        is_empty(text.strip()) or re.fullmatch(r"(?i)\s*[+-]?(inf|infinity|∞|\?)\s*", text)
    ):
        return np.nan
    return number


def require_last_value(cells: Sequence[str], line: int) -> None:
    """For a text with no line end after `cells`, where 0.4 may be what is left of 0.4567."""
    *before, last = (len(cell.strip()) for cell in cells[-COMPARED_CELLS:])
    if len(before) >= FEWEST_COMPARED_CELLS and last < min(before):
        raise UserError(
            f"Line {line} stops at {cells[-1]!r}, which is shorter than the values before it. {CUT_SHORT} "
            "If that value is whole, add a line end after it."
        )


def number_columns(lines: list[str], first_line: int, ends_file: bool = True) -> Floats:
    """The columns of a block of numbers that are parted by blanks, with either decimal mark."""
    rows = [(at, line.replace(",", ".").split()) for at, line in enumerate(lines, first_line) if line.strip()]
    if not rows:
        raise UserError(CUT_SHORT)
    if len(rows) > MAX_BANDS:
        raise UserError(f"It has more than {MAX_BANDS:,} bands, the limit for a spectrum.")
    if lines[-1].strip() and ends_file:
        require_last_value([cells[-1] for _, cells in rows], rows[-1][0])
    try:
        return np.array([cells for _, cells in rows], dtype=float).T
    except ValueError:
        numbers = [[band_value(cell) for cell in cells] for _, cells in rows]
    for (at, _), row in zip(rows, numbers, strict=True):
        if None in row or len(row) != len(numbers[0]):
            raise UserError(f"Line {at} is not a row of {len(numbers[0])} numbers. {CUT_SHORT}")
    return np.array(numbers, dtype=float).T


def require_bands(count: int, stated: str | None) -> None:
    if count < (parse_number(stated or "") or 0):
        raise UserError(f"It has {count} of the {stated} bands that its header names. {CUT_SHORT}")
