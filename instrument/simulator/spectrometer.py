"""A lamp, a detector and their faults, shared by the simulated instruments."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from analysis.spectra import NM_TIMES_WAVENUMBER, AxisUnit, Floats, Quantity
from instrument.host import Host
from instrument.interface import Description, Disconnected, Reading, Spectrometer, T
from instrument.simulator.soils import DISH_REFLECTANCE, PANEL_REFLECTANCE, Mixture, Prop, Specimen

FULL_SCALE = 65535.0
SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7
WARM_UP_TIME_CONSTANT_S = 420.0
READ_OUT_S = 0.005


@dataclass
class Rig:
    """The world around the simulated instrument. Any thread may change it."""

    specimen: Specimen = Prop.WHITE_PANEL
    packing: int = 0  # Counts the times that the dish was refilled.
    light: float = 1.0  # Below 1, the lamp has dimmed or the window is dusty.
    lag_s: float = 0.0
    readings_until_unplugged: int | None = None
    seed: int = 0

    def put(self, specimen: Specimen) -> None:
        self.packing += 1
        self.specimen = specimen


class SimulatedSpectrometer(Spectrometer[T]):
    description: ClassVar[Description]
    lamp_k: ClassVar[float] = 2850.0
    baseline_counts: ClassVar[float] = 0.0
    dark_counts_per_ms: ClassVar[float] = 0.0
    read_noise_counts: ClassVar[float] = 12.0
    electrons_per_count: ClassVar[float] = 600.0
    white_counts_per_ms: ClassVar[float] = 1100.0

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        self.rig = Rig()
        self.is_open = self.light_on = False

    @abstractmethod
    def response(self, positions: Floats) -> Floats:
        """Of the optics and the detector together."""

    def open(self) -> None:
        self.rig.readings_until_unplugged = None
        self._noise = np.random.default_rng(self.rig.seed)
        axis = self.description.axis
        self._nm = axis.positions if axis.unit is AxisUnit.NM else NM_TIMES_WAVENUMBER / axis.positions
        pixels = np.random.default_rng(len(axis))  # Each pixel's quirks belong to the unit, not to the day.
        sensitivity = self.response(axis.positions) * (1 + 0.002 * pixels.normal(size=len(axis)))
        self._sensitivity = sensitivity / (sensitivity * self._lamp(self.lamp_k)).max()
        self._dark_pattern = 1 + 0.1 * pixels.normal(size=len(axis))
        self._seen: tuple[Specimen, int] | None = None
        self._lit_s = self.host.clock.now_s()
        self.is_open = self.light_on = True

    def configure(self, settings: T) -> None:
        self._time_ms: float = dict(settings).get("integration_time_ms", 45.0)

    def describe(self) -> Description:
        return self.description

    def set_light(self, on: bool) -> None:
        self.light_on = on

    def close(self) -> None:
        self.is_open = self.light_on = False

    def _lamp(self, temperature_k: float) -> Floats:
        """Planck's law, in photons."""
        return self._nm**-4.0 / np.expm1(SECOND_RADIATION_CONSTANT_NM_K / (self._nm * temperature_k))

    def _returned(self) -> Floats | float:
        """The share of the lamp's light that reaches the detector."""
        specimen, packing = self.rig.specimen, self.rig.packing
        in_transmission = self.description.quantity is Quantity.TRANSMITTANCE
        if specimen is Prop.DARK_CAP or not self.light_on:
            return 0.0
        if not isinstance(specimen, Mixture):
            return (
                DISH_REFLECTANCE if specimen is Prop.EMPTY_DISH and not in_transmission else PANEL_REFLECTANCE
            )
        if self._seen != (specimen, packing):
            rng = np.random.default_rng([self.rig.seed, packing])
            axis = self.description.axis
            spectrum = (specimen.transmittance if in_transmission else specimen.reflectance)(
                axis.positions, rng
            )
            for join in axis.joins:  # Each detector's fibres see a slightly different patch of soil.
                spectrum[axis.positions > join] *= 1 + 0.004 * rng.normal()
            self._seen, self._spectrum = (specimen, packing), spectrum
        return self._spectrum

    def read(self) -> Reading:
        self.host.wait(self._time_ms / 1000 + READ_OUT_S + self.rig.lag_s)
        if self.rig.readings_until_unplugged is not None:
            self.rig.readings_until_unplugged -= 1
            self.is_open &= self.rig.readings_until_unplugged >= 0
        if not self.is_open:
            raise Disconnected("The simulator is disconnected. Connect it again.")
        cold = np.exp(-(self.host.clock.now_s() - self._lit_s) / WARM_UP_TIME_CONSTANT_S)
        temperature_c = 25.0 - 1.5 * cold
        light = self._lamp(self.lamp_k * (1 - 0.002 * cold)) * self._sensitivity * self.rig.light
        signal = light * self._returned() * self.white_counts_per_ms * self._time_ms
        dark = self.dark_counts_per_ms * self._time_ms * self._dark_pattern * 2 ** ((temperature_c - 25) / 9)
        variance = (signal + dark) / self.electrons_per_count + self.read_noise_counts**2
        counts = self.baseline_counts + signal + dark + np.sqrt(variance) * self._noise.normal(size=len(dark))
        return Reading(np.minimum(counts.round(), FULL_SCALE), temperature_c=round(float(temperature_c), 2))
