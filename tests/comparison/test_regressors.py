import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Cancelled
from analysis.frozen import freeze, thaw
from analysis.progress import SILENT, Progress
from analysis.regressors.cubist import Cubist
from analysis.regressors.forest import Forest, Trees, flatten
from analysis.regressors.lasso import Lasso
from analysis.spectra import Axis, Quantity, Spectra
from analysis.training import Training
from analysis.workers import TASKS_PER_WORKER, Processes, without_blocking

REGRESSORS = [Lasso(), Forest(trees=25), Cubist(committees=3)]
each_regressor = pytest.mark.parametrize("regressor", REGRESSORS, ids=lambda regressor: regressor.frozen_kind)


def spectra_of(values):
    return Spectra(values, Axis(1000.0 + np.arange(values.shape[1])), Quantity.TREATED)


def training_of(values, y):
    return Training(spectra_of(values), y, np.arange(len(y)))


def kinked(count=200, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(count, 12))
    y = np.where(x[:, 0] > 0, 20 + 4 * x[:, 1], 3 * x[:, 2]) + 5 * np.abs(x[:, 3])
    return x, np.round(y + generator.normal(size=count), 2)


def test_lasso_matches_glmnet(reference):
    training = Training(reference.spectra, reference.y, np.arange(60))
    expected = reference.expected["glmnet"]
    for penalty, predictions in zip(expected["lambda"], expected["test_predictions"], strict=True):
        predictor = Lasso(penalty=penalty).fit(training, SILENT).predictor
        np.testing.assert_allclose(predictor.predict(reference.unknowns), predictions, rtol=1e-5, atol=1e-5)


def test_lasso_takes_the_penalty_with_the_lowest_error_in_the_folds():
    from sklearn.linear_model import Lasso as Descent
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x, y = kinked(40)
    training = replace(training_of(x, y), fold_count=4)
    fit = Lasso().fit(training, SILENT)
    (curve,) = fit.exhibits[0].series
    best = curve.y.argmin()
    assert 0 < best < len(curve.y) - 1
    for index in (len(curve.y) - 1, 3, best):
        peer = make_pipeline(StandardScaler(), Descent(10 ** curve.x[index], tol=1e-12))
        predictions = cross_val_predict(peer, x, y, cv=PredefinedSplit(training.folds()))
        assert curve.y[index] == pytest.approx(np.sqrt(np.mean((predictions - y) ** 2)))
    np.testing.assert_allclose(fit.predictor.predict(training.spectra), peer.fit(x, y).predict(x), atol=1e-7)


@given(st.integers(0, 1000), st.integers(5, 40), st.sampled_from([0.5, 0.01, 1e-4]), st.booleans())
def test_lasso_is_optimal_on_collinear_bands(seed, count, share, repeats_bands):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(count, 20)).cumsum(axis=1).cumsum(axis=1)
    x = np.hstack([x, x[:, ::3]]) if repeats_bands else x
    y = x[:, 4] - x[:, 5] + generator.normal(size=count)
    standard = (x - x.mean(axis=0)) / x.std(axis=0)
    penalty = share * np.abs(y @ standard).max() / count
    predictor = Lasso(penalty=penalty).fit(training_of(x, y), SILENT).predictor
    pull = (y - predictor.predict(spectra_of(x))) @ standard / count / penalty
    chosen = np.abs(predictor.coefficients) > 1e-9
    assert np.abs(pull).max() < 1.001
    np.testing.assert_allclose(pull[chosen], np.sign(predictor.coefficients[chosen]), atol=1e-3)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("committees", "extrapolation", "shift"), [(1, 1.0, 0), (5, 0.05, 10), (20, 1.0, -60)]
)
def test_cubist_equals_the_package(committees, extrapolation, shift):
    import cubist

    x, y = kinked()
    unknowns = np.vstack([x, 3 * kinked(seed=1)[0]])
    package = cubist.Cubist(100, n_committees=committees, extrapolation=extrapolation).fit(x, y + shift)
    ours = Cubist(committees=committees, extrapolation=extrapolation, autoscale=False)
    rules = ours.fit(training_of(x, y + shift), SILENT).predictor
    assert len(rules.cuts) > len(rules.first_rules) == committees
    np.testing.assert_allclose(rules.predict(spectra_of(unknowns)), package.predict(unknowns), atol=2e-5)


def test_flat_trees_equal_scikit_learn():
    from sklearn.tree import DecisionTreeRegressor

    x, y = kinked()
    grown = DecisionTreeRegressor(max_features=4, random_state=0).fit(x, y)
    tree = Trees(np.array([0]), *flatten(grown.tree_, 1, np.ones(12)))
    unknowns = kinked(seed=1)[0]
    np.testing.assert_array_equal(tree.predict(spectra_of(unknowns)), grown.predict(unknowns))


def test_node_size_counts_every_draw_of_a_sample():
    from sklearn.tree import DecisionTreeRegressor

    x, y = kinked()
    x, draws = x[:, :1], np.random.default_rng(0).integers(0, 4, len(y))
    weighted = DecisionTreeRegressor().fit(x, y, draws).tree_
    repeated = DecisionTreeRegressor(min_samples_split=6).fit(x.repeat(draws, axis=0), y.repeat(draws))
    tree = Trees(np.array([0]), *flatten(weighted, 5, np.ones(1)))
    np.testing.assert_allclose(tree.predict(spectra_of(x)), repeated.predict(x))


def test_forest_agrees_with_scikit_learns_out_of_bag():
    from sklearn.ensemble import RandomForestRegressor

    x, y = kinked()
    fit = Forest(trees=200).fit(training_of(x, y), SILENT)
    peer = RandomForestRegressor(200, max_features=4, min_samples_split=4, oob_score=True, random_state=0)
    assert np.std(fit.held_out - peer.fit(x, y).oob_prediction_) < 0.12 * y.std()
    np.testing.assert_allclose(fit.fitted, fit.predictor.predict(spectra_of(x)))


def test_out_of_bag_keeps_groups_together():
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(40, 6)).repeat(4, axis=0), generator.normal(size=40).repeat(4)
    training = replace(training_of(x, y), groups=np.arange(40).repeat(4))
    assert np.std(Forest(trees=50).fit(training, SILENT).held_out - y) > 0.9 * y.std()


@each_regressor
def test_tiny_units_change_nothing(regressor):
    x, y = kinked()
    plain = regressor.fit(training_of(x, y), SILENT).predictor.predict(spectra_of(x))
    tiny = regressor.fit(training_of(x / 2**24, y / 1e6), SILENT).predictor.predict(spectra_of(x / 2**24))
    assert np.std(tiny * 1e6 - plain) < 0.08 * y.std()


@each_regressor
def test_frozen_predictor_gives_each_row_the_same_alone(regressor):
    x, y = kinked()
    predictor = regressor.fit(training_of(x, y), SILENT).predictor
    structure, arrays = freeze(predictor)
    loaded = thaw(json.loads(json.dumps(structure)), arrays)
    alone = [loaded.predict(spectra_of(row[None]))[0] for row in x[:5]]
    np.testing.assert_allclose(alone, predictor.predict(spectra_of(x))[:5], rtol=1e-12)


@each_regressor
@pytest.mark.parametrize("count", [3, 30])
def test_constant_data_predict_the_mean(regressor, count):
    x, y = kinked(count)
    flat_y = regressor.fit(training_of(x, np.full(count, 0.1)), SILENT).predictor
    np.testing.assert_allclose(flat_y.predict(spectra_of(x)), 0.1, rtol=1e-6)
    flat_x = regressor.fit(training_of(np.full_like(x, 0.3), y), SILENT).predictor
    np.testing.assert_allclose(flat_x.predict(spectra_of(x)), y.mean(), atol=0.4 * y.std())


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_stop_cleanly_with_tasks_in_hand():
    processes = Processes(1)
    futures = [processes.submit(time.sleep, 1000) for _ in range(TASKS_PER_WORKER)]
    processes.stop()
    assert all(future.exception() for future in futures)


def test_a_background_thread_fits_in_a_process_that_cancel_stops():
    def cancel(fraction, text):
        raise Cancelled

    x, y = kinked()
    with ThreadPoolExecutor(1) as job:
        assert job.submit(without_blocking, SILENT, os.getpid).result() != os.getpid()
        with pytest.raises(Cancelled):
            job.submit(without_blocking, Progress(cancel), time.sleep, 1000).result()
        there = job.submit(Cubist().fit, training_of(x, y), SILENT).result().predictor
    here = Cubist().fit(training_of(x, y), SILENT).predictor
    np.testing.assert_array_equal(there.predict(spectra_of(x)), here.predict(spectra_of(x)))
