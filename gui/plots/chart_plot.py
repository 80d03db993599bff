"""Draws an `analysis.charts.Chart`."""

import numpy as np
import pyqtgraph as pg

from analysis.charts import Chart, Series
from analysis.spectra import AxisUnit
from gui.plots.colouring import Colouring
from gui.plots.plot import Plot
from gui.plots.spectra_plot import PICK_DISTANCE_PX
from gui.theme import colour, series_colour, translucent
from gui.workspace import Workspace

# Shapes tell the series apart where colour does not.
POINT_SHAPES = (("o", "●"), ("t1", "▲"), ("s", "■"), ("d", "◆"))
MOST_POINTS = 4000
MOST_SMOOTH_POINTS = 300


def _worth_drawing(series: Series) -> np.ndarray:
    """One point for each spot of a fine grid, so that a large cloud keeps its outline and its outliers."""
    (rows,) = (np.isfinite(series.x) & np.isfinite(series.y)).nonzero()
    if len(rows) <= MOST_POINTS:
        return rows
    x, y = (np.rint(90 * (v[rows] - v[rows].min()) / (np.ptp(v[rows]) or 1)) for v in (series.x, series.y))
    return rows[np.unique(x * 1000 + y, return_index=True)[1]]


class ChartPlot(Plot):
    """With a workspace, points that name their samples can be picked, and the picked ones are ringed."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._workspace = workspace
        self._rings = pg.ScatterPlotItem(size=15, brush=None, antialias=True)
        self._rings.setZValue(1)
        self._picked_name = pg.TextItem(anchor=(0.5, 1.3))
        if workspace:
            workspace.picked.connect(self._show_picked)

    def show_chart(self, chart: Chart | None, colouring: Colouring | None = None) -> None:
        """`colouring` is for the points of the first series."""
        self.chart = chart
        if self.has_view:
            self.item.clear()
        self.set_texts(chart.title if chart else "", chart.caption if chart else "")
        if chart is None:
            self.set_legend([])
            return
        self.set_labels(chart.x_label, chart.y_label)
        self.item.invertX(chart.x_label == AxisUnit.WAVENUMBER.label)
        self.item.getAxis("bottom").counts = all(
            (series.x == np.round(series.x)).all() for series in chart.series
        )
        entries, symbols = [], []
        drawn = [series for series in chart.series if series.style != "guide"]
        for series in chart.series:
            index = drawn.index(series) if series in drawn else 0
            shape = sum(other.style == "points" for other in drawn[:index]) % len(POINT_SHAPES)
            self._draw(series, index, POINT_SHAPES[shape][0], colouring if index == 0 else None)
            entries.append((series.label, series_colour(index) if series in drawn else colour("quiet")))
            symbols.append(
                {"points": POINT_SHAPES[shape][1], "line": "━", "guide": "╌"}.get(series.style, "■")
            )
        if colouring and colouring.legend:
            self.set_legend(colouring.legend, colouring.heading)
        elif len(entries) > 1:
            self.set_legend(entries, symbols=symbols)
        else:
            self.set_legend([])
        for angle, marks in ((90, chart.x_marks), (0, chart.y_marks)):
            for index, (text, position) in enumerate(marks):
                self._mark(text, position, angle, index)
        self.item.addItem(self._rings, ignoreBounds=True)
        self.item.addItem(self._picked_name, ignoreBounds=True)
        self._show_picked()
        self.item.enableAutoRange()

    def _draw(self, series: Series, index: int, symbol: str, colouring: Colouring | None) -> None:
        x, y, shade = np.asarray(series.x, float), np.asarray(series.y, float), series_colour(index)
        if series.style == "points":
            rows = _worth_drawing(series)
            brushes = [
                pg.mkBrush(translucent(each, 200)) for each in (colouring.colours if colouring else [shade])
            ]
            brush = [brushes[place] for place in colouring.shades[rows]] if colouring else brushes[0]
            size = 8 if len(rows) <= MOST_SMOOTH_POINTS else 5
            item = pg.ScatterPlotItem(
                x[rows], y[rows], symbol=symbol, size=size, pen=None, brush=brush, antialias=True
            )
        elif series.style == "bars":
            width = 0.7 * (np.diff(np.unique(x)).min() if len(np.unique(x)) > 1 else 1)
            item = pg.BarGraphItem(
                x=x, height=np.nan_to_num(y), width=width, brush=shade, pen=pg.mkPen(shade)
            )
        else:
            wide = self.pen(shade, 2) if len(x) <= MOST_SMOOTH_POINTS else pg.mkPen(shade)
            pen = wide if series.style == "line" else self.pen(colour("quiet"), dashed=True)
            item = pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=True)
        self.item.addItem(item)

    def _mark(self, text: str, position: float, angle: int, index: int) -> None:
        pen = self.pen(colour("quiet"), dashed=True)
        # pyqtgraph formats a line's label.
        shown = text.replace("{", "{{").replace("}", "}}") or None
        options = {"color": colour("quiet"), "position": 0.93 - 0.08 * (index % 4) * bool(angle)}
        if not angle:
            options |= {"position": 1.0, "anchors": [(1, 1), (1, 1)]}
        self.item.addItem(pg.InfiniteLine(position, angle, pen=pen, label=shown, labelOpts=options))

    def _named_points(self) -> tuple[np.ndarray, list[str]]:
        named = [series for series in self.chart.series if series.sample_ids] if self.chart else []
        places = [np.column_stack([series.x, series.y]) for series in named]
        return np.concatenate([np.empty((0, 2)), *places]), [
            name for series in named for name in series.sample_ids
        ]

    def on_click(self, x: float, y: float, adds: bool) -> None:
        places, names = self._named_points()
        if not (self._workspace and names):
            return
        gaps_px = np.hypot(*((places - (x, y)) / self.item.vb.viewPixelSize()).T)
        found = self._workspace.project.samples.by(names[np.nanargmin(gaps_px)])
        hit = {sample.uuid for sample in found if np.nanmin(gaps_px) <= PICK_DISTANCE_PX}
        self._workspace.pick(self._workspace.picked_samples ^ hit if adds else hit)

    def _show_picked(self) -> None:
        places, names = self._named_points()
        rows = []
        if self._workspace and self._workspace.picked_samples:
            samples = map(self._workspace.project.samples.get, self._workspace.picked_samples)
            picked = {sample.sample_id for sample in samples if sample}
            rows = [row for row, name in enumerate(names) if name in picked][:MOST_SMOOTH_POINTS]
        self._rings.setData(pos=places[rows], pen=pg.mkPen(colour("text"), width=2))
        self._picked_name.setText(names[rows[0]] if len(rows) == 1 else "", colour("text"))
        if rows:
            self._picked_name.setPos(*places[rows[0]])
