import math
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.spectra import Floats, Quantity, Spectra
from analysis.steps import RowStep

BANDS_PER_PRODUCT = 64
AUTOMATIC_BANDS_PER_WINDOW = 80


@lru_cache(maxsize=128)
def _filter_matrix(window: int, order: int, derivative: int) -> Floats:
    """Takes a stretch of bands to the filtered values at its middle, per band step."""
    half = window // 2
    powers = np.vander(np.linspace(-1, 1, window), order + 1, increasing=True)
    weights = np.linalg.pinv(powers)[derivative] * math.factorial(derivative) / half**derivative
    matrix = np.zeros((BANDS_PER_PRODUCT + window - 1, BANDS_PER_PRODUCT))
    for band in range(BANDS_PER_PRODUCT):
        matrix[band : band + window, band] = weights
    return matrix


class SavitzkyGolay(RowStep, kind="savgol"):
    """Smooth, or take a derivative per axis unit. Half a window is dropped at each end."""

    title = "Savitzky-Golay"
    is_linear: ClassVar[bool] = True

    window: int | None = Field(
        None, ge=3, le=999, title="Window (bands)", description="Odd. Empty takes about 1/80 of the bands."
    )
    order: int = Field(2, ge=0, le=6, title="Polynomial order")
    derivative: int = Field(0, ge=0, le=3, title="Derivative", description="0 only smooths.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.window and self.window % 2 == 0:
            raise ValueError(f"The window must be an odd number of bands, not {self.window}")
        if self.window and self.order >= self.window:
            raise ValueError(f"An order of {self.order} needs a window of more than {self.window} bands")
        if self.derivative > self.order:
            raise ValueError(f"Derivative {self.derivative} needs an order of {self.derivative} or more")
        return self

    def apply(self, spectra: Spectra) -> Spectra:
        band_count = len(spectra.axis)
        window = self.window or max(7, band_count // AUTOMATIC_BANDS_PER_WINDOW) | 1
        if window >= band_count:
            raise UserError(
                f"A window of {window} bands needs more than the {band_count} bands that are left."
            )
        if not spectra.axis.is_even:
            spectra = spectra.on_axis(spectra.axis.evened())
        # The step is negative on a falling axis, which gives odd derivatives their right sign.
        matrix = _filter_matrix(window, self.order, self.derivative) / spectra.axis.step**self.derivative
        filtered = np.empty((len(spectra), band_count - window + 1))
        # As products with a banded matrix, which BLAS does several times faster than a convolution.
        for start in range(0, filtered.shape[1], BANDS_PER_PRODUCT):
            stretch = spectra.values[:, start : start + len(matrix)]
            count = stretch.shape[1] - window + 1
            np.matmul(stretch, matrix[: stretch.shape[1], :count], out=filtered[:, start : start + count])
        axis = spectra.axis.take(slice(window // 2, -(window // 2)))
        return Spectra(filtered, axis, Quantity.TREATED if self.derivative else spectra.quantity)
