"""Spectra as curves: one that is live, or many that are coloured and can be picked."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from analysis.spectra import Axis, AxisUnit, Floats, Ints, Spectra
from gui.plots.colouring import Colouring
from gui.plots.plot import Plot
from gui.theme import colour, series_colour
from gui.workspace import Workspace

MOST_CURVES = 200
MOST_POINTS = 60_000
MOST_SMOOTH_POINTS = 12_000
MOST_WIDE_POINTS, MOST_WIDE_LIVE_POINTS = 3000, 600
MOST_HIGHLIGHTS = 12
PICK_DISTANCE_PX = 12


def rows_to_draw(count: int) -> Ints:
    """An even spread of as many as are worth drawing. Fetch only these from a large project."""
    return np.linspace(0, count - 1, min(count, MOST_CURVES)).astype(int)


def _joined(positions: Floats, values: Floats) -> dict:
    """Many curves as one item, which Qt draws far faster."""
    finite = np.isfinite(values)
    connect = np.zeros_like(finite)
    connect[:, :-1] = finite[:, :-1] & finite[:, 1:]
    y = np.where(finite, values, values[finite].mean() if finite.any() else 0).ravel()
    return {"x": np.tile(positions, len(values)), "y": y, "connect": connect.ravel(), "skipFiniteCheck": True}


class SpectraPlot(Plot):
    """With a workspace, a click picks a sample everywhere, and the picked samples stand out."""

    def __init__(self, workspace: Workspace | None = None, title: str = "") -> None:
        super().__init__(title)
        self._workspace = workspace
        self._curves: list[pg.PlotCurveItem] = []
        self.spectra: Spectra | None = None
        self._uuids: Sequence[str] = ()
        self._scale: object = None
        self._front = pg.PlotCurveItem(antialias=True)
        self._front.setZValue(1)
        self.item.addItem(self._front)
        self.set_labels(AxisUnit.NM.label, "Reflectance")
        if workspace:
            workspace.picked.connect(self._show_picked)

    def show_spectra(
        self,
        spectra: Spectra | None,
        sample_uuids: Sequence[str] = (),
        colouring: Colouring | None = None,
        y_label: str = "",
    ) -> None:
        """At most `rows_to_draw` of them are drawn. None empties the plot."""
        while self._curves:
            self.item.removeItem(self._curves.pop())
        self.spectra, self._uuids = spectra, sample_uuids
        colouring = colouring or Colouring.plain(len(spectra or ()))
        self.set_legend(colouring.legend, colouring.heading)
        if spectra:
            self._label(spectra.axis, y_label or spectra.quantity.capitalize())
            rows = rows_to_draw(len(spectra))
            stride = -(-len(rows) * len(spectra.axis) // MOST_POINTS)
            positions, values = spectra.axis.positions[::stride], spectra.values[rows, ::stride]
            for shade in np.unique(colouring.shades[rows])[::-1]:
                curve = pg.PlotCurveItem(
                    **_joined(positions, values[colouring.shades[rows] == shade]),
                    pen=pg.mkPen(colouring.colours[shade]),
                    antialias=values.size <= MOST_SMOOTH_POINTS,
                )
                self._curves.append(curve)
                self.item.addItem(curve)
        self._show_picked()

    def highlight(self, spectra: Spectra | None) -> None:
        """Draw these in front, in the colour of text."""
        if not spectra:
            self._front.setData([], [])
            return
        values = spectra.values[:MOST_HIGHLIGHTS]
        pen = self.pen(colour("text"), 2) if values.size <= MOST_WIDE_POINTS else pg.mkPen(colour("text"))
        self._front.setData(**_joined(spectra.axis.positions, values), pen=pen, antialias=True)

    def show_live(self, axis: Axis, values: Floats, y_label: str) -> None:
        """One curve that is replaced many times a second."""
        self._label(axis, y_label)
        joined = _joined(axis.positions, np.atleast_2d(values))
        pen = self.pen(series_colour(0)) if len(axis) <= MOST_WIDE_LIVE_POINTS else pg.mkPen(series_colour(0))
        self._front.setData(**joined, pen=pen, antialias=True)

    def on_click(self, x: float, y: float, adds: bool) -> None:
        if not (self._workspace and self.spectra and len(self._uuids)):
            return
        rows = rows_to_draw(len(self.spectra))
        band = np.abs(self.spectra.axis.positions - x).argmin()
        gaps_px = (
            np.nan_to_num(np.abs(self.spectra.values[rows, band] - y), nan=np.inf)
            / self.item.vb.viewPixelSize()[1]
        )
        hit = {self._uuids[rows[gaps_px.argmin()]]} if gaps_px.min() <= PICK_DISTANCE_PX else set()
        self._workspace.pick(self._workspace.picked_samples ^ hit if adds else hit)

    def _label(self, axis: Axis, y_label: str) -> None:
        if self._scale != (scale := (axis.unit, axis.low, axis.high, y_label)):
            self._scale = scale
            self.set_labels(axis.unit.label, y_label)
            self.item.invertX(axis.unit is AxisUnit.WAVENUMBER)
            self.item.enableAutoRange()

    def _show_picked(self) -> None:
        picked = self._workspace.picked_samples if self._workspace else ()
        rows = [row for row, uuid in enumerate(self._uuids) if uuid in picked]
        self.highlight(self.spectra.rows(rows[:MOST_HIGHLIGHTS]) if self.spectra and rows else None)
