import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from analysis.coverage import nh_scores, pick_samples
from analysis.errors import UserError
from projects.samples.cells import Column, Kind, fill_cells
from projects.samples.choosing import choose_for_lab, mark_as_sent
from tests.samples.building import add_soils


def picked_plainly(candidates, covered, count):
    """The method as it is published, on a whole matrix of distances."""
    near = cdist(candidates, candidates, "sqeuclidean") <= 0.6
    rows = []
    while len(rows) < min(count, len(candidates)):
        known = np.concatenate([covered, candidates[rows]])
        nearest = cdist(candidates, known, "sqeuclidean").min(axis=1)
        left = nearest > 0.6
        merit = {row: (left[row] * (near[row] & left).sum(), nearest[row]) for row in range(len(candidates))}
        rows.append(max((row for row in merit if row not in rows), key=merit.get))
    return rows


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 5), st.integers(1, 45))
def test_the_picks_equal_those_from_a_whole_matrix(seed, candidate_count, covered_count, count):
    random = np.random.default_rng(seed)
    candidates, covered = random.normal(size=(candidate_count, 2)), random.normal(size=(covered_count, 2))
    rows = [pick.row for pick in pick_samples(candidates, covered, count)]
    assert rows == picked_plainly(candidates, covered, count)


def test_the_mean_gh_is_one():
    scores = nh_scores(np.random.default_rng(0).normal(size=(200, 30)))
    assert np.square(scores).sum(axis=1).mean() == pytest.approx(199 / 200)


def test_what_the_calibration_lacks_is_chosen_first_and_never_twice(project, loamlight):
    samples = add_soils(project, "s", 80, seed=0)
    unknown = [sample for at, sample in enumerate(samples) if sample.values["carbon"] > 15 or at % 2]
    fill_cells(project, [([sample.uuid for sample in unknown], [Column(Kind.PROPERTY, "carbon")])], "")
    carbon = {sample.uuid: sample.values["carbon"] for sample in unknown}
    first = choose_for_lab(project, "carbon", 4)
    assert min(carbon[sample.uuid] for sample in first.samples) > 15
    assert first.samples[0].sample_id in loamlight("choose", project.path, "--count", "1").stdout
    mark_as_sent(project, first)
    rest = choose_for_lab(project, "carbon", 1000)
    assert sorted(sample.uuid for sample in first.samples + rest.samples) == sorted(carbon)
    mark_as_sent(project, rest)
    with pytest.raises(UserError, match="was sent"):
        choose_for_lab(project, "carbon", 1)
