"""What every plot has: the theme, named axes, a legend that never covers data, and saving."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QPainter, QPen, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QMenu

from analysis.errors import UserError
from gui.theme import colour
from gui.widgets import ask_save_path, column, label

SAVED_SCALE = 2


class _Axis(pg.AxisItem):
    counts = False  # Of components or runs, say, where there is no 1.5.

    def tickSpacing(self, low: float, high: float, size_px: float) -> list[tuple[float, float]]:
        levels = super().tickSpacing(low, high, size_px)
        return ([level for level in levels if level[0] % 1 == 0] or [(1, 0)]) if self.counts else levels


def _restyle(view: pg.PlotWidget) -> None:
    view.setBackground(colour("base"))
    for side in ("left", "bottom"):
        view.getAxis(side).setPen(colour("edge"))
        view.getAxis(side).setTextPen(colour("quiet"))


class Plot(QFrame):
    """Draw on `item`, a pyqtgraph PlotItem. A double click shows everything again."""

    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title = label(title, "heading", wrap=True)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.caption = label("", "quiet", wrap=True)
        self._layout = column(self.title, self.legend, self.caption, margin=8)
        self._layout.setSpacing(2)
        self.setLayout(self._layout)
        self.set_texts(title)
        self.set_legend([])

    @cached_property
    def view(self) -> pg.PlotWidget:
        """Built when first needed: a page has many plots out of sight, and each takes a while."""
        view = pg.PlotWidget(self, enableMenu=False, axisItems={"bottom": _Axis("bottom")})
        view.setMinimumSize(120, 90)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.scene().sigMouseClicked.connect(self._clicked)
        view.getPlotItem().layout.setContentsMargins(0, 6, 10, 4)
        for side in ("left", "bottom"):
            view.getAxis(side).enableAutoSIPrefix(False)
            view.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1, tickLength=-4)
        _restyle(view)
        self._layout.insertWidget(2, view, 1)
        return view

    @property
    def item(self) -> pg.PlotItem:
        return self.view.getPlotItem()

    @property
    def has_view(self) -> bool:
        return "view" in vars(self)

    def showEvent(self, event: QShowEvent) -> None:
        self.view.show()

    def pen(self, shade: QColor, width_px: int = 1, dashed: bool = False) -> QPen:
        """As bold on a dense screen as on any other. For few points only: Qt draws wide lines slowly."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return pg.mkPen(shade, width=width_px * self.devicePixelRatio(), style=style)

    def set_texts(self, title: str, caption: str = "") -> None:
        for line, text in ((self.title, title), (self.caption, caption)):
            line.setText(text)
            line.setHidden(not text)

    def set_labels(self, x_label: str, y_label: str) -> None:
        for side, text in (("bottom", x_label), ("left", y_label)):
            if self.item.getAxis(side).labelText != html.escape(text):
                self.item.setLabel(side, html.escape(text))

    def set_legend(
        self, entries: Sequence[tuple[str, QColor]], heading: str = "", symbols: Sequence[str] = ()
    ) -> None:
        marks = [*symbols, *"■" * (len(entries) - len(symbols))]
        parts = [html.escape(heading)] if heading else []
        for (text, shade), mark in zip(entries, marks, strict=True):
            parts.append(f'<nobr><span style="color:{shade.name()}">{mark}</span> {html.escape(text)}</nobr>')
        self.legend.setText(" &nbsp; ".join(parts))
        self.legend.setHidden(not parts)

    def picture(self) -> QImage:
        image = QImage(self.size() * SAVED_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(SAVED_SCALE)
        image.fill(colour("base"))
        with self._titled():
            self.render(image)
        return image

    @contextmanager
    def _titled(self) -> Iterator[None]:
        """A title that a list beside the plot makes needless on the screen still belongs in a saved plot."""
        was_hidden = self.title.isHidden()
        self.title.setHidden(not self.title.text())
        self._layout.activate()
        yield
        self.title.setHidden(was_hidden)

    def save(self, path: Path) -> None:
        if path.suffix.lower() == ".svg":
            from PySide6.QtSvg import QSvgGenerator

            generator = QSvgGenerator()
            generator.setFileName(str(path))
            generator.setViewBox(self.rect())
            generator.setResolution(self.logicalDpiX())
            if saved := (painter := QPainter()).begin(generator):
                with self._titled():
                    self.render(painter, QPoint())
                painter.end()
        else:
            saved = self.picture().save(str(path))
        if not saved:
            raise UserError(
                f"Cannot save the plot as {path}. Use a .png or .svg name in a folder of your own."
            )

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        filters = "PNG picture (*.png);;SVG drawing (*.svg)"
        menu.addAction(
            "Save plot…", lambda: ask_save_path(self, "Save plot", filters, self.save, self.title.text())
        )
        menu.addAction("Copy plot", lambda: QApplication.clipboard().setImage(self.picture()))
        menu.addAction("Show all", lambda: self.item.enableAutoRange())
        menu.popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.has_view:
            _restyle(self.view)
        super().changeEvent(event)

    def _clicked(self, event: MouseClickEvent) -> None:
        if event.double():
            self.item.enableAutoRange()
        elif event.button() == Qt.MouseButton.LeftButton:
            point = self.item.vb.mapSceneToView(event.scenePos())
            self.on_click(point.x(), point.y(), bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))

    def on_click(self, x: float, y: float, adds: bool) -> None:
        """A left click in data coordinates. `adds` is whether Ctrl was held."""
