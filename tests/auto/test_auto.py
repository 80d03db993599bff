import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from analysis.auto import blend, scoring
from analysis.auto.process import Evidence, kernel, tune
from analysis.binning import Binning
from analysis.calibration import calibrate
from analysis.domain import Verdict
from analysis.errors import Cancelled
from analysis.frozen import freeze, thaw
from analysis.pipeline import fit_pipeline
from analysis.progress import SILENT, Progress
from analysis.spectra import Axis, Quantity, Spectra
from instrument.simulator.soils import SOILS, Mixture
from projects.recipes import load_recipe
from tests.auto.made import NM, labelled, rmse, scanned, soils, values


@pytest.fixture
def auto():
    return load_recipe("auto").changed(folds=3)


def fitted(recipe, dataset):
    return fit_pipeline(recipe, dataset.training(recipe), SILENT, scored=False)[0]


def error(pipeline, dataset):
    return np.sqrt(np.mean((pipeline.predict(dataset.spectra) - dataset.y) ** 2))


@pytest.fixture
def points():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 12)) / 3
    return x, np.sin(3 * x[:, 2]) + random.normal(0, 0.05, 40)


def test_kernel_and_left_out_predictions_agree_with_scikit_learn(points):
    x, y = points
    found = tune(x, y, [np.arange(40)], True, False, SILENT)
    x = x * found.scales
    theirs = Matern(nu=1.5) + found.linear * DotProduct(0, "fixed") + 1
    np.testing.assert_allclose(kernel(x[:5], x, found.linear), theirs(x[:5], x), atol=1e-9)
    process = GaussianProcessRegressor(theirs, alpha=found.noise, optimizer=None)
    assert found.left_out[0] == pytest.approx(process.fit(x[1:], y[1:]).predict(x[:1])[0], abs=1e-3)
    assert abs(found.scales.argmax() - 2) <= 1


@pytest.mark.parametrize("size", [3, 15])
def test_the_gradient_is_that_of_the_evidence(points, size, monkeypatch):
    monkeypatch.setattr("analysis.auto.process.SINGLE_PRECISION_NOISE", np.inf)
    evidence = Evidence(*points, [np.arange(25), np.arange(25, 40)], True)
    evidence.noise_factors[3] = 5
    point = np.random.default_rng(1).normal(-0.3, 0.3, size)
    expected = approx_fprime(point, lambda at: evidence(at)[0], 1e-6)
    np.testing.assert_allclose(evidence(point)[1], expected, atol=1e-3)


def test_it_beats_plsr_says_so_and_survives_storage(auto):
    known, new = soils(70), soils(60, "b", seed=1)
    # Something that no straight line can follow.
    known, new = (replace(part, y=np.abs(np.log(part.y / 24))) for part in (known, new))
    model = calibrate(auto, known)
    assert rmse(model, new) < 0.8 * rmse(calibrate(load_recipe("plsr"), known), new)
    own, plain = (row[2] for row in model.evaluation.exhibits[0].rows)
    assert own == model.evaluation.cross_validation.rmse
    assert f"{1 - own / plain:.0%} lower than PLSR's" in model.evaluation.summary
    assert model.evaluation.cross_validation.rmse == pytest.approx(rmse(model, new), rel=0.5)
    stored, expected = thaw(*freeze(model)), values(model, new.spectra)
    np.testing.assert_allclose(values(stored, new.spectra.rows([7])), expected[7], rtol=1e-8)
    np.testing.assert_allclose(
        values(stored, new.spectra.as_quantity(Quantity.ABSORBANCE)), expected, rtol=1e-6
    )
    np.testing.assert_array_equal(fitted(auto, known).predict(new.spectra), expected)


def test_no_value_reaches_the_prediction_that_scores_its_group(auto):
    training = replace(soils(30).training(auto), groups=np.arange(30) // 3, fold_count=6)
    own = training.groups == 4
    before = scoring.held_out(training, SILENT)
    after = scoring.held_out(replace(training, y=training.y + 500 * own), SILENT)
    np.testing.assert_array_equal(np.array(before)[:, own], np.array(after)[:, own])
    assert (before.auto != after.auto).sum() >= 20


def test_shuffled_values_cannot_be_predicted(auto):
    known = soils(60)
    shuffles = [replace(known, y=np.random.default_rng(seed).permutation(known.y)) for seed in range(3)]
    models = [calibrate(auto, shuffled) for shuffled in shuffles]
    assert np.mean([model.evaluation.cross_validation.r2 for model in models]) < 0.02
    assert all("cannot be predicted" in model.evaluation.summary for model in models)
    assert all(found.verdict is not Verdict.OK for found in models[0].predict(known.spectra))


def urea(percents, series):
    made = [Mixture(soil, percent, label=f"{series}{percent}") for soil in SOILS for percent in percents]
    return labelled(scanned(made, seed=len(series)), [mixture.urea_percent for mixture in made])


def test_a_spiked_series_is_no_worse_than_plsr_within_and_beyond_its_range():
    plsr, errors = load_recipe("plsr"), []
    recipes = load_recipe("auto"), plsr, plsr.changed(steps=plsr.steps[:2])
    # Packing makes any one series a poor judge.
    for series in "a", "bb", "ccc", "dddd":
        models = [fitted(recipe, urea(np.arange(0, 16, 2.5), series)) for recipe in recipes]
        sets = urea([1, 4, 6, 9, 11, 14], f"new{series}"), urea([17.5, 20], f"new{series}")
        errors.append([[error(model, new) for model in models] for new in sets])
    for ours, *plain in np.mean(errors, axis=0):
        assert ours <= 1.01 * min(plain)


def test_noisy_ends_are_dropped_and_do_little_harm(auto):
    noise = np.where((NM < 1140) | (NM > 1660), 0.3, 2e-4)
    known, new = soils(60, noise=noise), soils(60, "b", noise=noise, seed=1)
    kept = Binning.fit(known.spectra, 600).kept
    assert not kept[noise > 0.1].any() and kept[(NM > 1170) & (NM < 1630)].all()
    assert error(fitted(auto, known), new) < 1.5 * error(fitted(auto, soils(60)), soils(60, "b", seed=1))


def test_sharp_bands_that_vary_together_are_not_noise():
    random = np.random.default_rng(0)
    absorbance = 1 + random.normal(0, 0.05, (60, 1)) + random.normal(0, 1e-4, (60, 100))
    absorbance[:, [15, 30, 60, 85]] += random.uniform(0, 0.5, (60, 1))
    assert Binning.fit(Spectra(absorbance, Axis(NM), Quantity.ABSORBANCE), 600).kept.all()


def test_a_large_library_is_approximated_with_little_loss(auto, monkeypatch):
    known, new = soils(160), soils(100, "b", seed=1)
    exact = error(fitted(auto, known), new)
    for name, value in {"MOST_CENTRES": 80, "LARGEST_BLOCK": 60, "MOST_TUNING_SAMPLES": 120}.items():
        monkeypatch.setattr(blend, name, value)
    monkeypatch.setattr(scoring, "ENOUGH_SCORED", 30)
    model = calibrate(auto.changed(folds=10), known)
    assert len(model.pipeline.predictor.centres) == 80 and model.evaluation.cross_validation.n == 32
    assert rmse(model, new) < 1.3 * exact


@settings(max_examples=10)
@given(
    count=st.sampled_from([5, 6, 12]),
    bands=st.sampled_from([2, 5, 6, 18, 51]),
    kind=st.sampled_from(["signed", "tiny", "huge", "one differs", "twins", "flat"]),
)
def test_awkward_small_sets_give_finite_results(count, bands, kind):
    known = soils(count, nm=np.linspace(1700, 1100, bands))
    y = {
        "signed": known.y - 500,
        "tiny": known.y * 1e-9,
        "huge": known.y * 1e9,
        "one differs": np.eye(count)[0],
    }
    if kind == "twins":
        known.spectra.values[1:4] = known.spectra.values[0]
    if kind == "flat":
        known.spectra.values[0] = 0.5
    model = calibrate(load_recipe("auto").changed(folds=2), replace(known, y=y.get(kind, known.y)))
    assert all(found.lower <= found.value <= found.upper for found in model.predict(known.spectra))


def test_cancelling_leaves_no_thread_behind(auto):
    def stop(fraction, text):
        if text == "Cross-validating":
            raise Cancelled

    before = threading.active_count()
    with pytest.raises(Cancelled):
        calibrate(auto, soils(30), Progress(stop))
    assert threading.active_count() <= before
