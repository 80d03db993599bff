"""ASD ViewSpec exports: a column for each file, holding either values or "wavelength, value" pairs."""

import re
from dataclasses import replace

from analysis.errors import UserError
from projects.formats import columns
from projects.formats.batch import Found
from projects.formats.parts import CUT_SHORT
from projects.tables import TextTable

NAME = "ASD ViewSpec"
_SUFFIX = re.compile(r"\.asd(\.[a-z]{3})*$", re.IGNORECASE)
_QUANTITIES = {".ref": "reflectance", ".rad": "radiance", ".irr": "irradiance"}


def recognises(table: TextTable) -> bool:
    return len(table.headers) > 1 and all(_SUFFIX.search(header) for header in table.headers[1:])


def _unpaired(table: TextTable) -> TextTable:
    records: list[str | list[str]] = []
    for line, row in zip(table.lines, table.rows, strict=True):
        pairs = [cell.split(", ") for cell in row[1:]]
        if any(len(pair) != 2 or pair[0] != pairs[0][0] for pair in pairs):
            raise UserError(f"Line {line} does not have one wavelength for all its spectra. {CUT_SHORT}")
        records.append([pairs[0][0], *(value for _, value in pairs)])
    return replace(table, records=records)


def read(table: TextTable) -> list[Found]:
    if table.records and ", " in table.cells(0)[1]:
        table = _unpaired(table)
    suffixes = {header[-4:].lower() for header in table.headers[1:]}
    names = [_SUFFIX.sub("", header) for header in table.headers[1:]]
    [found] = columns.read(replace(table, headers=["Wavelength (nm)", *names]))
    found.states_ids = False
    found.quantity = _QUANTITIES.get(*suffixes) if len(suffixes) == 1 else None
    about = " ".join(" ".join(row) for row in table.titles)
    found.joins = tuple(sorted({float(nm) for nm in re.findall(r"Join between .{,20}? was (\d+) nm", about)}))
    return [found]
