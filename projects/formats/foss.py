"""FOSS NIRSystems (WinISI) .nir and .cal files. A .cal file also holds reference values."""

import math
from datetime import UTC, datetime

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats, Quantity
from projects.formats.batch import Found, Label, check_shape
from projects.formats.meaning import without_overlaps
from projects.formats.parts import CUT_SHORT, array, require, single, text_at, unpack

NAME = "FOSS"
_FIRST_RECORD = 896
_SAMPLE_HEADER_BYTES = 256
_MAX_CONSTITUENTS, _MAX_SEGMENTS = 32, 7
_EVENLY_SPACED = 1


def recognises(head: bytes) -> bool:
    """It has no signature, but its header gives the number of bands twice."""
    if len(head) < 204 or head[0] not in (1, 2):
        return False
    segment_count, *counts = unpack("<21H", head, 160)
    return 0 < sum(counts[:segment_count]) == unpack("<H", head, 6)[0]


def _segments(data: bytes) -> list[Floats]:
    segment_count, *counts, spacing = unpack("<22H", data, 160)
    if spacing != _EVENLY_SPACED or segment_count > _MAX_SEGMENTS:
        raise UserError("It comes from a filter instrument, whose wavelengths the file does not list.")
    waves = [single(number) for number in unpack("<14f", data, 204)]
    return [waves[at] + waves[7 + at] * np.arange(counts[at]) for at in range(segment_count) if counts[at]]


def read(data: bytes) -> list[Found]:
    kept_count, deleted_count, band_count, constituent_count = unpack("<4H", data, 2)
    check_shape(kept_count, band_count)
    if constituent_count > _MAX_CONSTITUENTS:
        raise UserError(CUT_SHORT)
    spectrum_bytes = 128 * math.ceil(band_count / 32)
    record_bytes = _SAMPLE_HEADER_BYTES + spectrum_bytes + 4 * _MAX_CONSTITUENTS
    require(data, _FIRST_RECORD, record_bytes * (kept_count + deleted_count))
    names = [text_at(data, 384 + 16 * at, 16) or f"constituent {at + 1}" for at in range(constituent_count)]
    instrument = f"FOSS {text_at(data, 151, 9).lstrip('0')}".strip()

    labels, rows = [], []
    for index in range(kept_count + deleted_count):
        at = _FIRST_RECORD + index * record_bytes
        if data[at + 15]:  # Deleted.
            continue
        label = Label(text_at(data, at, 13), instrument=instrument, operator=text_at(data, at + 180, 32))
        if seconds := unpack("<I", data, at + 214)[0]:
            label.time = datetime.fromtimestamp(seconds, UTC).isoformat()
        amounts = unpack(f"<{constituent_count}f", data, at + _SAMPLE_HEADER_BYTES + spectrum_bytes)
        # WinISI writes zero for a value that was not measured.
        label.values = {
            name: single(amount)
            for name, amount in zip(names, amounts, strict=True)
            if amount and math.isfinite(amount)
        }
        labels.append(label)
        rows.append(array("<f4", data, at + _SAMPLE_HEADER_BYTES, band_count))
    check_shape(len(rows), band_count)

    segments = _segments(data)
    kept, _ = without_overlaps(positions := np.concatenate(segments))
    ends = np.cumsum([len(segment) for segment in segments[:-1]], dtype=int)
    found = Found(positions[kept], np.array(rows)[:, kept], labels, "nm", states_ids=True)
    found.joins = tuple(positions[:end][kept[:end]][-1] for end in ends if kept[:end].any())
    found.usual_quantity, found.units = Quantity.ABSORBANCE, dict.fromkeys(names, "")
    if any(len(label.values) < len(names) for label in labels):
        found.notes.append("Reference values of zero mean “not measured” in WinISI, and stay empty.")
    return [found]
