from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.calibration import calibrate
from analysis.domain import Verdict
from analysis.intervals import Intervals
from analysis.pipeline import Response
from analysis.recipe import Recipe
from analysis.spectra import Axis, Quantity, Spectra
from benchmarks.accuracy import soils as real_soils
from instrument.simulator.soils import DISH_REFLECTANCE, PANEL_REFLECTANCE
from projects.recipes import load_recipe
from tests.auto.made import NM, mixtures, scanned, soils

PLAIN = Response()
SELECTING = {
    "steps": [{"kind": "snv"}, {"kind": "savgol", "derivative": 2}, {"kind": "spa"}],
    "regressor": {"kind": "plsr"},
}


def ok_share(model, spectra):
    return np.mean([prediction.verdict is Verdict.OK for prediction in model.predict(spectra)])


def props(axis):
    noise = np.random.default_rng(0).normal(0, 2e-4, (2, len(axis)))
    flat = np.array([[PANEL_REFLECTANCE], [DISH_REFLECTANCE]])
    return Spectra(np.vstack([flat + noise, flat + 0 * noise]), axis, Quantity.REFLECTANCE)


@pytest.mark.parametrize("name", ["auto", "plsr", "local", "urea-sd", "selecting"])
def test_panel_dish_and_wet_soil_are_never_ok_and_ordinary_soils_are(name):
    recipe = Recipe.parse(SELECTING) if name == "selecting" else load_recipe(name)
    model = calibrate(recipe.changed(folds=3), soils(70))
    assert ok_share(model, props(Axis(NM))) == 0
    assert ok_share(model, scanned(mixtures(60, "b", added_water_percent=10))) == 0
    assert ok_share(model, soils(200, "b", seed=1).spectra) >= 0.85


def test_the_white_panel_is_outside_and_named_even_among_bright_flat_soils():
    known = soils(70)
    bright = replace(known, spectra=Spectra(known.spectra.values**0.5, Axis(NM), Quantity.REFLECTANCE))
    model = calibrate(load_recipe("urea-fd"), bright)
    for panel in model.predict(props(Axis(NM)))[::2]:
        assert panel.verdict is Verdict.OUTSIDE and "white panel" in panel.reason
    assert not any("white panel" in soil.reason for soil in model.predict(bright.spectra))


def test_spectra_without_a_level_are_not_taken_for_the_white_panel():
    known = soils(70)
    values = known.spectra.as_quantity(Quantity.ABSORBANCE).values
    centred = Spectra(values - values.mean(axis=1, keepdims=True), Axis(NM), Quantity.ABSORBANCE)
    model = calibrate(load_recipe("plsr"), replace(known, spectra=centred))
    assert not any("white panel" in soil.reason for soil in model.predict(centred))


def test_a_white_panel_among_the_calibration_samples_does_not_let_wet_soil_in():
    known = soils(70)
    known.spectra.values[0] = PANEL_REFLECTANCE
    model = replace(calibrate(load_recipe("plsr"), known), caveat="")
    assert ok_share(model, props(Axis(NM))) == 0
    assert ok_share(model, scanned(mixtures(60, "b", added_water_percent=10))) == 0


def test_one_noisy_scan_is_ok_for_a_model_of_means_of_three():
    model = calibrate(load_recipe("plsr"), soils(70, noise=1e-3))
    assert ok_share(model, soils(100, "b", noise=1e-3 * np.sqrt(3), seed=1).spectra) >= 0.8


@pytest.mark.parametrize("name", ["auto", "plsr"])
def test_real_wet_soils_are_never_ok_under_a_dry_model(shared, name):
    dry, wet = (real_soils("geeves_moisture", "TotalC", state=state) for state in ("air_dry", "wet"))
    recipe = load_recipe(name)
    model = calibrate(recipe.changed(folds=3, split={"method": "field", "field": "train"}), dry)
    assert ok_share(model, wet.spectra) == ok_share(model, props(dry.spectra.axis)) == 0
    # Four of the 30 test soils hold far more carbon than any that calibrate, and must be flagged.
    is_rich = dry.y > model.domain.y_range[1]
    assert is_rich.sum() == 4 and ok_share(model, dry.spectra.rows(is_rich)) == 0
    assert ok_share(model, dry.spectra.rows(model.evaluation.is_test & ~is_rich)) >= 0.85


def uneven_errors(count, seed):
    random = np.random.default_rng(seed)
    level, novelty = random.uniform(2, 20, count), random.lognormal(-1.2, 0.7, count)
    return level + random.normal(size=count) * 0.1 * level * np.sqrt(novelty), level, novelty


def test_intervals_hold_nine_in_ten_at_low_and_high_levels_and_for_unusual_spectra():
    intervals = Intervals.of(*uneven_errors(1000, 0), PLAIN)
    y, predicted, novelty = uneven_errors(5000, 1)
    lower, upper = intervals.around(predicted, novelty, PLAIN)
    for rows in predicted < 6, predicted > 16, novelty > np.quantile(novelty, 0.8), novelty < 0.2:
        assert 0.86 < ((lower <= y) & (y <= upper))[rows].mean() < 0.95


@given(st.integers(2, 40), st.sampled_from(["plain", "log", "sqrt"]), st.floats(0.1, 100))
def test_an_interval_holds_its_value_stays_above_zero_and_widens_with_novelty(count, scale, value):
    y, predicted, novelty = uneven_errors(count, count)
    response = Response.of(scale, y)
    lower, upper = Intervals.of(y, predicted, novelty, response).around(
        np.full(4, value), np.array([0, 0.5, 2, 10]), response
    )
    assert (lower >= 0).all() and (lower <= value).all() and (upper >= value).all()
    assert (np.diff(upper - lower) > 0).all()


def test_a_signed_property_has_intervals_below_zero():
    y, predicted, novelty = uneven_errors(100, 0)
    intervals = Intervals.of(y - 10, predicted - 10, novelty, PLAIN)
    assert intervals.around(np.zeros(1), np.ones(1), PLAIN)[0] < 0


def test_a_content_whose_whole_interval_is_below_zero_is_never_ok():
    known = soils(70)
    model = calibrate(load_recipe("plsr"), known)
    found = replace(model, correction=(-2 * known.y.max(), 1.0)).predict(known.spectra)
    assert not any(each.verdict is Verdict.OK for each in found)
    assert any("below zero" in each.reason for each in found)
