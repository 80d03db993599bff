"""From raw counts to a spectrum, and the signs that a dark or a white is not what it should be."""

import uuid
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.errors import UserError
from analysis.spectra import Axis, AxisUnit, Floats, Mask, Quantity, Spectra

NOISE_WINDOW_BANDS = 21
LEAST_SIGNAL_TO_NOISE = 5.0
# The median size of the second differences of white noise, in standard deviations.
SECOND_DIFFERENCE_MEDIAN = 0.6745 * 6**0.5
LIT_DARK_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Exposure:
    """Averaged raw counts, rounded as a project stores them, so that recomputing gives the same spectrum."""

    counts: Floats
    gain: float = 1.0
    time_s: float = 0.0
    saturated: bool = False
    temperature_c: float | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    uuid: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", np.asarray(self.counts, np.float32).astype(np.float64))


@dataclass(frozen=True, eq=False)
class Certificate:
    """A white panel's own reflectance, as fractions."""

    reflectance: Spectra
    serial: str = ""
    date: str = ""
    uuid: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def from_columns(cls, wavelengths_nm: Floats, values: Floats, serial: str, date: str) -> "Certificate":
        """`values` may be fractions or percent: a white panel leaves no doubt which."""
        if len(values) < 2:
            raise UserError("A certificate needs two columns of numbers: wavelength in nm, and reflectance.")
        fractions = values / 100 if np.median(values) > 2 else values
        if not ((fractions > 0) & (fractions <= 1.1)).all():
            raise UserError(
                f"The certificate's reflectances run from {values.min():g} to {values.max():g}. "
                "They must all be fractions from 0 to 1, or all percent."
            )
        spectrum = Spectra(fractions.astype(np.float32), Axis(wavelengths_nm), Quantity.REFLECTANCE)
        return cls(spectrum, serial, date)

    def on(self, axis: Axis) -> Floats:
        own, needed = self.reflectance.axis, axis.in_unit(AxisUnit.NM)
        if needed.low < own.low or needed.high > own.high:
            raise UserError(
                f"The panel's certificate covers {own}, but the instrument measures {needed}. "
                "Load one that covers the whole range, or stop using it."
            )
        return self.reflectance.in_float64().on_axis(axis).values[0]


def running_median(values: Floats, window: int) -> Floats:
    padded = np.pad(values, window // 2, mode="reflect")
    return np.median(sliding_window_view(padded, window), axis=1)


def local_noise(values: Floats) -> Floats:
    """The scatter from band to band, which a smooth spectrum does not add to."""
    if len(values) < NOISE_WINDOW_BANDS:
        return np.zeros(len(values))
    roughness = np.pad(np.abs(np.diff(values, 2)), 1, mode="edge")
    return running_median(roughness, NOISE_WINDOW_BANDS) / SECOND_DIFFERENCE_MEDIAN


@dataclass(frozen=True, eq=False)
class References:
    """All that turns a sample's counts into reflectance or transmittance."""

    white: Exposure
    dark: Exposure | None = None
    dark_bands: int | None = None
    nonlinearity: tuple[float, ...] = ()
    panel: Floats | float = 1.0

    def signal(self, exposure: Exposure) -> Floats:
        """Counts above dark, made linear, at a gain of 1."""
        counts = exposure.counts.copy()
        if self.dark is not None:
            bands = slice(self.dark_bands)
            counts[bands] -= self.dark.counts[bands] * (exposure.gain / self.dark.gain)
        if self.nonlinearity:
            counts /= np.polynomial.polynomial.polyval(counts, self.nonlinearity)
        return counts / exposure.gain

    @cached_property
    def white_signal(self) -> Floats:
        return self.signal(self.white)

    @cached_property
    def _noise(self) -> Floats:
        return local_noise(self.white_signal)

    @cached_property
    def usable(self) -> Mask:
        return self.white_signal > LEAST_SIGNAL_TO_NOISE * self._noise

    @cached_property
    def quiet(self) -> Mask:
        """The well-lit bands, on which replicates and whites are compared."""
        return self.usable & (self.white_signal >= 0.2 * np.percentile(self.white_signal, 90))

    def spectrum(self, exposure: Exposure) -> Floats:
        """Never clipped. NaN where white minus dark is lost in noise."""
        ratio = np.full(len(self.usable), np.nan)
        np.divide(self.signal(exposure), self.white_signal, out=ratio, where=self.usable)
        return ratio * self.panel

    def dark_follows_the_lamp(self) -> bool:
        """Light that leaked into the dark has the white's shape, however faint it is."""
        if self.dark is None:
            return False
        dark = running_median(self.dark.counts[: self.dark_bands] / self.dark.gain, 9)
        lamp = running_median(self.white_signal[: self.dark_bands], 9)
        (lamp_variance, covariance), (_, dark_variance) = np.cov(lamp, dark)
        follows = covariance**2 > 0.7 * lamp_variance * dark_variance
        return bool(follows and covariance > LIT_DARK_SHARE * lamp_variance)


def dark_looks_lit(counts: Floats, full_scale: float | None) -> bool:
    """A true dark is low and level, but for single pixels. Light gives it the lamp's broad hump."""
    if full_scale is None:
        return False
    low, middle, high = np.percentile(running_median(counts, 9), [2, 50, 98])
    humped = high - low > max(LIT_DARK_SHARE * full_scale, 10 * np.median(local_noise(counts)))
    return bool(humped or middle > 0.6 * full_scale)


def change_between(old: References, new: References) -> float:
    """How far the new white is from reading 1 against the old, as an RMS over the well-lit bands."""
    bands = old.quiet & new.quiet
    if not bands.any():
        return 1.0
    ratio = running_median(new.white_signal[bands] / old.white_signal[bands], 9)
    return float(np.sqrt(np.mean((ratio - 1) ** 2)))
