"""Input of any shape: random mixtures of real soil spectra where those are at hand, otherwise simulated."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from analysis.spectra import Axis, Floats, Quantity, Spectra

NOISE_ABSORBANCE = 1e-4
UNTUNED_SHAPES = [(30, 128), (2000, 200), (300, 10_000)]


def data_folder() -> Path | None:
    """The folder of real spectra, which are not ours to publish."""
    root = Path(os.environ.get("LOAMLIGHT_TEST_DATA") or Path(__file__).parents[2] / "shared")
    return root / "data" if (root / "data").is_dir() else None


def source() -> str:
    return "mixtures of NIRsoil spectra" if data_folder() else "simulated spectra"


@cache
def _soils() -> tuple[Spectra, Floats]:
    axis = Axis(np.arange(1100.0, 2500, 2))
    if folder := data_folder():
        import pandas as pd

        table = pd.read_csv(folder / "nirsoil.csv.gz").dropna(subset="Nt")
        values, y = table.iloc[:, -len(axis) :].to_numpy(), table["Nt"].to_numpy()
    else:
        random = np.random.default_rng(0)
        centres_nm, widths_nm = random.uniform(1100, 2500, (120, 1)), np.geomspace(600, 8, 120)[:, None]
        peaks = np.exp(-0.5 * ((axis.positions - centres_nm) / widths_nm) ** 2) * widths_nm / 8000
        amounts = random.gamma(2, size=(600, 120))
        values, y = amounts @ peaks, amounts[:, ::12].sum(axis=1) + random.normal(size=600)
    return Spectra(values, axis, Quantity.ABSORBANCE), y


def soil_mixtures(rows: int, bands: int, seed: int = 0) -> tuple[Spectra, Floats]:
    """Absorbance over 1100-2498 nm and a property. Each row mixes three soils, and has noise of its own."""
    soils, y = _soils()
    soils = soils.on_axis(Axis(np.linspace(soils.axis.low, soils.axis.high, bands)))
    random = np.random.default_rng(seed)
    values, mixed_y = random.normal(0, NOISE_ABSORBANCE, (rows, bands)), np.zeros(rows)
    for shares in random.dirichlet(np.ones(3), rows).T:
        picked = random.integers(len(y), size=rows)
        values += shares[:, None] * soils.values[picked]
        mixed_y += shares * y[picked]
    return Spectra(values, soils.axis, soils.quantity), mixed_y
