"""Views that follow the recipe as it is edited: the treated spectra, and their principal components."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from analysis.errors import UserError
from analysis.progress import Progress
from analysis.spectra import Quantity
from gui.plots.chart_plot import ChartPlot
from gui.plots.colouring import Colouring
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.spectra_plot import SpectraPlot, rows_to_draw
from gui.widgets import ComboBox, OrEmpty, column, holding, label, row
from gui.workspace import Workspace
from projects.previewing import Components, Request, Treated, principal_components, treated_spectra
from projects.records import Sample
from projects.samples.overviews import column_title, column_values
from projects.store import Project
from projects.wording import without_options

PAIRS = ((1, 2), (1, 3), (2, 3), (3, 4), (4, 5))


class _Preview(OrEmpty):
    """Computes only while it is in view, and only for the latest request."""

    def __init__(self, workspace: Workspace, content: QWidget) -> None:
        super().__init__(content, "Preparing…")
        self._workspace = workspace
        self._request = Request()
        self._is_stale = True
        workspace.changed.connect(self._project_changed)

    def follow(self, request: Request) -> None:
        if request != self._request:
            self._request = request
            self.refresh()

    def refresh(self) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            work = self._work(self._workspace.project)
            self._workspace.jobs.start("", work, self._done, on_error=self._failed, key=self)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self.refresh()

    def _project_changed(self, tables: set[str]) -> None:
        if tables & {"samples", "scans"}:
            self.refresh()

    def _done(self, found: Any) -> None:
        self._show(found)
        self.set_advice("")

    def _failed(self, error: Exception) -> None:
        if isinstance(error, UserError):
            self.set_advice(without_options(str(error)))
        else:
            self._workspace.show_error(error)

    def _colouring(self, samples: Sequence[Sample], name: str) -> Colouring:
        if not name:
            return Colouring.plain(len(samples))
        project = self._workspace.project
        return Colouring.by(column_title(project, name), column_values(project, name, samples))

    def _work(self, project: Project) -> Callable[[Progress], Any]:
        raise NotImplementedError

    def _show(self, found: Any) -> None:
        raise NotImplementedError


class StepPreview(_Preview):
    def __init__(self, workspace: Workspace) -> None:
        self.plot, self.peaks, self._stack = SpectraPlot(workspace), ExhibitsView(workspace), QStackedWidget()
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.peaks)
        super().__init__(workspace, self._stack)

    def _work(self, project: Project) -> Callable[[Progress], Treated]:
        return partial(treated_spectra, project, self._request, rows_to_draw)

    def _show(self, found: Treated) -> None:
        self._stack.setCurrentIndex(bool(found.peaks))
        if found.peaks:
            self.peaks.show_exhibits(found.peaks)
            return
        colouring = self._colouring(found.samples, self._request.property_name)
        y_label = "Treated signal" if found.spectra.quantity is Quantity.TREATED else ""
        self.plot.set_texts(found.title, found.caption)
        self.plot.show_spectra(found.spectra, [sample.uuid for sample in found.samples], colouring, y_label)


class PcaView(_Preview):
    def __init__(self, workspace: Workspace) -> None:
        self.plots = [ChartPlot(workspace) for _ in range(4)]
        self.pair, self.colour_by = ComboBox("pca-pair"), ComboBox("pca-colour", 12)
        self.pair.set_choices({f"{across} and {up}": index for index, (across, up) in enumerate(PAIRS)})
        grid = QGridLayout()
        for index, plot in enumerate(self.plots):
            grid.addWidget(plot, *divmod(index, 2))
            grid.setColumnStretch(index % 2, 1)
            grid.setRowStretch(index % 2, 1)
        controls = row(label("Components"), self.pair, label("Colour by"), self.colour_by, None)
        super().__init__(workspace, holding(column(controls, (grid, 1))))
        self._found = Components((), [], [])
        self.pair.currentIndexChanged.connect(self.refresh)
        self.colour_by.currentIndexChanged.connect(self._draw)

    def _work(self, project: Project) -> Callable[[Progress], Components]:
        return partial(principal_components, project, self._request, PAIRS[self.pair.currentData()])

    def _show(self, found: Components) -> None:
        self._found, project = found, self._workspace.project
        names = [self._request.property_name, *(each.name for each in project.properties), *found.fields]
        self.colour_by.set_choices({column_title(project, name): name for name in names if name})
        self._draw()

    def _draw(self) -> None:
        colouring = self._colouring(self._found.samples, self.colour_by.currentData() or "")
        for plot, chart in zip(self.plots, self._found.charts, strict=False):
            plot.show_chart(chart, colouring if chart.series[0].sample_ids else None)
