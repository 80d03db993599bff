from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from analysis.comparison.candidates import STANDARD_MODELS
from analysis.comparison.leaderboard import Ranking
from analysis.comparison.pools import CRASHED, Cores
from analysis.comparison.runner import Comparison, Plan
from analysis.comparison.splits import inner_fold_count
from analysis.comparison.statistics import statistics
from analysis.errors import Cancelled, UserError
from analysis.progress import SILENT, Progress
from analysis.recipe import Recipe
from analysis.regressors.cubist import Cubist
from analysis.regressors.plsr import Plsr
from analysis.training import Training
from projects.trial_cache import TrialCache
from tests.comparison.soils import Dies, Here, Raises, simulated, small_comparison


def run(comparison, pool=None, cache=None, progress=SILENT, **ranking):
    return comparison.run(Ranking(**ranking), pool or Here(), {} if cache is None else cache, progress)


def as_json(leaderboard):
    return [row.as_json() for row in leaderboard.rows]


def test_statistics_by_hand():
    found = statistics(np.array([1.0, 2, 3, 6]), np.array([2.0, 2, 4, 8]))
    r2 = 18**2 / (14 * 24)
    assert found == pytest.approx(
        {"n": 4, "bias": 1, "mae": 1, "mse": 1.5, "rmse": 1.5**0.5, "r2": 1 - 6 / 14}
        | {"r": r2**0.5, "r2_pearson": r2, "slope": 0.75, "intercept": 0, "mse_c": 0.5, "rmse_c": 0.5**0.5}
        | {"sb": 1, "nu": 0.375, "lc": 0.125, "rpd": (14 / 3 / 1.5) ** 0.5, "rpiq": 2 / 1.5**0.5}
    )


@given(st.integers(0, 999), st.integers(3, 30))
def test_the_three_parts_add_up_to_the_mse(seed, count):
    reference, predicted = np.random.default_rng(seed).normal(size=(2, count))
    found = statistics(reference, predicted)
    assert found["sb"] + found["nu"] + found["lc"] == pytest.approx(found["mse"])
    line = scipy.stats.linregress(predicted, reference)
    assert [found["slope"], found["intercept"], found["r"]] == pytest.approx(line[:3])


def test_constant_predictions():
    found = statistics(np.array([1.0, 2, 4]), np.full(3, 0.1))
    assert found["r2_pearson"] == 0
    assert [found[name] for name in ("r", "intercept", "slope", "nu", "lc")] == [None] * 5


@given(st.integers(10, 300), st.integers(0, 99), st.booleans())
def test_splits_are_70_30_of_what_the_test_set_leaves(count, seed, wants_test):
    comparison = small_comparison(simulated(count), "plsr", keeps_test_set=wants_test, seed=seed)
    test, splits = comparison.test_rows, comparison.splits
    assert len(test) == (round(0.2 * count) if wants_test and count >= 100 else 0)
    assert len(splits) == 4
    for calibration, validation in splits:
        assert len(calibration) == round(0.7 * (count - len(test)))
        assert sorted([*test, *calibration, *validation]) == list(range(count))


@given(st.lists(st.integers(2, 60), min_size=5, max_size=25), st.integers(0, 99))
def test_groups_never_straddle(sizes, seed):
    groups = np.arange(len(sizes)).repeat(sizes)
    dataset = replace(simulated(len(groups)), fields={"site": tuple(map(str, groups))})
    comparison = small_comparison(dataset, "plsr", group_by="site", seed=seed)
    test = comparison.test_rows
    for calibration, validation in comparison.splits:
        sides = [set(groups[rows]) for rows in (test, calibration, validation)]
        assert sum(map(len, sides)) == len(sizes) and len(sides[1]) >= 2 and sides[2]


def test_inner_folds():
    assert [inner_fold_count(count) for count in (7, 14, 29, 300)] == [3, 4, 9, 10]


@pytest.mark.parametrize("model", ["plsr", "pcr"])
def test_latent_models_match_r(reference, model, monkeypatch):
    monkeypatch.setattr(Training, "folds", lambda self, count=None: np.arange(60) % 10)
    expected = reference.expected["pls"][f"{model}_autoscaled"]
    regressor = STANDARD_MODELS[model].changed(max_components=12)
    fit = regressor.fit(Training(reference.spectra, reference.y, np.arange(60)), SILENT)
    assert fit.components == expected["one_sigma"]
    predictions = expected["test_predictions"][fit.components - 1]
    np.testing.assert_allclose(fit.predictor.predict(reference.unknowns), predictions, rtol=1e-8)


def test_a_row_is_the_mean_of_its_splits_and_the_winner_is_tested():
    from sklearn.cross_decomposition import PLSRegression

    dataset = simulated(100)
    comparison = small_comparison(dataset, "plsr")
    comparison.candidates = (replace(comparison.candidates[0], regressor=Plsr(components=3, autoscale=True)),)
    (row,) = run(comparison).rows
    x, y = dataset.spectra.values[:, 5:-5], dataset.y

    def rmse(fit, scored):
        return np.sqrt(np.mean((PLSRegression(3).fit(x[fit], y[fit]).predict(x[scored]) - y[scored]) ** 2))

    errors = [rmse(*split) for split in comparison.splits]
    assert len(set(errors)) == 4 and row.spread("rmse") == pytest.approx(errors)
    assert row.mean("rmse") == pytest.approx(np.mean(errors))
    assert row.test["rmse"] == pytest.approx(rmse(np.concatenate(comparison.splits[0]), comparison.test_rows))


def test_the_test_set_has_no_say_in_the_ranking():
    dataset = simulated(100)
    comparison = small_comparison(dataset, "plsr")
    spoiled = replace(dataset, y=dataset.y + 50 * np.isin(np.arange(100), comparison.test_rows))
    before, after = (run(each).ranked(Ranking()) for each in (comparison, small_comparison(spoiled, "plsr")))
    assert [row.means for row in before] == [row.means for row in after]
    assert after[0].test["bias"] == pytest.approx(before[0].test["bias"] - 50)
    assert [row.test for row in after[1:]] == [None, None]


@pytest.mark.parametrize(("by", "sign"), [("rpiq", -1), ("r2", -1), ("rmse", 1), ("bias", 1)])
def test_ranking(by, sign):
    ranked = run(small_comparison(simulated(), "plsr", "pcr")).ranked(Ranking(by=by))
    values = [sign * abs(row.mean(by)) for row in ranked]
    assert values == sorted(values) and len(set(values)) == 6


def test_cubist_is_cross_validated_only_where_it_shows():
    comparison, pool = small_comparison(simulated(20), "cubist"), Here()
    ranked = run(comparison, pool, top=1).ranked(Ranking())
    assert ["cross_validation" in row.means for row in ranked] == [True, False, False]
    assert len(pool.tasks) == 12 + 4
    rows = run(comparison, pool, top=1, on="cross_validation").rows
    assert all(row.mean("rmse", "cross_validation") > row.mean("rmse", "calibration") for row in rows)
    assert len(pool.tasks) == 12 + 12


def test_cheap_models_run_first_and_each_pretreatment_once():
    run(small_comparison(simulated(20), "cubist", "PLS"), pool := Here(), top=1)
    assert [isinstance(task[0], Cubist) for task in pool.tasks[:24]] == [False] * 12 + [True] * 12
    assert len({id(task[1].spectra) for task in pool.tasks}) == 3


def test_local_configurations_share_the_leaderboard():
    assert len(small_comparison(simulated(), "local-main").candidates) == 30
    plan = Plan(pretreatments=("log1_R",), models=("local cor/none/wapls1", "plsr"))
    rows = run(Comparison(simulated(60), plan)).rows
    assert [row.candidate.model for row in rows] == ["plsr", "local cor/none/wapls1"]
    assert all(row.mean("r2") > 0.8 and row.mean("r2", "cross_validation") > 0.8 for row in rows)


def test_failures_are_listed_last_and_the_rest_go_on():
    dataset = simulated()
    dataset.spectra.values[0, 20] = -0.01
    comparison = small_comparison(dataset, "plsr")
    raw, snv, logged = comparison.candidates
    comparison.candidates = replace(raw, regressor=Raises()), replace(snv, regressor=Dies()), logged, raw, snv
    with closing(Cores(1)) as pool:
        leaderboard = run(comparison, pool)
    best, *failed = leaderboard.shown(Ranking(top=1))
    assert best.mean("r2") > 0.8 and sum(not row.failure for row in leaderboard.rows) == 2
    assert [row.failure for row in failed[:2]] == ["ZeroDivisionError: no good", CRASHED]
    assert "zero or below" in failed[2].failure


def test_a_cancelled_run_resumes_even_from_a_torn_cache():
    def fresh():
        return small_comparison(simulated(), "plsr", "pcr")

    def cancel(fraction, text):
        if "2 of 6" in text:
            raise Cancelled

    key = fresh().data_key
    with pytest.raises(Cancelled):
        run(fresh(), Here(), cache := TrialCache(key), Progress(cancel))
    kept = cache.path.read_bytes()
    cache.path.write_bytes(kept[:-20])
    resumed = run(fresh(), second := Here(), TrialCache(key))
    assert len(second.tasks) == 24 - (kept.count(b"\n") - 1) < 24
    assert (
        as_json(resumed) == as_json(run(fresh())) == as_json(run(fresh(), third := Here(), TrialCache(key)))
    )
    assert not third.tasks


def test_the_cache_knows_when_data_or_settings_change():
    dataset = simulated()
    different = [small_comparison(data, "plsr") for data in (dataset, replace(dataset, y=dataset.y + 1))]
    different += [small_comparison(dataset, "plsr", **plan) for plan in ({"seed": 1}, {"group_by": "site"})]
    different.append(small_comparison(replace(dataset, spectra=simulated(seed=1).spectra), "plsr"))
    assert len({comparison.data_key for comparison in different}) == 5
    run(different[0], cache=(cache := {}))
    changed = small_comparison(dataset, "plsr")
    changed.candidates = replace(changed.candidates[0], regressor=Plsr()), *changed.candidates[1:]
    run(changed, pool := Here(), cache)
    assert len(pool.tasks) == 4


def test_bad_requests_are_refused():
    dataset = simulated()
    for data, plan, message in [
        (simulated(9), Plan(), "there are 9"),
        (dataset, Plan(group_by="farm"), "at least 5 groups"),
        (replace(dataset, y=np.full(40, 0.1)), Plan(), "same in every sample"),
        (dataset, Plan(models=("svm",)), "no model 'svm'.*cubist"),
        (dataset, Plan(pretreatments=()), "at least one pre-treatment"),
    ]:
        with pytest.raises(UserError, match=message):
            Comparison(data, plan)


def test_each_of_the_130_is_a_recipe():
    comparison = Comparison(simulated(12, np.arange(350, 2501)), Plan())
    assert len(comparison.candidates) == 130
    for candidate in comparison.candidates:
        recipe = Recipe.from_toml(comparison.recipe(candidate).to_toml())
        assert (recipe.steps, recipe.regressor) == (candidate.steps, candidate.regressor)
