import csv

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QLineEdit, QPushButton

from gui.modeling.compare_page import ComparePage
from tests.comparison.soils import fill, simulated

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(workspace, show):
    dataset = simulated(100)
    dataset.spectra.values[0, 20] = 0
    fill(workspace.project, dataset)
    page = show(ComparePage(workspace))
    page.pretreatments.tick(["raw", "snv", "log1_R", "sg.l.5.0"])
    return page


def click_cell(qtbot, page, name):
    ((across, down),) = [place for each, place in page.view.heat_map.places.items() if each.name == name]
    view = page.view.heat_map.view
    point = view.mapFromScene(page.view.heat_map.item.vb.mapViewToScene(QPointF(across + 0.5, down + 0.5)))
    qtbot.mouseMove(view.viewport(), point)
    qtbot.mouseClick(view.viewport(), LEFT, pos=point)


def test_compare_rank_export_and_save(qtbot, workspace, page, tmp_path):
    qtbot.mouseClick(page.models.findChild(QPushButton, "models-none"), LEFT)
    for index in (0, 1):
        page.models.items.setCurrentRow(index)
        qtbot.keyClick(page.models.items, Qt.Key.Key_Space)
    assert page.models.opener.text() == "Models: 2"
    qtbot.mouseClick(page.start_button, LEFT)
    workspace.settle()
    rows = page.view.table.table.rows
    assert [row[0] for row in rows] == [1, 2, 3, 4, 5, 6, "failed", "failed"]
    assert page.view.table.viewport().height() >= 8 * page.view.table.rowHeight(0)
    assert "no logarithm" in rows[-1][-1]
    assert (
        f"20 test samples that the ranking never saw, {rows[0][1]} + {rows[0][2]}" in page.view.verdict.text()
    )
    assert sum(ground is not None for _, ground in page.view.heat_map.cells.cells.values()) == 6
    assert len(page.view.spread.chart.series[0].y) == 6 * 4

    qtbot.keyClick(page.view.rank_by, Qt.Key.Key_B)
    workspace.settle()
    biases = [abs(row[6]) for row in page.view.table.table.rows[:6]]
    assert biases == sorted(biases) and page.view.selected.test

    click_cell(qtbot, page, "log1_R + pcr")
    assert "log1_R + pcr failed" in page.view.selection.text() and not page.view.save_button.isEnabled()
    qtbot.mouseClick(
        page.view.table.viewport(), LEFT, pos=QPoint(20, page.view.table.rowViewportPosition(2) + 5)
    )
    qtbot.mouseClick(page.view.save_button, LEFT)
    workspace.settle()
    _, pretreatment, model, *_ = page.view.table.table.rows[2]
    assert [saved.name for saved in workspace.project.models] == [f"clay {pretreatment} {model}"]

    qtbot.mouseClick(page.view.export_button, LEFT)
    line = page.findChild(QLineEdit, "fileNameEdit")
    line.setText(str(tmp_path / "table.csv"))
    qtbot.keyClick(line, Qt.Key.Key_Return)
    workspace.settle()
    with (tmp_path / "table.csv").open() as file:
        exported = list(csv.DictReader(file))
    assert [abs(float(row["validation_bias"])) for row in exported[:6]] == pytest.approx(biases)
    assert not workspace.errors


def test_stop_keeps_the_rows_and_another_project_clears_them(qtbot, workspace, page, tmp_path):
    page.models.tick(["plsr", "forest"])
    qtbot.mouseClick(page.start_button, LEFT)
    qtbot.waitUntil(lambda: len(page.view.table.table.rows) >= 4, timeout=120_000)
    assert page.start_button.text() == "Stop"
    qtbot.mouseClick(page.start_button, LEFT)
    workspace.settle()
    assert "of 8 combinations are done. Press Compare to go on" in page.view.verdict.text()
    assert page.view.save_button.isEnabled() and page.start_button.text() == "Compare"

    workspace.open_project(tmp_path / "other.h5", create=True)
    workspace.settle()
    assert page.results.advice.isVisible()
    qtbot.mouseClick(page.start_button, LEFT)
    assert workspace.errors == ["Add a property and its values in the Samples tab first."]


def test_no_ticks_is_explained(qtbot, workspace, page):
    page.models.tick([])
    qtbot.mouseClick(page.start_button, LEFT)
    workspace.settle()
    assert workspace.errors == ["Choose at least one model."]
