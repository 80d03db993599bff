"""The three simulated instruments."""

import numpy as np
from pydantic import Field

from analysis.spectra import Axis, AxisUnit, Floats, Quantity
from instrument.interface import Dark, Description, ScanSettings
from instrument.simulator.spectrometer import FULL_SCALE, SimulatedSpectrometer

TIME_LIMITS_MS = (1.0, 1000.0)


class TimedSettings(ScanSettings):
    integration_time_ms: float = Field(
        45.0,
        ge=TIME_LIMITS_MS[0],
        le=TIME_LIMITS_MS[1],
        title="Integration time (ms)",
        description="How long the detector gathers light for one reading.",
    )


def _window(positions: Floats, low: float, high: float, edge: float) -> Floats:
    """One between `low` and `high`, falling away over about `edge`."""
    return (1 + np.tanh((positions - low) / edge)) * (1 + np.tanh((high - positions) / edge)) / 4


class NirSimulator(SimulatedSpectrometer[TimedSettings]):
    name = "simulator"
    title = "Simulator, 1100-1700 nm"
    settings_class = TimedSettings
    description = Description(
        "Simulated NIR array",
        "",
        Axis(np.linspace(1100, 1700, 128)),
        FULL_SCALE,
        time_limits_ms=TIME_LIMITS_MS,
    )
    baseline_counts = 1500.0
    dark_counts_per_ms = 18.0
    read_noise_counts = 8.0

    def response(self, positions: Floats) -> Floats:
        return _window(positions, 1135, 1676, 28)


class VisNirSimulator(SimulatedSpectrometer[TimedSettings]):
    name = "simulator-visnir"
    title = "Simulator, 350-2500 nm"
    settings_class = TimedSettings
    dark = Dark.AUTOMATIC
    description = Description(
        "Simulated vis-NIR",
        "",
        Axis(np.arange(350.0, 2501.0), joins=(1000.0, 1830.0)),
        FULL_SCALE,
        time_limits_ms=TIME_LIMITS_MS,
    )
    baseline_counts = 900.0
    dark_counts_per_ms = 4.0

    def response(self, positions: Floats) -> Floats:
        silicon = 3.0 * _window(positions, 250, 880, 170)
        first, second = _window(positions, 950, 1850, 120), 1.3 * _window(positions, 1750, 2420, 70)
        return np.select([positions <= 1000, positions <= 1830], [silicon, first], second)


class FtirSimulator(SimulatedSpectrometer[ScanSettings]):
    name = "simulator-ftir"
    title = "Simulator, FTIR 4000-400 cm⁻¹"
    settings_class = ScanSettings
    dark = Dark.BUILT_IN
    description = Description(
        "Simulated FTIR",
        "",
        Axis(np.linspace(4000, 400, 1860), AxisUnit.WAVENUMBER),
        FULL_SCALE,
        Quantity.TRANSMITTANCE,
    )
    lamp_k = 1400.0

    def response(self, positions: Floats) -> Floats:
        carbon_dioxide = 1 - 0.5 * np.exp(-0.5 * ((positions - 2349) / 18) ** 2)
        return _window(positions, 450, 4200, 90) * carbon_dioxide * (positions / 4000) ** -2
