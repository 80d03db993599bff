"""Scans, edits and folds for ever, and prints each change once it is confirmed. Tests kill it."""

import itertools
import sys
import threading
from pathlib import Path

import numpy as np

from analysis.spectra import Axis, Quantity, Spectra
from projects.records import Sample, Scan, replace
from projects.store import Project
from projects.store import project as project_module

AXIS = Axis(np.arange(1100.0, 1228))


def spectra_of(number):
    return np.random.default_rng(number).random((40 if number % 11 == 0 else 2, len(AXIS)), np.float32)


def work(path, confirm, steps=None):
    project_module.LARGEST_JOURNAL_CHANGE_BYTES = (
        10_000  # So that some changes take the other way to the disk.
    )
    project = Project.open(path, create=True)
    for number in itertools.islice(itertools.count(len(project.samples)), steps):
        sample, values = Sample(sample_id=str(number)), spectra_of(number)
        with project.edit("Measure") as edit:
            edit.put(sample)
            scans = [Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE) for _ in values]
            edit.add_scans(scans, Spectra(values, AXIS, Quantity.REFLECTANCE))
        confirm(f"scanned {number}")
        with project.edit("Edit") as edit:
            edit.put(replace(sample, values={"clay": number}))
        confirm(f"edited {number}")
        if number % 7 == 3:
            project.close()
            project = Project.open(path)
        elif number % 3 == 1 and steps is None:
            threading.Thread(target=project.fold).start()
    project.close()


if __name__ == "__main__":
    work(Path(sys.argv[1]), lambda line: print(line, flush=True), int(sys.argv[2]) if sys.argv[2:] else None)
