"""The library samples from which a local model predicts one spectrum."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from analysis.charts import with_unit
from analysis.local.report import NeighbourReport, has_neighbours, neighbour_report
from analysis.model import Model
from analysis.spectra import Quantity, Spectra
from gui.plots.colouring import Colouring
from gui.plots.spectra_plot import SpectraPlot
from gui.plots.table_view import TableView
from gui.widgets import OrEmpty, column, holding, label, row
from gui.workspace import Workspace
from projects.log import explain

NO_SPECTRUM = "Measure or pick a sample to see its neighbours in the library."
NOT_LOCAL = "Only a local model has neighbours. Calibrate one with the recipe “local”."
FLAT = "This spectrum is flat or empty, so it has no neighbours."


class NeighboursView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._waiting: tuple[Model, Spectra] | None = None
        self._model: Model | None = None
        self._is_searching = False
        self._report: NeighbourReport | None = None
        self.summary = label(wrap=True, name="neighbours-summary")
        self.plot = SpectraPlot()
        self.table = TableView("neighbours")
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.rows_selected.connect(self._pick)
        self.content = OrEmpty(
            holding(column(self.summary, (row((self.plot, 5), (self.table, 3)), 1))), NO_SPECTRUM
        )
        self.setLayout(column(self.content))

    def show_for(self, model: Model | None, spectrum: Spectra | None) -> None:
        """May be called for every live frame: only the latest is looked up, and only while in view."""
        self._model = self._waiting = None
        if model is None or not has_neighbours(model):
            self.content.set_advice(NOT_LOCAL)
        elif spectrum is None:
            self.content.set_advice(NO_SPECTRUM)
        else:
            self._model, self._waiting = model, (model, spectrum)
            self._search()

    def showEvent(self, event: QShowEvent) -> None:
        self._search()

    def _search(self) -> None:
        if self._is_searching or not self._waiting or not self.isVisible():
            return
        (model, spectrum), self._waiting, self._is_searching = self._waiting, None, True

        def failed(error: Exception) -> None:
            if model is self._model:
                self.content.set_advice(explain(error))

        def ended() -> None:
            self._is_searching = False
            self._search()

        self._workspace.jobs.start(
            "",
            lambda progress: neighbour_report(model, spectrum),
            lambda report: self._show(model, report),
            on_error=failed,
            on_end=ended,
        )

    def _show(self, model: Model, report: NeighbourReport | None) -> None:
        if model is not self._model:
            return
        self._report = report
        self.content.set_advice("" if report else FLAT)
        if report:
            spectra = report.neighbours.spectra
            self.summary.setText(report.text)
            self.table.show_table(report.table)
            colouring = Colouring.by(with_unit(model.property, model.unit), report.neighbours.values.tolist())
            y_label = "Pre-treated spectrum" if spectra.quantity is Quantity.TREATED else ""
            self.plot.show_spectra(spectra, colouring=colouring, y_label=y_label)
            self._highlight([])

    def _highlight(self, rows: list[int]) -> None:
        assert self._report
        self.plot.highlight(self._report.neighbours.spectra.rows(rows) if rows else self._report.spectrum)
        in_front = "the selected neighbours" if rows else "the spectrum that is predicted"
        self.plot.set_texts("", f"In front: {in_front}.")

    def _pick(self, rows: list[int]) -> None:
        if self._report:
            self._highlight(rows)
            names = (self._report.neighbours.sample_ids[index] for index in rows)
            samples = self._workspace.project.samples
            if uuids := [sample.uuid for name in names for sample in samples.by(name)]:
                self._workspace.pick(uuids)
