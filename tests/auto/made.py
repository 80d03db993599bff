"""Simulated soils for the tests of the automatic model and of verdicts."""

from dataclasses import replace

import numpy as np

from analysis.dataset import Dataset
from analysis.spectra import Axis, Quantity, Spectra
from instrument.simulator.soils import Mixture

NM = np.linspace(1100, 1700, 100)


def scanned(mixtures, nm=NM, noise=2e-4, seed=0):
    random = np.random.default_rng(seed)
    values = np.array([mixture.reflectance(nm, random) for mixture in mixtures])
    return Spectra(values + random.normal(size=values.shape) * noise, Axis(nm), Quantity.REFLECTANCE)


def mixtures(count, series="a", **changes):
    return [replace(Mixture.invented(f"{series}{number}"), **changes) for number in range(count)]


def labelled(spectra, y):
    return Dataset(spectra, np.asarray(y, dtype=float), tuple(f"S{row}" for row in range(len(y))), "humus")


def soils(count, series="a", **scanning):
    made = mixtures(count, series)
    return labelled(scanned(made, **scanning), [mixture.organic_matter_g_kg for mixture in made])


def values(model, spectra):
    return np.array([prediction.value for prediction in model.predict(spectra)])


def rmse(model, dataset):
    return np.sqrt(np.mean((values(model, dataset.spectra) - dataset.y) ** 2))
