"""Which property to model, and from which scans."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from analysis.charts import with_unit
from gui.widgets import ComboBox, label, row
from gui.workspace import Workspace
from projects.datasets import scan_choices
from projects.replicates import ANY

MOST_SCAN_FIELDS = 3
MOST_VALUES = 50


class DataChoice(QWidget):
    """A scan field gets a list only where the project's scans differ in it."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._is_stale = True
        self.properties = ComboBox("property", 12)
        self.properties.currentIndexChanged.connect(self.changed)
        self._scan_lists = [(label(), ComboBox(f"scans-{index}")) for index in range(MOST_SCAN_FIELDS)]
        self._choices: dict[str, list[str]] = {}
        self.setLayout(
            row(label("Property"), self.properties, *(part for pair in self._scan_lists for part in pair))
        )
        for title, values in self._scan_lists:
            title.hide()
            values.hide()
            values.currentIndexChanged.connect(self.changed)
        workspace.changed.connect(self._project_changed)
        self._project_changed({"properties"})

    @property
    def property_name(self) -> str:
        return self.properties.currentData() or ""

    @property
    def where(self) -> dict[str, str]:
        chosen = (values.currentData() for _, values in self._scan_lists)
        return {name: value for name, value in zip(self._choices, chosen, strict=False) if value is not None}

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _project_changed(self, tables: set[str]) -> None:
        if tables & {"properties", "samples", "scans"}:
            names = {
                with_unit(each.name, each.unit): each.name for each in self._workspace.project.properties
            }
            self.properties.set_choices(dict(names))
            self._is_stale = True
            if self.isVisible():
                self._refresh()

    def _refresh(self) -> None:
        if self._is_stale:
            self._is_stale = False
            project = self._workspace.project
            self._workspace.jobs.start(
                "", lambda progress: scan_choices(project), self._show_choices, key=self
            )

    def _show_choices(self, choices: dict[str, list[str]]) -> None:
        self._choices = dict(list(choices.items())[:MOST_SCAN_FIELDS])
        names = [*self._choices, *[""] * MOST_SCAN_FIELDS]
        for (title, combo), name in zip(self._scan_lists, names, strict=False):
            title.setText(name.capitalize())
            values = {value or "(empty)": value for value in choices.get(name, [])[:MOST_VALUES]}
            combo.set_choices({"(choose)": None, **values, "(all together)": ANY})
            title.setVisible(bool(name))
            combo.setVisible(bool(name))
        self.changed.emit()
