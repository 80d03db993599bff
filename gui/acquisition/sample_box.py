"""The sample's ID and the Measure button: the loop that runs without a mouse."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from gui.acquisition.link import BenchLink
from gui.acquisition.place_form import PlaceForm
from gui.widgets import button, column, label, row, set_role
from gui.workspace import Workspace
from projects.acquiring.bench import Request
from projects.acquiring.checks import is_check_sample
from projects.acquiring.outcome import Outcome
from projects.acquiring.place import place_id
from projects.acquiring.status import Next
from projects.acquiring.worker import Report
from projects.acquiring.worklist import find_sample, used_id_warning, waiting
from projects.records import Sample
from projects.tables.reader import clean

REFRESH_DELAY_MS = 50


class _IdEdit(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A pedal that is held down must not scan one packing again and again."""
        if not (event.isAutoRepeat() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Some barcode readers end with Tab, and the next barcode must land here too."""
        if forwards and self.isModified():
            self.returnPressed.emit()
            return True
        return super().focusNextPrevChild(forwards)


class SampleBox(QWidget):
    """The ID stays selected, so a barcode replaces it. Enter confirms a new ID, and after that measures."""

    told = Signal(object)  # An Outcome.

    def __init__(self, workspace: Workspace, link: BenchLink) -> None:
        super().__init__()
        self._workspace, self._link = workspace, link
        self._offered_id = self._confirmed_id = self._measuring_id = self._open_id = ""
        self._last: Sample | None = None
        self.id_edit = _IdEdit(placeholderText="Type or scan an ID")
        self.id_edit.setObjectName("sample_id")
        self.id_edit.returnPressed.connect(self._enter)
        self.id_edit.textChanged.connect(self._show_sample)
        self.place = PlaceForm(workspace)
        self.place.edited.connect(self._show_sample)
        self._count = label("", "quiet", name="waiting")
        self.note = label("", "check", wrap=True, name="sample_note")
        self.note.setMinimumWidth(1)
        tip = "Enter, F9 or a pedal, once for each replicate"
        self.measure_button = button("Measure", self.measure, tip=tip, name="measure")
        self.measure_button.setMinimumHeight(34)
        self.finish_button = button(
            "Finish", self.finish, tip="With the replicates so far (Ctrl+F9)", name="finish"
        )
        self.keep_button = button(
            "Keep all",
            lambda: self.finish(True),
            tip="Finish, with what was set aside (Shift+F9)",
            name="keep_all",
        )
        buttons = self.measure_button, self.finish_button, self.keep_button
        for made in buttons:
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(
            column(
                row(label("Sample", "heading"), (self.id_edit, 1), self._count),
                self.note,
                self.place,
                row((buttons[0], 1), *buttons[1:]),
            )
        )
        self._refresh_timer = QTimer(self, singleShot=True, interval=REFRESH_DELAY_MS)
        self._refresh_timer.timeout.connect(self._offer_next)
        workspace.changed.connect(self._on_change)
        workspace.project_opened.connect(self._on_project)
        link.reported.connect(self._show_report)
        self._offer_next()
        self._show_report(Report(link.status))

    @property
    def request(self) -> Request:
        sample_id, fields = clean(self.id_edit.text()), self.place.fields
        if is_check_sample(self._workspace.project, sample_id):
            return Request(sample_id)  # It comes from a jar, wherever it is measured.
        return Request(sample_id or place_id(fields), fields, self.place.state)

    def take_focus(self) -> None:
        self.id_edit.setFocus()
        self.id_edit.selectAll()
        self.id_edit.setModified(False)

    def measure(self) -> None:
        self.take_focus()
        request = self.request
        if self._link.busy:
            return
        if self._used_id_warning() and self._confirmed_id != request.sample_id:
            self._confirmed_id = request.sample_id
            self.told.emit(
                Outcome("That ID is already used. Measure again to add to that sample.", warning=True)
            )
            return
        self._measuring_id = self.id_edit.text()
        self._link.request(f"Measuring {request.sample_id}".strip(), lambda bench: bench.measure(request))

    def finish(self, keep_all: bool = False) -> None:
        self.take_focus()
        self._measuring_id = self.id_edit.text()
        self._link.request("Finishing", lambda bench: bench.finish(keep_all))

    def rename_last(self, sample_id: str, reason: str) -> None:
        if self.id_edit.text() == self._link.status.open_id:  # It goes on under its right ID.
            self._offered_id = self.id_edit.text()
        self.take_focus()
        self._link.worker.submit(lambda bench: bench.rename_last(sample_id, reason))

    def skip(self) -> None:
        """Offer the sample after this one. This one comes round again at the end."""
        self._last = find_sample(self._workspace.project, self.request.sample_id)
        self._offered_id = self.id_edit.text()
        self._offer_next()
        self.take_focus()

    def _enter(self) -> None:
        if not self.id_edit.isModified():
            self.measure()
            return
        self.take_focus()
        if not self._link.busy:
            warning = self._used_id_warning()
            self.told.emit(Outcome(warning, warning=bool(warning)))

    def _used_id_warning(self) -> str:
        project, request = self._workspace.project, self.request
        if self._link.status.is_open(request) or is_check_sample(project, request.sample_id):
            return ""
        return used_id_warning(project, request.sample_id, request.state)

    def _on_project(self) -> None:
        self._last, self._confirmed_id, self._offered_id = None, "", self.id_edit.text()
        self.place.load_project()

    def _on_change(self, tables: set[str]) -> None:
        if tables & {"samples", "scans", "entries"}:
            self._refresh_timer.start()

    def _offer_next(self) -> None:
        """Never over an ID that the user has typed or scanned."""
        queue = waiting(self._workspace.project, self._last)
        self._count.setText(f"{len(queue)} waiting")
        self._count.setVisible(bool(queue))
        untouched = self.id_edit.text() in ("", self._offered_id) and not self.id_edit.isModified()
        if untouched and not self._link.busy:
            open_id = self._link.status.open_id
            skipped = self._last and self._last.sample_id == open_id
            offered = (not skipped and open_id) or (queue[0].sample_id if queue else "")
            sample = find_sample(self._workspace.project, open_id)
            if self.place.in_field and sample and offered == place_id(sample.fields):
                offered = ""  # The ID goes on following the place.
            self._offered_id = offered
            if offered != self.id_edit.text():
                self.id_edit.setText(offered)
                self.id_edit.selectAll()
        self._show_note()

    def _show_sample(self) -> None:
        self.place.show_sample(clean(self.id_edit.text()))
        request = self.request
        named = place_id(request.fields)
        self.id_edit.setPlaceholderText(named or "Type or scan an ID")
        # This is the ID that will be used, so it must be readable in sunlight.
        self.id_edit.setStyleSheet("QLineEdit { placeholder-text-color: palette(text) }" if named else "")
        self._link.worker.submit(lambda bench: bench.expect(request))
        self._show_note()

    def _show_note(self) -> None:
        project, request, status = self._workspace.project, self.request, self._link.status
        if self._link.busy:
            return
        warning = self._used_id_warning()
        self.note.setText(warning or "Check sample" * is_check_sample(project, request.sample_id))
        set_role(self.note, "check" if warning else "quiet")
        self.note.setVisible(bool(self.note.text()))
        is_open = status.is_open(request)
        wanted, number = self._link.rules.replicates, status.kept + 1 if is_open else 1
        self.measure_button.setText(f"Measure {number} of {max(wanted, number)}" if wanted > 1 else "Measure")
        self.finish_button.setVisible(is_open and status.kept > 0)
        self.keep_button.setVisible(is_open and status.set_aside > 0)

    def _show_report(self, report: Report) -> None:
        ready = report.status.next is Next.MEASURE
        self.measure_button.setEnabled(ready)
        set_role(self.measure_button, "primary" if ready and not report.status.wants_white else "")
        finished = report.outcome.finished if report.outcome and report.request else ()
        if finished and not report.status.open_id:
            self._move_on(self._workspace.project.samples.get(finished[-1][0].sample))
        elif report.request or report.status.open_id != self._open_id:
            self._offer_next()
        self._open_id = report.status.open_id
        self._show_note()

    def _move_on(self, measured: Sample | None) -> None:
        self._confirmed_id = ""
        if measured and not is_check_sample(self._workspace.project, measured.sample_id):
            self._last = measured
            self.place.carry_forward(measured.fields)
        if self.id_edit.text() == self._measuring_id:
            self._offered_id = self._measuring_id
        self._offer_next()
        self._show_sample()
