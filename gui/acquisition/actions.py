"""What the panel offers beyond the main path, in one menu."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from analysis.errors import UserError
from gui.acquisition.dialogs import TABLE_FILES, Dialog, ask_texts, ask_worklist
from gui.acquisition.instrument_box import InstrumentBox
from gui.acquisition.link import BenchLink
from gui.acquisition.sample_box import SampleBox
from gui.forms import SettingsForm
from gui.widgets import ask_open_paths, ask_text, label, menu_text
from gui.workspace import Workspace
from projects.acquiring.certificates import certificate_in_use, read_certificate
from projects.acquiring.outcome import Outcome
from projects.acquiring.rules import remember_rules, remembered_rules
from projects.acquiring.worklist import tidy_id
from projects.preferences import set_preference, user_folder
from projects.samples.editing import required_reason


class BenchMenu(QMenu):
    def __init__(
        self,
        panel: QWidget,
        workspace: Workspace,
        link: BenchLink,
        instrument: InstrumentBox,
        samples: SampleBox,
    ) -> None:
        super().__init__(panel)
        self._panel, self._workspace, self._link = panel, workspace, link
        self._instrument, self._samples = instrument, samples
        self._add("Add to the worklist…", "Ctrl+L", lambda: ask_worklist(panel, workspace, self._tell))
        self._add("Skip this sample", "Ctrl+J", samples.skip)
        self._add("Rename the last sample…", "Ctrl+M", self._rename)
        self._add("Check samples…", "Ctrl+K", self._show_checks)
        self._operator = self._add("Operator…", "Ctrl+U", self._ask_operator)
        self.addSeparator()
        self.in_field = self.addAction("In the field: site, depth, coordinates")
        self._add("Settings…", "", self._show_settings)
        self._add("Load the panel's certificate…", "", self._ask_certificate)
        self._drop = self._add("Stop using the certificate", "", self._drop_certificate)
        self.traffic = self.addAction("Log the instrument's traffic")
        for switch, toggled in ((self.in_field, self._set_in_field), (self.traffic, self._log_traffic)):
            switch.setCheckable(True)
            switch.toggled.connect(toggled)
        self.aboutToShow.connect(self._bring_up_to_date)

    def _add(self, text: str, keys: str, action: Callable[[], object]) -> QAction:
        added = self.addAction(text, QKeySequence(keys), lambda: action())
        self._panel.addAction(added)
        return added

    def _bring_up_to_date(self) -> None:
        project = self._workspace.project
        self._operator.setText(menu_text(f"Operator: {project.operator}…"))
        self._drop.setVisible(certificate_in_use(project) is not None)

    def _tell(self, text: str) -> None:
        self._samples.told.emit(Outcome(text))
        self._samples.take_focus()

    def _rename(self) -> None:
        wrong_id = self._link.status.last_id
        if not wrong_id:
            self._tell("Nothing has been measured yet. Rename older samples in the Samples tab.")
            return

        def rename(sample_id: str, reason: str) -> None:
            sample_id, reason = tidy_id(sample_id), required_reason(reason)
            self._samples.rename_last(sample_id, reason)

        note = f"The scans just taken as {wrong_id} go to the right ID. The reason is kept in the history."
        ask_texts(self._panel, "Rename the last sample", note, ["Right ID", "Reason"], rename)

    def _show_checks(self) -> None:
        from gui.acquisition.checks_dialog import ChecksDialog

        ChecksDialog(self._panel, self._workspace).open()

    def _ask_operator(self) -> None:
        def choose(name: str) -> None:
            if name := name.strip():
                self._workspace.project.operator = name
                set_preference("operator", name)
                self._tell(f"{name} is the operator.")

        ask_text(self._panel, "Operator", "Who is measuring?", choose, self._workspace.project.operator)

    def _set_in_field(self, in_field: bool) -> None:
        set_preference("in_field", in_field)
        self._samples.place.set_in_field(in_field)
        self._link.set_rules(remembered_rules(in_field))

    def _show_settings(self) -> None:
        before, in_field = self._instrument.settings, self.in_field.isChecked()
        settings, rules = SettingsForm(before), SettingsForm(self._link.rules)

        def apply() -> None:
            if error := settings.error or rules.error:
                raise UserError(error)
            remember_rules(rules.value, in_field)
            self._link.set_rules(rules.value)
            if settings.value != before:
                self._instrument.change_settings(settings.value, before)

        headings = self._instrument.driver.label(), "In the field" if in_field else "At the bench"
        items = label(headings[0], "heading"), settings, label(headings[1], "heading"), rules
        Dialog(self._panel, "Settings", *items, on_ok=apply).open()

    def _ask_certificate(self) -> None:
        def describe(paths: list[Path]) -> None:
            def use(serial: str, date: str) -> None:
                certificate = read_certificate(paths[0], serial.strip(), date.strip())
                self._link.worker.submit(lambda bench: bench.use_certificate(certificate))

            note = "Both are stored with the certificate, and may be left empty."
            ask_texts(self._panel, "The panel's certificate", note, ["Panel's serial number", "Date"], use)

        ask_open_paths(self._panel, "Certificate: wavelength in nm, and reflectance", TABLE_FILES, describe)

    def _drop_certificate(self) -> None:
        self._link.worker.submit(lambda bench: bench.use_certificate(None))

    def _log_traffic(self, on: bool) -> None:
        path = user_folder() / "traffic.log"
        self._link.set_traffic_log(path if on else None)
        self._tell(f"The traffic {'is' if on else 'was'} logged in {path}.")
