"""The NIRscan's scan file and scan configuration, which are blocks in the "tpl" serialisation format."""

import math
import struct
from dataclasses import dataclass

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats
from instrument.protocols import Garbled, text_field

LAST_MIRROR_COLUMN = 853
GAINS = (1, 2, 4, 8, 16, 32, 64)
MOST_READINGS = 864
COLUMN_METHOD = 0

# Temperature of the detector, scan counter, wavelength coefficients, serial number, count of readings,
# first black reading, black period, gain.
HEADER = struct.Struct("<33xh4xI24x3d8sHBBB")
SECTION = struct.Struct("<BBHHH2x")
PLAIN_CONFIGURATION = struct.Struct("<BH8s40sHHBHH")


def _preamble(layout: str, lengths: tuple[int, ...], value_bytes: int) -> bytes:
    """All that comes before a block's values."""
    description = layout.encode() + b"\0" + struct.pack(f"<{len(lengths)}I", *lengths)
    return b"tpl\0" + struct.pack("<I", 8 + len(description) + value_bytes) + description


_HEADER_LAYOUT = "uc#cccccccjjvvu$(f#f#)c#vccc"
_PLAIN_LAYOUT = "cvc#c#vvcvv"
PLAIN_FILE = (
    (f"S({_HEADER_LAYOUT}{_PLAIN_LAYOUT}i#)", (20, 3, 3, 8, 8, 40, MOST_READINGS), 164 + 4 * MOST_READINGS),
)
SECTIONED_FILE = (
    (f"S({_HEADER_LAYOUT})", (20, 3, 3, 8), HEADER.size),
    ("S(cvc#c#vc)", (8, 40), 54),
    ("S(ccvvvv)#", (5,), 5 * SECTION.size),
    ("i#", (MOST_READINGS,), 4 * MOST_READINGS),
)


@dataclass(frozen=True)
class Section:
    """A column scan of one range. The width is in mirror columns."""

    start_nm: int
    end_nm: int
    width: int
    points: int

    def configuration(self) -> bytes:
        """As a plain configuration, with one repeat."""
        values = PLAIN_CONFIGURATION.pack(
            COLUMN_METHOD, 0, b"", b"Loamlight", self.start_nm, self.end_nm, self.width, self.points, 1
        )
        return _preamble(f"S({_PLAIN_LAYOUT})", (8, 40), len(values)) + values

    def wavelengths_nm(self, coefficients: tuple[float, ...]) -> Floats:
        first, last = (_column_of(nm, coefficients) for nm in (self.start_nm, self.end_nm))
        # The firmware adds the step again and again, and its rounding decides some of the truncations.
        steps = np.full(self.points, (last - first) / max(self.points - 1, 1))
        steps[0] = first
        columns = np.trunc(np.cumsum(steps)) - (0.5 if self.width % 2 == 0 else 0.0)
        return np.asarray(np.polyval(coefficients[::-1], columns))


@dataclass(frozen=True, eq=False)
class ScanFile:
    serial: str
    counter: int
    gain: int
    detector_temperature_c: float
    coefficients: tuple[float, ...]
    sections: tuple[Section, ...]
    wavelengths_nm: Floats
    intensities: Floats  # Above the black level, and not corrected for gain.
    black_level: int


def _column_of(nm: float, coefficients: tuple[float, ...]) -> float:
    c0, c1, c2 = coefficients
    discriminant = c1 * c1 - 4 * c2 * (c0 - nm)
    if c2 and discriminant >= 0:
        for sign in (1, -1):
            column = (-c1 + sign * math.sqrt(discriminant)) / (2 * c2)
            if 0 <= column <= LAST_MIRROR_COLUMN:
                return column
    raise UserError(f"This unit's wavelength calibration does not reach {nm} nm. Choose a narrower range.")


def _blocks(file: bytes, layouts: tuple[tuple[str, tuple[int, ...], int], ...]) -> list[bytes] | None:
    """The values of each block, if the file has just these layouts."""
    blocks, place = [], 0
    for layout, lengths, value_bytes in layouts:
        preamble = _preamble(layout, lengths, value_bytes)
        if not file.startswith(preamble, place) or len(file) < place + len(preamble) + value_bytes:
            return None
        place += len(preamble) + value_bytes
        blocks.append(file[place - value_bytes : place])
    return blocks


def _parts(file: bytes) -> tuple[bytes, list[tuple[int, ...]], bytes]:
    """The header, each section's method, width, start, end and points, and the readings."""
    if blocks := _blocks(file, SECTIONED_FILE):
        header, head, sections, readings = blocks
        return header, list(SECTION.iter_unpack(sections))[: head[-1]], readings
    if blocks := _blocks(file, PLAIN_FILE):
        method, *_, start, end, width, points, _ = PLAIN_CONFIGURATION.unpack_from(blocks[0], HEADER.size)
        return blocks[0][: HEADER.size], [(method, width, start, end, points)], blocks[0][164:]
    raise Garbled("not a scan file")


def decode_scan(file: bytes) -> ScanFile:
    header, listed, packed = _parts(file)
    temperature, counter, c0, c1, c2, serial, count, first_black, period, gain = HEADER.unpack(header)
    if any(method != COLUMN_METHOD for method, *_ in listed):
        raise UserError("The instrument gave a Hadamard scan. Loamlight reads column scans only.")
    if gain not in GAINS:
        raise UserError("The instrument could not set its gain. Measure again.")
    sections = tuple(Section(start, end, width, points) for _, width, start, end, points in listed)
    if not (first_black < count <= MOST_READINGS and period and all(section.points for section in sections)):
        raise Garbled("impossible header")
    readings = np.frombuffer(packed, "<i4", count).astype(np.int64)
    black = (np.arange(count) - first_black) % period == 0
    if not 0 < sum(section.points for section in sections) == count - black.sum():
        raise Garbled("wrong number of readings")
    if not all(abs(value) < 1e6 for value in (c0, c1, c2)):
        raise Garbled("impossible wavelength calibration")
    black_level = int(readings[black].sum() / black.sum())
    return ScanFile(
        serial=text_field(serial),
        counter=counter,
        gain=gain,
        detector_temperature_c=temperature / 100,
        coefficients=(c0, c1, c2),
        sections=sections,
        wavelengths_nm=np.concatenate([section.wavelengths_nm((c0, c1, c2)) for section in sections]),
        intensities=(readings[~black] - black_level).astype(np.float64),
        black_level=black_level,
    )
