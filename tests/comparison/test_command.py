import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from analysis.comparison.leaderboard import Ranking
from analysis.comparison.runner import Plan
from analysis.progress import SILENT
from analysis.regressors.forest import Forest
from projects import records
from projects.comparing import prepare_comparison, save_candidate
from projects.models import load_model
from projects.preferences import user_folder
from projects.store import Project
from tests.comparison.soils import Here, fill, simulated
from tests.conftest import ROOT


@pytest.fixture
def path(tmp_path):
    with Project.open(tmp_path / "lab.h5", create=True) as project:
        fill(project, simulated(100))
    return project.path


@pytest.mark.parametrize("model", ["plsr", "lasso", "cubist", "forest"])
def test_a_saved_row_is_the_model_that_was_tested(project, model):
    fill(project, dataset := simulated(100, np.arange(350, 2501) if model == "plsr" else None))
    comparison = prepare_comparison(project, "clay", Plan(pretreatments=("sg.q.7.1",), models=(model,)))
    (candidate,) = comparison.candidates
    if model == "forest":
        comparison.candidates = (candidate := replace(candidate, regressor=Forest(trees=25)),)
    (row,) = comparison.run(Ranking(), Here(), {}, SILENT).rows
    saved = save_candidate(project, comparison, candidate)
    loaded = load_model(project, saved)
    test = comparison.test_rows
    errors = loaded.pipeline.predict(comparison.dataset.spectra.rows(test)) - dataset.y[test]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(row.test["rmse"])
    assert list(np.flatnonzero(loaded.evaluation.is_test)) == list(test)
    assert saved.name == f"clay sg.q.7.1 {model}" and "flatters" in loaded.evaluation.notes[-1]


def test_a_value_corrected_since_the_comparison_reaches_the_model(project):
    fill(project, simulated())
    comparison = prepare_comparison(project, "clay", Plan(models=("plsr",)))
    with project.edit("Correct a value") as edit:
        edit.put(records.replace(project.samples.by("S0")[0], values={"clay": 99.0}))
    evaluation = load_model(project, save_candidate(project, comparison, comparison.candidates[0])).evaluation
    assert 99 in evaluation.y and "have changed" in evaluation.notes[-1]


def test_ranks_exports_and_saves(loamlight, path, tmp_path):
    command = ("compare", path, "--property", "clay", "--models", "plsr")
    done = loamlight(*command, "--json", "--out", "table.csv", "--save", 1, "--name", "best")
    rows = json.loads(done.stdout)
    rpiqs = [row["validation"]["rpiq"] for row in rows]
    assert len(rows) == 26 and rpiqs == sorted(rpiqs, reverse=True) and rows[0]["test"]["n"] == 20
    assert "20 test samples" in done.stderr
    with (tmp_path / "table.csv").open() as file:
        exported = list(csv.DictReader(file))
    assert [float(row["validation_rpiq"]) for row in exported] == pytest.approx(rpiqs)
    assert [saved.name for saved in Project.open(path, read_only=True).models] == ["best"]

    lines = loamlight(*command, "--no-test-set", "--rank-by", "rmse").stdout.splitlines()
    assert len(lines) == 13 and "of 100 samples" in lines[0] and "No test set" in lines[-1]


def test_a_killed_run_resumes_and_leaves_no_workers(loamlight, path):
    arguments = ["compare", path, "--property", "clay", "--cores", "1", "--models"]
    command = [sys.executable, ROOT / "main.py", *arguments, "plsr,forest"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any("+ forest" in line for line in process.stderr)
        process.kill()
        process.communicate(timeout=30)  # The workers share these pipes, so they have ended too.
    (cache,) = (user_folder() / "comparisons").iterdir()
    before = cache.read_bytes()
    assert len(json.loads(loamlight(*arguments, "plsr", "--json").stdout)) == 26
    # Only the winner's test was left to do.
    assert cache.read_bytes().removeprefix(before).count(b"\n") == 1


def test_a_wrong_name_is_refused(loamlight, path):
    assert "cubist" in loamlight("compare", path, "--property", "clay", "--models", "svm", ok=False).stderr
