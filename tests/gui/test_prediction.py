import pytest
from PySide6.QtCore import Qt

from analysis.spectra import Quantity, Spectra
from gui.robot import Robot
from projects.calibrating import calibrate_project
from projects.models import load_model, save_model
from projects.recipes import load_recipe
from projects.tables import read_table
from tests.gui.file_dialogs import give_path
from tests.projects.filling import fill


@pytest.fixture
def robot(window, project, reference):
    fill(project, reference.spectra, reference.y)
    for recipe in ("local", "plsr"):
        save_model(project, calibrate_project(project, "clay", load_recipe(recipe)), recipe)
    robot = Robot(window)
    robot.settle()
    robot.open_tab("Prediction")
    return robot


def show_live(robot, spectrum):
    robot.window.workspace.live_spectrum.emit(spectrum)
    robot.settle()
    return list(robot.window.prediction.content.readouts.values())


def test_the_read_out_follows_the_live_spectrum_and_never_keeps_an_old_number(robot, project, reference):
    spectrum = reference.unknowns.rows([0])
    (readout,) = show_live(robot, spectrum)
    (expected,) = load_model(project, readout.saved).predict(spectrum)
    assert float(readout.value.text().removesuffix(" %")) == pytest.approx(expected.value, abs=0.05)
    assert readout.verdict.text() == "OK"
    show_live(robot, Spectra(spectrum.values * 0 + 1, spectrum.axis, Quantity.REFLECTANCE))
    assert readout.verdict.text() == "Outside the calibration"
    show_live(robot, spectrum.bands(slice(30)))
    assert readout.value.text() == "–" and "the model needs" in readout.reason.text()
    show_live(robot, spectrum), show_live(robot, None)
    assert readout.value.text() == "–"


def test_several_models_predict_at_once_and_a_local_one_shows_its_neighbours(robot, reference):
    robot.choose_action("choose-models", "clay: local")
    robot.choose("plotted-model", "local")
    readouts = show_live(robot, reference.unknowns.rows([1]))
    assert [each.shown.value for each in readouts] == pytest.approx([reference.unknown_y[1]] * 2, abs=2)
    robot.open_tab("Neighbours")
    show_live(robot, reference.unknowns.rows([1]))
    assert len(robot["neighbours"].table.rows) >= 40


def test_stored_scans_are_predicted_shown_and_exported(robot, project, qtbot, tmp_path):
    robot.choose_action("predict-stored", "All samples")
    table = robot["results"]
    assert len(table.table.rows) == len(project.results) == 60
    qtbot.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.model().index(0, 0)).center()
    )
    robot.settle()
    assert robot["prediction-source"].text().startswith("Sample S59")
    robot.choose_action("export-results", "All results")
    give_path(robot, tmp_path / "results")
    assert [row[0] for row in read_table(tmp_path / "results.csv").rows] == [f"S{row}" for row in range(60)]
    robot.choose_action("export-results", "Batch report")
    give_path(robot, tmp_path / "batch")
    assert (tmp_path / "batch.pdf").read_bytes().startswith(b"%PDF")
