import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLineEdit, QPushButton, QWidget

from gui.samples import file_dialogs
from gui.samples.export_dialogs import ResultsExportDialog, ScansExportDialog
from gui.samples.import_dialog import ImportDialog
from gui.samples.lab_dialog import LabDialog
from projects import lims
from tests.files import made
from tests.files.results import add_results

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def parent(show):
    return show(QWidget())


@pytest.fixture
def shown(parent, workspace):
    def shown(kind):
        workspace.settle()
        return next(one for one in parent.findChildren(kind) if one.isVisible())

    return shown


def save_as(qtbot, chooser, path):
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()


def untick(qtbot, dialog, text):
    dialog.columns.setCurrentItem(dialog.columns.findItems(text, Qt.MatchFlag.MatchExactly)[0])
    qtbot.keyClick(dialog.columns, Qt.Key.Key_Space)


def test_a_drop_is_previewed_asked_about_and_followed_by_its_lab_table(
    qtbot, workspace, parent, shown, tmp_path
):
    (folder := tmp_path / "in").mkdir()
    for at, name in enumerate(("s_14", "s_15")):
        (folder / f"{name}.asd").write_bytes(made.asd(made.Y + at / 100))
    (folder / "bad.asd").write_bytes(made.asd()[:500])
    (folder / "table.csv").write_text(made.wide([("007", made.Y / 2)]))
    (folder / "lab.csv").write_text("id;C (%)\n7;1,5\ns;2\ns;3\n<b>x;2\n")
    file_dialogs.import_files(workspace, parent, [folder])
    dialog = shown(ImportDialog)
    assert "quantity" in dialog.status.text() and "Not imported: bad.asd" in dialog.notes.toPlainText()
    qtbot.keyClick(dialog.answers["quantity"], Qt.Key.Key_Down)
    dialog.pattern.lineEdit().selectAll()
    qtbot.keyClicks(dialog.pattern, "{id}_{n}")
    workspace.settle()
    assert dialog.names.table.rows == (("s_14", "s"), ("s_15", "s"), ("007", "007"))
    assert dialog.kinds.table.rows[1][2:6] == (1, "1100-1880 nm, 40 bands", "reflectance", "fraction")
    assert not workspace.project.revision
    qtbot.mouseClick(dialog.go, LEFT)

    lab = shown(LabDialog)
    assert len(workspace.project.scans) == 3 and not len(workspace.project.properties)
    assert [row[1] for row in lab.problems.table.rows] == ["<b>x", "s", "7"]
    qtbot.keyClick(lab.average, Qt.Key.Key_Space)
    workspace.settle()
    qtbot.mouseClick(lab.go, LEFT)
    workspace.settle()
    assert {one.sample_id: one.values for one in workspace.project.samples} == {
        "s": {"C": 2.5},
        "007": {"C": 1.5},
    }


def test_a_lone_lab_table_goes_to_its_dialog_and_cancel_changes_nothing(
    qtbot, workspace, parent, shown, tmp_path
):
    (tmp_path / "lab.csv").write_text("Kennung,C\na,1\n")
    file_dialogs.import_files(workspace, parent, [tmp_path / "lab.csv"])
    lab = shown(LabDialog)
    assert "No column holds" in lab.status.text() and not lab.go.isEnabled()
    qtbot.keyClick(lab.id_column, Qt.Key.Key_Down)
    qtbot.keyClick(lab.add_unmatched, Qt.Key.Key_Space)
    workspace.settle()
    assert lab.status.text() == "1 value for 1 sample." and lab.go.isEnabled()
    qtbot.keyClick(lab, Qt.Key.Key_Escape)
    assert not workspace.project.revision


def test_scans_are_exported_with_the_chosen_columns(qtbot, workspace, parent, shown, tmp_path):
    add_results(workspace.project)
    file_dialogs.export_scans(workspace, parent)
    dialog = shown(ScansExportDialog)
    untick(qtbot, dialog, "site")
    qtbot.keyClick(dialog.decimal, Qt.Key.Key_Down)
    qtbot.mouseClick(dialog.go, LEFT)
    save_as(qtbot, shown(QFileDialog), tmp_path / "out.csv")
    workspace.settle()
    header, first, *_ = (tmp_path / "out.csv").read_text().splitlines()
    assert header.startswith("sample_id;quantity;axis_unit;scan_excluded;1100;")
    assert first.startswith(f"007;absorbance;nm;;{made.Y[0]};".replace(".", ","))


def test_a_layout_is_saved_and_comes_back(qtbot, workspace, parent, shown, tmp_path):
    add_results(workspace.project)
    file_dialogs.export_results(workspace, parent)
    dialog = shown(ResultsExportDialog)
    untick(qtbot, dialog, "date")
    dialog.columns.setCurrentRow(0)
    qtbot.keyClick(dialog.columns, Qt.Key.Key_F2)
    qtbot.keyClicks(editor := dialog.columns.findChild(QLineEdit), "LabNo")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    workspace.settle()
    qtbot.mouseClick(dialog.findChild(QPushButton, "save"), LEFT)
    shown(QInputDialog).accept()
    dialog.reject()
    assert list(lims.saved_layouts(workspace.project)) == ["LIMS"]

    file_dialogs.export_results(workspace, parent)
    qtbot.mouseClick(shown(ResultsExportDialog).go, LEFT)
    save_as(qtbot, shown(QFileDialog), tmp_path / "out.csv")
    workspace.settle()
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[0].startswith("LabNo,carbon,carbon lower") and lines[1].startswith("007,18.26,")
