import pytest
from PySide6.QtCore import Qt

from gui.modeling.selection_page import SelectionPage
from projects.models import find_model, load_model
from tests.analysis.test_study import add_potassium_soils

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(workspace, show):
    add_potassium_soils(workspace.project)
    return show(SelectionPage(workspace))


def test_it_asks_for_a_property(qtbot, workspace, show):
    page = show(SelectionPage(workspace))
    qtbot.mouseClick(page.run_button, LEFT)
    assert workspace.errors == ["Add a property and its values in the Samples tab first."]


def test_one_click_runs_all_four_and_any_can_be_saved(qtbot, workspace, page):
    qtbot.keyClicks(page.form.editors["split_by"], "train")
    qtbot.mouseClick(page.run_button, LEFT)
    workspace.settle()
    assert len(page.scores.table.rows) == 4
    cell = page.scores.visualRect(page.scores.model().index(3, 0))
    qtbot.mouseClick(page.scores.viewport(), LEFT, pos=cell.center())
    qtbot.keyClick(page.own.choice, Qt.Key.Key_Home)
    assert page.own.plot.chart.title == "CARS: error by run"
    assert "on 6 samples" in page.headline.text()
    for view in (page.own, page.shared):
        for _ in range(view.choice.count()):
            qtbot.keyClick(view.choice, Qt.Key.Key_Down)
    assert page.shared.plot.chart.title == "Mean spectra by grade"
    qtbot.mouseClick(page.saving.save_button, LEFT)
    workspace.settle()
    assert "cars" in load_model(workspace.project, find_model(workspace.project, "K cars-plsr")).recipe_toml
    assert not workspace.errors


def test_cancel_leaves_no_result(qtbot, workspace, page):
    qtbot.mouseClick(page.run_button, LEFT)
    assert page.run_button.text() == "Stop"
    qtbot.mouseClick(page.run_button, LEFT)
    workspace.settle()
    assert (page.study, page.run_button.text(), workspace.errors) == (None, "Select bands", [])


def test_a_bad_option_stops_the_run(qtbot, workspace, page):
    qtbot.keyClicks(page.form.editors["grades"], "high\r")
    qtbot.mouseClick(page.run_button, LEFT)
    workspace.settle()
    assert page.study is None
    assert "grades" in workspace.errors[0]
