"""ASD FieldSpec, LabSpec and TerraSpec files, versions 1 to 8."""

import re

import numpy as np

from analysis.errors import UserError
from projects.formats.batch import Found, Label, check_shape
from projects.formats.meaning import ratio
from projects.formats.parts import CUT_SHORT, array, require, single, text_at, time_of, unpack

NAME = "ASD"
HEADER_BYTES = 484
_NUMBER_FORMATS = {0: "<f4", 1: "<i4", 2: "<f8"}
_RATIOS = {1: "reflectance", 6: "transmittance", 8: "absorbance"}
_OTHERS = {0: "raw counts", 2: "radiance", 4: "irradiance"}


def recognises(head: bytes) -> bool:
    return bool(re.match(rb"ASD|asd|as[2-8]", head)) and b"\0" in head[:HEADER_BYTES]


def _require_the_rest(data: bytes, at: int, band_count: int) -> None:
    """A classifier, other variables and calibrations follow. They are not used, but show a cut file."""
    if at == len(data) or not b"as6" <= data[:3] <= b"as8":
        return
    at += 2
    for _ in range(20):
        at += 2 + unpack("<H", data, at)[0]
    constituent_count = unpack("<H2x", data, at)[0]
    if not constituent_count and data[:3] != b"as6":
        variable_count, calibration_count = unpack("<2xH4xB", data, at + 4)
        require(data, at + 13, 0 if variable_count else calibration_count * (29 + 8 * band_count))


def read(data: bytes) -> list[Found]:
    kind, first_nm, step_nm, number_format, band_count = unpack("<B4xffB4xH", data, 186)
    check_shape(1, band_count)
    if number_format not in _NUMBER_FORMATS:
        raise UserError(CUT_SHORT)
    values = array(_NUMBER_FORMATS[number_format], data, HEADER_BYTES, band_count)
    second, minute, hour, day, month, year = unpack("<6h", data, 160)
    integration_time_ms, serial = unpack("<I6xH", data, 390)
    label = Label(
        time=time_of(year + 1900, month + 1, day, hour, minute, second),
        instrument=f"ASD {serial}",
        settings={"integration_time_ms": integration_time_ms},
    )
    if comment := text_at(data, 3, 157):
        label.settings["comment"] = comment
    positions = np.round(single(first_nm) + single(step_nm) * np.arange(band_count), 6)
    found = Found(positions, values, [label], "nm", _RATIOS.get(kind), "fraction")
    found.joins = tuple(map(single, unpack("<2f", data, 444)))

    end = HEADER_BYTES + values.nbytes
    if not data.startswith(b"ASD"):
        # From version 2, the spectrum is counts, whatever the program displayed, and the white follows.
        has_white, description_bytes = unpack("<H16xH", data, end)
        white = array(values.dtype.str, data, end + 20 + description_bytes, band_count)
        _require_the_rest(data, end + 20 + description_bytes + white.nbytes, band_count)
        if (white > 0).mean() > 0.5:
            found.values = ratio(values, white)
            found.quantity = "transmittance" if kind == 6 else "reflectance"
            found.notes.append("The counts were divided by the stored white reference.")
            if not has_white:
                found.notes.append("The file does not mark its stored white as taken. Check the spectrum.")
    if found.quantity is None:
        found.quantity = f"{_OTHERS.get(kind, 'values of an unknown kind')} with no white reference"
    return [found]
