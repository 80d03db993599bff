"""The plots that follow the live prediction."""

import time
from collections import deque

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QHideEvent

from analysis.charts import with_unit
from analysis.domain import Verdict
from analysis.model import Model, Prediction
from analysis.model_exhibits import calibration_map
from gui.plots.chart_plot import ChartPlot
from gui.plots.plot import Plot
from gui.theme import series_colour, translucent
from gui.workspace import Workspace

FIRST_STRIP_S, STRIP_S = 5, 60
MOST_FRAMES = 1200
MARKER_COLOUR = 4


class StripChart(Plot):
    def __init__(self) -> None:
        super().__init__("The last minute, without results outside the calibration")
        self.frames: deque[tuple[float, ...]] = deque(maxlen=MOST_FRAMES)
        self._value = pg.PlotCurveItem(pen=self.pen(series_colour(0), 2), antialias=True, connect="finite")
        pale = self.pen(translucent(series_colour(0), 130))
        self._bounds = [pg.PlotCurveItem(pen=pale, connect="finite") for _ in range(2)]
        for curve in (*self._bounds, self._value):
            self.item.addItem(curve)
        self.set_legend(
            [("Value", series_colour(0)), ("90 % interval", pale.color().lighter(170))], symbols="━━"
        )

    def start(self, model: Model) -> None:
        self.frames.clear()
        self.set_labels("Time before now (s)", with_unit(model.property, model.unit))
        y = model.evaluation.y
        self.item.setXRange(-FIRST_STRIP_S, 0)
        self.item.setYRange(y.min(), y.max(), padding=0.2)
        for curve in (*self._bounds, self._value):
            curve.setData([], [])

    def interrupt(self) -> None:
        """No line is drawn across a time in which nothing was predicted."""
        if self.frames:
            self.frames.append((time.monotonic(), np.nan, np.nan, np.nan))

    def hideEvent(self, event: QHideEvent) -> None:
        self.interrupt()

    def add(self, found: Prediction) -> None:
        """What lies outside the calibration leaves a gap."""
        numbers = (
            (found.lower, found.upper, found.value) if found.verdict is not Verdict.OUTSIDE else (None,) * 3
        )
        self.frames.append((time.monotonic(), *(np.nan if number is None else number for number in numbers)))
        times_s, *columns = np.array(self.frames).T
        self.item.setXRange(-min(max(times_s[-1] - times_s[0], FIRST_STRIP_S), STRIP_S), 0, padding=0.02)
        for curve, values in zip((*self._bounds, self._value), columns, strict=True):
            curve.setData(*((times_s - times_s[-1], values) if np.isfinite(values).any() else ([], [])))


class PlaceMap(ChartPlot):
    """The sample as a star among the calibration samples."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.star = pg.ScatterPlotItem(
            symbol="star", size=22, pen=None, brush=series_colour(MARKER_COLOUR), antialias=True
        )
        self.star.setZValue(2)

    def start(self, model: Model) -> None:
        chart = calibration_map(model)
        self.show_chart(chart)
        self.item.addItem(self.star)
        self.star.setData([], [])
        entries = [(series.label, series_colour(index)) for index, series in enumerate(chart.series)]
        self.set_legend(
            [*entries, ("This sample", series_colour(MARKER_COLOUR))], symbols="●▲"[: len(entries)] + "★"
        )

    def place(self, found: Prediction) -> None:
        self.star.setData(pos=[found.place] if found.place else np.empty((0, 2)))
