"""Bands with no value, as where a white is lost in the noise."""

from dataclasses import replace

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats, Spectra

# A spectrum that lacks more of its bands than this is not bridged.
LARGEST_GAP_FRACTION = 0.1


def without_empty_ends(spectra: Spectra) -> Spectra:
    (filled,) = (np.isfinite(spectra.values).mean(axis=0) >= 1 - LARGEST_GAP_FRACTION).nonzero()
    if len(filled) < 2:
        raise UserError("The spectra have almost no bands with values.")
    return spectra.bands(slice(filled[0], filled[-1] + 1))


def bridged(spectra: Spectra) -> tuple[Spectra, Floats]:
    """Spectra with straight lines across their gaps, and the fraction of each that was missing."""
    known = np.isfinite(spectra.values)
    missing = 1 - known.mean(axis=1)
    if not missing.any():
        return spectra, missing
    values, bands = spectra.values.copy(), np.arange(len(spectra.axis))
    for row in missing.nonzero()[0]:
        values[row] = (
            np.interp(bands, bands[known[row]], values[row, known[row]]) if known[row].any() else 1.0
        )
    return replace(spectra, values=values), missing
