"""Which property to model, and from which scans."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from analysis.charts import with_unit
from analysis.errors import UserError
from gui.widgets import ComboBox, Item, column, holding, label, row
from gui.workspace import Workspace
from projects.datasets import field_choices, scan_choices
from projects.replicates import ANY, folded

MOST_SCAN_FIELDS = 4
MOST_VALUES = 50


class ScanChoice(QWidget):
    """A list for each field in which the project's scans differ. With none, it takes no room."""

    changed = Signal()
    fields_found = Signal(object)  # The names of the fields by which samples can be split or grouped.

    def __init__(self, workspace: Workspace, unchosen: str = "(choose)") -> None:
        super().__init__()
        self._workspace, self._unchosen = workspace, unchosen
        self._is_stale = True
        self._choices: dict[str, list[str]] = {}
        # Kept apart from the lists, which a job fills later.
        self.wanted: dict[str, str] = {}
        self._lists = [(label(), ComboBox(f"scans-{index}", 12)) for index in range(MOST_SCAN_FIELDS)]
        self._row = holding(row(*(part for pair in self._lists for part in pair), None))
        self._row.setContentsMargins(0, 6, 0, 0)
        self._row.hide()
        self.setLayout(column(self._row))
        for _, values in self._lists:
            values.currentIndexChanged.connect(self._read)
        workspace.changed.connect(self._project_changed)
        workspace.project_opened.connect(self._forget)

    @property
    def where(self) -> dict[str, str]:
        chosen = (values.currentData() for _, values in self._lists)
        return {name: value for name, value in zip(self._choices, chosen, strict=False) if value is not None}

    def choose(self, where: dict[str, str]) -> None:
        self.wanted = folded(where)
        self._fill_lists()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _forget(self) -> None:
        self._choices = {}
        self.choose({})

    def _read(self) -> None:
        self.wanted = folded(self.where)
        self.changed.emit()

    def _project_changed(self, tables: set[str]) -> None:
        if tables & {"samples", "scans"}:
            self._is_stale = True
            if self.isVisible():
                self._refresh()

    def _refresh(self) -> None:
        if self._is_stale:
            self._is_stale = False
            project = self._workspace.project
            self._workspace.jobs.start(
                "", lambda progress: (scan_choices(project), field_choices(project)), self._show, key=self
            )

    def _show(self, found: tuple[dict[str, list[str]], list[str]]) -> None:
        self._choices = dict(list(found[0].items())[:MOST_SCAN_FIELDS])
        self.fields_found.emit(found[1])
        self._fill_lists()

    def _fill_lists(self) -> None:
        names = [*self._choices, *[""] * MOST_SCAN_FIELDS]
        for (title, combo), name in zip(self._lists, names, strict=False):
            title.setText(name.capitalize())
            values = {value or "(empty)": value for value in self._choices.get(name, [])[:MOST_VALUES]}
            combo.set_choices({self._unchosen: None, **values, "(all together)": ANY})
            with QSignalBlocker(combo):
                combo.setCurrentIndex(max(combo.findData(self.wanted.get(name.casefold())), 0))
            title.setVisible(bool(name))
            combo.setVisible(bool(name))
        self._row.setVisible(bool(self._choices))
        self.changed.emit()


class DataChoice(QWidget):
    """The head of a page: the property with the page's `tools` beside it, and the scans below."""

    changed = Signal()

    def __init__(self, workspace: Workspace, *tools: Item) -> None:
        super().__init__()
        self._workspace = workspace
        self.properties, self.scans = ComboBox("property", 14), ScanChoice(workspace)
        layout = column(row(label("Property"), self.properties, *tools), self.scans)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.properties.currentIndexChanged.connect(self.changed)
        self.scans.changed.connect(self.changed)
        workspace.changed.connect(self._project_changed)
        self._project_changed({"properties"})

    @property
    def property_name(self) -> str:
        return self.properties.currentData() or ""

    @property
    def where(self) -> dict[str, str]:
        return self.scans.where

    def required_property(self) -> str:
        if not self.property_name:
            raise UserError("Add a property and its values in the Samples tab first.")
        return self.property_name

    def choose(self, property_name: str, where: dict[str, str]) -> None:
        self.properties.setCurrentIndex(max(self.properties.findData(property_name), 0))
        self.scans.choose(where)

    def _project_changed(self, tables: set[str]) -> None:
        if "properties" in tables:
            project, before = self._workspace.project, self.property_name
            self.properties.set_choices(
                {with_unit(each.name, each.unit): each.name for each in project.properties}
            )
            if self.property_name != before:
                self.changed.emit()
