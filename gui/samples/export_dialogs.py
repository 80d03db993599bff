"""Chooses the columns, separator and decimal mark of an export: of scans, or of results for a LIMS."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from analysis.charts import Table
from analysis.progress import Progress
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.samples.preview_dialog import PreviewDialog
from gui.widgets import ComboBox, ask_save_path, ask_text, button, column, label, row, tip_text
from gui.workspace import Workspace
from projects import lims
from projects.exporting import column_names, export_scans
from projects.wording import counted

_SOURCE = Qt.ItemDataRole.UserRole
_STANDARD = "Standard"


class _ExportDialog(PreviewDialog):
    def __init__(self, workspace: Workspace, parent: QWidget, title: str) -> None:
        super().__init__(workspace, parent, title, "Export…")
        self.columns = QListWidget()
        self.columns.itemChanged.connect(lambda: self.refresh())
        self.separator = self.choice(
            "separator", {"Automatic": "", "Comma": ",", "Semicolon": ";", "Tab": "\t"}, 9
        )
        self.decimal = self.choice("decimal", {"Point: 1.5": ".", "Comma: 1,5": ","}, 9)
        self.marks = (label("Separator"), self.separator, label("Decimal mark"), self.decimal)

    def add_column(self, text: str, source: str, is_ticked: bool) -> QListWidgetItem:
        item = QListWidgetItem(text)
        item.setData(_SOURCE, source)
        item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        self.columns.addItem(item)
        return item

    def ticked(self) -> list[QListWidgetItem]:
        items = map(self.columns.item, range(self.columns.count()))
        return [item for item in items if item.checkState() == Qt.CheckState.Checked]

    def marks_clash(self) -> bool:
        if clash := self.separator.currentData() == self.decimal.currentData():
            self.show_status("A decimal comma needs another separator.", False, "check")
        return clash

    def ask_and_write(self, name: str, write: Callable[[Path, Progress], str]) -> None:
        """`write` returns what to tell the user. If it fails, the dialog stays, with its choices."""
        workspace = self.workspace

        def written(text: str) -> None:
            workspace.notify(text)
            self.accept()

        def start(path: Path) -> None:
            self.preview(f"Writing {path.name}…", partial(write, path), written)

        ask_save_path(self, self.windowTitle(), TABLE_FILTERS, start, name)

    def fail(self, text: str) -> None:
        self.show_status(text, True, "outside")


class ScansExportDialog(_ExportDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(workspace, parent, "Export spectra and values")
        self.lay_out(
            label("A row for each scan, with its sample ID and these columns:"),
            self.columns,
            row(*self.marks, None),
        )
        self.resize(520, 460)
        project = self.project
        self.preview("", lambda progress: column_names(project), self._offer)

    def _offer(self, names: list[str]) -> None:
        for name in (names[-1], *names[:-1]):
            self.add_column(name, name, True)
        self.refresh()

    def refresh(self) -> None:
        if not self.marks_clash():
            count = len(self.project.scans)
            self.show_status(
                f"{counted(count, 'scan')}." if count else "There are no scans to export yet.", bool(count)
            )

    def act(self) -> None:
        project, names = self.project, [item.data(_SOURCE) for item in self.ticked()]
        separator, decimal = self.separator.currentData(), self.decimal.currentData()

        def write(path: Path, progress: Progress) -> str:
            paths = export_scans(project, path, names, separator, decimal, progress)
            return f"Wrote {', '.join(one.name for one in paths)}."

        self.ask_and_write(project.path.stem, write)


class ResultsExportDialog(_ExportDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(workspace, parent, "Export results for a LIMS")
        self.layouts = ComboBox("layouts", 16)
        self.layouts.activated.connect(lambda: self._load())
        self.period = self.choice("period", {"All results": False, "Today's": True}, 9)
        places = {"All": None} | {str(count): count for count in range(13)}
        self.decimals = self.choice("decimals", dict(places), 3)
        self.columns.setFixedWidth(230)
        self.columns.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.columns.model().rowsMoved.connect(lambda: self.refresh())
        self.table = TableView("preview")
        save = button("Save layout…", self._ask_to_save, name="save")
        hint = label("Tick the columns. Drag to reorder, and double-click to rename.", "quiet", wrap=True)
        self.lay_out(
            row(label("Layout"), self.layouts, save, None, self.period),
            (row(column(self.columns, hint), (self.table, 1)), 1),
            row(*self.marks, label("Decimal places"), self.decimals, None),
        )
        self.resize(940, 560)
        self._offer_layouts(next(reversed(lims.saved_layouts(self.project)), ""))
        self._load()

    def _offer_layouts(self, name: str) -> None:
        self.layouts.set_choices({_STANDARD: ""} | {one: one for one in lims.saved_layouts(self.project)})
        self.layouts.setCurrentIndex(self.layouts.findData(name))

    def _load(self) -> None:
        name = self.layouts.currentData()
        layout = lims.saved_layout(self.project, name) if name else lims.default_layout(self.project)
        used = {one.source for one in layout.columns}
        unused = [
            lims.LayoutColumn(lims.usual_header(one), one)
            for one in lims.sources(self.project)
            if one not in used
        ]
        with QSignalBlocker(self.columns):
            self.columns.clear()
            for one in (*layout.columns, *unused):
                item = self.add_column(one.header, one.source, one.source in used)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setToolTip(tip_text(one.source))
        for box, value in (
            (self.separator, layout.separator),
            (self.decimal, layout.decimal),
            (self.decimals, layout.decimals),
        ):
            box.setCurrentIndex(max(box.findData(value), 0))
        self.refresh()

    def _layout(self) -> lims.Layout:
        columns = tuple(lims.LayoutColumn(item.text(), item.data(_SOURCE)) for item in self.ticked())
        return lims.Layout(
            columns, self.separator.currentData(), self.decimal.currentData(), self.decimals.currentData()
        )

    def _since(self) -> date | None:
        return date.today() if self.period.currentData() else None

    def refresh(self) -> None:
        project, layout, since = self.project, self._layout(), self._since()
        self.preview("", lambda progress: lims.results_table(project, layout, since), self._show)

    def _show(self, table: Table) -> None:
        self.table.show_table(table)
        if not self.marks_clash():
            text = f"{counted(len(table.rows), 'sample')}. {table.caption}"
            self.show_status(
                text if table.rows else "There are no results. Measure or predict some samples first.",
                bool(table.rows),
            )

    def _ask_to_save(self) -> None:
        def save(name: str) -> None:
            with self.workspace.reporting():
                lims.save_layout(self.project, name, self._layout())
                self._offer_layouts(name.strip())

        ask_text(
            self,
            "Save layout",
            "Keep this layout in the project as:",
            save,
            self.layouts.currentData() or "LIMS",
        )

    def act(self) -> None:
        project, layout, since = self.project, self._layout(), self._since()

        def write(path: Path, progress: Progress) -> str:
            progress(0)
            table = lims.export_results(project, path, layout, since)
            return f"Wrote {counted(len(table.rows), 'sample')} to {path.name}."

        self.ask_and_write(f"results {date.today()}", write)
