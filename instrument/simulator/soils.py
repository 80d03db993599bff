"""What can lie under the simulated probe, and how it reflects or transmits."""

import zlib
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from analysis.spectra import Floats

PANEL_REFLECTANCE = 0.99
DISH_REFLECTANCE = 0.06
UREA_SCATTERING = 0.8
FINE_UREA_SHARE = 0.15
SOIL_OVER_UREA_DENSITY = 1.7


class Prop(StrEnum):
    WHITE_PANEL = "White panel"
    DARK_CAP = "Dark cap"
    EMPTY_DISH = "Empty dish"


@dataclass(frozen=True)
class Soil:
    organic_matter_g_kg: float
    clay_percent: float
    iron_oxide_percent: float
    air_dry_water_percent: float
    hydroxyl_nm: float  # Where its clay mineral's O-H overtone lies.
    scattering: float  # Fine grains scatter more.


SOILS = {
    "clayey sand A": Soil(0.8, 24, 1.0, 1.0, 1414, 1.3),
    "clayey sand B": Soil(12, 32, 5.0, 1.8, 1408, 1.1),
    "sandy loam A": Soil(24, 11, 1.5, 1.2, 1412, 0.75),
    "sandy loam B": Soil(48, 17, 2.5, 2.2, 1418, 0.9),
    "volcanic A": Soil(125, 21, 7.0, 5.0, 1396, 1.0),
    "volcanic B": Soil(210, 14, 4.0, 7.0, 1402, 0.85),
}

# Centre, width (standard deviation) and strength of each band: nm for reflectance, cm⁻¹ for the discs.
Bands = tuple[tuple[float, float, float], ...]
UREA_NM: Bands = (
    (1020, 18, 0.08), (1465, 14, 0.45), (1490, 10, 1.0), (1520, 12, 0.8), (1985, 22, 3.0), (2035, 20, 2.4),
    (2180, 30, 1.5),
)  # fmt: skip
WATER_NM: Bands = ((970, 30, 0.03), (1190, 40, 0.07), (1450, 42, 1.0), (1530, 70, 0.3), (1930, 50, 3.5))
IRON_NM: Bands = ((400, 90, 30.0), (520, 45, 6.0), (900, 130, 1.2))
ORGANIC_NM: Bands = ((1725, 30, 0.04), (2100, 70, 0.06), (2310, 25, 0.08))
UREA_CM: Bands = ((3440, 45, 0.8), (3345, 45, 0.7), (1680, 22, 1.2), (1620, 22, 1.1), (1465, 20, 0.9))
WATER_CM: Bands = ((3400, 190, 1.0), (1635, 35, 0.35))
CLAY_CM: Bands = ((3695, 14, 0.5), (3620, 16, 0.45), (1030, 45, 1.6), (912, 16, 0.6), (535, 25, 0.9))
QUARTZ_CM: Bands = ((1085, 70, 0.8), (798, 10, 0.25), (778, 10, 0.2), (465, 25, 0.6))
ORGANIC_CM: Bands = ((2925, 30, 0.35), (2852, 20, 0.2), (1720, 35, 0.4), (1610, 60, 0.9), (1400, 60, 0.4))


def _absorption(positions: Floats, bands: Bands, shift: float = 0.0) -> Floats:
    centres, widths, strengths = np.array(bands).T
    return np.exp(-0.5 * ((positions[:, None] - centres - shift) / widths) ** 2) @ strengths


def _kubelka_munk(absorption: Floats, scattering: Floats | float) -> Floats:
    """The reflectance of a thick layer."""
    ratio = absorption / scattering
    return 1 + ratio - np.sqrt(ratio**2 + 2 * ratio)


@dataclass(frozen=True)
class Mixture:
    """A portion of soil. Portions with different labels differ a little, as real subsamples do."""

    soil: str
    urea_percent: float = 0.0  # Mass of urea over mass of soil.
    added_water_percent: float = 0.0
    label: str = ""

    @classmethod
    def invented(cls, label: str) -> "Mixture":
        """The same label always gives the same mixture."""
        rng = np.random.default_rng([zlib.crc32(label.encode()), 1])
        return cls(list(SOILS)[rng.integers(len(SOILS))], round(rng.uniform(1, 17), 1), label=label)

    def _departures(self) -> Floats:
        return np.random.default_rng(zlib.crc32(f"{self.soil}/{self.label}".encode())).normal(size=6)

    @property
    def organic_matter_g_kg(self) -> float:
        return float(SOILS[self.soil].organic_matter_g_kg * np.exp(0.08 * self._departures()[0]))

    @property
    def clay_percent(self) -> float:
        return float(SOILS[self.soil].clay_percent * np.exp(0.08 * self._departures()[1]))

    @property
    def water_percent(self) -> float:
        air_dry = SOILS[self.soil].air_dry_water_percent * np.exp(0.25 * self._departures()[2])
        return float(air_dry + self.added_water_percent)

    def _urea_share(self, packing: np.random.Generator) -> float:
        """Of the mass that the probe sees: the grains never lie quite evenly."""
        return self.urea_percent / (100 + self.urea_percent) * float(np.exp(0.015 * packing.normal()))

    def reflectance(self, nm: Floats, packing: np.random.Generator) -> Floats:
        """Absorption and scattering add by mass; reflectance does not."""
        soil, (*_, grain, slope, urea_grain) = SOILS[self.soil], self._departures()
        hydroxyl = ((soil.hydroxyl_nm, 13, 1.0), (soil.hydroxyl_nm + 792, 20, 2.0), (2350, 40, 0.5))
        humus = np.exp(-(nm - 1100) / 520) + 0.1 + _absorption(nm, ORGANIC_NM)
        absorption = (
            0.16
            + 0.011 * self.organic_matter_g_kg * humus
            + 0.005 * self.clay_percent * _absorption(nm, hydroxyl)
            + 0.035 * soil.iron_oxide_percent * _absorption(nm, IRON_NM)
            + 0.035 * self.water_percent * _absorption(nm, WATER_NM, 2 * slope)
        )
        scattering = soil.scattering * np.exp(0.12 * grain) * (nm / 1400) ** (-0.3 + 0.12 * slope)
        scattering /= 1 + 0.05 * self.added_water_percent  # Water in the pores darkens a soil.
        urea = self._urea_share(packing)
        urea_absorption = 0.02 + 0.55 * np.exp(0.05 * urea_grain) * _absorption(nm, UREA_NM)
        fine = FINE_UREA_SHARE * urea
        matrix = _kubelka_munk(
            (1 - fine) * absorption + fine * urea_absorption, (1 - fine) * scattering + fine * UREA_SCATTERING
        )
        # Whole crystals cover their share of the surface. They are clear, so the soil behind them shows.
        crystals = _kubelka_munk(urea_absorption, UREA_SCATTERING) * matrix**0.75
        cover = min(SOIL_OVER_UREA_DENSITY * (urea - fine), 1.0)
        reflectance = (1 - cover) * matrix + cover * crystals
        height, tilt, gloss = packing.normal(size=3)
        return reflectance * (1 + 0.004 * height + 0.002 * tilt * np.log(nm / 1400)) + 0.0007 * gloss + 0.01

    def transmittance(self, wavenumbers: Floats, packing: np.random.Generator) -> Floats:
        """Beer-Lambert, for a pressed KBr disc."""
        urea = self._urea_share(packing)
        soil = (
            0.012 * self.clay_percent * _absorption(wavenumbers, CLAY_CM)
            + 0.006 * (100 - self.clay_percent) * _absorption(wavenumbers, QUARTZ_CM)
            + 0.0012 * self.organic_matter_g_kg * _absorption(wavenumbers, ORGANIC_CM)
            + 0.02 * self.water_percent * _absorption(wavenumbers, WATER_CM)
        )
        absorbance = (1 - urea) * soil + 1.2 * urea * _absorption(wavenumbers, UREA_CM)
        load = np.exp(0.1 * self._departures()[3] + 0.005 * packing.normal())
        haze = (0.1 + 0.02 * self._departures()[4] + 0.001 * packing.normal()) * (0.5 + wavenumbers / 4000)
        return 10 ** -(load * absorbance + haze)


Specimen = Prop | Mixture
