import operator

import pytest

from benchmarks import harness
from benchmarks.__main__ import declared
from benchmarks.harness import AnswersDiffer, PeerMissing, Timed, race


@pytest.fixture(autouse=True)
def one_run(monkeypatch):
    monkeypatch.setattr(harness, "MOST_REPEATS", 1)


def missing():
    raise PeerMissing


def test_the_ratio_is_to_the_fastest_peer_installed():
    peers = {"absent": missing, "slow": lambda: Timed(7, 30.0), "quick": lambda: Timed(7, 10.0)}
    result = race(lambda: Timed(7, 2.0), peers, operator.eq)
    assert (result.peer, result.ratio) == ("quick", 5)


def test_without_a_peer_there_is_no_ratio():
    result = race(lambda: 7, {"absent": missing}, operator.eq)
    assert (result.peer, result.peer_s, result.ratio) == ("absent", None, None)


def test_a_different_answer_gives_no_figure():
    with pytest.raises(AnswersDiffer, match="other"):
        race(lambda: 7, {"other": lambda: 8}, operator.eq)


def test_cases_are_found_by_module():
    assert {"pls-loo", "pls-cv", "pls-library"} <= set(declared("CASES"))
