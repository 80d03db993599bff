"""A simulated project with a model of each stored kind, and a model file. Never write them again."""

import json
import shutil
from pathlib import Path

import h5py
import msgspec
import numpy as np
import pytest

from analysis.model_exhibits import model_exhibits
from analysis.recipe import Recipe
from projects.acquiring.checks import checks, runs
from projects.acquiring.raw import recompute_spectrum
from projects.lims import saved_layouts
from projects.models import find_model, import_models, load_model, open_models
from projects.predicting import predict_scans
from projects.records import TABLES
from projects.store import Project

FOLDER = Path(__file__).parent / "1"


@pytest.fixture
def stored(tmp_path):
    with Project.open(Path(shutil.copy(FOLDER / "simulated.h5", tmp_path))) as project:
        yield project


def assert_gives(project, model, result):
    (again,) = predict_scans(project, model, [[project.scans[uuid] for uuid in result.scans]])
    assert (again.value, again.lower, again.upper) == pytest.approx(
        (result.value, result.lower, result.upper)
    )
    assert again.verdict == result.verdict


def test_every_record_and_spectrum_is_as_plain_h5py_reads_it(stored):
    with h5py.File(FOLDER / "simulated.h5") as file:
        assert file.attrs["format_version"] == 1
        tables = {name: json.loads(table[()].tobytes()) for name, table in file["tables"].items()}
        assert tables.keys() <= TABLES.keys() and all(tables.values())
        for name, records in tables.items():
            opened = json.loads(msgspec.json.encode(list(getattr(stored, name))))
            assert all(old.items() <= new.items() for old, new in zip(records, opened, strict=True))
        for scan in tables["scans"]:
            values = file["spectra"][scan["axis"]]["values"][scan["row"]]
            np.testing.assert_array_equal(stored.spectra([stored.scans[scan["uuid"]]]).values[0], values)
        assert len(stored.history) == len(json.loads(file["history"][()].tobytes()))


def test_every_model_gives_its_stored_results(stored):
    assert {result.model for result in stored.results} == {saved.uuid for saved in stored.models}
    for result in stored.results:
        model = load_model(stored, stored.models[result.model])
        assert_gives(stored, model, result)
        assert Recipe.from_toml(model.recipe_toml).regressor and model_exhibits(model)


def test_the_bench_records_still_mean_the_same(stored):
    measured = stored.scans.by(stored.samples.by("Süd/07 土")[0].uuid)
    for scan in measured:
        np.testing.assert_allclose(
            recompute_spectrum(stored, scan).values, stored.spectra([scan]).values, 1e-6
        )
    (check,) = checks(stored)
    assert (len(measured), len(runs(stored, check)), list(saved_layouts(stored))) == (3, 1, ["LIMS"])


def test_the_model_file_loads_into_a_new_project(stored, project):
    (saved,) = import_models(project, open_models(FOLDER / "simulated.loam"))
    result = next(each for each in stored.results if each.model == find_model(stored, "auto").uuid)
    assert_gives(stored, load_model(project, saved), result)


def test_a_new_process_loads_every_kind_of_model(loamlight, tmp_path):
    loamlight("import-model", "new.h5", shutil.copy(FOLDER / "simulated.h5", tmp_path))
    assert {"pds", "epo", "standard"} < set(
        json.loads(loamlight("info", "new.h5", "--json").stdout)["models"]
    )
