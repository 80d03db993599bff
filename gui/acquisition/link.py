"""The window's end of the instrument's thread."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gui.workspace import Workspace
from instrument.host import Clock, Host
from instrument.simulator.soils import Specimen
from projects.acquiring.bench import Bench
from projects.acquiring.outcome import Outcome
from projects.acquiring.rules import BenchRules
from projects.acquiring.status import Status
from projects.acquiring.watching import file_reader
from projects.acquiring.worker import Action, BenchWorker, Report

CANCEL_PATIENCE_MS = 3000
QUIT_PATIENCE_S = 2.5


class BenchLink(QObject):
    """Its signals arrive on the GUI thread."""

    reported = Signal(object)  # A Report. `status` and `busy` are up to date by then.
    started = Signal()
    frame_ready = Signal()
    _from_worker = Signal(object)

    def __init__(self, workspace: Workspace, rules: BenchRules, clock: Clock, parent: QObject) -> None:
        super().__init__(parent)
        self.status = Status()
        self.busy = ""  # What the user has asked for and is waiting for.
        self.rules = rules
        self._workspace, self._clock = workspace, clock
        self._patience = QTimer(self, singleShot=True, interval=CANCEL_PATIENCE_MS)
        self._patience.timeout.connect(self._abandon)
        self._from_worker.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self.worker = self._new_worker()
        self._follow_project()
        workspace.project_opened.connect(self._follow_project)

    def _new_worker(self) -> BenchWorker:
        bench = Bench(Host(self._clock), self.rules)
        bench.host.read_file = file_reader(bench)
        return BenchWorker(bench, self._from_worker.emit, self.frame_ready.emit)

    def _follow_project(self) -> None:
        project = self._workspace.project
        self.worker.submit(lambda bench: bench.work_in(project if project.is_open else None))

    def request(self, doing: str, action: Action) -> None:
        """Dropped while another runs: a pedal that bounces must not scan one packing twice."""
        if not self.busy:
            self.busy = doing
            self.worker.submit(action, doing)
            self.started.emit()

    def set_rules(self, rules: BenchRules) -> None:
        self.rules = self.worker.bench.rules = rules
        self.reported.emit(Report(self.status))

    def set_traffic_log(self, path: Path | None) -> None:
        self.worker.bench.host.traffic_log = path

    def choose_specimen(self, specimen: Specimen | None) -> None:
        self.worker.submit(lambda bench: bench.choose_specimen(specimen))

    def cancel(self) -> None:
        if self.busy and not self._patience.isActive():
            self.worker.cancel()
            self._patience.start()

    def shut_down(self) -> None:
        self._patience.stop()
        self.worker.retire(QUIT_PATIENCE_S)

    def _receive(self, report: Report) -> None:
        self.status = report.status
        if report.request:
            self.busy = ""
            self._patience.stop()
        self.reported.emit(report)

    def _abandon(self) -> None:
        """A thread that is stuck in a library cannot be stopped, so a new one takes over."""
        stuck, self.worker = self.worker, self._new_worker()
        stuck.retire(0)
        self.worker.live = stuck.live
        self.set_traffic_log(stuck.bench.host.traffic_log)
        self.choose_specimen(stuck.bench.chosen_specimen)
        self._follow_project()
        advice = (
            "The instrument does not answer, and is disconnected. Unplug it, plug it in and connect again."
        )
        self._receive(Report(Status(), Outcome(advice, warning=True), self.busy, failed=True))
