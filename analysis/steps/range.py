from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.spectra import AxisUnit, Spectra
from analysis.steps import RowStep


class Range(RowStep, kind="range"):
    """Keep the bands between two positions, ends included."""

    title = "Range"
    is_linear: ClassVar[bool] = True

    low: float | None = Field(None, ge=0, title="From", description="Empty keeps the lower end.")
    high: float | None = Field(None, gt=0, title="To", description="Empty keeps the upper end.")
    unit: Literal["nm", "cm-1"] | None = Field(
        None, title="Unit", description="Empty uses the spectra's own."
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(f"The range's start, {self.low:g}, must be below its end, {self.high:g}")
        return self

    def apply(self, spectra: Spectra) -> Spectra:
        axis = spectra.axis.in_unit(AxisUnit(self.unit or spectra.axis.unit))
        low, high = self.low or axis.low, self.high or axis.high
        (inside,) = ((axis.positions >= low) & (axis.positions <= high)).nonzero()
        if len(inside) < 2:
            raise UserError(
                f"The range {low:g}-{high:g} {axis.unit.symbol} holds fewer than two bands of these spectra, "
                f"which cover {spectra.axis}."
            )
        return spectra.bands(slice(inside[0], inside[-1] + 1))
