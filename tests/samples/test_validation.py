import json

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import UserError
from analysis.spectra import Axis
from analysis.validation import Statistics, bias_limit, sep_limit, slope_t, t_limit
from projects import validation_exhibits as exhibits
from projects.models import export_models, find_model, import_models, load_model, open_models
from projects.predicting import record_results
from projects.records import replace
from projects.samples import columns, editing
from projects.store import Project
from projects.tracing import trace
from projects.validating import Correction, correct, validate
from tests.samples.building import add_soils, calibrated, named, scanned


def test_the_published_check_values():
    assert bias_limit(20, 1) == pytest.approx(0.468, abs=0.0005)
    assert sep_limit(20, 1, 100) == pytest.approx(1.30, abs=0.005)
    assert slope_t(20, 1.2, 2, 1) == pytest.approx(1.74, abs=0.005)
    assert slope_t(20, 1.2, 2, 1) < t_limit(18)


@given(st.integers(0, 1000), st.integers(3, 60), st.floats(-1, 1), st.floats(0.5, 1.5))
def test_the_statistics_agree_with_scipy(seed, n, offset, gain):
    random = np.random.default_rng(seed)
    reference = random.normal(10, 2, n)
    predicted = offset + gain * reference + random.normal(0, 1, n)
    found, line = Statistics.of(reference, predicted, 1, 100), scipy.stats.linregress(predicted, reference)
    assert (found.slope, found.intercept) == pytest.approx((line.slope, line.intercept))
    assert found.slope_t == pytest.approx(abs(line.slope - 1) / line.stderr)
    assert found.bias_is_significant == (scipy.stats.ttest_rel(predicted, reference).pvalue < 0.05)
    assert found.rmsep**2 == pytest.approx(found.sep**2 * (n - 1) / n + found.bias**2)


def test_constant_values_outliers_and_runs():
    assert Statistics.of(np.arange(5.0), np.full(5, 0.1), 1, 10).slope is None
    assert Statistics.of(np.arange(5.0), np.arange(5.0), 1, 10).passes
    errors = np.array([*[0.1, -0.1] * 10, 5, *[-0.1] * 9])
    found = Statistics.of(np.arange(30.0), np.arange(30.0) + errors, 1, 10)
    assert np.flatnonzero(found.outliers(errors)).tolist() == [20]
    assert np.flatnonzero(found.alarms(errors)).tolist() == [20, 29]


def test_calibration_samples_never_validate_however_they_are_disguised(project):
    saved = calibrated(project)
    add_soils(project, "cal", 3, seed=7, rescan=True)
    editing.rename_sample(project, named(project, "cal-9").uuid, "renamed", "typo")
    editing.rename_sample(project, named(project, "cal-1").uuid, "renamed and rescanned", "typo")
    columns.change_property(project, "carbon", "SOC", "g/kg", "")
    saved = project.models[saved.uuid]
    with pytest.raises(UserError, match="there are 0"):
        validate(project, saved)
    columns.change_property(project, "SOC", "SOC", "%", "")
    with pytest.raises(UserError, match="predicts in g/kg, but the values of SOC are in %"):
        validate(project, saved)


def test_another_labs_soils_with_the_same_ids_do_validate(project, tmp_path):
    export_models(project, [calibrated(project)], tmp_path / "carbon.loam")
    with Project.open(tmp_path / "other.h5", create=True) as other:
        add_soils(other, "cal", 25, seed=1)
        found = validate(other, *import_models(other, open_models(tmp_path / "carbon.loam")))
    assert found.statistics.n == 25 and found.statistics.passes


def test_the_test_set_serves_only_until_there_are_new_samples(project):
    saved = calibrated(project, split={"method": "random", "test_fraction": 0.25})
    found = validate(project, saved)
    assert "10 samples of its test set" in exhibits.conclusion(found)
    assert found.statistics.rmsep == pytest.approx(load_model(project, saved).evaluation.test.rmse)
    add_soils(project, "new", 5, seed=1)
    assert "on 5 new samples" in exhibits.conclusion(found := validate(project, saved))
    assert "at least 20" in found.objection(Correction.BIAS)


@pytest.mark.parametrize(("kind", "gain"), [(Correction.BIAS, 1.0), (Correction.SLOPE, 1.3)])
def test_a_correction_is_a_new_version_that_is_judged_on_other_samples(project, kind, gain):
    saved = calibrated(project)
    add_soils(project, "new", 30, seed=1, offset=-2, gain=gain)
    found = validate(project, saved)
    if kind is Correction.BIAS:
        assert found.statistics.bias == pytest.approx(2, abs=0.2)
        with pytest.raises(UserError, match="within chance"):
            correct(project, found, Correction.SLOPE)
    new = correct(project, found, kind)
    assert (new.version, new.parent, load_model(project, saved).correction) == (2, saved.uuid, None)

    later = add_soils(project, "later", 30, seed=2, offset=-2, gain=gain)
    after = validate(project, new)
    assert after.samples == later and after.statistics.rmsep < 0.4 * found.statistics.rmsep
    before, corrected = record_results(project, [saved, new], [project.scans.by(later[0].uuid)])
    assert corrected.uncorrected == before.value != corrected.value
    assert trace(project, corrected).agrees


@pytest.mark.parametrize("response", ["plain", "log"])
def test_a_corrected_models_intervals_take_in_the_scatter_that_was_found(project, response):
    saved = calibrated(project, response=response)
    add_soils(project, "new", 400, seed=1, offset=3, lab_error=1.5)
    new = correct(project, validate(project, saved), Correction.BIAS)
    add_soils(project, "later", 400, seed=2, offset=3, lab_error=1.5)
    assert 0.82 < validate(project, new).coverage < 0.97


def test_a_correction_on_other_scans_never_becomes_the_next_version_for_the_old_kind(project):
    saved = calibrated(project)
    add_soils(project, "wet", 25, seed=1, offset=-2, fields={"state": "moist"})
    add_soils(project, "dry", 10, seed=2)
    with pytest.raises(UserError, match="differ in state"):
        correct(project, validate(project, saved), Correction.BIAS)
    new = correct(project, validate(project, saved, {"state": "moist"}), Correction.BIAS)
    assert (new.name, load_model(project, new).conditions) == ("carbon (moist)", {"state": "moist"})
    assert find_model(project, "carbon") == saved


def test_a_test_set_is_known_when_renamed_and_is_not_another_labs_namesakes(project, tmp_path):
    saved = calibrated(project, split={"method": "random", "test_fraction": 0.25})
    for sample in list(project.samples):
        editing.rename_sample(project, sample.uuid, f"2026/{sample.sample_id}", "new scheme")
    assert validate(project, saved).is_test_set
    export_models(project, [saved], tmp_path / "carbon.loam")
    with Project.open(tmp_path / "other.h5", create=True) as other:
        add_soils(other, "cal", 40, seed=1)
        assert (
            validate(other, *import_models(other, open_models(tmp_path / "carbon.loam"))).statistics.n == 40
        )


def test_scans_that_the_model_cannot_read_do_not_stop_a_validation(project):
    saved = calibrated(project)
    add_soils(project, "new", 5, seed=1)
    scanned(project, "visible", axis=Axis(np.arange(400.0, 700)), values={"carbon": 9.0})
    assert validate(project, saved).statistics.n == 5


def test_the_labs_own_error_is_kept_and_set_against_sep(project):
    saved = calibrated(project)
    add_soils(project, "new", 20, seed=1)
    columns.set_lab_error(project, "carbon", 0.2)
    columns.change_property(project, "carbon", "SOC", "g/kg", "")
    rows = {
        row[0]: row[1]
        for row in exhibits.statistics_table(validate(project, project.models[saved.uuid])).rows
    }
    assert rows["SEP as a multiple of it"] == pytest.approx(rows["SEP"] / 0.2)
    assert np.hypot(rows["SEP without it"], 0.2) == pytest.approx(rows["SEP"])
    with pytest.raises(UserError, match="above 0"):
        columns.set_lab_error(project, "SOC", 0)


def test_residuals_by_a_field_find_the_batch_that_is_off(project):
    saved = calibrated(project)
    add_soils(project, "a", 10, seed=1)
    add_soils(project, "b", 10, seed=2, offset=3)
    rows = exhibits.residuals_by(validate(project, saved), "Batch").rows
    assert [(row[0], row[1], round(row[2])) for row in rows] == [("a", 10, 0), ("b", 10, -3)]
    assert validate(project, saved, {"batch": "a"}).statistics.n == 10


def test_a_result_that_was_tampered_with_is_not_confirmed(project):
    saved = calibrated(project)
    (result,) = record_results(project, [saved], [project.scans.by(named(project, "cal-0").uuid)])
    editing.exclude_scans(project, result.scans[:1], "stone")
    found = trace(project, result)
    assert found.agrees and "stored spectra" in found.conclusion and "excluded" in found.conclusion
    assert found.tables[-1].rows[-1][2:] == ("Exclude 1 scan of cal-0", "stone")
    assert not trace(project, replace(result, value=result.value * 1.000001)).agrees


def test_the_commands_validate_correct_and_trace(project, loamlight):
    saved = calibrated(project)
    samples = add_soils(project, "new", 24, seed=1, offset=-2)
    record_results(project, [saved], [project.scans.by(samples[0].uuid)])
    project.close()
    done = loamlight(
        "validate", project.path, "--model", "carbon", "--by", "batch", "--json", "--correct", "bias"
    )
    found = json.loads(done.stdout)
    assert (found["n"], found["bias_is_significant"], found["by"][0]["value"]) == (24, True, "new")
    assert "Saved carbon@2" in done.stderr
    assert "the result is the same" in loamlight("trace", project.path, "new-0").stdout
