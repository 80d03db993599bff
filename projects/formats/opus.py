"""Bruker OPUS files: a directory of blocks, in which each spectrum has a block of parameters."""

from typing import Any, NamedTuple

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats
from projects.formats.batch import Found, Label, check_shape
from projects.formats.meaning import KUBELKA_MUNK, ratio
from projects.formats.parts import CUT_SHORT, array, require, text_at, time_in, unpack

NAME = "Bruker OPUS"
MAX_BLOCKS = 1000
# A block's type has, from its lowest bit: part (2), channel (2), parameters (6), data (7), derivative (2),
# and form (3).
_SAMPLE, _REFERENCE, _RESULT = 1, 2, 3
_DATA_PARAMETERS = 1 << 4
_PLAIN, _SERIES, _COMPACT = 0, 2, 4
_SINGLE_CHANNEL = 1
# In order of preference. ATR is absorbance that was corrected for the depth of penetration.
_RESULTS = {
    4: "absorbance", 12: "reflectance", 5: "transmittance", 15: "absorbance", 16: "absorbance",
    6: KUBELKA_MUNK, 10: "Raman intensity",
}  # fmt: skip
_AXES = {"WN": "cm-1", "MI": "µm", "NM": "nm", "PNT": "points", "MIN": "time", "LGW": "log wavenumber"}


class _Block(NamedTuple):
    type: int
    size: int
    start: int

    @property
    def form(self) -> int:
        return self.type >> 19 & 7

    def holds(self, channel: int, kind: int) -> bool:
        wanted = channel << 2 | kind << 10
        return self.type & 0x7FFFC == wanted and self.form in (_PLAIN, _SERIES, _COMPACT)


def recognises(head: bytes) -> bool:
    return head.startswith(b"\x0a\x0a\xfe\xfe")


def _parameters(data: bytes, block: _Block) -> dict[str, Any]:
    values: dict[str, Any] = {}
    at = block.start
    while at + 8 <= block.start + block.size and len(values) < 500:
        key, kind, words = unpack("<3sxHH", data, at)
        if key == b"END" or not words:
            break
        number = {0: "<i", 1: "<d"}.get(kind)
        value = unpack(number, data, at + 8)[0] if number else text_at(data, at + 8, 2 * words)
        values[key.decode("latin-1")] = value
        at += 8 + 2 * words
    return values


def _rows(data: bytes, block: _Block, status: dict[str, Any]) -> Floats:
    count, dtype = status["NPT"], "<i4" if status.get("DPF") == 2 else "<f4"
    content = data[block.start : block.start + block.size]
    if block.form == _SERIES:
        total, first, data_bytes, info_bytes = unpack("<4x4I", content, 0)
        if data_bytes < 4 * count:
            raise UserError(CUT_SHORT)
        starts = range(first, len(content) - data_bytes + 1, data_bytes + info_bytes)[:total]
        check_shape(len(starts), count)
    else:
        starts = range(len(content) - 4 * count if block.form == _COMPACT else 0, len(content))[:1]
    return np.array([array(dtype, content, start, count) for start in starts], float) * status.get("CSF", 1)


def _spectrum(data: bytes, blocks: list[_Block], channel: int, kind: int) -> tuple[Floats, dict] | None:
    """Processing appends a block of the same kind, so the last one is what OPUS shows."""
    block = max((one for one in blocks if one.holds(channel, kind)), key=lambda one: one.start, default=None)
    if block is None:
        return None
    wanted = block.type | _DATA_PARAMETERS
    twins = [one for one in blocks if one.type == wanted] or [
        one for one in blocks if not (one.type ^ wanted) & 0x3FFFFF
    ]
    for twin in sorted(twins, key=lambda one: -one.start):
        status = _parameters(data, twin)
        numbers = [status.get("FXV"), status.get("LXV"), status.get("CSF", 1.0)]
        if not isinstance(status.get("NPT"), int) or not all(isinstance(one, float) for one in numbers):
            continue
        check_shape(1, status["NPT"])
        if 4 * status["NPT"] <= block.size:
            rows = _rows(data, block, status)
            if len(twins) == 1 or block.form == _SERIES or str(rows.max()) == str(status.get("MXY")):
                return rows, status
    raise UserError(f"Its spectrum has no matching axis. {CUT_SHORT}")


def _positions(status: dict[str, Any]) -> Floats:
    return np.linspace(status["FXV"], status["LXV"], status["NPT"])


def _result(data: bytes, blocks: list[_Block]) -> tuple[Floats, dict[str, Any], str | None]:
    for kind, quantity in _RESULTS.items():
        if result := _spectrum(data, blocks, _RESULT, kind):
            return *result, quantity
    sample = _spectrum(data, blocks, _SAMPLE, _SINGLE_CHANNEL)
    white = _spectrum(data, blocks, _REFERENCE, _SINGLE_CHANNEL)
    if not sample or not white:
        raise UserError("It holds no result spectrum, nor a sample and a background to make one from.")
    order = np.argsort(known := _positions(white[1]))
    background = np.interp(_positions(sample[1]), known[order], white[0][0, order], np.nan, np.nan)
    return ratio(sample[0], background), sample[1], None


def read(data: bytes) -> list[Found]:
    directory, _, block_count = unpack("<3I", data, 12)
    if block_count > MAX_BLOCKS:
        raise UserError(CUT_SHORT)
    entries = (unpack("<3I", data, directory + 12 * at) for at in range(block_count))
    blocks = [_Block(kind, 4 * words, start) for kind, words, start in entries if start]
    for block in blocks:
        require(data, block.start, block.size)
    rows, status, quantity = _result(data, blocks)
    about: dict[str, Any] = {}
    for kind in (0x20, 0xA0):  # The instrument's parameters, and the sample's.
        if described := [block for block in blocks if block.type & 0x3FFFFC == kind]:
            about |= _parameters(data, described[-1])
    date = str(status.get("DAT", ""))
    labels = [
        Label(
            time=time_in(f"{date} {status.get('TIM', '')}", "ymd" if date[:4].isdigit() else "dmy"),
            instrument=f"Bruker {about.get('INS', '')} {about.get('SRN', '')}".strip(),
            operator=str(about.get("CNM", "")),
            settings={"title": str(about.get("SNM", ""))},
        )
        for _ in rows
    ]
    unit = str(status.get("DXU", ""))
    found = Found(_positions(status), rows, labels, _AXES.get(unit, unit or None), quantity)
    if quantity is None:
        if found.unit in ("cm-1", "nm", "µm"):
            found.notes.append("It has no result spectrum, so the sample was divided by the background.")
        found.scale, found.is_ratio = "fraction", True
    return [found]
