"""The ways in which JCAMP-DX writes numbers."""

import re

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats
from projects.formats.parts import CUT_SHORT, band_value

# A letter stands for a sign and a first digit: of a value, a difference, or a count of repeats.
_VALUE = {letter: str(digit) for digit, letter in enumerate("@ABCDEFGHI")}
_VALUE |= {letter: str(-digit) for digit, letter in enumerate("abcdefghi", 1)}
_DIFFERENCE = {letter: str(digit) for digit, letter in enumerate("%JKLMNOPQR")}
_DIFFERENCE |= {letter: str(-digit) for digit, letter in enumerate("jklmnopqr", 1)}
_REPEAT = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}
# E is also a letter of the code, so an exponent needs its sign.
_TOKEN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][+-][0-9]+)?|[@%A-Za-s][0-9]*\.?[0-9]*|[^\s,;]")
_PLAIN_TOKEN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][+-]?[0-9]+)?|[^\s,;]")


def _number(token: str) -> float:
    try:
        return np.nan if token == "?" else float(token)
    except ValueError:
        raise UserError(f"{token[:20]!r} is not a number. {CUT_SHORT}") from None


def ordinates(lines: list[str], count: int, decimal_comma: bool) -> Floats:
    """The values of (X++(Y..Y)) lines, each of which starts with its position."""
    lines = [line.replace(",", ".") if decimal_comma else line for line in lines if line]
    compressed = any(re.search(r"[@%A-DF-Za-df-s]", line) for line in lines) or not any(
        re.search(r"[0-9]\s+[0-9+.-]", line) for line in lines
    )
    values: list[float] = []
    difference = None
    for line in lines:
        # After a difference, the next line starts with the last value again, as a check.
        is_check = difference is not None
        for token in (_TOKEN if compressed else _PLAIN_TOKEN).findall(line)[1:]:
            letter, digits = token[0], token[1:]
            if letter in _REPEAT and values:
                repeats = _number(_REPEAT[letter] + digits) - 1
                if len(values) + repeats > count:
                    raise UserError(f"It has more points than its header names. {CUT_SHORT}")
                last = values[-1]
                values.extend(last + (difference or 0) * step for step in range(1, int(repeats) + 1))
            elif letter in _DIFFERENCE and values:
                difference = _number(_DIFFERENCE[letter] + digits)
                values.append(values[-1] + difference)
            else:
                value, difference = _number(_VALUE.get(letter, letter) + digits), None
                if not is_check:
                    values.append(value)
                elif abs(value - values[-1]) > 1e-6 * max(1, abs(value)):
                    raise UserError(f"Its own check fails after point {len(values)}. {CUT_SHORT}")
            is_check = False
    return np.array(values)


def pairs(lines: list[str]) -> tuple[Floats, Floats]:
    """The positions and values of (XY..XY) lines."""
    text = "\n".join(lines)
    # Where commas are decimal marks too, as in "176,36, 32,5", a blank follows the one that separates.
    decimal_comma = (
        "." not in text and re.search(r"[0-9],[0-9]+,?[ \t]+-?[0-9]+,[0-9]", text) and ", " in text
    )
    cells = re.split(r",?[\s;]+" if decimal_comma else r"[,\s;]+", text)
    numbers = [band_value(cell) for cell in cells if cell]
    if None in numbers or len(numbers) % 2:
        raise UserError(f"Its points are not pairs of numbers. {CUT_SHORT}")
    return np.array(numbers[::2], dtype=float), np.array(numbers[1::2], dtype=float)
