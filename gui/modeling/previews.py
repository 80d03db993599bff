"""Views that follow the recipe as it is edited: the treated spectra, and their principal components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from analysis.charts import Chart, Exhibit
from analysis.errors import UserError
from analysis.exploration import after_steps, pca_charts, peak_exhibits
from analysis.progress import Progress
from analysis.spectra import Quantity, Spectra
from analysis.steps import Step
from analysis.steps.peak_areas import PeakAreas
from gui.plots.chart_plot import ChartPlot
from gui.plots.colouring import Colouring
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.spectra_plot import SpectraPlot, rows_to_draw
from gui.widgets import ComboBox, OrEmpty, column, holding, label, row
from gui.workspace import Workspace
from projects.datasets import replicate_scans, sample_spectra
from projects.records import Sample
from projects.store import Project

PAIRS = ((1, 2), (1, 3), (2, 3), (3, 4), (4, 5))


@dataclass(frozen=True)
class Request:
    steps: Sequence[Step] = ()
    where: dict[str, str] | None = None
    property_name: str = ""


def _colouring(samples: Sequence[Sample], name: str) -> Colouring:
    values = [sample.values.get(name, sample.fields.get(name)) for sample in samples]
    return Colouring.by(name, values) if name else Colouring.plain(len(samples))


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
            work = self._work(self._workspace.project, self._request)
            self._workspace.jobs.start("", work, self._done, on_error=self._failed, key=self)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self.refresh()

    def _project_changed(self, tables: set[str]) -> None:
        if tables & {"samples", "scans"}:
            self.refresh()

    def _done(self, found: Any) -> None:
        self._show(*found)
        self.set_advice("")

    def _failed(self, error: Exception) -> None:
        self.set_advice(str(error)) if isinstance(error, UserError) else self._workspace.show_error(error)

    def _work(self, project: Project, request: Request) -> Callable[[Progress], tuple]:
        raise NotImplementedError

    _show: Callable[..., None]


class StepPreview(_Preview):
    def __init__(self, workspace: Workspace) -> None:
        self.plot, self.peaks, self._stack = SpectraPlot(workspace), ExhibitsView(workspace), QStackedWidget()
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.peaks)
        super().__init__(workspace, self._stack)

    def _work(self, project: Project, request: Request) -> Callable[[Progress], tuple]:
        steps = list(takewhile(lambda step: not step.supervised, request.steps))
        shows_peaks = bool(steps) and isinstance(steps[-1], PeakAreas)

        def work(progress: Progress) -> tuple:
            everyone = [each for each in project.samples if not each.excluded and project.scans.by(each.uuid)]
            # A choice of scans may match only a few samples, so it has to be made before thinning.
            if request.where:
                everyone = [
                    project.samples[scans[0].sample]
                    for scans in replicate_scans(project, request.where, everyone)
                ]
            drawn = everyone if shows_peaks else [everyone[index] for index in rows_to_draw(len(everyone))]
            found = sample_spectra(project, request.where, drawn)
            spectra = after_steps(found.spectra, steps, progress)
            caption = (
                f"{len(drawn)} of {len(everyone):,} samples are drawn. " if len(drawn) < len(everyone) else ""
            )
            if len(steps) < len(request.steps):
                caption += f"{request.steps[len(steps)].title} needs a calibration to be seen."
            peaks: tuple[Exhibit, ...] = ()
            if shows_peaks:
                y = np.array([sample.values.get(request.property_name, np.nan) for sample in found.samples])
                peaks = peak_exhibits(
                    spectra, tuple(each.sample_id for each in found.samples), y, request.property_name
                )
            return (
                spectra,
                found.samples,
                f"After {steps[-1].title}" if steps else "As measured",
                caption,
                peaks,
            )

        return work

    def _show(
        self, spectra: Spectra, samples: list[Sample], title: str, caption: str, peaks: tuple[Exhibit, ...]
    ) -> None:
        self._stack.setCurrentIndex(bool(peaks))
        if peaks:
            self.peaks.show_exhibits(peaks)
            return
        colouring = _colouring(samples, self._request.property_name)
        y_label = "Treated signal" if spectra.quantity is Quantity.TREATED else ""
        self.plot.set_texts(title, caption)
        self.plot.show_spectra(spectra, [sample.uuid for sample in samples], colouring, y_label)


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
        self._charts: Sequence[Chart] = ()
        self._samples: list[Sample] = []
        self.pair.currentIndexChanged.connect(self.refresh)
        self.colour_by.currentIndexChanged.connect(self._draw)

    def _work(self, project: Project, request: Request) -> Callable[[Progress], tuple]:
        steps, pair = (
            list(takewhile(lambda step: not step.reduces, request.steps)),
            PAIRS[self.pair.currentData()],
        )

        def work(progress: Progress) -> tuple:
            found = sample_spectra(project, request.where)
            ids = tuple(sample.sample_id for sample in found.samples)
            fields = list(dict.fromkeys(name for sample in found.samples for name in sample.fields))
            return pca_charts(after_steps(found.spectra, steps, progress), ids, pair), found.samples, fields

        return work

    def _show(self, charts: Sequence[Chart], samples: list[Sample], fields: list[str]) -> None:
        self._charts, self._samples = charts, samples
        names = [
            self._request.property_name,
            *(each.name for each in self._workspace.project.properties),
            *fields,
        ]
        self.colour_by.set_choices({name: name for name in names if name})
        self._draw()

    def _draw(self) -> None:
        colouring = _colouring(self._samples, self.colour_by.currentData() or "")
        for plot, chart in zip(self.plots, self._charts, strict=False):
            plot.show_chart(chart, colouring if chart.series[0].sample_ids else None)
