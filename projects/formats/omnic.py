"""Thermo Nicolet OMNIC .spa files."""

from datetime import UTC, datetime, timedelta

import numpy as np

from analysis.errors import UserError
from projects.formats.batch import Found, Label, check_shape
from projects.formats.meaning import KUBELKA_MUNK
from projects.formats.parts import CUT_SHORT, array, require, text_at, unpack

NAME = "OMNIC"
_HEADER, _VALUES = 2, 3
_TEXTS_AND_INTERFEROGRAMS = (4, 27, 102, 103, 130)
_EPOCH = datetime(1899, 12, 31, tzinfo=UTC)
_AXES = {1: "cm-1", 2: "point number", 3: "nm", 4: "µm", 32: "Raman shift"}
_QUANTITIES = {
    11: "reflectance", 12: "absorbance", 15: "a single beam", 16: "transmittance", 17: "absorbance",
    20: KUBELKA_MUNK, 21: "reflectance", 22: "an interferogram", 26: "a photoacoustic signal",
    31: "Raman intensity",
}  # fmt: skip
_IN_PERCENT = (11, 16)


def recognises(head: bytes) -> bool:
    return head.startswith(b"Spectral Data File")


def read(data: bytes) -> list[Found]:
    entry_count, seconds = unpack("<HI", data, 294)
    blocks = {}
    for at in range(entry_count):
        key, start, size = unpack("<BxII", data, 304 + 16 * at)
        if key in (_HEADER, _VALUES, *_TEXTS_AND_INTERFEROGRAMS):
            require(data, start, size)
        if key in (_HEADER, _VALUES):
            if key in blocks:
                raise UserError("It is a group of spectra. In OMNIC, save each as a .spa file.")
            blocks[key] = start, size
    if len(blocks) < 2:
        raise UserError(CUT_SHORT)
    count, axis_code, quantity_code, first, last = unpack("<4xIB3xB3x2f", data, blocks[_HEADER][0])
    check_shape(1, count)
    start, size = blocks[_VALUES]
    if size != 4 * count:
        raise UserError(CUT_SHORT)
    time = (_EPOCH + timedelta(seconds=seconds)).isoformat() if seconds else ""
    return [
        Found(
            np.linspace(first, last, count),
            array("<f4", data, start, count),
            [Label(time=time, settings={"title": text_at(data, 30, 256)})],
            _AXES.get(axis_code, f"of type {axis_code}"),
            _QUANTITIES.get(quantity_code, f"values of type {quantity_code}"),
            "percent" if quantity_code in _IN_PERCENT else None,
        )
    ]
