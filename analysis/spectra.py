"""Spectra that know their axis and quantity, and the conversions between kinds of them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.errors import UserError
from analysis.frozen import Frozen

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

NM_TIMES_WAVENUMBER = 1e7
# Noise takes a dark soil's reflectance to zero or below, where it has no logarithm.
LOWEST_FRACTION = 1e-5


class Quantity(StrEnum):
    """What a spectrum's values are. Reflectance and transmittance are fractions, never percent."""

    REFLECTANCE = "reflectance"
    TRANSMITTANCE = "transmittance"
    ABSORBANCE = "absorbance"
    TREATED = "treated"  # After a step such as a derivative. Never stored as a scan.


class AxisUnit(StrEnum):
    NM = "nm"
    WAVENUMBER = "cm-1"
    COMPONENT = "component"  # After PCA. Never stored as a scan.

    @property
    def symbol(self) -> str:
        return "cm⁻¹" if self is AxisUnit.WAVENUMBER else self.value

    @property
    def label(self) -> str:
        return {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)", "component": "Component"}[self]


@dataclass(frozen=True, eq=False)
class Axis(Frozen, kind="axis"):
    """Band positions, strictly rising or falling. A join is the last position of one detector."""

    positions: Floats
    unit: AxisUnit = AxisUnit.NM
    joins: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "positions", np.array(self.positions, dtype=np.float64))
        object.__setattr__(self, "unit", AxisUnit(self.unit))
        object.__setattr__(self, "joins", tuple(float(join) for join in self.joins))
        if self.positions.ndim != 1 or not len(self) or not np.isfinite(self.positions).all():
            raise UserError("The axis is empty, or one of its positions is not a number.")
        steps = np.diff(self.positions)
        if self.low <= 0 or not ((steps > 0).all() or (steps < 0).all()):
            raise UserError("The positions of an axis must be above zero and in order, with none repeated.")

    def __len__(self) -> int:
        return len(self.positions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Axis) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        return f"{self.low:.5g}-{self.high:.5g} {self.unit.symbol}, {len(self)} bands"

    @cached_property
    def _identity(self) -> tuple[str, bytes, tuple[float, ...]]:
        return self.unit, self.positions.tobytes(), self.joins

    @property
    def low(self) -> float:
        return float(min(self.positions[0], self.positions[-1]))

    @property
    def high(self) -> float:
        return float(max(self.positions[0], self.positions[-1]))

    @property
    def step(self) -> float:
        """The mean step, negative on a falling axis."""
        return float(self.positions[-1] - self.positions[0]) / max(len(self) - 1, 1)

    @cached_property
    def is_even(self) -> bool:
        """Whether the bands are evenly spaced, but for the rounding of a table's headers."""
        return bool(np.abs(self.positions - self.evened().positions).max() <= 0.01 * abs(self.step))

    def evened(self) -> Self:
        return replace(self, positions=np.linspace(self.positions[0], self.positions[-1], len(self)))

    def take(self, bands: Ints | Mask | slice) -> Self:
        return replace(self, positions=self.positions[bands])

    def in_unit(self, unit: AxisUnit) -> "Axis":
        """The same bands, in the same order, in nm or cm⁻¹."""
        if unit == self.unit:
            return self
        joins = tuple(NM_TIMES_WAVENUMBER / join for join in self.joins)
        return Axis(NM_TIMES_WAVENUMBER / self.positions, unit, joins)

    def covers(self, other: "Axis") -> bool:
        """Whether `other` lies within this axis, give or take half a band at each end."""
        own = np.sort(self.in_unit(other.unit).positions)
        if len(own) == 1:
            return len(other) == 1 and own[0] == other.low
        return bool(
            other.low >= own[0] - (own[1] - own[0]) / 2 and other.high <= own[-1] + (own[-1] - own[-2]) / 2
        )


@dataclass(frozen=True, eq=False)
class Spectra(Frozen, kind="spectra"):
    """One spectrum in each row of `values`. NaN marks a band where the instrument gave no value."""

    values: Floats
    axis: Axis
    quantity: Quantity

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.atleast_2d(self.values))
        object.__setattr__(self, "quantity", Quantity(self.quantity))
        if self.values.shape[1] != len(self.axis):
            raise ValueError(f"{self.values.shape[1]} values for an axis of {len(self.axis)} bands")

    def __len__(self) -> int:
        return len(self.values)

    def rows(self, rows: Ints | Mask | slice | list[int]) -> Self:
        return replace(self, values=self.values[rows])

    def bands(self, bands: Ints | Mask | slice) -> Self:
        return replace(self, values=self.values[:, bands], axis=self.axis.take(bands))

    def treated(self, values: Floats) -> "Spectra":
        """New values on the same axis, which are no longer a physical quantity."""
        return Spectra(values, self.axis, Quantity.TREATED)

    def in_float64(self) -> Self:
        return replace(self, values=np.asarray(self.values, dtype=np.float64))

    def as_quantity(self, quantity: Quantity) -> "Spectra":
        """Convert to or from absorbance, log10(1 / fraction). Absorbance is never logged twice."""
        if quantity == self.quantity:
            return self
        pair = {quantity, self.quantity}
        if Quantity.ABSORBANCE not in pair or Quantity.TREATED in pair:
            raise UserError(f"{self.quantity.capitalize()} spectra cannot be converted to {quantity}.")
        if quantity is Quantity.ABSORBANCE:
            return Spectra(-np.log10(np.maximum(self.values, LOWEST_FRACTION)), self.axis, quantity)
        return Spectra(10.0 ** -np.maximum(self.values, np.log10(LOWEST_FRACTION)), self.axis, quantity)

    def on_axis(self, axis: Axis) -> "Spectra":
        """Resample by linear interpolation. Spectra that do not cover `axis` are refused."""
        if axis == self.axis:
            return self
        if not self.axis.covers(axis):
            raise UserError(f"The spectra cover {self.axis}, but {axis} is needed.")
        own = self.axis.in_unit(axis.unit).positions
        order = np.argsort(own)
        place = np.interp(axis.positions, own[order], order)
        below = np.floor(place).astype(np.intp)
        share = place - below
        values = self.values[:, below]
        if share.any():
            values = values + (self.values[:, np.ceil(place).astype(np.intp)] - values) * share
        return Spectra(values, axis, self.quantity)
