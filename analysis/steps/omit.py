from typing import ClassVar, Self

from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.spectra import Spectra
from analysis.steps import RowStep


class Omit(RowStep, kind="omit"):
    """Leave out the bands between two positions, ends included, such as those at a detector join."""

    title = "Omit bands"
    is_linear: ClassVar[bool] = True

    low: float = Field(986, ge=0, title="From", description="In the spectra's own unit.")
    high: float = Field(1015, gt=0, title="To", description="In the spectra's own unit.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"The start, {self.low:g}, must not be above the end, {self.high:g}")
        return self

    def apply(self, spectra: Spectra) -> Spectra:
        kept = (spectra.axis.positions < self.low) | (spectra.axis.positions > self.high)
        if not kept.any():
            raise UserError(f"Omitting {self.low:g}-{self.high:g} leaves no band of {spectra.axis}.")
        return spectra.bands(kept)
