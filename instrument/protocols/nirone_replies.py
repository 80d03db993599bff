"""The text replies of a NIRONE sensor. Lines end in CR, LF or both, and most of their wording is unknown."""

import math
import re

from instrument.protocols import Garbled, text_field


def line_with(part: bytes, received: bytes) -> str | None:
    """The first whole line that holds `part`, in either case. Empty lines do not count."""
    *lines, _unfinished = re.split(rb"[\r\n]", received)
    return next((text_field(line) for line in lines if line.strip() and part in line.lower()), None)


def value_of(line: str) -> str:
    """What follows the colon in `label: value`."""
    return line.rpartition(":")[2].strip()


def number_in(line: str) -> float:
    found = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*[A-Za-z]*", value_of(line))
    if not found or not math.isfinite(number := float(found[1])):
        raise Garbled(f"no number in {line[:40]!r}")
    return number
