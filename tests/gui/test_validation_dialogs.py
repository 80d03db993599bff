from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.modeling.validation_dialog import ValidationDialog
from gui.prediction.trace_dialog import TraceDialog
from projects.predicting import record_results
from projects.validating import Correction
from tests.gui.sample_hands import click
from tests.samples.building import add_soils, calibrated


def test_only_a_justified_correction_is_offered(workspace, project):
    saved = calibrated(project)
    add_soils(project, "a", 30, seed=1, offset=-2)
    add_soils(project, "b", 5, seed=2, offset=-2)
    (dialog := ValidationDialog(workspace, saved)).open()
    workspace.settle()
    assert "35 new samples" in dialog.conclusion.text() and "too high" in dialog.conclusion.text()
    QTest.keyClick(dialog.field, Qt.Key.Key_Down)
    workspace.settle()
    assert [row[:2] for row in dialog.exhibits.table.table.rows] == [("a", 30), ("b", 5)]
    QTest.keyClicks(dialog.only, "batch=a")
    QTest.keyClick(dialog.only, Qt.Key.Key_Return)
    workspace.settle()
    assert dialog.validation.statistics.n == 30 and not dialog.corrections[Correction.SLOPE].isEnabled()
    QTest.keyClicks(dialog.lab_error, "0,2\r")
    workspace.settle()
    assert ("Lab's own error", 0.2, "", "") in dialog.statistics.table.rows
    click(dialog.corrections[Correction.BIAS])
    workspace.settle()
    assert [each.version for each in workspace.chosen_models] == [2]


def test_with_no_new_samples_it_says_what_to_do(workspace, project):
    (dialog := ValidationDialog(workspace, calibrated(project))).open()
    workspace.settle()
    assert "Scan 20 or more new ones" in dialog.content.advice.text() and not dialog.report.isEnabled()
    dialog.reject()


def test_closing_while_typing_leaves_no_job_behind(workspace, project, qtbot):
    (dialog := ValidationDialog(workspace, calibrated(project))).open()
    dialog.activateWindow()
    dialog.only.setFocus()
    qtbot.waitUntil(dialog.only.hasFocus)
    workspace.settle()
    QTest.keyClicks(dialog.only, "batch=a")
    QTest.keyClick(dialog.only, Qt.Key.Key_Escape)
    assert all(job.is_cancelled for job in workspace.jobs.active if job.title)


def test_a_result_is_computed_again(workspace, project):
    (result,) = record_results(project, [calibrated(project)], [list(project.scans)[:2]])
    (dialog := TraceDialog(workspace, result)).open()
    workspace.settle()
    assert "the result is the same" in dialog.conclusion.text()
    dialog.reject()
