import hashlib
import io

import pytest
from pypdf import PdfReader

from analysis.errors import UserError
from projects.acquiring.checks import checks, record_run, set_check
from projects.batches import results_of_day
from projects.calibrating import calibrate_project
from projects.demo import build_demo
from projects.merging import Choice, merge, plan_merge
from projects.models import find_model, load_model, save_model
from projects.predicting import record_results
from projects.recipes import load_recipe
from projects.records import replace
from projects.reports.batch import write_batch_report
from projects.reports.calibration import write_calibration_report
from projects.samples import columns, editing
from projects.store import Project
from projects.tracing import trace
from tests.samples.building import add_soils, calibrated, named


def text_of(path):
    return " ".join(
        " ".join(page.extract_text() for page in PdfReader(io.BytesIO(path.read_bytes())).pages).split()
    )


@pytest.fixture
def measured(project):
    """The simulated study, with results for its first ten samples."""
    project.operator = "Ana Müller"
    build_demo(project)
    saved = save_model(project, calibrate_project(project, "urea", load_recipe("urea-fd")), "urea")
    return record_results(
        project, [saved], [project.scans.by(each.uuid) for each in list(project.samples)[:10]]
    )


def test_a_measured_result_is_traced_to_its_raw_counts(project, measured):
    found = trace(project, measured[3])
    assert found.agrees and "raw counts" in found.conclusion
    tables = {table.title: table for table in found.tables}
    assert [row[0] for row in tables["References"].rows] == ["Dark", "White"]
    scan, other = project.scans[measured[3].scans[0]], project.scans[measured[4].scans[0]]
    with project.edit("Damage") as edit:
        edit.put(replace(scan, counts_row=other.counts_row))
    assert not trace(project, measured[3]).agrees


def test_the_batch_report_prints_ids_as_typed_and_doubts_what_preceded_a_failed_check(
    project, measured, tmp_path
):
    ids = ["Süd/07 土", "<b>x</b> &amp; cm⁻¹", "ش"]
    for result, sample_id in zip(measured, ids, strict=False):
        editing.rename_sample(project, result.sample, sample_id, "typo")
    check = set_check(project, "SIM-06", "urea", 99, 1, 2)
    record_run(project, check, list(project.scans.by(check.sample)))
    write_batch_report(project, results_of_day(project), path := tmp_path / "batch.pdf")
    text = text_of(path)
    for expected in (
        "9 results for 9 samples",
        "Süd/07 土",
        "<b>x</b> &amp; cm",
        "[U+0634]",
        "Ana Müller",
        "simulated",
        "1 failed",
    ):
        assert expected in text
    assert text.count("Check Measured between the last good check") == 5


def test_results_and_checks_can_still_be_traced_after_a_merge(project, measured, tmp_path):
    set_check(project, "SIM-06", "", 40, 1, 2)
    with Project.open(tmp_path / "lab.h5", create=True) as lab:
        set_check(lab, "SIM-06", "", 41, 1, 2)
        plan = plan_merge(lab, project)
        assert plan.conflict_table().rows == (("Check SIM-06", "Content", "target 41", "target 40"),)
        merge(lab, project, {plan.conflicts[0].key: Choice.THEIRS})
        assert [(check.sample, check.target) for check in checks(lab)] == [(named(lab, "SIM-06").uuid, 40)]
        assert all(
            "raw counts, the result is the same" in trace(lab, each).conclusion for each in lab.results
        )
        assert len(lab.results) == len(measured)


def test_of_a_sample_measured_twice_the_later_result_counts(project, measured):
    scans = project.scans.by(measured[0].sample)
    (again,) = record_results(project, [find_model(project, "urea")], [scans[:2]])
    assert results_of_day(project) == [again, *measured[1:]]
    with pytest.raises(UserError, match="No result was stored on 2001-02-03"):
        results_of_day(project, "2001-02-03")


def test_the_calibration_report_has_the_models_own_numbers(project, tmp_path):
    saved = calibrated(project)
    add_soils(project, "new", 22, seed=1, offset=-2)
    editing.exclude_samples(project, [named(project, "new-0").uuid], "spilt " * 2000)
    write_calibration_report(project, saved, path := tmp_path / "model.pdf")
    text, error = text_of(path), load_model(project, saved).evaluation.cross_validation.rmse
    for expected in (
        f"RMSE {error:.3g} g/kg",
        "Step 1 Absorbance",
        "new-0 (spilt",
        "on 21 new samples",
        "too high",
        "Calibrated range",
    ):
        assert expected in text


def test_a_report_says_why_it_has_no_validation(project, tmp_path):
    saved = calibrated(project)
    columns.change_property(project, "carbon", "carbon", "%", "")
    write_calibration_report(project, saved, path := tmp_path / "model.pdf")
    assert "None is included. carbon@1 predicts in g/kg" in text_of(path)


def test_a_release_report_vouches_for_its_file_and_replaces_no_strangers(project, loamlight, tmp_path):
    saved = calibrated(project)
    save_model(project, load_model(project, saved), "second")
    add_soils(project, "new", 22, seed=1, offset=-2)
    arguments = ("release", project.path, "--model", "carbon", "--model", "second", "--out")
    loamlight(*arguments, "v4.loam")
    text = text_of(tmp_path / "v4.pdf")
    assert hashlib.sha256((tmp_path / "v4.loam").read_bytes()).hexdigest() in text
    assert text.count("Failed") == 2 and "Model second, version 1" in text
    (tmp_path / "thesis.pdf").write_text("mine")
    assert "would replace" in loamlight(*arguments, "thesis.loam", ok=False).stderr


def test_the_command_writes_a_pdf_and_nothing_else(project, loamlight, tmp_path):
    calibrated(project)
    loamlight("report", project.path, "--model", "carbon", "--out", "model.pdf")
    assert "Calibration report" in text_of(tmp_path / "model.pdf")
    assert (
        ".pdf"
        in loamlight("report", project.path, "--model", "carbon", "--out", project.path, ok=False).stderr
    )
