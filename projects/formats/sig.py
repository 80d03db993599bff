"""Spectra Vista (SVC, GER) .sig files: wavelength, reference, target, and reflectance in percent."""

import re

from analysis.errors import UserError
from projects.formats.batch import Found, Label
from projects.formats.meaning import without_overlaps
from projects.formats.parts import CUT_SHORT, header_values, lines_of, number_columns, time_in

NAME = "SVC"
# The header has no count of bands, so a file that ends early is known by its model's range.
_LAST_NM = {"HR-1024": 2400, "HR-768": 2400, "HR-640": 2400, "HR-512": 1000}


def recognises(head: bytes) -> bool:
    return bool(re.search(rb"\*\*\* ?(Spectra Vista SIG|GER SIGNATURE)", head[:80], re.IGNORECASE))


def read(data: bytes) -> list[Found]:
    lines = lines_of(data)
    start = next((at for at, line in enumerate(lines) if re.fullmatch(r"data\s*=\s*", line)), None)
    if start is None:
        raise UserError(CUT_SHORT)
    header = header_values(lines[:start], "=")
    columns = number_columns(lines[start + 1 :], start + 2)
    instrument = header.get("instrument", "")
    last_nm = next((nm for model, nm in _LAST_NM.items() if re.search(rf"{model}i?\b", instrument)), 0)
    if len(columns) != 4 or columns[0, -1] < last_nm:
        raise UserError(CUT_SHORT)
    kept, joins = without_overlaps(columns[0])
    positions = columns[0][kept]
    if removed := re.search(r"Overlap: Remove @ (\d+),\s*(\d+)", header.get("factors", "")):
        joins = tuple(positions[positions <= int(nm)].max(initial=0) for nm in removed.groups())
    time = header.get("time", "").split(",")[-1]
    # The date follows the computer's language, and only the American form has AM or PM.
    label = Label(time=time_in(time, "mdy") if time.endswith("M") else "", instrument=f"SVC {instrument}")
    found = Found(positions, columns[3][kept], [label], "nm", "reflectance", "percent", joins=joins)
    if not kept.all():
        found.notes.append(
            f"Where detectors overlap, {(~kept).sum()} bands of the earlier one were left out."
        )
    return [found]
