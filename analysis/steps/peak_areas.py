from typing import Self

import numpy as np
from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.spectra import Axis, Floats, Quantity, Spectra
from analysis.steps import RowStep


def _integration_weights(axis: Axis, low: float, high: float) -> Floats:
    """Weights that integrate the straight lines between bands exactly, wherever the ends fall."""
    if low < axis.low or high > axis.high:
        raise UserError(f"The peak at {low:g}-{high:g} {axis.unit.symbol} lies outside the spectra ({axis}).")
    order = np.argsort(axis.positions)
    left, right = axis.positions[order[:-1]], axis.positions[order[1:]]
    start, stop = np.clip(low, left, right), np.clip(high, left, right)
    right_share = ((start + stop) / 2 - left) / (right - left)
    weights = np.zeros(len(axis))
    weights[order[:-1]] += (stop - start) * (1 - right_share)
    weights[order[1:]] += (stop - start) * right_share
    return weights


class PeakAreas(RowStep, kind="peak-areas"):
    """Replace each spectrum by the integrals of its absorbance around some peaks."""

    title = "Peak areas"
    reduces = True

    centres: tuple[float, ...] = Field(
        (1490.0, 1520.0), min_length=1, title="Centres", description="In axis units."
    )
    half_width: float = Field(5.0, gt=0, title="Half width", description="In axis units.")

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.centres)) < len(self.centres):
            raise ValueError("A peak's centre is given twice")
        return self

    def apply(self, spectra: Spectra) -> Spectra:
        if spectra.quantity is not Quantity.TREATED:
            spectra = spectra.as_quantity(Quantity.ABSORBANCE)
        centres = sorted(self.centres)
        weights = [
            _integration_weights(spectra.axis, at - self.half_width, at + self.half_width) for at in centres
        ]
        areas = spectra.values @ np.transpose(weights)
        return Spectra(areas, Axis(np.array(centres), spectra.axis.unit), Quantity.TREATED)
