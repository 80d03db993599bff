import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from analysis import splits
from analysis.errors import UserError
from analysis.splits import kennard_stone, spxy


def by_the_definition(x, y, count):
    distances = (spectral := cdist(x, x)) / spectral.max() + np.abs(y - y[:, None]) / (np.ptp(y) or 1)
    chosen = sorted(np.unravel_index(distances.argmax(), distances.shape))
    nearest = distances[chosen].min(axis=0)
    while len(chosen) < count:
        chosen.append(nearest.argmax())
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return chosen


@pytest.fixture(autouse=True, scope="module", params=[1, 1000], ids=["in blocks", "at once"])
def both_ways(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splits, "MOST_ROWS_AT_ONCE", request.param)
        yield


def test_matches_prospectr_and_astartes(reference):
    x = reference.spectra.values
    assert set(kennard_stone(x, 20)) == set(reference.expected["prospectr"]["kennard_stone_20"])
    assert set(spxy(x, reference.y, 20)) == set(reference.expected["astartes"]["spxy_20"])


@settings(max_examples=20)
@given(st.integers(2, 800), st.integers(2, 60), st.floats(0, 1), st.booleans(), st.integers(0, 99))
def test_follows_the_definition(rows, bands, share, with_y, seed):
    random = np.random.default_rng(seed)
    x, y = 100 + random.normal(size=(rows, bands)), random.normal(size=rows) * with_y
    count = max(int(share * rows), 2)
    assert list(spxy(x, y, count)) == by_the_definition(x, y, count)


@pytest.mark.parametrize("noise", [1e-4, 0.1, 100])
def test_pruning_changes_no_choice_however_tight_its_bounds(noise):
    random = np.random.default_rng(0)
    x = random.normal(size=(1100, 5)) @ random.normal(size=(5, 260)) + random.normal(0, noise, (1100, 260))
    y = random.gamma(2, size=1100)
    assert list(spxy(x, y, 900)) == by_the_definition(x, y, 900)


@pytest.mark.parametrize("distinct", [1, 3])
def test_duplicates_are_chosen_last_and_once(distinct):
    x = np.tile(np.random.default_rng(0).random((distinct, 9)), (600 // distinct, 1))
    chosen = kennard_stone(x, 600)
    assert sorted(chosen) == list(range(600))
    assert len(set(chosen[:distinct] % distinct)) == distinct


def test_identical_spectra_are_split_by_the_response():
    assert list(spxy(np.ones((5, 3)), np.array([4.0, 0, 9, 1, 8]), 3)) == [1, 2, 0]


def test_no_square_matrix_is_stored():
    x = np.random.default_rng(0).random((8000, 6), np.float32)
    tracemalloc.start()
    spxy(x, x[:, 0], 5600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) ** 2 / 4


def test_bad_input_is_refused():
    with pytest.raises(UserError, match="6 samples cannot be chosen from 5"):
        kennard_stone(np.eye(5), 6)
    with pytest.raises(UserError, match="not a number"):
        spxy(np.eye(3), np.array([1, np.nan, 2]), 2)
