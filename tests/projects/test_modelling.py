from dataclasses import replace

import numpy as np
import pytest

from analysis.errors import UserError
from analysis.frozen import thaw
from analysis.spectra import Axis, Quantity
from projects import records
from projects.calibrating import calibrate_project, dataset_with_library
from projects.datasets import dataset
from projects.models import (
    delete_model,
    export_models,
    find_model,
    import_models,
    load_model,
    open_models,
    save_model,
)
from projects.predicting import predict_samples, rounded
from projects.recipes import load_recipe
from projects.store import Project
from tests.projects.filling import fill


def scaled(spectra, factor):
    return replace(spectra, values=spectra.values * factor)


def saved_plsr(project, name="clay"):
    return save_model(project, calibrate_project(project, "Clay", load_recipe("plsr")), name)


def test_replicates_are_averaged_whatever_their_file_names_and_exclusions_are_left_out(project, reference):
    samples = fill(project, scaled(reference.spectra, 0.9), reference.y, fields={"file_id": "a"})
    fill(project, scaled(reference.spectra, 1.1), reference.y, fields={"file_id": "b"})
    fill(project, scaled(reference.spectra, 5), reference.y, excluded="lamp off")
    with project.edit("Exclude") as edit:
        edit.put(records.replace(samples[0], excluded="spilt"))
    np.testing.assert_allclose(
        dataset(project, "clay").spectra.values, reference.spectra.values[1:], rtol=1e-6
    )


@pytest.mark.parametrize("field", ["state", "instrument"])
def test_scans_of_several_kinds_are_averaged_only_on_request(project, reference, field):
    for value, factor in (("dry", 1), ("wet", 0.5)):
        details = {"instrument": value} if field == "instrument" else {"fields": {field: value}}
        fill(project, scaled(reference.spectra, factor), reference.y, **details)
    with pytest.raises(
        UserError, match=f"S0 has scans that differ in {field}: dry, wet.*--where {field}=dry"
    ):
        dataset(project, "clay")
    with pytest.raises(UserError, match="The values are: dry, wet"):
        dataset(project, "clay", {field: "moist"})
    for value, factor in (("WET", 0.5), ("*", 0.75)):
        found = dataset(project, "clay", {field: value})
        np.testing.assert_allclose(found.spectra.values, factor * reference.spectra.values, rtol=1e-6)


def test_axes_that_differ_slightly_are_joined_with_a_note_and_others_are_not(project, reference):
    fill(project, reference.spectra, reference.y)
    fill(project, reference.spectra.on_axis(Axis(reference.spectra.axis.positions + 0.4)), reference.y)
    found = dataset(project, "clay")
    np.testing.assert_allclose(found.spectra.values, reference.spectra.values[:, 1:], atol=1e-3)
    assert "2 different axes were resampled" in found.notes[0]
    fill(project, reference.spectra.bands(slice(40)), reference.y)
    with pytest.raises(UserError, match="1100-1412nm, 1100-1732nm"):
        dataset(project, "clay")
    assert len(dataset(project, "clay", {"axis": "1100-1412nm"}).spectra.axis) == 40


def test_a_library_only_ever_calibrates_and_must_have_the_same_unit(project, reference, tmp_path):
    fill(project, reference.unknowns, reference.unknown_y)
    for unit in ("%", "g_kg"):
        with Project.open(tmp_path / f"{unit}.h5", create=True) as library:
            fill(library, reference.spectra.as_quantity(Quantity.ABSORBANCE), reference.y, unit=unit)
    recipe = load_recipe("plsr").changed(split={"method": "random", "test_fraction": 0.5})
    found = calibrate_project(project, "clay", recipe.changed(library=str(tmp_path / "%.h5"))).evaluation
    assert (found.calibration.n, found.is_test[:10].sum(), found.test.n) == (65, 5, 5)
    assert found.test.rmse < 0.5 * reference.y.std()
    with pytest.raises(UserError, match="same unit"):
        calibrate_project(project, "clay", recipe.changed(library=str(tmp_path / "g_kg.h5")))


def test_a_soil_that_the_library_has_under_another_id_does_not_predict_itself(project, reference, tmp_path):
    fill(project, reference.spectra.rows(slice(10, 30)), reference.y[10:30].round(1))
    with Project.open(tmp_path / "library.h5", create=True) as library:
        fill(library, reference.spectra, reference.y)
    assert dataset_with_library(project, "clay", {}, str(library.path)).library_count == 40


def test_versions_count_up_and_a_number_is_never_given_twice(project, reference):
    fill(project, reference.spectra, reference.y)
    first, second = saved_plsr(project), saved_plsr(project)
    assert (find_model(project, "clay"), find_model(project, "clay@1")) == (second, first)
    delete_model(project, second, "a trial")
    assert saved_plsr(project).version == 3


def test_a_model_file_predicts_the_same_on_another_laptop(project, reference, tmp_path):
    fill(project, reference.spectra, reference.y)
    saved = saved_plsr(project)
    export_models(project, [saved], tmp_path / "clay.loam")
    with Project.open(tmp_path / "laptop.h5", create=True) as laptop:
        fill(laptop, scaled(reference.spectra, 0.9), reference.y)
        saved_plsr(laptop)
        (added,) = import_models(laptop, open_models(tmp_path / "clay.loam"))
        assert import_models(laptop, open_models(tmp_path / "clay.loam")) == []
    assert added.name == "clay (clay)"
    stored = thaw(*Project.open(laptop.path, read_only=True).model_body(added))
    assert stored.predict(reference.unknowns) == load_model(project, saved).predict(reference.unknowns)


def test_results_are_stored_once_and_moist_soil_is_never_ok_for_a_dry_model(project, reference):
    samples = fill(project, reference.spectra, reference.y, fields={"state": "air_dry"})
    saved = saved_plsr(project)
    fill(project, reference.spectra, reference.y, fields={"state": "field_moist"})
    results = predict_samples(project, [saved], samples)
    assert predict_samples(project, [saved], samples) == results and len(project.results) == 120
    assert np.mean([dry.verdict == "ok" for dry in results[::2]]) > 0.85
    assert all(moist.verdict != "ok" and "built on state air_dry" in moist.reason for moist in results[1::2])
    with pytest.raises(UserError, match="stays to trace"):
        delete_model(project, saved, "")


def test_a_result_shows_only_the_digits_that_its_interval_supports():
    assert rounded(18.234, 15.1, 21.4) == ("18.2", "15.1", "21.4")
    assert rounded(135.2, 100.4, 170) == ("135", "100", "170")
    assert rounded(-0.0001, -0.5, 0.5) == ("0.00", "-0.50", "0.50")
