import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QPlainTextEdit

from analysis.spectra import Axis, AxisUnit
from gui.samples import table as table_module
from gui.samples.merge_dialog import MergeDialog
from gui.samples.tab import SamplesTab
from projects.merging import Choice
from projects.samples import columns
from projects.store import Project
from tests.gui.sample_hands import choose, click, click_cell, click_header, column_texts, fill_in, open_dialog
from tests.samples.building import named, scanned

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
CARBON, SITE = 2, 3


@pytest.fixture
def tab(show, workspace, project):
    columns.add_property(project, "carbon", "g/kg")
    for sample_id, carbon, site in [("S10", 30.0, "north"), ("S2", 4.0, "south"), ("007", None, "north")]:
        values = {"carbon": carbon} if carbon else {}
        scanned(project, sample_id, 2, level=0.2 + (carbon or 0) / 100, values=values, fields={"site": site})
    return show(SamplesTab(workspace))


def type_into(table, workspace, text):
    QTest.keyClick(table, text[0])
    editor = next(line for line in table.findChildren(QLineEdit) if line.isVisible())
    QTest.keyClicks(editor, text[1:])
    QTest.keyClick(editor, Qt.Key.Key_Return)
    workspace.settle()


def test_the_empty_tab_says_what_to_do_and_takes_a_list_of_ids(show, workspace):
    tab = show(SamplesTab(workspace))
    assert tab.content.advice.isVisible() and "Import" in tab.content.advice.text()
    choose(tab.add, "Samples")
    open_dialog(tab).findChild(QPlainTextEdit).insertPlainText("007\n\nSüd/07 土\n<b>x</b>")
    fill_in(tab, workspace)
    assert column_texts(tab.table, 0) == ["007", "Süd/07 土", "<b>x</b>"]


def test_sorting_and_filtering_keep_the_picked_sample(tab, workspace, project):
    click_cell(tab.table, 0, 0)
    for column, order in [
        (0, ["007", "S2", "S10"]),
        (CARBON, ["S2", "S10", "007"]),
        (CARBON, ["S10", "S2", "007"]),
    ]:
        click_header(tab.table, column)
        workspace.settle()
        assert column_texts(tab.table, 0) == order
        assert tab.table.selected_uuids() == [named(project, "S10").uuid]
    for text, listed in [("nor", ["S10", "007"]), ("carbon<10", ["S2"]), ("site=north; carbon=", ["007"])]:
        tab.filter.selectAll()
        QTest.keyClicks(tab.filter, text)
        workspace.settle()
        assert column_texts(tab.table, 0) == listed
    assert tab.count.text() == "1 of 3 samples"
    choose(tab.selected, "Delete")  # The picked sample is out of sight.
    assert not QApplication.activeModalWidget()


def test_typing_goes_down_the_column_and_can_be_undone(tab, workspace, project):
    click_cell(tab.table, 0, CARBON)
    for text in ("12,5", "<0.05", "abc"):
        type_into(tab.table, workspace, text)
    assert column_texts(tab.table, CARBON) == ["12.5", "<0.05", ""]
    assert len(workspace.errors) == 1 and "'abc' is not a value" in workspace.errors[0]
    project.revert(project.next_undo())
    workspace.settle()
    assert column_texts(tab.table, CARBON) == ["12.5", "4", ""]


def test_a_paste_follows_the_rows_as_they_are_sorted(tab, workspace, project):
    click_header(tab.table, 0)
    workspace.settle()
    QApplication.clipboard().setText("1\teast\r\n2\twest\r\n")
    click_cell(tab.table, 0, CARBON)
    QTest.keyClick(tab.table, Qt.Key.Key_V, CTRL)
    workspace.settle()
    assert (named(project, "007").values, named(project, "S2").fields) == ({"carbon": 1}, {"site": "west"})
    click_cell(tab.table, 2, SITE, SHIFT)
    QTest.keyClick(tab.table, Qt.Key.Key_C, CTRL)
    workspace.settle()
    assert QApplication.clipboard().text().split() == ["1", "east", "2", "west", "30", "north"]
    click_cell(tab.table, 0, CARBON)
    click_cell(tab.table, 1, SITE, CTRL)
    QTest.keyClick(tab.table, Qt.Key.Key_Delete)
    workspace.settle()
    assert (column_texts(tab.table, CARBON), column_texts(tab.table, SITE)) == (
        ["", "2", "30"],
        ["east", "", "north"],
    )


def test_typing_over_an_id_asks_for_a_reason(tab, workspace, project):
    click_cell(tab.table, 1, 0)
    type_into(tab.table, workspace, "S3")
    assert "reason" in fill_in(tab, workspace)
    assert not fill_in(tab, workspace, reason="misread the label")
    assert column_texts(tab.table, 0) == ["S10", "S3", "007"]
    choose(tab.more, "History")
    workspace.settle()
    history = open_dialog(tab)
    assert history.table.table.rows[0][2:4] == ("Rename S2 to S3", "misread the label")
    click_cell(history.table, 0, 0)
    click(history.revert)
    workspace.settle()
    assert column_texts(tab.table, 0)[1] == "S2" and history.table.table.rows[1][4] == "Undone"


def test_a_scan_and_a_sample_are_excluded_and_a_sample_deleted(tab, workspace, project):
    click_cell(tab.table, 0, 0)
    click_cell(tab.scans.scans, 1, 0)
    click(tab.scans.exclude)
    fill_in(tab, workspace, reason="stone")
    assert column_texts(tab.table, 1) == ["1 of 2", "2", "2"]
    choose(tab.selected, "Exclude")
    fill_in(tab, workspace, reason="spilt")
    assert column_texts(tab.table, 4)[0] == "spilt"
    QTest.keyClick(tab.table, Qt.Key.Key_Delete)
    fill_in(tab, workspace)
    assert column_texts(tab.table, 0) == ["S2", "007"]
    project.revert(project.next_undo())
    workspace.settle()
    assert column_texts(tab.table, 0) == ["S10", "S2", "007"]


def test_columns_are_added_and_renamed(tab, workspace, project):
    choose(tab.add, "Field")
    fill_in(tab, workspace, name="depth")
    header = tab.table.horizontalHeader()
    header.customContextMenuRequested.emit(QPoint(header.sectionViewportPosition(CARBON) + 5, 5))
    choose(next(menu for menu in tab.findChildren(QMenu) if menu.isVisible()), "Change")
    fill_in(tab, workspace, name="SOC")
    titles = [tab.table.model().headerData(at, Qt.Orientation.Horizontal) for at in range(2, 5)]
    assert (titles, column_texts(tab.table, CARBON)) == (["SOC (g/kg)", "site", "depth"], ["30", "4", ""])


def test_the_plot_is_linked_and_never_mixes_axes(tab, workspace, project, qtbot):
    plot = tab.scans.plot
    qtbot.waitUntil(lambda: "carbon (g/kg)" in plot.legend.text())
    plot.grab()
    point = plot.view.mapFromScene(
        plot.item.vb.mapViewToScene(QPoint(1400, 0).toPointF() + (QPoint(0, 1).toPointF() * 0.24))
    )
    QTest.mouseClick(plot.view.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert tab.table.selected_uuids() == [named(project, "S2").uuid]
    QTest.keyClick(tab.scans.colour_by, Qt.Key.Key_Down)
    assert "south" in plot.legend.text()

    sample = scanned(project, "mir", axis=Axis(np.arange(4000, 400, -100), AxisUnit.WAVENUMBER))
    qtbot.waitUntil(tab.scans.kind.isVisible)
    assert tab.scans.drawn_count.text() == "6 of 7 scans"
    workspace.pick([sample.uuid])
    assert "cm⁻¹" in plot.item.getAxis("bottom").labelText and tab.table.selected_uuids() == [sample.uuid]


def test_a_new_scan_does_not_list_the_project_again(tab, workspace, project, monkeypatch):
    monkeypatch.setattr(table_module, "list_samples", None)
    click_cell(tab.table, 0, SITE)
    QTest.keyClick(tab.table, "x")
    scanned(project, "new", 3, fields={"site": "east"})
    workspace.settle()
    assert column_texts(tab.table, 1) == ["2", "2", "2", "3"]
    assert tab.table.findChild(QLineEdit).text() == "x"


def test_a_spiking_series_is_planned_and_a_mixture_weighed(show, workspace, project):
    tab = show(SamplesTab(workspace))
    choose(tab.add, "Spiking")
    fill_in(tab, workspace, soils="loam; clay", levels_percent="0; 20")
    assert column_texts(tab.table, 0) == ["loam-0", "loam-20", "clay-0", "clay-20"]
    assert column_texts(tab.table, 2)[:2] == ["0 ± 0.17", "20 ± 0.17"]
    click_cell(tab.table, 1, 0)
    choose(tab.selected, "Concentration")
    fill_in(tab, workspace, urea_g="3")
    assert named(project, "loam-20").values == {"urea": 10}


def test_a_merge_waits_until_its_conflicts_are_settled(tab, workspace, project, tmp_path):
    with Project.open(tmp_path / "field.h5", create=True) as other:
        for sample_id in ("S2", "007"):
            scanned(other, sample_id, fields={"site": "east"})
    (dialog := MergeDialog(workspace, other.path, tab)).open()
    workspace.settle()
    click_cell(dialog.conflicts, 0, 0)
    click(dialog.settle[Choice.BOTH])
    assert not dialog.ok.isEnabled()
    click(dialog.settle[Choice.THEIRS])
    click(dialog.ok)
    workspace.settle()
    assert column_texts(tab.table, 0) == ["S10", "S2", "007", "S2 (field)"]
    assert column_texts(tab.table, SITE) == ["north", "south", "east", "east"]


def test_samples_are_chosen_for_the_lab_and_marked(tab, workspace, project):
    choose(tab.more, "Choose")
    workspace.settle()
    dialog = open_dialog(tab)
    assert [row[1] for row in dialog.table.table.rows] == ["007"]
    click(dialog.ok)
    workspace.settle()
    assert named(project, "007").fields["sent_for"] == "carbon"


def test_the_plot_keeps_up_with_a_stream_of_changes(tab, project, qtbot):
    (stream := QTimer(tab, interval=1)).timeout.connect(tab.table.listed)
    stream.start()
    scanned(project, "new", 2)
    qtbot.waitUntil(lambda: tab.scans.drawn_count.text() == "8 scans")
    stream.stop()
