"""Simulated soils, as two instruments and two moisture states show them."""

import numpy as np

from analysis.recipe import Recipe
from analysis.spectra import Axis, Quantity, Spectra
from projects.calibrating import calibrate_project
from projects.models import save_model
from projects.records import Property, Sample, Scan

NM = np.linspace(1100, 2400, 90)
CENTRES_NM = np.array([1250, 1420, 1700, 1900, 2050, 2200, 2300])
RECIPE = Recipe.parse(
    {"steps": [{"kind": "absorbance"}, {"kind": "savgol", "derivative": 1}], "regressor": {"kind": "plsr"}}
)


def peak(centre_nm, width_nm, nm=NM):
    return np.exp(-0.5 * ((nm - centre_nm) / width_nm) ** 2)


class Soils:
    def __init__(self, count=160, seed=0):
        self.random = np.random.default_rng(seed)
        self.amounts = self.random.uniform(0.02, 0.12, (count, len(CENTRES_NM)))
        self.y = 100 * (self.amounts[:, 2] + self.amounts[:, 3]) + self.random.normal(0, 0.2, count)

    def absorbance(self, kind):
        nm = NM + 6 if kind == "shifted" else NM
        values = 0.3 + self.amounts @ peak(CENTRES_NM[:, None], 70, nm)
        if kind == "shifted":
            values = 1.1 * values + 0.03 * peak(1750, 100)
        if kind == "tinted":
            values = values + 0.02 + 0.05 * peak(1750, 100)
        if kind == "moist":
            water = self.random.uniform(0.05, 0.3, (len(values), 2))
            values = values + water @ np.array([peak(1930, 40) + 0.5 * peak(1450, 50), NM / 2400])
        return values + self.random.normal(0, 2e-4, values.shape)

    def spectra(self, kind="lab", rows=slice(None)):
        return Spectra(10 ** -self.absorbance(kind)[rows], Axis(NM), Quantity.REFLECTANCE)

    def scan(self, project, rows, kind="lab", values=True, **scan):
        names = [f"S{row}" for row in rows]
        add_scans(
            project, names, self.spectra(kind, list(rows)), self.y[list(rows)] if values else None, **scan
        )


def add_scans(project, names, spectra, y=None, **scan):
    samples = [
        next(iter(project.samples.by(name)), None)
        or Sample(sample_id=name, values={} if y is None else {"C": float(y[row])})
        for row, name in enumerate(names)
    ]
    scan.setdefault("instrument", "lab")
    with project.edit("Measure") as edit:
        edit.put(*samples, *([] if project.properties.by("C") else [Property(name="C", unit="g/kg")]))
        edit.add_scans(
            [Scan(sample=each.uuid, quantity=spectra.quantity, **scan) for each in samples], spectra
        )


def calibrated(project, **changes):
    return save_model(project, calibrate_project(project, "C", RECIPE.changed(**changes)), "carbon")
