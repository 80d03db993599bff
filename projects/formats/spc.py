"""Galactic (GRAMS) SPC files: the new format in either byte order, and the old one."""

from collections.abc import Iterator

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats
from projects.formats.batch import Found, Label, check_shape
from projects.formats.meaning import KUBELKA_MUNK, quantity_in, scale_in, unit_in
from projects.formats.parts import CUT_SHORT, array, require, text_at, time_of, unpack

NAME = "SPC"
_SHORT_VALUES, _MULTIPLE, _OWN_LABELS, _OWN_AXES, _LISTED_AXIS = 0x01, 0x04, 0x20, 0x40, 0x80
_NEW, _NEW_BIG_ENDIAN, _OLD = 0x4B, 0x4C, 0x4D
_FLOATS = -128  # In place of an exponent.
_SUBHEADER_BYTES = 32
_AXES = {
    0: None, 1: "cm-1", 2: "µm", 3: "nm", 4: "time (s)", 5: "time (min)", 6: "frequency (Hz)", 9: "mass",
    10: "chemical shift (ppm)", 13: "Raman shift", 14: "energy (eV)", 15: None, 16: "diode number",
    17: "channel number", 22: "point number",
}  # fmt: skip
_QUANTITIES = {
    0: None, 1: "an interferogram", 2: "absorbance", 3: KUBELKA_MUNK, 4: "counts", 10: "absorbance", 11: None,
    12: "intensity", 128: "transmittance", 129: "reflectance", 130: "a single beam", 131: "emission",
}  # fmt: skip


def recognises(head: bytes) -> bool:
    return len(head) > 32 and head[1] in (_NEW, _NEW_BIG_ENDIAN, _OLD) and b"\0\0" in head[4:256]


def _values(data: bytes, at: int, count: int, exponent: int, order: str) -> tuple[Floats, int]:
    """One subfile's values, and where they end. Whole numbers are fractions of 2 ** exponent."""
    if exponent == _FLOATS:
        return array(f"{order}f4", data, at, count), at + 4 * count
    if not -128 < exponent < 128:
        raise UserError(CUT_SHORT)
    if data[0] & _SHORT_VALUES:
        return array(f"{order}i2", data, at, count) * 2.0 ** (exponent - 16), at + 2 * count
    whole = array(f"{order}i4", data, at, count)
    if data[1] == _OLD:  # It has the high 16 bits first.
        whole = whole.view("<u2").reshape(-1, 2)[:, ::-1].copy().view("<i4").ravel()
    return whole * 2.0 ** (exponent - 32), at + 4 * count


def _old_subfiles(data: bytes) -> Iterator[tuple[Floats, Floats]]:
    exponent, stated_count, first, last = unpack("<h3f", data, 2)
    count = int(stated_count) if np.isfinite(stated_count) else 0
    check_shape(1, count)
    positions, at = np.linspace(first, last, count), 224
    while at == 224 or (data[0] & _MULTIPLE and at < len(data)):
        own = unpack("<xb", data, at)[0] if data[0] & _MULTIPLE else exponent
        values, at = _values(data, at + _SUBHEADER_BYTES, count, own, "<")
        yield positions, values


def _new_subfiles(data: bytes, order: str) -> Iterator[tuple[Floats, Floats]]:
    flags = data[0]
    exponent, count, first, last, subfile_count = unpack(f"{order}bI2dI", data, 3)
    subfile_count = subfile_count if flags & _MULTIPLE else 1
    require(data, 512, _SUBHEADER_BYTES * subfile_count)
    at, directory = 512, count if flags & _OWN_AXES else 0
    positions: Floats
    if not flags & _OWN_AXES:
        check_shape(subfile_count, count)
        positions = np.linspace(first, last, count)
        if flags & _LISTED_AXIS:
            positions, at = array(f"{order}f4", data, at, count), at + 4 * count
    room = len(data)
    for index in range(subfile_count):
        if directory:
            at = unpack(f"{order}I", data, directory + 12 * index)[0]
        own, own_count = unpack(f"{order}xb14xI12x", data, at)
        at += _SUBHEADER_BYTES
        if flags & _OWN_AXES:
            check_shape(1, count := own_count)
            positions, at = array(f"{order}f4", data, at, count), at + 4 * count
            if (room := room - 4 * count) < 0:  # The directory names one stretch many times.
                raise UserError(CUT_SHORT)
        use_own = flags & _MULTIPLE and exponent != _FLOATS
        values, at = _values(data, at, count, own if use_own else exponent, order)
        yield positions, values


def read(data: bytes) -> list[Found]:
    require(data, 0, 256)
    order = ">" if data[1] == _NEW_BIG_ENDIAN else "<"
    if data[1] == _OLD:
        axis_code, quantity_code, year, *rest = unpack("<2BH4B", data, 16)
        time, instrument, labels_at = time_of(year & 0xFFF if year & 0xFFF > 1900 else 0, *rest), "", 194
        subfiles = _old_subfiles(data)
    else:
        axis_code, quantity_code, stamp = unpack(f"{order}2B2xI", data, 28)
        time = time_of(stamp >> 20, stamp >> 16 & 15, stamp >> 11 & 31, stamp >> 6 & 31, stamp & 63)
        instrument, labels_at = text_at(data, 45, 9), 218
        subfiles = _new_subfiles(data, order)
    unit = _AXES.get(axis_code, f"of type {axis_code}")
    quantity = _QUANTITIES.get(quantity_code, f"values of type {quantity_code}")
    scale = scale_in("%" if quantity_code == 11 else "")
    if data[0] & _OWN_LABELS or axis_code == 15:
        x_label, y_label, *_ = [*data[labels_at : labels_at + 30].decode("latin-1").split("\0"), ""]
        unit, quantity = unit_in(x_label) or unit, quantity_in(y_label) or quantity
        unit, scale = x_label if "raman" in x_label.lower() else unit, scale or scale_in(y_label)
    return [
        Found(positions, values, [Label(time=time, instrument=instrument)], unit, quantity, scale)
        for positions, values in subfiles
    ]
