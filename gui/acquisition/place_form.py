"""Site, core, depth, coordinates and moisture state, which carry forward from sample to sample."""

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from gui.widgets import ComboBox, column, holding, label, row
from gui.workspace import Workspace
from projects.acquiring.measurement import Measurement
from projects.acquiring.place import PLACE_FIELDS, STATES, CarriedPlace, last_state, site_names
from projects.acquiring.worklist import find_sample

HINTS = {"depth": "0-10", "latitude": "° north", "longitude": "° east"}


class PlaceForm(QWidget):
    edited = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._sample_id = ""
        self.in_field = False
        self.editors = {name: QLineEdit(placeholderText=HINTS.get(name, "")) for name in PLACE_FIELDS}
        for name, editor in self.editors.items():
            editor.setObjectName(name)
            editor.textEdited.connect(lambda text, name=name: self._type(name, text))
        site, core, depth, latitude, longitude = self.editors.values()
        self._sites = QStringListModel(self)
        site.setCompleter(completer := QCompleter(self._sites, self))
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(lambda text: self._type("site", text))
        workspace.changed.connect(self._list_sites)
        self._place = holding(
            column(
                row(label("Site"), (site, 3), label("Core"), (core, 2), label("Depth"), (depth, 3)),
                row(label("Latitude"), latitude, label("Longitude"), longitude),
            )
        )
        self.state_choice = ComboBox("state")
        self.state_choice.set_choices(
            {"Not recorded": ""} | {s.replace("_", "-").capitalize(): s for s in STATES}
        )
        self.state_choice.currentIndexChanged.connect(lambda: self.edited.emit())
        self.setLayout(column(self._place, row(label("Moisture state"), (self.state_choice, 1))))
        self.load_project()

    @property
    def state(self) -> str:
        return self.state_choice.currentData()

    @property
    def fields(self) -> dict[str, str]:
        return {name: editor.text() for name, editor in self.editors.items()} if self.in_field else {}

    def load_project(self) -> None:
        project = self._workspace.project
        self._carried = CarriedPlace.resumed(project, Measurement.unfinished(project) is not None)
        self._set_state(last_state(project) or ("field_moist" if self.in_field else ""))
        self.show_sample(self._sample_id)

    def set_in_field(self, in_field: bool) -> None:
        self.in_field = in_field
        self._list_sites({"entries"})
        back_at_the_lab = "air_dry" if last_state(self._workspace.project) else ""
        self._set_state("field_moist" if in_field else back_at_the_lab)
        self.show_sample(self._sample_id)
        self.edited.emit()

    def _list_sites(self, changed_tables: set[str]) -> None:
        if self.in_field and "entries" in changed_tables:
            self._sites.setStringList(site_names(self._workspace.project))

    def _set_state(self, state: str) -> None:
        self.state_choice.setCurrentIndex(max(self.state_choice.findData(state), 0))
        self._place.setVisible(self.in_field)
        self.setVisible(self.in_field or bool(state))

    def show_sample(self, sample_id: str) -> None:
        """What a sample already has, from a site list or an earlier visit, comes before what is carried."""
        self._sample_id = sample_id
        if not self.in_field:
            return
        sample = find_sample(self._workspace.project, sample_id)
        for name, text in self._carried.shown(sample.fields if sample else {}).items():
            if self.editors[name].text() != text:
                self.editors[name].setText(text)

    def carry_forward(self, fields: dict[str, str]) -> None:
        self._carried.advance(fields)

    def _type(self, name: str, text: str) -> None:
        self._carried.type(name, text)
        self.show_sample(self._sample_id)
        self.edited.emit()
