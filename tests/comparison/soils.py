"""Small simulated inputs, and regressors that misbehave. Workers import this module by name."""

import os
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from analysis.comparison.pools import Pool
from analysis.comparison.runner import Comparison, Plan
from analysis.comparison.trials import run_trial
from analysis.dataset import Dataset
from analysis.regressors.plsr import Plsr
from analysis.spectra import Axis, Quantity, Spectra
from projects.records import Property, Sample, Scan


def simulated(count=40, positions=None, seed=0):
    positions = np.linspace(900, 1700, 48) if positions is None else np.asarray(positions, dtype=float)
    generator = np.random.default_rng(seed)
    place = np.linspace(0, 1, len(positions))
    peaks = np.exp(-(((place - np.linspace(0.15, 0.85, 6)[:, None]) / 0.07) ** 2))
    amounts = generator.uniform(0, 0.3, (count, 6))
    absorbance = 0.3 + amounts @ peaks + generator.normal(0, 2e-3, (count, len(place)))
    y = 100 * amounts[:, 1] + 40 * amounts[:, 4] + generator.normal(size=count)
    return Dataset(
        Spectra(10**-absorbance, Axis(positions), Quantity.REFLECTANCE),
        y,
        tuple(f"S{row}" for row in range(count)),
        "clay",
        "%",
        {
            "site": tuple(str(row // 2) for row in range(count)),
            "farm": tuple(str(row % 4) for row in range(count)),
        },
    )


def fill(project, dataset):
    with project.edit("Add simulated soils") as edit:
        samples = [
            Sample(sample_id=name, values={dataset.property: float(value)})
            for name, value in zip(dataset.sample_ids, dataset.y, strict=True)
        ]
        edit.put(Property(name=dataset.property, unit=dataset.unit), *samples)
        edit.add_scans(
            [Scan(sample=each.uuid, quantity=Quantity.REFLECTANCE) for each in samples], dataset.spectra
        )


def small_comparison(dataset, *models, **plan):
    return Comparison(dataset, Plan(pretreatments=("raw", "snv", "log1_R"), models=models, **plan))


class Here(Pool):
    """Runs trials in the test's own process, and remembers them."""

    def __init__(self):
        self.tasks = []

    def submit(self, arguments):
        self.tasks.append(arguments)
        future = Future()
        future.set_result(run_trial(*arguments))
        return future

    def answer(self, future):
        return future.result()


class Raises(Plsr):
    message: str = "no good"

    def fit_unscored(self, training, progress):
        raise ZeroDivisionError(self.message)


class Dies(Plsr):
    """Ends its process: always or, given a `mark` file, only the first time."""

    mark: str = ""

    def fit_unscored(self, training, progress):
        try:
            if self.mark:
                Path(self.mark).touch(exist_ok=False)
        except FileExistsError:
            return super().fit_unscored(training, progress)
        os._exit(1)
