"""Shows an `analysis.charts.Table`: sort by a header, copy, and save."""

import csv
import io
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QTableView

from analysis.charts import Table, cell_text
from gui.theme import colour
from gui.widgets import ask_save_path, tip_text

TABLE_FILTERS = "CSV table (*.csv);;Excel workbook (*.xlsx)"
WIDEST_COLUMN_PX = 320
ROWS_MEASURED = 30
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_VERDICTS = ("ok", "check", "outside")
Index = QModelIndex | QPersistentModelIndex


class _TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table("", (), ())
        self.order: list[int] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            return _LEFT if not self.table.rows or isinstance(self.table.rows[0][section], str) else _RIGHT
        return self.table.headers[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        cell = self.table.rows[self.order[index.row()]][index.column()]
        if role == _Role.DisplayRole:
            return cell_text(cell)
        if role == _Role.TextAlignmentRole:
            return None if isinstance(cell, str) else _RIGHT
        if role == _Role.ToolTipRole and isinstance(cell, str):
            return tip_text(cell)
        if role in (_Role.ForegroundRole, _Role.BackgroundRole) and cell in _VERDICTS:
            return colour(f"{cell}_ground" if role == _Role.BackgroundRole else cell)
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.show(self.table, column, order)

    def show(self, table: Table, column: int, order: Qt.SortOrder) -> None:
        self.beginResetModel()
        self.table, self.order = table, list(range(len(table.rows)))
        if 0 <= column < len(table.headers):
            cells = [row[column] for row in table.rows]
            filled = [row for row in self.order if cells[row] is not None]
            filled.sort(
                key=lambda row: (isinstance(cells[row], str), cells[row]),
                reverse=order == Qt.SortOrder.DescendingOrder,
            )
            self.order = filled + [row for row in self.order if cells[row] is None]
        self.endResetModel()


class TableView(QTableView):
    """Rows are numbered as in the table that was given, however they are sorted."""

    rows_selected = Signal(object)
    row_activated = Signal(int)

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setObjectName(name)
        self._model, self._fills_width = _TableModel(), False
        self.setModel(self._model)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setHighlightSections(False)
        self.setSortingEnabled(True)
        self.selectionModel().selectionChanged.connect(lambda: self.rows_selected.emit(self.selected_rows()))
        self.activated.connect(lambda index: self.row_activated.emit(self._model.order[index.row()]))

    @property
    def table(self) -> Table:
        return self._model.table

    def show_table(self, table: Table) -> None:
        header, old = self.horizontalHeader(), self.table
        self._model.show(table, header.sortIndicatorSection(), header.sortIndicatorOrder())
        if table.headers != old.headers or len(old.rows) < ROWS_MEASURED:
            self._fit_columns()

    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection().toList()
        places = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self._model.order[place] for place in sorted(places)]

    def select_row(self, row: int) -> None:
        self.selectRow(self._model.order.index(row))

    def fit_height(self) -> None:
        """For a short table that should show whole."""
        rows_px = self.verticalHeader().defaultSectionSize() * len(self.table.rows)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._fills_width = True
        self._fit_columns()
        self.setFixedHeight(rows_px + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth())

    def ask_to_save(self) -> None:
        ask_save_path(self, "Save table", TABLE_FILTERS, self.save, self.table.title)

    def save(self, path: Path) -> None:
        from projects.tables import write_table

        write_table(path, replace(self.table, rows=tuple(self.table.rows[row] for row in self._model.order)))

    def copy(self) -> None:
        rows = [self.table.rows[row] for row in self.selected_rows() or self._model.order]
        csv.writer(text := io.StringIO(), "excel-tab").writerows([self.table.headers, *rows])
        QApplication.clipboard().setText(text.getvalue())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", self.copy)
        menu.addAction("Save table…", self.ask_to_save)
        menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fills_width:
            self._fit_columns()

    def _fit_columns(self) -> None:
        # From the text itself: asking the model cell by cell would take ten times as long.
        width = self.fontMetrics().horizontalAdvance
        widths_px = []
        for column, header in enumerate(self.table.headers):
            texts = [header, *(cell_text(row[column]) for row in self.table.rows[:ROWS_MEASURED])]
            widths_px.append(min(max(map(width, texts)) + 22, WIDEST_COLUMN_PX))
        spare_px = (self.viewport().width() - sum(widths_px)) * self._fills_width
        for column, width_px in enumerate(widths_px):
            self.setColumnWidth(column, width_px + spare_px // len(widths_px))
