"""Who changed what, when and why, and a way to take one change back."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from analysis.charts import Table
from gui.dialogs import Dialog
from gui.plots.table_view import TableView
from gui.widgets import button, column, row
from gui.workspace import Workspace
from projects.samples.overviews import history_table
from projects.store import HistoryEntry


class HistoryDialog(Dialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, "History")
        self._entries: list[HistoryEntry | None] = []
        self.table = TableView("history")
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.everything = QCheckBox("Show measurements too")
        self.reason = QLineEdit(placeholderText="Reason for taking it back")
        self.revert = button("Take back", self._revert, name="revert")
        top = row(self.everything, None, button("Save table…", self.table.ask_to_save))
        bottom = row((self.reason, 1), self.revert, button("Close", self.reject))
        self.setLayout(column(top, (self.table, 1), self.message, bottom, margin=12))
        self.resize(900, 540)
        self.everything.toggled.connect(self._load)
        self.table.rows_selected.connect(self._offer)
        self._load()

    @property
    def _selected(self) -> HistoryEntry | None:
        return next((self._entries[at] for at in self.table.selected_rows()), None)

    def _offer(self) -> None:
        entry = self._selected
        self.revert.setEnabled(bool(entry and entry.undoable))

    def _load(self) -> None:
        project, everything = self.project, self.everything.isChecked()
        self.run("", lambda progress: history_table(project, everything), self._show)

    def _show(self, found: tuple[Table, list[HistoryEntry | None]]) -> None:
        self.table.show_table(found[0])
        self._entries = found[1]
        self._offer()

    def _revert(self) -> None:
        project, entry, reason = self.project, self._selected, self.reason.text().strip()
        if entry:
            self.run("", lambda progress: project.revert(entry, reason), self._reverted, busy=self.revert)

    def _reverted(self, outcome: None) -> None:
        self.reason.clear()
        self._load()
