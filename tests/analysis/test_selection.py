import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression

from analysis.calibration import calibrate
from analysis.dataset import Dataset
from analysis.errors import Cancelled, UserError
from analysis.frozen import freeze, thaw
from analysis.pls.choice import rmse_by_count
from analysis.pls.validation import cross_validate_pls
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.regressors.plsr import Plsr
from analysis.selection import spa
from analysis.selection.subsets import SubsetScorer
from analysis.steps.anneal import Anneal
from analysis.steps.cars import Cars
from analysis.steps.spa import Spa
from benchmarks.plain_selectors import plain_anneal, plain_cars
from tests.analysis.test_pls import linear_data, training_of

QUICK = [Spa(max_bands=8), Cars(runs=15), Anneal(bands=10, steps=60)]
each_selector = pytest.mark.parametrize("step", QUICK, ids=lambda step: step.title)


def calibrated(step, x, y):
    dataset = Dataset(training_of(x, y).spectra, y, tuple(map(str, range(len(y)))))
    return calibrate(Recipe(steps=(step,), regressor=Plsr(), folds=5), dataset)


def scikit_pls(x, y, count):
    peer = PLSRegression(count, scale=False).fit(x, y)
    coefficients = (peer.x_rotations_ * peer.y_loadings_).cumsum(axis=1).T
    return coefficients, y.mean() - coefficients @ x.mean(axis=0)


@pytest.mark.parametrize(
    ("step", "plain"),
    [(Cars(runs=20, folds=4), plain_cars), (Anneal(bands=12, steps=80, folds=4), plain_anneal)],
)
def test_matches_a_plain_loop_on_scikit_learn(reference, step, plain):
    training = training_of(reference.spectra.values, reference.y)
    bands, errors = plain(scikit_pls, reference.spectra.values, reference.y, training.folds(4), step)
    selection = step.fit(training, SILENT)
    assert list(selection.bands) == list(bands)
    assert selection.path[0].series[0].y == pytest.approx(errors, abs=1e-8)


@given(st.integers(8, 40), st.integers(2, 8), st.integers(0, 99))
def test_subsets_of_any_size_score_as_ordinary_cross_validation(rows, fold_count, seed):
    (x, y), folds = linear_data(rows, 90, seed), np.arange(rows) % fold_count
    subsets = [np.random.default_rng(seed).permutation(90)[:size] for size in (1, 2, 17, 80)]
    scorer = SubsetScorer(x, y, folds, 5)
    expected = [rmse_by_count(cross_validate_pls(x[:, s], y, folds, scorer.count), y).min() for s in subsets]
    assert scorer.errors(subsets) == pytest.approx(expected)


def plain_spa(x, y, validates, most):
    learn, centred = x[~validates], x[~validates] - x[~validates].mean(axis=0)

    def fit(bands):
        design = np.column_stack([np.ones(len(x)), x[:, bands]])
        coefficients = np.linalg.lstsq(design[~validates], y[~validates])[0]
        return ((design @ coefficients - y)[validates] ** 2).sum(), coefficients[1:]

    subsets = []
    for start in range(x.shape[1]):
        boosted = centred * np.where(np.arange(x.shape[1]) == start, 1e3, 1)
        chain = scipy.linalg.qr(boosted, mode="r", pivoting=True)[1]
        subsets += [chain[:length] for length in range(1, most + 1)]
    best = min(subsets, key=lambda bands: fit(bands)[0])
    ranked = best[np.argsort(-np.abs(fit(best)[1]) * learn[:, best].std(axis=0))]
    press = np.array([fit(ranked[:length])[0] for length in range(1, len(best) + 1)])
    critical = scipy.stats.f.ppf(0.75, validates.sum(), validates.sum())
    return best, ranked[: np.argmax(press < press.min() * critical) + 1], press


@pytest.mark.parametrize("stores_gram", [True, False])
def test_spa_matches_pivoted_qr_and_least_squares_in_all_three_phases(reference, monkeypatch, stores_gram):
    monkeypatch.setattr(spa, "LARGEST_STORED_GRAM_BANDS", 1000 * stores_gram)
    monkeypatch.setattr(spa, "STACKED_VALUES", 30_000)
    x, y, validates = reference.spectra.values, reference.y, np.arange(60) % 4 == 0
    best, kept, press = plain_spa(x, y, validates, 14)
    assert set(spa.spa(x, y, validates, fewest=1, most=14, eliminate=False).bands) == set(best)
    path = spa.spa(x, y, validates, fewest=1, most=14)
    assert set(path.bands) == set(kept) < set(best)
    assert path.elimination_errors == pytest.approx(np.sqrt(press / 15), abs=1e-8)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [Spa(), Cars(), Anneal(bands=20)], ids=lambda step: step.title)
def test_planted_bands_are_recovered(step, seed):
    """Three of twenty narrow peaks carry the property. They lie on a sloping baseline, among noise."""
    random, bands, centres = np.random.default_rng(seed), np.arange(200), np.arange(5, 200, 10)
    amounts = random.uniform(size=(120, 20))
    x = amounts @ np.exp(-0.5 * ((bands - centres[:, None]) / 1.5) ** 2) + random.normal(0, 0.01, (120, 200))
    x += random.normal(0, 0.05, (120, 2)) @ np.vstack([np.ones(200), bands / 200])
    y = amounts[:, [3, 9, 16]] @ [3, -2, 2] + random.normal(0, 0.05, 120)
    training = training_of(x, y)
    selection = step.fit(training, SILENT)
    chosen = training.with_spectra(selection.apply(training.spectra))
    weights = np.abs(Plsr().fit(chosen, SILENT).predictor.coefficients) * chosen.spectra.values.std(axis=0)
    on_peak = np.abs(selection.bands - centres[[3, 9, 16], None]) <= 2
    assert on_peak.any(axis=1).all()
    assert weights[on_peak.any(axis=0)].sum() > 0.7 * weights.sum()


@pytest.mark.parametrize("step", [Spa(max_bands=12), Cars(), Anneal(steps=500)], ids=lambda step: step.title)
def test_pure_noise_fools_the_selector_but_not_the_reported_score(step):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 2000)), random.normal(size=60)
    model = calibrated(step, x, y)
    assert model.pipeline.transforms[0].path[0].series[0].y.min() < 0.8 * y.std()
    assert model.evaluation.headline[1].r2 < 0.1


@each_selector
def test_a_stored_model_predicts_alike_and_shows_its_selection(step):
    x, y = linear_data(40, 60)
    model, spectra = calibrated(step, x, y), training_of(x, y).spectra
    again = thaw(*freeze(model))
    assert again.predict(spectra) == model.predict(spectra)
    shown = {exhibit.title: exhibit for exhibit in again.evaluation.exhibits}
    training = training_of(x, y)
    in_folds = [step.fit(training.rows(training.folds(5) != fold), SILENT).bands for fold in range(5)]
    counts = np.bincount(np.concatenate(in_folds))
    assert list(shown[f"{step.title}: bands chosen across folds"].series[0].y) == list(
        20 * counts[counts > 0]
    )
    rows = shown["Bands in the model"].rows
    assert len(rows) == len(shown[f"{step.title}: chosen bands"].series[1].x)
    assert sum(row[1] for row in rows) == pytest.approx(100)
    band = x[:, (int(rows[-1][0]) - 1000) // 2]
    assert rows[-1][2:] == pytest.approx(tuple(scipy.stats.pearsonr(band, y)))


@each_selector
def test_the_seed_decides_the_selection(step):
    training = training_of(*linear_data(30, 60))
    other = type(training)(training.spectra, training.y, training.groups, seed=1)
    paths = [list(step.fit(each, SILENT).path[0].series[0].y) for each in (training, training, other)]
    assert paths[0] == paths[1] != paths[2]


@each_selector
def test_it_can_be_cancelled(step):
    def cancel(fraction, text):
        raise Cancelled

    with pytest.raises(Cancelled):
        step.fit(training_of(*linear_data(30, 60)), Progress(cancel))


def with_constant_bands():
    x, y = linear_data(20, 40)
    x[:, 5:30] = 0.1
    return x, y


AWKWARD = {
    "constant bands": with_constant_bands(),
    "duplicate spectra": (np.tile(linear_data(4, 40)[0], (5, 1)), np.tile(linear_data(4, 40)[1], 5)),
    "duplicate bands": (np.tile(linear_data(20, 3)[0], 10), linear_data(20, 3)[1]),
    "two bands": linear_data(20, 2),
    "five samples": linear_data(5, 40),
}


@each_selector
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_give_numbers(step, case):
    x, y = AWKWARD[case]
    model = calibrated(step, x, y)
    assert np.ptp(x[:, model.pipeline.transforms[0].bands], axis=0).all()
    assert np.abs(model.evaluation.held_out - y).max() < 50 * y.std()
    for exhibit in model.evaluation.exhibits:
        assert all(np.isfinite(series.y).all() for series in getattr(exhibit, "series", ()))
        assert all(np.isfinite(row[1:]).all() for row in getattr(exhibit, "rows", ()))


@each_selector
@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (linear_data(9, 20)[0], np.full(9, 0.1), "all have one value"),
        (np.ones((9, 20)), np.arange(9.0), "two bands that differ"),
        (*linear_data(3, 20), "at least 4 samples"),
    ],
)
def test_hopeless_data_get_a_plain_message(step, x, y, message):
    with pytest.raises(UserError, match=message):
        step.fit(training_of(x, y), SILENT)
