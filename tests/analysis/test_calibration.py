from dataclasses import replace
from types import NoneType
from typing import get_args

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from analysis.calibration import calibrate
from analysis.catalogue import REGRESSORS, STEPS
from analysis.coefficients import coefficients_table
from analysis.dataset import Dataset
from analysis.errors import UserError
from analysis.frozen import freeze, thaw
from analysis.model_exhibits import headline, model_exhibits
from analysis.recipe import Recipe
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from projects.recipes import load_recipe, recipe_files


@pytest.fixture
def soils(reference):
    fields = {"site": tuple(f"site {row // 6}" for row in range(60)), "train": ("1",) * 45 + ("0",) * 15}
    return Dataset(reference.spectra, reference.y, tuple(f"S{row}" for row in range(60)), "clay", "%", fields)


def values(model, spectra):
    return np.array([prediction.value for prediction in model.predict(spectra)])


def recipe(*steps, **settings):
    return Recipe.parse({"steps": steps, "regressor": {"kind": "plsr", "components": 4}} | settings)


def test_learned_steps_are_fitted_again_in_each_fold_as_in_scikit_learn(soils, reference):
    plan = recipe({"kind": "pca", "components": 8}, response="sqrt", group_by="site", folds=5)
    model = calibrate(plan, soils)
    theirs = make_pipeline(PCA(8, svd_solver="full"), PLSRegression(4, scale=False))
    folds = PredefinedSplit(soils.training(plan).folds())
    expected = cross_val_predict(theirs, soils.spectra.values, np.sqrt(soils.y), cv=folds) ** 2
    np.testing.assert_allclose(model.evaluation.held_out, expected, rtol=1e-8)
    expected = theirs.fit(soils.spectra.values, np.sqrt(soils.y)).predict(reference.unknowns.values) ** 2
    np.testing.assert_allclose(values(model, reference.unknowns), expected, rtol=1e-8)


@pytest.mark.parametrize("name", ["plsr", "urea-fd"])
def test_shuffled_reference_values_score_no_better_than_chance(soils, name):
    shuffles = (replace(soils, y=np.random.default_rng(seed).permutation(soils.y)) for seed in range(8))
    models = [calibrate(load_recipe(name), shuffled) for shuffled in shuffles]
    r2 = [model.evaluation.cross_validation.r2 for model in models]
    assert np.mean(r2) < 0 and max(r2) < 0.2
    assert "cannot predict clay" in headline(models[0])
    assert calibrate(load_recipe(name), soils).evaluation.cross_validation.r2 > 0.6


def test_test_samples_do_not_reach_the_model(soils, reference):
    plan = recipe(
        {"kind": "msc"},
        {"kind": "scale"},
        split={"method": "field", "field": "Train"},
        regressor={"kind": "plsr"},
    )
    spoiled = replace(soils, y=np.r_[soils.y[:45], 100 + soils.y[45:]])
    one, other = (calibrate(plan, each).predict(reference.unknowns) for each in (soils, spoiled))
    assert one == other


@pytest.mark.parametrize("method", ["random", "spxy", "kennard-stone"])
def test_a_group_never_straddles_a_split(soils, method):
    is_test = calibrate(recipe(split={"method": method}, group_by="site"), soils).evaluation.is_test
    assert sorted(is_test.reshape(10, 6).sum(axis=1)) == [0] * 7 + [6] * 3


def test_each_site_is_scored_by_a_model_that_never_saw_it(soils):
    model = calibrate(recipe(report_by="site", split={"method": "spxy"}), soils)
    theirs = PLSRegression(4, scale=False).fit(soils.spectra.values[6:], soils.y[6:])
    np.testing.assert_allclose(model.evaluation.label_held_out[:6], theirs.predict(soils.spectra.values[:6]))
    assert "Scores by site" in [exhibit.title for exhibit in model_exhibits(model)]


def test_a_stored_model_gives_the_same_result_alone_in_a_batch_and_from_other_units(soils, reference):
    model = calibrate(load_recipe("urea-fd"), soils)
    expected = values(model, reference.unknowns)
    assert thaw(*freeze(model)).predict(reference.unknowns) == model.predict(reference.unknowns)
    assert values(model, reference.unknowns.rows([4])) == pytest.approx(expected[4], rel=1e-10)
    other = reference.unknowns.as_quantity(Quantity.ABSORBANCE).bands(slice(75, 20, -1))
    other = replace(other, axis=other.axis.in_unit(AxisUnit.WAVENUMBER))
    np.testing.assert_allclose(values(model, other), expected, rtol=1e-8)
    assert "Converted from absorbance" in model.predict(other)[0].reason
    with pytest.raises(UserError, match=r"cover 1100-1412 nm.*needs 1356-1644 nm"):
        model.predict(reference.unknowns.bands(slice(40)))


def test_a_spectrum_with_a_large_gap_gets_no_number_and_the_rest_do(soils, reference):
    gapped = replace(reference.unknowns, values=reference.unknowns.values.copy())
    gapped.values[0, 20:50] = gapped.values[1, 30] = gapped.values[2] = np.nan
    model = calibrate(load_recipe("plsr"), soils)
    found = model.predict(gapped)
    assert [each.value is None for each in found[:4]] == [True, False, True, False]
    assert found[1].value == pytest.approx(values(model, reference.unknowns)[1], abs=0.3)


@pytest.mark.parametrize("name", ["urea-fd", "urea-sd"])
def test_exported_coefficients_reproduce_the_predictions(soils, reference, name):
    model = calibrate(load_recipe(name), soils)
    (_, intercept, formula), *bands = coefficients_table(model).rows
    positions, coefficients, _ = zip(*bands, strict=True)
    absorbance = -np.log10(
        reference.unknowns.values[:, np.isin(reference.unknowns.axis.positions, positions)]
    )
    assert formula.endswith("coefficient * absorbance")
    np.testing.assert_allclose(
        intercept + absorbance @ coefficients, values(model, reference.unknowns), rtol=1e-8
    )


@pytest.mark.parametrize(
    ("change", "plan", "message"),
    [
        ({"y": np.full(60, 2.0)}, {}, "2 in every sample"),
        ({"y": np.linspace(-1, 5, 60)}, {"response": "log"}, "zero or more"),
        ({}, {"group_by": "farm"}, "No sample has the field 'farm'"),
        ({}, {"split": {"method": "field", "field": "site"}}, "must be 1"),
        ({}, {"split": {"method": "field", "field": "train"}, "group_by": "site"}, "both sides"),
        ({}, {"steps": [{"kind": "range", "low": 400, "high": 700}]}, "cover 1100-1732 nm"),
        ({"spectra": Spectra(np.ones((60, 9)), Axis(np.arange(1.0, 10)), "reflectance")}, {}, "same|flat"),
    ],
)
def test_what_cannot_be_calibrated_is_refused_by_name(soils, change, plan, message):
    with pytest.raises(UserError, match=message):
        calibrate(recipe(**plan), replace(soils, **change))


@pytest.mark.parametrize("name", recipe_files())
def test_built_in_recipes_survive_toml(name):
    assert Recipe.from_toml(load_recipe(name).to_toml()) == load_recipe(name)


@pytest.mark.parametrize("method", [*STEPS.values(), *REGRESSORS.values()])
def test_every_method_has_help_and_no_setting_that_toml_would_lose(method):
    assert method.help_text()
    # TOML has no None, so an empty setting must be the default.
    assert all(
        field.default is None
        for field in method.model_fields.values()
        if NoneType in get_args(field.annotation)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("regressor = {kind = 'pls'}", "one of .*plsr"),
        ("regressor = {kind = 'plsr', component = 3}", "component = 3: there is no such setting"),
        ("regressor = {kind = 'plsr'}\nsteps = [{kind = 'savgol', window = 10}]", "'savgol'.*odd"),
        ("steps = [", "not valid TOML"),
        ("", "regressor"),
    ],
)
def test_a_bad_recipe_names_its_fault(text, message):
    with pytest.raises(UserError, match=message):
        Recipe.from_toml(text)
