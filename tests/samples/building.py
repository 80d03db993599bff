"""Small simulated projects for the tests of samples, merging and validation."""

import numpy as np

from analysis.spectra import Axis, Quantity, Spectra
from projects.calibrating import calibrate_project
from projects.models import save_model
from projects.recipes import load_recipe
from projects.records import Property, Sample, Scan

AXIS = Axis(np.linspace(1100, 1700, 40))


def scanned(project, sample_id, count=1, *, axis=AXIS, level=0.4, state=None, **sample_fields):
    """Adds scans to the sample with this ID, which is made if it is new."""
    (sample,) = project.samples.by(sample_id) or [Sample(sample_id=sample_id, **sample_fields)]
    noise = np.random.default_rng([project.revision, *project.path.name.encode()]).normal
    spectra = Spectra(noise(level, 0.001, (count, len(axis))), axis, Quantity.REFLECTANCE)
    fields = {"state": state} if state else {}
    scans = [Scan(sample=sample.uuid, quantity=spectra.quantity, fields=fields) for _ in range(count)]
    with project.edit("Measure", undoable=False) as edit:
        edit.put(sample)
        edit.add_scans(scans, spectra)
    return sample


def named(project, sample_id):
    (sample,) = project.samples.by(sample_id)
    return sample


def add_soils(project, batch, count, seed, *, offset=0.0, gain=1.0, lab_error=0.3, rescan=False, **scan):
    """Soils whose absorbance follows their carbon. The lab reports offset + gain · carbon."""
    random = np.random.default_rng(seed)
    carbon = random.uniform(5, 25, count)
    bands = np.exp(-(((AXIS.positions - np.array([[1400], [1550], [1250]])) / 50) ** 2))
    baseline = 0.8 + 0.5 * np.sin(AXIS.positions / 30)
    amounts = np.column_stack([carbon / 100, random.uniform(0, 0.1, (count, 2))])
    absorbance = np.repeat(baseline + amounts @ bands, 2, axis=0) + random.normal(
        0, 3e-4, (2 * count, len(AXIS))
    )
    # The lab's errors have no mean and no trend, so that no test rests on chance.
    design, errors = np.column_stack([np.ones(count), amounts]), random.normal(0, lab_error, count)
    reported = offset + gain * carbon + errors - design @ np.linalg.lstsq(design, errors)[0]
    samples = [
        named(project, f"{batch}-{number}")
        if rescan
        else Sample(sample_id=f"{batch}-{number}", values={"carbon": float(value)}, fields={"batch": batch})
        for number, value in enumerate(reported)
    ]
    scans = [
        Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE, **scan)
        for sample in samples
        for _ in range(2)
    ]
    with project.edit("Import") as edit:
        edit.put(*(project.properties.by("carbon") or [Property(name="carbon", unit="g/kg")]), *samples)
        edit.add_scans(scans, Spectra(10**-absorbance, AXIS, Quantity.REFLECTANCE))
    return samples


def calibrated(project, **recipe):
    add_soils(project, "cal", 40, seed=0)
    model = calibrate_project(
        project, "carbon", load_recipe("plsr").changed(steps=[{"kind": "absorbance"}], **recipe)
    )
    return save_model(project, model, "carbon")
