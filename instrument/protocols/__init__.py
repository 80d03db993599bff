"""What instruments' bytes mean, as functions that touch no link, and the parts that drivers share."""

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats


class Garbled(UserError):
    """A reply that arrived whole, but cannot be right."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"The instrument's reply was damaged ({fault}). Check the cable, and measure again.")


def text_field(field: bytes) -> str:
    """Text up to the first NUL, without control characters."""
    return "".join(filter(str.isprintable, field.partition(b"\0")[0].decode("ascii", "ignore"))).strip()


def float_counts(data: bytes, dtype: str) -> Floats:
    """Counts from a link with no checksum. Floats read out of step have wild exponents, which shows here."""
    with np.errstate(invalid="ignore"):
        counts = np.frombuffer(data, dtype).astype(np.float64)
    size = np.abs(counts)
    if not ((size == 0) | ((size > 1e-12) & (size < 1e10))).all():
        raise Garbled("impossible counts")
    return counts
