"""What the panel offers beyond the main path, in one menu."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLabel, QMenu, QWidget

from analysis.errors import UserError
from gui.acquisition.dialogs import ask_certificate, ask_operator, ask_right_id, ask_worklist
from gui.acquisition.instrument_box import InstrumentBox
from gui.acquisition.link import BenchLink
from gui.acquisition.sample_box import SampleBox
from gui.dialogs import FormDialog
from gui.forms import SettingsForm
from gui.widgets import label, menu_text
from gui.workspace import Workspace
from instrument.referencing import Certificate
from projects.acquiring.certificates import certificate_in_use
from projects.acquiring.outcome import Outcome
from projects.acquiring.rules import BenchRules, remember_rules, remembered_rules
from projects.preferences import set_preference, user_folder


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
        self._add(
            "Add to the worklist or site list…", "Ctrl+L", lambda: ask_worklist(panel, workspace, self._tell)
        )
        self._add("Skip this sample", "Ctrl+J", samples.skip)
        self._add("Rename the last sample…", "Ctrl+M", self._rename)
        self._add("Check samples…", "Ctrl+K", self._show_checks)
        self._operator = self._add("Operator…", "Ctrl+U", lambda: ask_operator(panel, workspace, self._tell))
        self.addSeparator()
        self.in_field = self.addAction("In the field: site, depth, coordinates")
        self._add("Settings…", "", self._show_settings)
        self._add(
            "Load the panel's certificate…",
            "",
            lambda: ask_certificate(panel, workspace, self._use_certificate),
        )
        self._drop = self._add("Stop using the certificate", "", lambda: self._use_certificate(None))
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

        ask_right_id(self._panel, self._workspace, wrong_id, self._samples.rename_last)

    def _show_checks(self) -> None:
        from gui.acquisition.checks_dialog import ChecksDialog

        ChecksDialog(self._panel, self._workspace).open()

    def _set_in_field(self, in_field: bool) -> None:
        set_preference("in_field", in_field)
        self._samples.place.set_in_field(in_field)
        self._link.set_rules(remembered_rules(in_field))

    def _show_settings(self) -> None:
        before, in_field = self._instrument.settings, self.in_field.isChecked()
        settings = SettingsForm(before)

        def act(rules: BenchRules) -> None:
            if settings.error:
                raise UserError(settings.error)
            remember_rules(rules, in_field)

        def apply() -> None:
            self._link.set_rules(dialog.form.value)
            if settings.value != before:
                self._instrument.change_settings(settings.value, before)

        intro = f"These limits hold {'in the field' if in_field else 'at the bench'}, on this computer."
        own = label(self._instrument.driver.label(), "heading"), settings
        dialog = FormDialog(
            self._panel, self._workspace, "Settings", intro, self._link.rules, act, "Apply", *own
        )
        titles = [*dialog.form.findChildren(QLabel), *settings.findChildren(QLabel)]
        width_px = max(title.sizeHint().width() for title in titles)
        for title in titles:  # So that the two forms line up.
            title.setMinimumWidth(width_px)
        dialog.accepted.connect(apply)
        dialog.open()

    def _use_certificate(self, certificate: Certificate | None) -> None:
        self._link.worker.submit(lambda bench: bench.use_certificate(certificate))

    def _log_traffic(self, on: bool) -> None:
        path = user_folder() / "traffic.log"
        self._link.set_traffic_log(path if on else None)
        self._tell(f"The traffic {'is' if on else 'was'} logged in {path}.")
