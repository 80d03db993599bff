import pytest
from PySide6.QtCore import Qt

from gui.modeling.transfer_dialog import TransferDialog
from projects.models import find_model, load_model
from tests.transfer.simulated import Soils, calibrated


@pytest.fixture
def dialog(project, workspace):
    (soils := Soils(40)).scan(project, range(40))
    original = calibrated(project)
    soils.scan(project, range(15), "shifted", instrument="field")
    dialog = TransferDialog(workspace, original)
    dialog.open()
    workspace.settle()
    return dialog


def press(qtbot, workspace, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    workspace.settle()


def test_a_model_is_carried_shown_and_saved(qtbot, project, workspace, dialog):
    assert not dialog.save.isEnabled() and dialog.new.currentText() == "instrument = field"
    qtbot.keyClick(dialog.new, Qt.Key.Key_Home)
    press(qtbot, workspace, dialog.carry)
    assert "Say which scans" in dialog.outcome.advice.text()

    qtbot.keyClick(dialog.new, Qt.Key.Key_End)
    qtbot.keyClicks(dialog.forms["pds"].editors["half_window"], "3\r")
    press(qtbot, workspace, dialog.carry)
    assert "window of 7 bands" in dialog.view.summary.text()
    without, with_it = (row[2] for row in dialog.view.right.table.table.rows)
    assert with_it < without / 3 and len(project.models) == 1

    press(qtbot, workspace, dialog.save)
    saved = find_model(project, "carbon (field)")
    assert saved.parent == find_model(project, "carbon").uuid
    assert load_model(project, saved).conditions == {"instrument": "field"}


def test_another_choice_discards_the_result_and_closing_cancels(qtbot, project, workspace, dialog):
    qtbot.keyClick(dialog.new, Qt.Key.Key_End)
    press(qtbot, workspace, dialog.carry)
    assert dialog.save.isEnabled()
    qtbot.keyClick(dialog.method, Qt.Key.Key_Down)
    assert not dialog.save.isEnabled() and dialog.forms["epo"].isVisible()

    qtbot.mouseClick(dialog.carry, Qt.MouseButton.LeftButton)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    workspace.settle()
    assert len(project.models) == 1 and not workspace.errors
