"""The live spectrum, as counts, reflectance or absorbance."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from analysis.spectra import Quantity, Spectra
from gui.acquisition.link import BenchLink
from gui.plots.spectra_plot import SpectraPlot
from gui.widgets import ComboBox, OrEmpty, tip_text
from gui.workspace import Workspace
from instrument.station import Frame
from instrument.steadying import SteadyMean
from projects.acquiring.status import Next
from projects.acquiring.worker import Report

COUNTS = "Raw counts"
FIRST_ADVICE = "Choose an instrument, and press Connect.\n\nThe simulator needs no hardware."
FOLDER_ADVICE = "Choose the folder in which the maker's software saves, and press Connect."
LEAST_HEIGHT_PX = 120
# Or the noise on the white panel would fill the plot, and it would never look flat.
LEAST_SHOWN_RANGE = 0.05


class LiveView(QWidget):
    """`view` and `live` are for the panel to place."""

    def __init__(self, workspace: Workspace, link: BenchLink) -> None:
        super().__init__()
        self._workspace, self._link = workspace, link
        self._shown: tuple[Spectra | None, Frame | None] = (None, None)
        self._is_sending = self._was_connected = self._expects_files = False
        self._steady = SteadyMean()
        self.plot = SpectraPlot()
        self._or_empty = OrEmpty(self.plot)
        self.view = ComboBox("view")
        self.live = QCheckBox("Live")
        self.live.setChecked(True)
        self.live.setObjectName("live")
        self.live.setToolTip(tip_text("Keep scanning between measurements. Live scans are not saved."))
        self.live.toggled.connect(self._switch)
        self.view.currentIndexChanged.connect(self._draw)
        self.plot.item.setLimits(minYRange=LEAST_SHOWN_RANGE)
        self._or_empty.setParent(self)  # In no layout, so that the plot takes only the room that is spare.
        self.setMinimumHeight(LEAST_HEIGHT_PX)
        link.frame_ready.connect(self._take_frame, Qt.ConnectionType.QueuedConnection)
        link.reported.connect(self._show_report)
        self._show_report(Report(link.status))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._or_empty.resize(event.size())

    def expect_files(self, expects: bool) -> None:
        self._expects_files = expects
        self.live.setVisible(not expects)
        self._draw()

    def _switch(self, on: bool) -> None:
        self._link.worker.live = on
        self._link.worker.submit(lambda bench: None)  # Wakes it.
        self._send(None)

    def _send(self, spectrum: Spectra | None) -> None:
        if spectrum is not None or self._is_sending:
            self._workspace.live_spectrum.emit(spectrum)
        self._is_sending = spectrum is not None

    def _take_frame(self) -> None:
        frame = self._link.worker.take_frame()
        if frame and self.live.isChecked() and self._link.status.next is not Next.CONNECT:
            self._shown = frame.spectrum, frame
            self._draw()
            spectrum = frame.spectrum
            self._send(None if spectrum is None else self._steady.add(spectrum, frame.exposure.time_s))

    def _show_report(self, report: Report) -> None:
        step = report.status.next
        self._was_connected |= step is not Next.CONNECT
        ratio = report.status.quantity.capitalize()
        self.view.set_choices({ratio: "ratio", "Absorbance": "absorbance", COUNTS: "counts"})
        if step is Next.CONNECT:
            self._shown = None, None
        if step not in (Next.MEASURE, Next.WATCH):
            self._send(None)
        finished = report.outcome.finished if report.outcome else ()
        project = self._workspace.project
        # With no live view, the last scan stands in for it.
        if (
            finished
            and (step is Next.WATCH or not self.live.isChecked())
            and finished[-1][-1].uuid in project.scans
        ):
            self._shown = (spectrum := project.spectra(finished[-1][-1:])), None
            self._send(spectrum)
        self._draw()

    def _draw(self) -> None:
        (spectrum, frame), view = self._shown, self.view.currentData()
        if frame and (spectrum is None or view == "counts"):
            self.plot.show_live(frame.description.axis, frame.exposure.counts, COUNTS)
        elif spectrum is not None:
            spectrum = spectrum.as_quantity(Quantity.ABSORBANCE) if view == "absorbance" else spectrum
            self.plot.show_live(spectrum.axis, spectrum.values[0], spectrum.quantity.capitalize())
        self.plot.set_texts("Saturated: shorten the exposure" if frame and frame.exposure.saturated else "")
        idle = "Not connected. Press Connect." if self._was_connected else FIRST_ADVICE
        advice = {
            Next.CONNECT: FOLDER_ADVICE if self._expects_files else idle,
            Next.WATCH: "Each new file in the folder is saved as a scan, and shown here.",
        }.get(self._link.status.next, "Waiting for a spectrum…" if self.live.isChecked() else "Live is off.")
        self._or_empty.set_advice("" if frame or spectrum is not None else advice)
