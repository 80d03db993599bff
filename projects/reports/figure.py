"""Draws an `analysis.charts.Chart` on a page."""

import math

import numpy as np
from reportlab.lib.colors import Color, HexColor
from reportlab.platypus import Flowable

from analysis.charts import Chart, Series
from analysis.spectra import AxisUnit, Floats
from projects.reports.text import BOLD, INK, QUIET, REGULAR, RULE, paragraph, text_width

# Okabe and Ito's colours. Points differ in shape too, for a print in grey.
COLOURS = tuple(map(HexColor, ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555")))
PLOT_HEIGHT, LEFT, BELOW, LABEL_SIZE = 132.0, 42.0, 27.0, 7.5
GRID_SPOTS = 150
# Corners of a triangle, a square and a diamond. The first shape is a circle.
_SHAPES = (
    (),
    ((-1.1, -0.8), (1.1, -0.8), (0, 1.2)),
    ((-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)),
    ((-1.2, 0), (0, -1.2), (1.2, 0), (0, 1.2)),
)


class _Scale:
    def __init__(self, parts: list[Floats], start: float, stop: float) -> None:
        values = np.concatenate([np.empty(0), *parts])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        margin = 0.05 * (high - low) if high - low > 1e-12 * abs(high) else 0.05 * abs(high) or 1.0
        self.low, self.high, self.start, self.stop = low - margin, high + margin, start, stop
        self.is_whole = bool((values == np.round(values)).all())

    def __call__(self, values: Floats | float) -> Floats:
        return self.start + (np.asarray(values) - self.low) / (self.high - self.low) * (
            self.stop - self.start
        )

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = max(next(power * k for k in (1, 2, 5, 10) if power * k >= rough), self.is_whole)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self(value)), f"{value:z.6g}".replace("-", "−")) for value in values]


class Figure(Flowable):
    def __init__(self, chart: Chart, width: float) -> None:
        super().__init__()
        self.chart, self.width = chart, width
        self._title = paragraph(chart.title, 9.5, BOLD)
        self._caption = paragraph(chart.caption, LABEL_SIZE, colour=QUIET)
        self._series = [series for series in chart.series if series.style != "guide"]
        self._legend = self._laid_out_legend()
        legend_height = 10 * (self._legend[-1][2] + 1) if self._legend else 0
        self.above = 5 + legend_height + self._title.wrap(width, 0)[1]  # Two abreast share the larger.
        self._base = self._caption.wrap(width, 0)[1] + BELOW

    def wrap(self, *room: float) -> tuple[float, float]:
        self.height = self._base + PLOT_HEIGHT + self.above
        return self.width, self.height

    def _laid_out_legend(self) -> list[tuple[Series, float, int]]:
        """Each named series with its place: x, and the line."""
        named = [series for series in self.chart.series if series.label and len(series.x)]
        places, x, line = [], 0.0, 0
        for series in named if named[1:] else ():
            needed = text_width(series.label[:40], LABEL_SIZE) + 22
            if x and x + needed > self.width:
                x, line = 0.0, line + 1
            places.append((series, x, line))
            x += needed
        return places

    def _text(self, text: str, x: float, y: float, anchor: float = 0.0, colour: Color = QUIET) -> None:
        """`anchor` is 0 for the text's left end, and 1 for its right."""
        (line := paragraph(text, LABEL_SIZE, colour=colour)).wrap(1e4, 0)
        line.drawOn(self.canv, x - anchor * text_width(text, LABEL_SIZE), y)

    def draw(self) -> None:
        chart, canvas, base, top = self.chart, self.canv, self._base, self._base + PLOT_HEIGHT
        self._title.drawOn(canvas, 0, self.height - self._title.height)
        self._caption.drawOn(canvas, 0, 0)
        ends = (self.width, LEFT) if chart.x_label == AxisUnit.WAVENUMBER.label else (LEFT, self.width)
        x_marks, y_marks = (np.array([at for _, at in marks]) for marks in (chart.x_marks, chart.y_marks))
        bars = [series for series in chart.series if series.style == "bars" and len(series.x)]
        sides = [series.x + side * _bar_width(series) for series in bars for side in (-0.5, 0.5)]
        x = _Scale([x_marks, *sides, *(series.x for series in chart.series)], *ends)
        y = _Scale([y_marks, np.zeros(len(bars)), *(series.y for series in chart.series)], base, top)
        self._draw_axes(x, y)
        for series in chart.series:
            self._draw_series(series, x, y)
        canvas.setStrokeColor(QUIET)
        canvas.setLineWidth(0.5)
        canvas.setDash(3, 2)
        for number, (text, at) in enumerate(chart.x_marks):
            canvas.line(place := float(x(at)), base, place, top)
            room = text_width(text, LABEL_SIZE) + 4
            is_first = len(x_marks) > 1 and place == x(x_marks).min()
            on_left = place + room > self.width or (is_first and place - room > LEFT)
            self._text(text, place + (-2 if on_left else 2), top - 18 - 9 * (number % 4), on_left)
        for text, at in chart.y_marks:
            canvas.line(LEFT, place := float(y(at)), self.width, place)
            level, room = place - (10 if place > top - 10 else 0), text_width(text, LABEL_SIZE) + 6
            left = min((LEFT + 3, self.width - room), key=lambda left: self._hidden(x, y, left, level, room))
            self._text(text, left, level)
        canvas.setDash()
        for series, left, line in self._legend:
            level = self.height - self._title.height - 10 * (line + 1)
            shape = self._use_style(series)
            if series.style in ("points", "bars"):
                self._point(left + 5, level + 4.5, shape if series.style == "points" else 2, 2.2)
            else:
                canvas.line(left, level + 4.5, left + 10, level + 4.5)
            self._text(series.label[:40], left + 12, level, colour=INK)

    def _hidden(self, x: _Scale, y: _Scale, left: float, level: float, room: float) -> int:
        """How many points or bars a label at this place would touch."""
        count = 0
        for series in self._series:
            across, up = x(series.x) - left, y(series.y) - level
            is_near = (across > -3) & (across < room) & (up > -2) & ((up < 11) | (series.style == "bars"))
            count += int(is_near.sum())
        return count

    def _draw_axes(self, x: _Scale, y: _Scale) -> None:
        canvas, base = self.canv, self._base
        canvas.setLineWidth(0.4)
        canvas.setStrokeColor(RULE)
        canvas.rect(LEFT, base, self.width - LEFT, PLOT_HEIGHT)
        for place, text in x.ticks():
            canvas.line(place, base, place, base - 3)
            self._text(text, place, base - 13, 0.5)
        for place, text in y.ticks():
            canvas.line(LEFT - 3, place, LEFT, place)
            self._text(text, LEFT - 4, place - 4.5, 1)
        self._axis_label(self.chart.x_label, (LEFT + self.width) / 2, base - 19, 0, self.width - LEFT)
        self._axis_label(self.chart.y_label, 4, base + PLOT_HEIGHT / 2, 90, PLOT_HEIGHT + 24)

    def _axis_label(self, text: str, x: float, y: float, angle: int, room: float) -> None:
        self.canv.saveState()
        self.canv.translate(x, y)
        self.canv.rotate(angle)
        self.canv.scale(*[min(1.0, room / (text_width(text, LABEL_SIZE, REGULAR) or 1))] * 2)
        self._text(text, 0, -5, 0.5, INK)
        self.canv.restoreState()

    def _use_style(self, series: Series) -> int:
        """Gives the shape of its points."""
        is_guide = series.style == "guide"
        number = 0 if is_guide else self._series.index(series)
        colour = QUIET if is_guide else COLOURS[number % len(COLOURS)]
        self.canv.setStrokeColor(colour)
        self.canv.setFillColor(colour)
        self.canv.setLineWidth(0.5 if is_guide else 0.9)
        self.canv.setDash([3, 2] if is_guide else [])
        return sum(other.style == "points" for other in self._series[:number]) % len(_SHAPES)

    def _point(self, x: float, y: float, shape: int, radius: float) -> None:
        if not shape:
            self.canv.circle(x, y, radius, stroke=0, fill=1)
            return
        path = self.canv.beginPath()
        for number, (right, up) in enumerate(_SHAPES[shape]):
            (path.lineTo if number else path.moveTo)(x + radius * right, y + radius * up)
        self.canv.drawPath(path, stroke=0, fill=1)

    def _draw_series(self, series: Series, x: _Scale, y: _Scale) -> None:
        canvas, shape = self.canv, self._use_style(series)
        places = np.column_stack([x(series.x), y(series.y)])
        known = np.isfinite(places).all(axis=1)
        if series.style == "points":
            # Of points that would hide each other, one is enough.
            spots = np.rint(places[known] / PLOT_HEIGHT * GRID_SPOTS)
            shown = places[known][np.unique(spots, axis=0, return_index=True)[1]]
            for right, up in shown.tolist():
                self._point(right, up, shape, 1.9 if len(shown) <= 150 else 1.2)
        elif series.style == "bars":
            width, zero = max(abs(float(x(_bar_width(series)) - x(0))), 0.6), float(y(0))
            for right, up in places[known].tolist():
                canvas.rect(right - width / 2, zero, width, up - zero, stroke=0, fill=1)
        elif known.any():
            path = canvas.beginPath()
            for row in np.flatnonzero(known):
                (path.lineTo if row and known[row - 1] else path.moveTo)(*places[row].tolist())
            canvas.setLineJoin(1)
            canvas.drawPath(path)


def _bar_width(series: Series) -> float:
    gaps = np.diff(np.unique(series.x))
    return 0.7 * float(gaps.min() if len(gaps) else 1)
