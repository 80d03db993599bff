"""A comparison as a heat map: a cell for each pre-treatment and model."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, qGray

from analysis.comparison.candidates import Candidate
from analysis.comparison.leaderboard import Leaderboard, Ranking, criterion_label
from gui.plots.plot import Plot
from gui.theme import RAMP_COLOURS, colour

# One dreadful combination must not wash out the differences between the rest.
WORST_PERCENTILE = 90
LIGHT_GROUND = 135
Place = tuple[int, int]


class _Cells(pg.GraphicsObject):
    """One item paints all cells, since an item for each would stall the window."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[Place, tuple[str, QColor | None]] = {}
        self.selected: Place | None = None
        self.bounds = QRectF()

    def boundingRect(self) -> QRectF:
        return self.bounds

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_pixels = painter.transform()
        painter.resetTransform()
        metrics = painter.fontMetrics()

        def box(place: Place) -> QRectF:
            return to_pixels.mapRect(QRectF(*place, 1, 1)).adjusted(0.5, 0.5, -0.5, -0.5)

        for place, (text, ground) in self.cells.items():
            painter.fillRect(cell := box(place), ground or colour("window"))
            if cell.height() >= metrics.ascent() and cell.width() >= metrics.horizontalAdvance(text):
                is_light = ground is not None and qGray(ground.rgb()) > LIGHT_GROUND
                painter.setPen(QColor("black" if is_light else "white") if ground else colour("outside"))
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
        if self.selected:
            painter.setPen(pg.mkPen(colour("text"), width=2))
            painter.drawRect(box(self.selected))


class HeatMap(Plot):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Candidate, Place] = {}
        self.cells = _Cells()
        self._ramp = pg.ColorMap(None, list(reversed(RAMP_COLOURS)))
        self.item.addItem(self.cells)
        self.item.invertY()
        self.item.hideButtons()
        self.item.setMouseEnabled(False, False)
        self.item.vb.setDefaultPadding(0)

    def show_leaderboard(self, leaderboard: Leaderboard, ranking: Ranking, unit: str) -> None:
        if tuple(self.places) != leaderboard.candidates:
            self._lay_out(leaderboard.candidates)
        values = {row: row.mean(ranking.by, ranking.on) for row in leaderboard.rows}
        losses = [ranking.loss(value) for value in values.values() if value is not None] or [0]
        best, worst = np.percentile(losses, [0, WORST_PERCENTILE])
        shades = self._ramp.getLookupTable(nPts=64, mode="qcolor")
        self.cells.cells = dict.fromkeys(self.places.values(), ("", None))
        for row, value in values.items():
            if value is None:
                self.cells.cells[self.places[row.candidate]] = "failed" if row.failure else "", None
            else:
                share = min((ranking.loss(value) - best) / (worst - best or 1), 1)
                text = f"{value:.2f}" if 0.1 <= abs(value) < 10 else f"{value:.3g}"
                self.cells.cells[self.places[row.candidate]] = text, shades[round(share * (len(shades) - 1))]
        legend = [("best", shades[0]), ("middling", shades[len(shades) // 2]), ("worst", shades[-1])]
        self.set_legend(legend, criterion_label(ranking.by, unit))
        self.cells.update()

    def select(self, candidate: Candidate | None) -> None:
        self.cells.selected = self.places.get(candidate) if candidate else None
        self.cells.update()

    def on_click(self, x: float, y: float, adds: bool) -> None:
        for candidate, place in self.places.items():
            if place == (math.floor(x), math.floor(y)):
                self.clicked.emit(candidate)

    def _lay_out(self, candidates: tuple[Candidate, ...]) -> None:
        """The longer list runs down the side, where its names have room."""
        models = list(dict.fromkeys(each.model for each in candidates))
        pretreatments = list(dict.fromkeys(each.pretreatment for each in candidates))
        order = -1 if len(models) > len(pretreatments) else 1
        self.places = {}
        for each in candidates:
            across, down = (models.index(each.model), pretreatments.index(each.pretreatment))[::order]
            self.places[each] = across, down
        names = (models, pretreatments)[::order]
        self.set_labels(*("Model", "Pre-treatment")[::order])
        for side, ticks in zip(("bottom", "left"), names, strict=True):
            self.item.getAxis(side).setStyle(tickLength=0)
            self.item.getAxis(side).setTicks([[(place + 0.5, name) for place, name in enumerate(ticks)]])
        self.cells.prepareGeometryChange()
        self.cells.bounds = QRectF(0, 0, len(names[0]), len(names[1]))
        self.item.setRange(self.cells.bounds, padding=0)
