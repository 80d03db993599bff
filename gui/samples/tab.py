"""The Samples tab: the table, the spectra, and all that can be done to samples."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QMenu, QSplitter, QWidget

from gui.samples import file_dialogs, prompts, spiking_dialogs
from gui.samples.history_dialog import HistoryDialog
from gui.samples.scans_view import ScansView
from gui.samples.table import SampleTable
from gui.widgets import OrEmpty, ask_open_paths, button, column, label, menu_button, menu_text, row, tip_text
from gui.workspace import Workspace
from projects.samples.cells import Kind
from projects.samples.editing import include_samples
from projects.wording import counted

EMPTY_ADVICE = (
    "No samples yet.\n\nConnect an instrument and measure one, or use Import for spectra that you have.\n"
    "To prepare a day's work, use Add: a list of IDs, or a whole spiking series."
)
FILTER_HELP = (
    "Words to find, or comparisons such as clay>20, site=north or scans=0. "
    "carbon= finds the samples with no value. Put semicolons between several."
)


class SamplesTab(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = SampleTable(workspace)
        self.scans = ScansView(workspace, self.table)
        self.filter = QLineEdit(placeholderText="Filter, such as clay>20", clearButtonEnabled=True)
        self.filter.setObjectName("filter")
        self.filter.setToolTip(tip_text(FILTER_HELP))
        self.count = label("", "quiet")
        imports = {
            "Spectra…": partial(file_dialogs.import_files, workspace, self),
            "Lab values…": partial(file_dialogs.import_lab_table, workspace, self),
        }
        self.imports = menu_button("Import", dict(imports), "import")
        self.export = button("Export…", partial(file_dialogs.export_scans, workspace, self), name="export")
        additions = {
            "Samples…": prompts.add_samples,
            "Spiking series…": spiking_dialogs.plan_series,
            "Property…": prompts.add_property,
            "Field…": prompts.add_field,
        }
        self.add = menu_button(
            "Add", {text: partial(ask, self, workspace) for text, ask in additions.items()}, "add"
        )
        self.selected = menu_button(
            "Selected",
            {
                "Rename…": self._rename_selected,
                "Exclude…": partial(self._ask_about_selected, prompts.exclude_samples),
                "Include again": self._include_selected,
                "Concentration from masses…": partial(self._ask_about_selected, spiking_dialogs.set_nominal),
                "Delete…": partial(self._ask_about_selected, prompts.delete_samples),
            },
            "selected",
        )
        self.more = menu_button(
            "More",
            {
                "Choose for wet chemistry…": self.choose_for_lab,
                "Merge another project…": self.ask_to_merge,
                "History…": self.show_history,
            },
            "more-samples",
        )
        parts = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        parts.addWidget(self.table)
        parts.addWidget(self.scans)
        parts.setSizes([280, 330])
        self.content = OrEmpty(parts)
        tools = row(
            self.imports, self.add, self.selected, self.export, self.more, None, self.count, (self.filter, 1)
        )
        self.setLayout(column(tools, (self.content, 1), margin=8))
        self._connect()
        self._show_state()

    def _connect(self) -> None:
        table, workspace = self.table, self._workspace
        self.filter.textChanged.connect(table.set_filter)
        QShortcut(QKeySequence.StandardKey.Find, self, self.filter.setFocus)
        workspace.project_opened.connect(self.filter.clear)
        workspace.project_opened.connect(self._show_state)
        workspace.picked.connect(self._show_state)
        table.listed.connect(self._show_state)
        table.rename_asked.connect(self._rename)
        table.delete_asked.connect(partial(self._ask_about_selected, prompts.delete_samples))
        for view, show_menu in ((table, self._cell_menu), (table.horizontalHeader(), self._column_menu)):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            view.customContextMenuRequested.connect(show_menu)

    def _show_state(self) -> None:
        project, listed = self._workspace.project, len(self.table.listing.uuids)
        total, picked = len(project.samples), len(self._workspace.picked_samples)
        advice = (
            EMPTY_ADVICE if project.is_open else "No project is open.\n\nCreate or open one in the File menu."
        )
        self.content.set_advice("" if total or project.properties else advice)
        for tool in (self.imports, self.add, self.more):
            tool.setEnabled(project.is_open)
        self.count.setText(
            f"{listed:,} of " * bool(self.filter.text())
            + counted(total, "sample")
            + f", {picked:,} selected" * (picked > 1)
        )
        self.export.setEnabled(bool(total))
        self.selected.setEnabled(bool(picked))
        self.selected.menu().actions()[0].setEnabled(picked == 1)

    def _selected_uuids(self) -> list[str]:
        """The picked samples that the filter shows, so that nothing is done to a sample out of sight."""
        rows = self.table.listing.rows
        return [uuid for uuid in self._workspace.picked_samples if uuid in rows]

    def _ask_about_selected(self, ask: Callable[[QWidget, Workspace, Sequence[str]], None]) -> None:
        if uuids := self._selected_uuids():
            ask(self, self._workspace, uuids)

    def _include_selected(self) -> None:
        project, uuids = self._workspace.project, self._selected_uuids()
        self._workspace.jobs.start("", lambda progress: include_samples(project, uuids))

    def _rename_selected(self) -> None:
        for uuid in self._selected_uuids()[:1]:
            self._rename(uuid)

    def _rename(self, uuid: str, new_id: str = "") -> None:
        if sample := self._workspace.project.samples.get(uuid):
            prompts.rename_sample(self, self._workspace, sample, new_id)

    def _menu(self) -> QMenu:
        (menu := QMenu(self)).setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _cell_menu(self, point: QPoint) -> None:
        menu = self._menu()
        menu.addAction("Copy", self.table.copy)
        menu.addAction("Paste", self.table.paste)
        if self.selected.isEnabled():
            menu.addSeparator()
            menu.addActions(self.selected.menu().actions())
        menu.popup(self.table.viewport().mapToGlobal(point))

    def _column_menu(self, point: QPoint) -> None:
        workspace, header, menu = self._workspace, self.table.horizontalHeader(), self._menu()
        kind, name = target = self.table.listing.columns[header.logicalIndexAt(point)]
        for known in workspace.project.properties.by(name) if kind is Kind.PROPERTY else ():
            menu.addAction("Change name or unit…", partial(prompts.change_property, self, workspace, known))
        if kind is Kind.FIELD:
            menu.addAction("Rename…", partial(prompts.rename_field, self, workspace, name))
        if kind in (Kind.PROPERTY, Kind.FIELD):
            menu.addAction(
                menu_text(f"Delete {name}…"), partial(prompts.delete_column, self, workspace, target)
            )
            menu.addSeparator()
        menu.addAction("Add a property…", partial(prompts.add_property, self, workspace))
        menu.addAction("Add a field…", partial(prompts.add_field, self, workspace))
        menu.popup(header.viewport().mapToGlobal(point))

    def show_history(self) -> None:
        HistoryDialog(self._workspace, self).open()

    def choose_for_lab(self) -> None:
        from gui.samples.choice_dialog import ChoiceDialog

        ChoiceDialog(self._workspace, self).open()

    def ask_to_merge(self) -> None:
        def compare(paths: list[Path]) -> None:
            from gui.samples.merge_dialog import MergeDialog

            MergeDialog(self._workspace, paths[0], self).open()

        ask_open_paths(self, "Merge another project into this one", "Loamlight projects (*.h5)", compare)
