"""The acquisition panel: connect, reference, measure, and read the result."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QScrollArea

from gui.acquisition.actions import BenchMenu
from gui.acquisition.answers_box import AnswersBox
from gui.acquisition.instrument_box import InstrumentBox
from gui.acquisition.link import BenchLink
from gui.acquisition.live_view import LiveView
from gui.acquisition.references_box import ReferencesBox
from gui.acquisition.sample_box import SampleBox
from gui.acquisition.simulator_box import SimulatorBox
from gui.widgets import column, holding, menu_button, row
from gui.workspace import Workspace
from instrument.drivers.simulator import NirSimulator
from instrument.host import Clock
from instrument.interface import Dark, Spectrometer
from instrument.simulator.spectrometer import SimulatedSpectrometer
from projects.acquiring.bench import Bench
from projects.acquiring.outcome import Outcome
from projects.acquiring.place import STATE_FIELD
from projects.acquiring.rules import remembered_rules
from projects.acquiring.series import Series
from projects.acquiring.status import Next
from projects.acquiring.worker import Report
from projects.preferences import preference

WIDTH_PX = 340
ADVICE = {
    Next.EXPOSE: "Put the white panel under the probe, and press Auto exposure.",
    Next.DARK: "Cap the probe, and press Dark.",
    Next.WHITE: "Put the white panel or the blank in place, and take the white.",
}


class AcquisitionPanel(QScrollArea):
    """Call `shut_down` before the project closes."""

    def __init__(self, workspace: Workspace, clock: Clock | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("acquisition")
        self.setFixedWidth(WIDTH_PX)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._workspace = workspace
        self._step = Next.CONNECT
        link = self.link = BenchLink(workspace, remembered_rules(in_field=False), clock or Clock(), self)
        self.instrument, self.simulator = InstrumentBox(workspace, link), SimulatorBox(link)
        self.live_view, self.references = LiveView(workspace, link), ReferencesBox(link)
        self.samples = SampleBox(workspace, link)
        self.menu = BenchMenu(self, workspace, link, self.instrument, self.samples)
        self.answers = AnswersBox(workspace, link)
        self._lay_out()
        self._add_keys()
        self.references.pressed.connect(self.samples.take_focus)
        self.samples.told.connect(self.answers.tell)
        self.samples.place.edited.connect(self._name_conditions)
        self.instrument.driver_changed.connect(self._show_status)
        link.reported.connect(self._show_report)
        workspace.project_opened.connect(self._greet)
        self.menu.in_field.setChecked(bool(preference("in_field", False)))
        self._greet()
        self._show_status()

    def _lay_out(self) -> None:
        more = menu_button("More", {}, "more")
        more.setMenu(self.menu)
        layout = column(
            self.instrument,
            self.simulator,
            (self.live_view, 1),
            row((self.live_view.view, 1), self.live_view.live, more),
            self.instrument.settings_area,
            self.references,
            self.samples,
            self.answers,
            margin=8,
        )
        self.setWidget(holding(layout))

    def _add_keys(self) -> None:
        """They work wherever the focus is in the window."""
        steps = self.references.buttons
        keys = {
            "F4": self.samples.take_focus,
            "F5": self.instrument.connect_button.click,
            "F6": steps[Next.EXPOSE].click,
            "F7": steps[Next.DARK].click,
            "F8": steps[Next.WHITE].click,
            "Shift+F8": self.answers.accept_white.click,
            "F9": self.samples.measure,
            "Ctrl+F9": self.samples.finish,
            "Shift+F9": lambda: self.samples.finish(keep_all=True),
        }
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self, action, autoRepeat=False)
        QShortcut(
            QKeySequence("Esc"), self, self.link.cancel, context=Qt.ShortcutContext.WidgetWithChildrenShortcut
        )

    def start_simulator(self) -> None:
        """For the demo: connected and referenced, with a mixture under the probe that no model has seen."""
        self.instrument.choice.setCurrentIndex(self.instrument.choice.findData(NirSimulator.name))
        self.simulator.choice.setCurrentIndex(self.simulator.choice.findData("sandy loam A"))

        def start(bench: Bench) -> Outcome:
            chosen, bench.chosen_specimen = bench.chosen_specimen, None
            bench.connect(NirSimulator, "", NirSimulator.settings_class())
            Series(bench).take_references()
            bench.choose_specimen(chosen)
            return Outcome("The simulator is ready. Change the soil or its urea, and watch the prediction.")

        self.link.request("Starting the simulator", start)

    def shut_down(self) -> None:
        self.link.shut_down()

    def _show_status(self) -> None:
        driver = self.instrument.driver
        self.simulator.setVisible(issubclass(driver, SimulatedSpectrometer))
        is_spectrometer = issubclass(driver, Spectrometer)
        for part in (self.references, self.samples):
            part.setVisible(is_spectrometer)
        self.references.show_status(self.link.status, getattr(driver, "dark", Dark.BUILT_IN))
        self.live_view.expect_files(not is_spectrometer)
        self._name_conditions()

    def _name_conditions(self) -> None:
        instrument = self.link.status.instrument
        state = self.samples.place.state if instrument else ""
        self._workspace.live_conditions = {"instrument": instrument, STATE_FIELD: state}

    def _greet(self) -> None:
        if self._workspace.project.is_open and not self.link.busy:
            self.answers.tell(
                Outcome(f"The operator is {self._workspace.project.operator}. Ctrl+U changes that.")
            )

    def _show_report(self, report: Report) -> None:
        step, outcome = report.status.next, report.outcome
        if outcome or report.request or step is not self._step:
            outcome = outcome or Outcome()
            self.answers.tell(outcome if outcome.warning else outcome + Outcome(ADVICE.get(step, "")))
            if report.status.open_id or outcome.finished:
                self.answers.show_results([])  # The last sample's result must not pass for this one's.
            for scans in outcome.finished:
                if scans[0].uuid in self._workspace.project.scans:
                    self._workspace.sample_measured.emit(scans)
        if report.request and step is not Next.CONNECT and self._step is Next.CONNECT:
            self.samples.take_focus()
        self._step = step
        self._show_status()
