from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis.errors import UserError
from analysis.frozen import freeze, thaw
from analysis.pls import validation
from analysis.pls.choice import one_sigma, rmse_by_count
from analysis.pls.exhibits import vip
from analysis.pls.fit import fit_pcr, fit_pls, principal_components
from analysis.progress import SILENT
from analysis.regressors.pcr import Pcr
from analysis.regressors.plsr import Plsr
from analysis.spectra import Axis, Quantity, Spectra
from analysis.training import Training

FORMS = {
    "kernel": lambda x, y, folds, count, _: validation.by_kernel(x, y, folds, count),
    "products": validation.by_products,
    "covariance": validation.by_covariance,
    "chosen": validation.cross_validate_pls,
}
FORMS_AND_SCALING = [(form, on) for form in FORMS for on in (False, True) if (form, on) != ("kernel", True)]


def training_of(x, y, groups=None):
    spectra = Spectra(x, Axis(1000.0 + 2 * np.arange(x.shape[1])), Quantity.ABSORBANCE)
    return Training(spectra, y, np.arange(len(y)) if groups is None else groups)


def linear_data(rows, bands, seed=0):
    random = np.random.default_rng(seed)
    x = 5 + random.normal(size=(rows, bands)) * random.uniform(0.2, 3, bands)
    return x, x[:, : min(bands, 4)].sum(axis=1) + 0.3 * random.normal(size=rows)


@pytest.mark.parametrize("scaling", ["centred", "autoscaled"])
@pytest.mark.parametrize(
    ("name", "fit", "validate"),
    [("plsr", fit_pls, validation.cross_validate_pls), ("pcr", fit_pcr, validation.cross_validate_pcr)],
)
def test_matches_r(reference, name, fit, validate, scaling):
    expected = reference.expected["pls"][f"{name}_{scaling}"]
    x, y, autoscale = reference.spectra.values, reference.y, scaling == "autoscaled"
    predictions = validate(x, y, np.arange(60) % 10, 12, autoscale)
    assert rmse_by_count(predictions, y) == pytest.approx(expected["rmsecv"], abs=1e-8)
    assert one_sigma(predictions, y) == expected["one_sigma"]
    predicted = fit(x, y, 12, autoscale).predict(reference.unknowns.values)
    assert predicted == pytest.approx(np.array(expected["test_predictions"]), abs=1e-8)


@pytest.mark.parametrize(("method", "name"), [(Plsr, "plsr"), (Pcr, "pcr")])
def test_a_stored_regressor_predicts_as_r_does(reference, method, name):
    training = Training(reference.spectra, reference.y, np.arange(60))
    fit = method(components=7, autoscale=True).fit(training, SILENT)
    expected = reference.expected["pls"][f"{name}_autoscaled"]["test_predictions"][6]
    assert thaw(*freeze(fit.predictor)).predict(reference.unknowns) == pytest.approx(expected, abs=1e-8)
    assert fit.components == 7
    assert "Suggested" in dict(fit.exhibits[0].x_marks)


@pytest.mark.parametrize(("form", "autoscale"), FORMS_AND_SCALING)
@given(st.integers(12, 60), st.integers(3, 50), st.integers(3, 40), st.integers(0, 99))
def test_every_form_equals_fitting_each_fold(form, autoscale, rows, bands, fold_count, seed):
    x, y = linear_data(rows, bands, seed)
    folds = np.unique(np.random.default_rng(seed).integers(fold_count, size=rows), return_inverse=True)[1]
    count = min(validation.most_components(folds, bands), 6)
    expected = np.empty((count, rows))
    for fold in set(folds):
        held = folds == fold
        expected[:, held] = fit_pls(x[~held], y[~held], count, autoscale).predict(x[held])
    assert FORMS[form](x, y, folds, count, autoscale) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("form", "autoscale"), FORMS_AND_SCALING)
def test_components_beyond_the_rank_change_nothing(form, autoscale):
    random = np.random.default_rng(0)
    x = 0.3 + random.normal(size=(40, 3)) @ random.normal(size=(3, 30))
    x[:, 4] = 0.1
    predictions = FORMS[form](x, random.normal(size=40), np.arange(40) % 5, 12, autoscale)
    assert predictions[3:] == pytest.approx(np.tile(predictions[2], (9, 1)), abs=1e-8)


@pytest.mark.parametrize("form", ["products", "covariance"])
def test_a_band_that_varies_only_in_the_held_out_sample_is_ignored(form):
    x, y = linear_data(20, 6)
    x[:, 5] = 0.1
    x[0, 5] = 7
    expected = fit_pls(x[1:, :5], y[1:], 3, True).predict(x[:1, :5])[:, 0]
    assert FORMS[form](x, y, np.arange(20), 3, True)[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(30, 80), (200, 12)])
def test_predictions_and_vip_match_scikit_learn(shape):
    x, y = linear_data(*shape)
    peer, fit = PLSRegression(4).fit(x, y), fit_pls(x, y, 6, autoscale=True)
    assert x @ fit.coefficients[3] + fit.intercepts[3] == pytest.approx(peer.predict(x))
    explained = (peer.x_scores_**2).sum(axis=0) * peer.y_loadings_[0] ** 2
    assert vip(fit, 4) == pytest.approx(np.sqrt(shape[1] * peer.x_weights_**2 @ explained / explained.sum()))


def test_a_stack_of_models_equals_each_alone():
    x, y = linear_data(40, 25)
    stack = fit_pls(x.reshape(2, 20, 25), y.reshape(2, 20), 4)
    assert stack.coefficients[1] == pytest.approx(fit_pls(x[20:], y[20:], 4).coefficients)


@pytest.mark.parametrize("method", [Plsr, Pcr])
@pytest.mark.parametrize("autoscale", [False, True])
class TestDegenerateData:
    def fitted(self, regressor, x, y, groups=None):
        training = training_of(x, y, groups)
        fit = regressor.fit(training, SILENT)
        assert all(np.isfinite(series.y).all() for chart in fit.exhibits for series in chart.series)
        return fit, fit.predictor.predict(training.spectra)

    def test_a_constant_property_is_predicted(self, method, autoscale):
        _, predicted = self.fitted(method(autoscale=autoscale), linear_data(20, 30)[0], np.full(20, 0.1))
        assert predicted == pytest.approx(0.1)

    def test_identical_spectra_give_the_mean(self, method, autoscale):
        fit, predicted = self.fitted(method(autoscale=autoscale), np.full((9, 30), 0.1), np.arange(9.0))
        assert predicted == pytest.approx(4)
        assert fit.components == 0

    def test_duplicates_limit_the_components(self, method, autoscale):
        x, y = linear_data(4, 30)
        regressor = method(components=10, autoscale=autoscale)
        fit, predicted = self.fitted(regressor, np.tile(x, (5, 1)), np.tile(y, 5))
        assert predicted[:4] == pytest.approx(y)
        assert "3 components: the data allow no more" in fit.summary

    @pytest.mark.parametrize("rows", [2, 3, 5])
    def test_few_samples_of_one_group(self, method, autoscale, rows):
        x, y = linear_data(rows, 30)
        fit, predicted = self.fitted(method(components=50, autoscale=autoscale), x, y, np.zeros(rows, int))
        assert fit.components == rows - 1
        assert predicted == pytest.approx(y)


def test_a_missing_value_is_refused():
    x, y = linear_data(10, 5)
    x[3, 2] = np.nan
    with pytest.raises(UserError, match="not a number"):
        validation.cross_validate_pls(x, y, np.arange(10), 2)


@pytest.mark.parametrize(("rows", "bands", "autoscale"), [(40, 60, False), (60, 9, False), (40, 60, True)])
def test_the_nested_error_chooses_each_folds_count_without_that_fold(rows, bands, autoscale):
    x, y = linear_data(rows, bands)
    training = replace(training_of(x, y, np.arange(rows) // 2), fold_count=5)
    folds, expected = training.folds(), np.empty(rows)
    for fold in range(5):
        known = folds != fold
        models = [PLSRegression(count, scale=autoscale) for count in range(1, 7)]
        inner = [cross_val_predict(m, x[known], y[known], cv=PredefinedSplit(folds[known])) for m in models]
        best = models[((np.array(inner) - y[known]) ** 2).mean(axis=1).argmin()]
        expected[~known] = best.fit(x[known], y[known]).predict(x[~known])
    found = Plsr(max_components=6, autoscale=autoscale).fit(training, SILENT).held_out
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("rank", [0, 3, 700])
def test_the_components_of_a_large_matrix_are_exact_whatever_its_rank(rank):
    random = np.random.default_rng(0)
    x = random.normal(size=(800, rank)) * 0.9 ** np.arange(rank) @ random.normal(size=(rank, 700))
    values, vectors = principal_components(x.T @ x, 10)
    _, singular, expected = np.linalg.svd(x, full_matrices=False)
    real = min(rank, 10)
    np.testing.assert_allclose(values[:real], singular[:real] ** 2, rtol=1e-9)
    np.testing.assert_allclose(np.abs(np.vecdot(vectors[:real], expected[:real])), 1, atol=1e-9)
    assert not values[real:].any() and not vectors[real:].any()
