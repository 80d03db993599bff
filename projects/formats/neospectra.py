"""Si-Ware NeoSpectra CSV: a row for each scan, with the scanner's own columns first."""

from dataclasses import replace

import numpy as np

from analysis.spectra import Quantity
from projects.formats import rows
from projects.formats.batch import Found
from projects.tables import TextTable
from projects.tables.reader import header_key

NAME = "NeoSpectra"
_OURS = {"deviceid": "instrument", "createdatutc": "scan_time", "createdby": "operator"}


def recognises(table: TextTable) -> bool:
    return all(table.find(name) is not None for name in ("Sample Name", "Device Id"))


def read(table: TextTable) -> list[Found]:
    spectra = rows.read(replace(table, headers=[_OURS.get(header_key(one), one) for one in table.headers]))
    for found in spectra:
        # The scanner covers 1350-2550 nm, which is 3920-7400 cm⁻¹. Its program numbers repeated names.
        found.unit, found.states_ids = "cm-1" if found.positions.max() > 3000 else "nm", False
        if np.mean(found.values > 3) > 0.5:
            found.usual_quantity = Quantity.REFLECTANCE
    return spectra
