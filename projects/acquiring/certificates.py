"""The white panel's certificate that a project measures with."""

from pathlib import Path

import numpy as np

from analysis.errors import UserError
from instrument.referencing import Certificate
from projects.acquiring.raw import add_certificate, stored_certificate
from projects.records import Entry
from projects.store import Project
from projects.tables import parse_number, read_table
from projects.tables.reader import header_key, naming

ENTRY_KIND = "certificate_in_use"


def read_certificate(path: Path, serial: str = "", date: str = "") -> Certificate:
    """A table whose first two columns are wavelength in nm and reflectance, with or without a header."""
    table = read_table(path)
    rows = [row[:2] for row in [table.headers, *table.rows] if row[1:]]
    if rows and header_key(rows[0][1]).startswith(("wave", "wellen", "nm")):
        rows = [row[::-1] for row in rows]
    rows = [row for row in rows if parse_number(row[0]) is not None]
    with naming(path):
        wavelengths = table.numbers([row[0] for row in rows], "the wavelengths")
        # No reflectance reaches a thousand, so any mark in it is a decimal mark.
        values = [parse_number(row[1].rstrip("% ")) for row in rows]
        if None in values:
            wavelength, cell = rows[values.index(None)]
            raise UserError(f"The reflectance at {wavelength} nm is {cell!r}, which is no number.")
        return Certificate.from_columns(np.array(wavelengths, float), np.array(values, float), serial, date)


def certificate_in_use(project: Project) -> Certificate | None:
    entries = project.entries.by(ENTRY_KIND)
    return stored_certificate(project, entries[-1].value) if entries else None


def set_certificate(project: Project, certificate: Certificate | None) -> None:
    with project.edit(f"{'Load' if certificate else 'Drop'} the panel's certificate", undoable=False) as edit:
        edit.delete(*project.entries.by(ENTRY_KIND))
        if certificate:
            add_certificate(edit, project, certificate)
            edit.put(Entry(kind=ENTRY_KIND, name="white panel", value=certificate.uuid))
