"""The replies of an ASD FieldSpec's network server: fixed in size, packed and big-endian."""

import struct
from dataclasses import dataclass

from analysis.errors import UserError
from analysis.spectra import Floats
from instrument.protocols import Garbled, float_counts

FIRST_NM, BAND_COUNT = 350, 2151
SUCCESS = 100

# Each layout starts after the status and the error.
VERSION = struct.Struct(">8x30sdi")
RESTORED = struct.Struct(">8x6000s200d2i")
PARAMETER = struct.Struct(">8x30sdi")
OPTIMISED = struct.Struct(">8x5i")
CONTROLLED = struct.Struct(">8x3i")
SPECTRUM = struct.Struct(f">64i{4 * BAND_COUNT}s")

FAILURES = {
    200: "collect a spectrum",
    300: "collect a spectrum, since its calibration is not loaded",
    400: "give a parameter",
    500: "read its memory",
    600: "reset",
    700: "interpolate the spectrum",
    800: "optimise",
    900: "change a setting",
}
ERRORS = {
    -1: "not ready",
    -2: "no index marks",
    -3: "too many zeros",
    -4: "wrong scan size",
    -6: "bad command",
    -7: "table full",
    -8: "parameter missing",
    -10: "VNIR timeout",
    -11: "SWIR timeout",
    -18: "aborted",
    -19: "bad parameter",
} | {
    first - place: f"{detector} {fault}"
    for first, fault in [(-12, "not ready"), (-15, "optimising failed"), (-20, "interpolation failed")]
    for place, detector in enumerate(["VNIR", "SWIR1", "SWIR2"])
}


@dataclass(frozen=True, eq=False)
class Spectrum:
    counts: Floats
    saturated: bool
    state: dict[str, int]


def whole_reply(layout: struct.Struct, received: bytes) -> bytes | None:
    """The reply, once it is all there. One that starts with no known status is refused at once."""
    if len(received) >= 4 and struct.unpack_from(">i", received)[0] not in (SUCCESS, *FAILURES):
        raise Garbled("unknown status")
    return received if len(received) >= layout.size else None


def check_status(reply: bytes) -> None:
    status, error = struct.unpack_from(">2i", reply)
    if status != SUCCESS or error:
        task = FAILURES.get(status, "finish a command")
        raise UserError(f"The instrument could not {task}: {ERRORS.get(error, f'error {error}')}. Try again.")


def decode_spectrum(reply: bytes) -> Spectrum:
    *words, counts = SPECTRUM.unpack(reply)
    places = {
        "vnir_time": 16,
        "vnir_drift": 22,
        "swir1_cooler": 32,
        "swir1_gain": 40,
        "swir1_offset": 41,
        "swir2_cooler": 48,
        "swir2_gain": 56,
        "swir2_offset": 57,
    }
    return Spectrum(
        float_counts(counts, ">f4"),
        saturated=any(words[place] for place in (20, 36, 52)),
        state={name: words[place] for name, place in places.items()},
    )
