"""Small simulated projects for the tests of samples, merging and validation."""

import numpy as np

from analysis.spectra import Axis, Quantity, Spectra
from projects.records import Sample, Scan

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
