"""Soils to put under an emulator's probe, and a model that predicts their water."""

import numpy as np

from analysis.recipe import Recipe
from analysis.spectra import Axis, Quantity, Spectra
from projects.calibrating import calibrate_project
from projects.models import save_model
from projects.records import Property, Sample, Scan
from tests.instrument.emulators.emulator import soil


def moist_soil(water_percent, brightness=1.0):
    return lambda nm: brightness * soil(nm) - 0.004 * water_percent * np.exp(-(((nm - 1500) / 70) ** 2))


def add_water_model(project):
    """On a range that every emulator covers."""
    rng = np.random.default_rng(3)
    nm = np.arange(1360.0, 1641.0, 4.0)
    water = np.linspace(0, 20, 30)
    values = np.array([moist_soil(percent, rng.uniform(0.9, 1.1))(nm) for percent in water])
    values += rng.normal(0, 3e-4, values.shape)
    samples = [Sample(sample_id=f"cal{row}", values={"water": float(water[row])}) for row in range(30)]
    with project.edit("Add the calibration set") as edit:
        edit.put(Property(name="water", unit="%"), *samples)
        scans = [Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE) for sample in samples]
        edit.add_scans(scans, Spectra(values, Axis(nm), Quantity.REFLECTANCE))
    recipe = Recipe.from_toml('[regressor]\nkind = "plsr"\n')
    return save_model(project, calibrate_project(project, "water", recipe), "water")
