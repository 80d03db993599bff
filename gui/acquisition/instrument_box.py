"""Choosing and connecting an instrument. The controls follow from what its driver declares."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from analysis.errors import UserError
from analysis.settings import Settings
from gui.acquisition.link import BenchLink
from gui.forms import SettingsForm
from gui.widgets import ComboBox, button, column, holding, label, row, set_role
from gui.workspace import Workspace
from instrument.catalogue import DRIVERS
from instrument.interface import USB, Instrument, Port, PortKind
from projects.acquiring.bench import Bench
from projects.acquiring.status import Next
from projects.acquiring.worker import Report
from projects.preferences import preference, set_preference

# These stay in view. A driver's other settings are in the Settings dialog.
EVERYDAY_SETTINGS = ("integration_time_ms", "averages")
PORT_HINTS = {PortKind.DEVICE: "Choose from the list", PortKind.ADDRESS: "As in the maker's software"}


class InstrumentBox(QWidget):
    """`settings_area` is for the panel to place."""

    driver_changed = Signal()

    def __init__(self, workspace: Workspace, link: BenchLink) -> None:
        super().__init__()
        self._workspace, self._link = workspace, link
        self._reported_settings: Settings | None = None
        self.choice = ComboBox("instrument")
        self.choice.set_choices({driver.label(): name for name, driver in DRIVERS.items()})
        self.choice.setCurrentIndex(max(self.choice.findData(preference("instrument", "")), 0))
        self.connect_button = button("Connect", self.toggle, primary=True, tip="F5", name="connect")
        self.port = ComboBox("port")
        self.port.setEditable(True)
        self.port.setInsertPolicy(ComboBox.InsertPolicy.NoInsert)
        self.port.activated.connect(lambda index: self.port.setEditText(self.port.itemData(index)))
        self._port_label = label()
        self._find = button("", self._find_port, name="find_port")
        self._port_row = holding(row(self._port_label, (self.port, 1), self._find))
        self.settings_area = holding(column())
        self.form: SettingsForm[Settings] = SettingsForm(Settings())
        self.setLayout(column(row((self.choice, 1), self.connect_button), self._port_row))
        self.choice.currentIndexChanged.connect(self._show_driver)
        link.reported.connect(self._show_report)
        link.started.connect(lambda: self.choice.setEnabled(False))
        self._show_driver()

    @property
    def driver(self) -> type[Instrument[Any]]:
        return DRIVERS[self.choice.currentData()]

    def toggle(self) -> None:
        if self._link.status.next is not Next.CONNECT:
            self._link.request("Disconnecting", Bench.disconnect)
            return
        driver, settings, port = self.driver, self.form.value, self.port.currentText().strip()
        set_preference("instrument", driver.name)
        set_preference(f"port of {driver.name}", port)
        self._link.request("Connecting", lambda bench: bench.connect(driver, port, settings))

    def change_settings(self, settings: Settings, before: Settings) -> None:
        """What the user sets is remembered for next time. What automatic exposure finds is not."""
        old, key = before.model_dump(mode="json"), f"settings of {self.driver.name}"
        typed = {
            name: value for name, value in settings.model_dump(mode="json").items() if value != old[name]
        }
        set_preference(key, preference(key, {}) | typed)
        self._show_settings(settings)
        self._link.worker.submit(lambda bench: bench.apply(settings))

    def _show_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.form.set_value(settings)

    def _show_driver(self) -> None:
        driver = self.driver
        try:
            self.settings = driver.settings_class.parse(preference(f"settings of {driver.name}", {}))
        except UserError:
            self.settings = driver.settings_class()
        self.form.hide()
        self.form.setParent(None)
        self.form.deleteLater()
        self.form = SettingsForm(
            self.settings, [name for name in EVERYDAY_SETTINGS if name in dict(self.settings)]
        )
        self.form.changed.connect(lambda settings: self.change_settings(settings, self.settings))
        layout = self.settings_area.layout()
        assert layout
        layout.addWidget(self.form)
        kind = driver.port_kind
        self._port_row.setVisible(kind is not PortKind.NONE)
        self._port_label.setText(kind.value)
        self._find.setText("Browse…" if kind is PortKind.FOLDER else "Refresh")
        self._find.setVisible(kind is not PortKind.ADDRESS)
        self.port.clear()
        if line := self.port.lineEdit():
            line.setPlaceholderText(PORT_HINTS.get(kind, ""))
        self.port.setEditText(preference(f"port of {driver.name}", ""))
        if kind is PortKind.DEVICE:
            self._find_port()
        self.driver_changed.emit()

    def _find_port(self) -> None:
        driver = self.driver
        if driver.port_kind is PortKind.FOLDER:
            dialog = QFileDialog(self, "The folder to watch", self.port.currentText())
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setFileMode(QFileDialog.FileMode.Directory)
            dialog.fileSelected.connect(self.port.setEditText)
            dialog.open()
            return

        def listed(ports: list[Port]) -> None:
            if driver is self.driver:
                typed = self.port.currentText()
                self.port.set_choices({f"{port.address}  {port.description}": port.address for port in ports})
                # A serial port may be anyone's, so it is never chosen unasked.
                self.port.setEditText(typed or next((USB for port in ports if port.address == USB), ""))

        self._workspace.jobs.start("", lambda progress: driver.list_ports(), listed, key="ports")

    def _show_report(self, report: Report) -> None:
        idle = report.status.next is Next.CONNECT
        self.connect_button.setText("Connect" if idle else "Disconnect")
        set_role(self.connect_button, "primary" if idle else "")
        self.choice.setEnabled(idle and not self._link.busy)
        self._port_row.setEnabled(idle)
        settings = report.status.settings
        if settings and settings != self.settings and (settings != self._reported_settings or report.failed):
            self._show_settings(settings)
        self._reported_settings = settings
