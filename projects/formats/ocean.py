"""Ocean Optics text from SpectraSuite, OceanView, OOIBase32 and Jaz, in any language."""

import re

from analysis.errors import UserError
from projects.formats.batch import Found, Label
from projects.formats.meaning import unit_in
from projects.formats.parts import CUT_SHORT, header_values, lines_of, number_columns, require_bands

NAME = "Ocean Optics"


def recognises(head: bytes) -> bool:
    return bool(re.search(rb"(?:^|[\r\n])>>>>>[^\r\n]*<<<<<", head))


def read(data: bytes) -> list[Found]:
    lines = lines_of(data)
    markers = [at for at, line in enumerate(lines) if line.startswith(">>>>>")]
    if not markers:
        raise UserError(CUT_SHORT)
    start, stop, *_ = [*markers, len(lines)]
    header = header_values(lines[:start], ":")
    # Jaz names its columns: wavelength, dark, reference, sample and processed.
    names = lines[start + 1].split() if start + 1 < stop else []
    names = names if names[:1] == ["W"] else []
    start += 2 if names else 1
    columns = number_columns(lines[start:stop], start + 1, ends_file=stop == len(lines))
    if len(columns) != (len(names) or 2):
        raise UserError(f"It has {len(columns)} columns. Save each spectrum as a file with two columns.")
    require_bands(columns.shape[1], next((text for key, text in header.items() if "pixel" in key), None))

    mode = header.get("xaxis mode", "Wavelengths")
    unit = "nm" if mode.lower().startswith("wavelength") else unit_in(mode) or mode.lower()
    serial = next((text for key, text in header.items() if re.match("e?spe[ck]tr.met", key)), "")
    label = Label(instrument=f"Ocean {serial}".strip(), operator=header.get("user", ""))
    found = Found(columns[0], columns[-1], [label], unit)
    if names and names[-1] != "P":
        found.quantity = "raw counts"
    return [found]
