import itertools
import json
import tracemalloc
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import gaussian_kde
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge

from analysis.errors import UserError
from analysis.frozen import freeze, thaw
from analysis.local import regression
from analysis.local.options import Dissimilarity, Reach, Regression, Usage
from analysis.local.predictor import LocalPredictor
from analysis.progress import SILENT
from analysis.regressors.local import Local
from analysis.spectra import Axis, Quantity, Spectra
from analysis.training import Training

PLAIN = {
    "sizes": (30,),
    "centre": False,
    "clip": False,
    "modified": False,
    "regression": "pls",
    "components": 5,
}


@pytest.fixture
def training(reference):
    ids = np.array([f"S{row}" for row in range(60)])
    return Training(reference.spectra, reference.y, np.arange(60), fold_count=3, sample_ids=ids)


def predictor_of(training, **settings):
    return LocalPredictor.of(Local.parse(PLAIN | settings), training)


def rows_of(neighbours):
    return np.array([int(name[1:]) for name in neighbours.sample_ids])


def distances_of(training, unknown, **settings):
    neighbours = predictor_of(training, sizes=(60,), **settings).neighbours(unknown)
    return neighbours.distances[np.argsort(rows_of(neighbours))]


def plain_pls(x, y, unknown, count):
    return PLSRegression(count, scale=False).fit(x, y).predict(np.atleast_2d(unknown))


@pytest.mark.parametrize(
    ("name", "key", "factor"),
    [
        ("euclid", "euclid", 1),
        ("cosine", "cosine", 1),
        ("cor", "cor", 1),
        ("movcor", "movcor_w11", 1),
        ("sidF", "sid_feature", 2),
    ],
)
def test_dissimilarities_match_resemble(reference, training, name, key, factor):
    expected = factor * np.array(reference.expected["resemble"]["dissimilarity"][key])
    found = distances_of(training, reference.unknowns, dissimilarity=name, window=11)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("pls_5", {}),
        ("mpls_5", {"modified": True}),
        ("wapls_3_8", {"regression": "wapls1", "components": 8}),
        ("wampls_3_8", {"regression": "wapls1", "components": 8, "modified": True}),
        ("gpr", {"regression": "gpr"}),
    ],
)
def test_regressions_match_resemble(reference, training, key, settings):
    found = predictor_of(training, **settings).predict(reference.unknowns)
    np.testing.assert_allclose(found, reference.expected["resemble"]["mbl_cor_k30"][key], atol=1e-7)


def test_centring_uses_the_library_mean(reference, training):
    mean = reference.spectra.values.mean(axis=0)
    expected = cdist(reference.unknowns.values[:1] - mean, reference.spectra.values - mean, "correlation")
    np.testing.assert_allclose(distances_of(training, reference.unknowns, centre=True), expected[0] / 2)


def test_density_divergence_follows_an_exact_kernel_estimate(reference, training):
    metric = predictor_of(training, dissimilarity="sidD").library.metric
    grid = np.linspace(metric.low, metric.high, 40)
    values = np.vstack([reference.unknowns.values[:1], reference.spectra.values])
    densities = np.array([gaussian_kde(row, metric.bandwidth / row.std(ddof=1))(grid) for row in values])
    shares = np.maximum(densities, 1e-4)
    shares /= shares.sum(axis=1, keepdims=True)
    expected = ((shares[0] - shares[1:]) * np.log(shares[0] / shares[1:])).sum(axis=1)
    np.testing.assert_allclose(
        distances_of(training, reference.unknowns, dissimilarity="sidD"), expected, 0.01
    )


def score_distances(name, x, y, unknown, count):
    fitted = (PLSRegression(count, scale=False) if name.endswith("pls") else PCA(count)).fit(x, y)
    scores = fitted.transform(x)
    return cdist(fitted.transform(unknown), scores, "seuclidean", V=scores.var(axis=0, ddof=1)) / count**0.5


@pytest.mark.parametrize("name", ["pc", "pls"])
def test_score_distances_match_scikit_learn(reference, training, name):
    x, y, unknown = reference.spectra.values, reference.y, reference.unknowns.values[:1]
    expected = score_distances(name, x, y, unknown, 4)[0]
    fixed = {"score_rule": "fixed", "score_count": 4}
    np.testing.assert_allclose(
        distances_of(training, reference.unknowns, dissimilarity=name, **fixed), expected
    )

    nearby = np.argsort(expected)[:40]
    again = score_distances(name, x[nearby], y[nearby], unknown, 4)[0]
    local = predictor_of(training, dissimilarity=f"loc.{name}", preselected=40, **fixed)
    neighbours = local.neighbours(reference.unknowns)
    assert list(rows_of(neighbours)) == list(nearby[np.argsort(again)[:30]])
    np.testing.assert_allclose(neighbours.distances, np.sort(again)[:30])


def test_variance_rules_count_the_scores(reference, training):
    shares = PCA().fit(reference.spectra.values).explained_variance_ratio_
    expected = {
        "each_1_percent": (shares >= 0.01).sum(),
        "together_99_percent": (shares.cumsum() < 0.99).sum() + 1,
    }
    for rule, count in expected.items():
        assert (
            len(predictor_of(training, dissimilarity="pc", score_rule=rule).library.metric.rotations) == count
        )


def test_optimised_scores_ignore_a_samples_own_group(reference, training):
    x, y = reference.spectra.values, reference.y
    expected = []
    for count in range(1, 11):
        distances = score_distances("pc", x, y, x, count) + np.diag(np.full(60, np.inf))
        expected.append(np.sqrt(np.mean((y - y[distances.argmin(axis=1)]) ** 2)))
    twice = training.rows(np.tile(np.arange(60), 2))
    metric = predictor_of(twice, dissimilarity="pc", score_count=10).library.metric
    np.testing.assert_allclose(metric.rmsd, expected)
    assert len(metric.rotations) == np.argmin(expected) + 1


def test_weights_give_weighted_least_squares(reference, training):
    bands = [5, 30, 49, 70]  # With as many components as bands, PLS is least squares.
    narrow, unknown = training.with_spectra(reference.spectra.bands(bands)), reference.unknowns.bands(bands)
    predictor = predictor_of(narrow, dissimilarity="euclid", usage="weights", components=4)
    near = predictor.neighbours(unknown)
    weights = np.maximum((1 - (near.distances / near.distances.max()) ** 3) ** 3, 1e-4)
    expected = LinearRegression().fit(near.spectra.values, near.values, weights).predict(unknown.values[:1])
    assert predictor.predict(unknown)[0] == pytest.approx(expected[0])

    process = predictor_of(narrow, dissimilarity="euclid", usage="weights", regression="gpr")
    spread = np.sqrt(np.diag(np.cov(near.spectra.values.T, aweights=weights, ddof=0)) * 30 / 29)
    ridge = Ridge(0.001).fit(near.spectra.values / spread, near.values, weights)
    assert process.predict(unknown)[0] == pytest.approx(ridge.predict(unknown.values[:1] / spread)[0])


def test_distances_as_predictors(reference, training):
    predictor = predictor_of(training, usage="predictors")
    near = predictor.neighbours(reference.unknowns)
    x = near.spectra.values
    wide = np.hstack([x, cdist(x, x, "correlation") / 2])
    expected = plain_pls(wide, near.values, np.hstack([reference.unknowns.values[0], near.distances]), 5)
    assert predictor.predict(reference.unknowns)[0] == pytest.approx(expected[0])


def test_autoscaling_matches_scikit_learn(reference, training):
    predictor = predictor_of(training, autoscale=True)
    near = predictor.neighbours(reference.unknowns)
    expected = PLSRegression(5).fit(near.spectra.values, near.values).predict(reference.unknowns.values[:1])
    assert predictor.predict(reference.unknowns)[0] == pytest.approx(expected[0])


def test_local_cross_validation_weights_and_tunes(reference, training):
    unknown = reference.unknowns.rows([0])
    near = predictor_of(training, sizes=(32,)).neighbours(unknown)
    x, y = near.spectra.values, near.values
    hoods = regression.Neighbourhoods(x[None], y[None], np.arange(32)[None], np.ones((1, 1, 32)), None)
    splits = regression._splits(hoods, seed=0)[0, 0]
    assert (splits[:, np.argsort(y)].reshape(10, 8, 4).sum(axis=2) == 1).all()

    def rmse(out, count):
        return np.sqrt(np.mean((plain_pls(x[~out], y[~out], x[out], count) - y[out]) ** 2))

    errors = np.array([np.mean([rmse(out, count) for out in splits]) for count in range(1, 13)])
    each = np.array([plain_pls(x, y, unknown.values, count)[0] for count in range(1, 13)])
    common = {"sizes": (32,), "components": 12}
    averaged = predictor_of(training, regression="wapls2", **common).predict(unknown)
    assert averaged[0] == pytest.approx(np.average(each[2:], weights=1 / errors[2:]))
    tuned = predictor_of(training, tune_components=True, **common).outcomes(unknown)
    assert errors.argmin() < 11
    assert tuned.predictions[0, 0] == pytest.approx(each[errors.argmin()])
    assert tuned.local_rmsecv[0, 0] == pytest.approx(errors.min())


def test_nearest_neighbour_validation_drops_the_whole_group(reference, training):
    predictor = predictor_of(replace(training, groups=np.arange(60) % 12))
    rows = rows_of(predictor.neighbours(reference.unknowns))
    outcomes = predictor.outcomes(reference.unknowns, (Reach(20, 20), Reach(30, 30)), validate_nearest=True)
    x, y = reference.spectra.values, reference.y
    for column, size in enumerate((20, 30)):
        rest = rows[:size][rows[:size] % 12 != rows[0] % 12]
        assert len(rest) < size - 1
        expected = plain_pls(x[rest], y[rest], x[rows[0]], 5)[0]
        assert outcomes.nearest_predictions[0, column] == pytest.approx(expected)
        assert outcomes.nearest_values[0, column] == y[rows[0]]


def test_a_threshold_takes_those_within_it_between_two_sizes(reference, training):
    ordered = np.sort(distances_of(training, reference.unknowns))
    for within, size in [(3, 10), (17, 17), (55, 40)]:
        threshold = ordered[within - 1 : within + 1].mean()
        predictor = predictor_of(training, thresholds=(threshold,), smallest=10, largest=40)
        assert len(predictor.neighbours(reference.unknowns).values) == size
        by_size = predictor_of(training, sizes=(size,)).predict(reference.unknowns)[0]
        assert predictor.predict(reference.unknowns)[0] == pytest.approx(by_size)


@pytest.mark.parametrize("name", ["cor", "loc.pc"])
def test_spiking_pushes_out_the_farthest_and_barring_removes(reference, training, name):
    ids = predictor_of(training, dissimilarity=name, sizes=(60,)).neighbours(reference.unknowns).sample_ids
    spiked = predictor_of(training, dissimilarity=name, spiked=ids[-2:]).neighbours(reference.unknowns)
    assert spiked.sample_ids == ids[:28] + ids[-2:]
    assert list(np.flatnonzero(spiked.spiked)) == [28, 29]
    barred = predictor_of(training, dissimilarity=name, barred=ids[:1]).neighbours(reference.unknowns)
    assert len(barred.values) == 30 and ids[0] not in barred.sample_ids


def test_a_spiked_sample_counts_although_it_is_far(reference, training):
    farthest = int(distances_of(training, reference.unknowns).argmax())
    raised = replace(training, y=training.y + 100 * (np.arange(60) == farthest))
    both = [predictor_of(each, usage="weights", spiked=(f"S{farthest}",)) for each in (training, raised)]
    assert abs(both[0].predict(reference.unknowns)[0] - both[1].predict(reference.unknowns)[0]) > 1


@pytest.mark.parametrize("usage", get_args(Usage))
def test_clipping_uses_the_neighbours_own_values(reference, training, usage):
    x, y = reference.spectra.values, reference.y
    beyond = replace(reference.spectra, values=x[y.argmax()] + 2 * (x[y.argmax()] - x[y.argmin()]))
    clipped = predictor_of(training, usage=usage, clip=True)
    highest = clipped.neighbours(beyond).values.max()
    assert predictor_of(training, usage=usage).predict(beyond)[0] > highest
    assert clipped.predict(beyond)[0] == highest


@pytest.mark.parametrize("name", get_args(Dissimilarity))
def test_every_configuration_survives_storage_flat_spectra_and_any_batch(reference, training, name):
    values = reference.unknowns.values[:5].copy()
    values[1], values[3, 7] = 0.4, np.nan
    batch = replace(reference.unknowns, values=values)
    for usage, method in itertools.product(get_args(Usage), get_args(Regression)):
        predictor = predictor_of(training, dissimilarity=name, usage=usage, regression=method, score_count=8)
        together = predictor.predict(batch)
        assert list(np.isnan(together)) == [False, True, False, True, False]
        structure, arrays = freeze(predictor)
        stored = thaw(json.loads(json.dumps(structure)), arrays)
        assert stored.predict(batch.rows([4]))[0] == pytest.approx(together[4], abs=1e-6)
        assert stored.neighbours(batch.rows([1])) is None


@given(st.integers(0, 10**6), st.sampled_from(get_args(Dissimilarity)), st.sampled_from(get_args(Regression)))
def test_twins_constant_bands_and_tiny_libraries_give_values_in_range(seed, name, method):
    rng = np.random.default_rng(seed)
    count, bands = rng.integers(4, 12), rng.integers(3, 9)
    values = rng.normal(size=(rng.integers(1, 6), bands))
    values = values[rng.integers(len(values), size=count)]
    values[:, 0] = 0.3
    y = rng.integers(rng.integers(1, 4), size=count).astype(float)
    library = Spectra(values, Axis(1.0 + np.arange(bands)), Quantity.TREATED)
    usage = get_args(Usage)[seed % 3]
    options = Local(dissimilarity=name, regression=method, usage=usage, window=3, autoscale=seed % 2 == 0)
    predictor = LocalPredictor.of(options, Training(library, y, np.arange(count)))
    found = predictor.predict(replace(library, values=np.vstack([values[0], rng.normal(size=bands)])))
    assert ((found >= y.min()) & (found <= y.max())).all()


@pytest.mark.parametrize("validation", ["nearest_neighbour", "local_cv"])
def test_validation_picks_a_neighbourhood_that_stays_within_one_kind_of_soil(validation):
    rng = np.random.default_rng(1)
    kind, amount = np.arange(120) % 3, rng.random(120)
    values = 3 * rng.random((3, 20))[kind] + np.outer(amount, rng.random(20)) + rng.normal(0, 0.01, (120, 20))
    y = amount * np.array([1, -1, 3])[kind]
    training = Training(Spectra(values, Axis(1.0 + np.arange(20)), Quantity.TREATED), y, np.arange(120), 3)
    fit = Local(sizes=(20, 100, 5000), components=3, validation=validation).fit(training, SILENT)
    assert fit.predictor.reach.largest == 20
    assert list(fit.exhibits[0].series[0].x) == [20, 100, 120]
    assert np.sqrt(np.mean((fit.held_out - y) ** 2)) < 0.1 * y.std()


def test_held_out_predictions_never_saw_their_own_fold(training):
    grouped = replace(training, groups=np.arange(60) // 3)
    regressor = Local(dissimilarity="pls", sizes=(20, 30), components=6, score_count=8)
    fold = grouped.folds() == 0
    changed = replace(grouped, y=np.where(fold, 100 - grouped.y, grouped.y))
    first, second = (regressor.fit(each, SILENT).held_out for each in (grouped, changed))
    assert (first[fold] == second[fold]).all()
    assert (first[~fold] != second[~fold]).any()


def test_a_large_library_needs_no_square_matrix():
    rng = np.random.default_rng(0)
    library = Spectra(rng.random((50_000, 6)), Axis(1.0 + np.arange(6)), Quantity.TREATED)
    training = Training(library, library.values[:, 0], np.arange(50_000))
    tracemalloc.start()
    found = LocalPredictor.of(Local(dissimilarity="pc"), training).predict(library.rows(slice(400)))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 150e6
    assert np.abs(found - training.y[:400]).mean() < 0.02


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 10}, "odd"),
        ({"dissimilarity": "movcor", "window": 81}, "81 bands, but the spectra have 80"),
        ({"sizes": (2,)}, "sizes"),
        ({"regression": "wapls1", "min_components": 9}, "min_components"),
        ({"spiked": ("S1",), "barred": ("S1",)}, "both spiked and barred"),
        ({"sizes": (4,), "spiked": ("S1", "S2", "S3", "S4")}, "no room"),
        ({"barred": tuple(f"S{row}" for row in range(58))}, "there are 2"),
    ],
)
def test_bad_settings_are_named(training, settings, message):
    with pytest.raises(UserError, match=message):
        predictor_of(training, **settings)
