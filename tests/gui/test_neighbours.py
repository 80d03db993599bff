from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from gui.prediction.neighbours import NeighboursView
from projects.models import load_model
from tests.transfer.simulated import NM, Soils, calibrated


@pytest.fixture
def soils(project):
    (soils := Soils(50)).scan(project, range(40))
    return soils


@pytest.fixture
def model(project, soils):
    return load_model(
        project, calibrated(project, regressor={"kind": "local", "sizes": [20]}, response="log")
    )


def test_the_latest_spectrums_neighbours_are_listed_and_can_be_picked(qtbot, workspace, show, soils, model):
    view = show(NeighboursView(workspace))
    for row in (1, 2, 3, 7):
        view.show_for(model, soils.spectra(rows=[row]))
    workspace.settle()
    rows = view.table.table.rows
    assert len(rows) == 20 and rows[0][0] == "S7"
    assert [value for _, value, _ in rows] == pytest.approx([soils.y[int(name[1:])] for name, _, _ in rows])
    assert [row[2] for row in rows] == sorted(row[2] for row in rows)
    assert f"The nearest has {soils.y[7]:.3g} g/kg" in view.summary.text()

    cell = view.table.visualRect(view.table.model().index(2, 0))
    qtbot.mouseClick(view.table.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
    assert [workspace.project.samples[uuid].sample_id for uuid in workspace.picked_samples] == [rows[2][0]]


def test_it_says_why_there_are_no_neighbours(project, workspace, show, soils, model):
    view, spectrum = show(NeighboursView(workspace)), soils.spectra(rows=[45])
    cases = [
        (model, replace(spectrum, values=np.full(len(NM), 0.5)), "flat"),
        (model, spectrum.bands(slice(20)), "The spectra cover"),
        (load_model(project, calibrated(project)), spectrum, "Only a local model"),
    ]
    for each, shown, advice in cases:
        view.show_for(model, spectrum)
        view.show_for(each, shown)
        workspace.settle()
        assert advice in view.content.advice.text()
    assert not workspace.errors


def test_nothing_is_looked_up_until_it_is_in_view(workspace, show, soils, model):
    view = NeighboursView(workspace)
    view.show_for(model, soils.spectra(rows=[45]))
    workspace.settle()
    assert not view.table.table.rows
    assert len(show(view).table.table.rows) == 20
