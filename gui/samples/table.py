"""The table of samples, which behaves like a spreadsheet."""

import csv
import io
from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import (
    QAbstractItemModel,
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from analysis.charts import with_unit
from analysis.progress import Progress
from gui.plots.table_view import ROWS_MEASURED, WIDEST_COLUMN_PX, Index
from gui.theme import colour
from gui.widgets import tip_text
from gui.workspace import Workspace
from projects.records import Sample
from projects.samples.cells import SCANS_COLUMN, Column, Kind, cell, fill_cells, shown_cell, write_cells
from projects.samples.listing import LARGEST_SMALL_CHANGE, Listing, catch_up, list_samples
from projects.store import Project
from projects.tables import pasted_cells

_Select = QItemSelectionModel.SelectionFlag
# Qt takes quadratic time over scattered rows. More picked stretches than this stay picked, but unmarked.
MOST_STRETCHES = 300
MOST_COLUMNS_MEASURED = 40


def _alignment(kind: Kind) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if kind in (Kind.PROPERTY, Kind.SCANS) else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


class _Editor(QStyledItemDelegate):
    """Remembers the sample, since rows may move while one types."""

    def __init__(self, table: "SampleTable") -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        table = self._table
        sample, column = table.sample_at(index.row()), table.listing.columns[index.column()]
        if sample is None or column == SCANS_COLUMN:
            return None  # type: ignore[return-value]
        editor = QLineEdit(cell(table.project, sample, column), parent)
        editor.setProperty("target", [sample.uuid, column.kind.name, column.name, editor.text()])
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """The editor already has its text, which a repaint must not replace."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        uuid, kind, name, old_text = editor.property("target")
        if editor.text() == old_text:
            return
        editor.setProperty("target", [uuid, kind, name, editor.text()])  # Qt may commit twice.
        if Kind[kind] is Kind.ID:
            self._table.rename_asked.emit(uuid, editor.text())
        else:
            self._table.write([uuid], [Column(Kind[kind], name)], [[editor.text()]])


class SampleTable(QTableView):
    """Qt's own model holds only the cells that have been in view, so painting never calls into Python."""

    listed = Signal()  # The rows, or the scans behind them, have changed.
    delete_asked = Signal()
    rename_asked = Signal(str, str)  # A sample's UUID, and the ID that was typed.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("samples")
        self._workspace = workspace
        self.listing = list_samples(Project(workspace.project.path))
        self.is_listing = False
        self._filter_text = ""
        self._sort_by: Column | None = None
        self._descending = False
        self._is_syncing = False
        self._filled: set[tuple[int, int]] = set()
        self._titles: list[str] = []
        self._cells = QStandardItemModel(self)
        self.setModel(self._cells)
        self.setItemDelegate(_Editor(self))
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        # With the table's own selection, the header would ask about every selected cell at each repaint.
        header.setSelectionModel(QItemSelectionModel(self._cells, self))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sortIndicatorChanged.connect(self._sort)
        self.selectionModel().selectionChanged.connect(self._pick_selected)
        workspace.project_opened.connect(self._start_afresh)
        workspace.committed.connect(self._catch_up)
        workspace.picked.connect(self._select_picked)
        self.list_again()

    @property
    def project(self) -> Project:
        return self._workspace.project

    def sample_at(self, row: int) -> Sample | None:
        return self.project.samples.get(self.listing.uuids[row])

    def set_filter(self, text: str) -> None:
        self._filter_text = text
        self.scrollToTop()
        self.list_again()

    def _sort(self, section: int, order: Qt.SortOrder) -> None:
        self._sort_by = self.listing.columns[section] if section >= 0 else None
        self._descending = order == Qt.SortOrder.DescendingOrder
        self.scrollToTop()
        self.list_again()

    def _start_afresh(self) -> None:
        self._sort_by = None
        self._show(list_samples(Project(self.project.path)))
        self.list_again()

    def list_again(self) -> None:
        arguments = (self.project, self._filter_text, self._sort_by, self._descending)

        def listed(listing: Listing) -> None:
            self.is_listing = False
            self._show(listing)
            self._catch_up()

        self.is_listing = True
        self._workspace.jobs.start("", lambda progress: list_samples(*arguments, progress), listed, key=self)

    def _catch_up(self) -> None:
        self._filled.clear()
        self.viewport().update()
        if self.is_listing:
            return
        is_current = catch_up(self.project, self.listing)
        self._cells.setRowCount(len(self.listing.uuids))
        if not is_current:
            self.list_again()
            return
        if len(self.listing.uuids) <= ROWS_MEASURED:
            self._widen_columns()
        self.listed.emit()

    def _show(self, listing: Listing) -> None:
        """The selection and the cursor stay with their samples."""
        old, current, top = self.listing, self.currentIndex(), self.verticalScrollBar().value()
        stays = old.columns == listing.columns and old.uuids == listing.uuids[: len(old.uuids)]
        self.listing, self._is_syncing = listing, True
        self._filled.clear()
        if len(listing.columns) != self._cells.columnCount():
            self._cells.setRowCount(0)  # Qt takes quadratic time to put a column into full rows.
            self._cells.setColumnCount(len(listing.columns))
        self._cells.setRowCount(len(listing.uuids))
        self._title_columns()
        if not stays:
            self.clearSelection()
            row = listing.rows.get(old.uuids[current.row()], -1) if current.isValid() else -1
            index = self._cells.index(row, min(current.column(), len(listing.columns) - 1))
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(index, _Select.NoUpdate)
            self.setAutoScroll(True)
            self.updateGeometries()
            self.verticalScrollBar().setValue(top)
        self._is_syncing = False
        self._select_picked(scroll=False)
        self.viewport().update()

    def _title_columns(self) -> None:
        columns, header = self.listing.columns, self.horizontalHeader()
        properties = {each.name: each for each in self.project.properties}
        titles = []
        for section, (kind, name) in enumerate(columns):
            known = properties.get(name) if kind is Kind.PROPERTY else None
            titles.append(with_unit(name, known.unit) if known else name)
            item = QStandardItem(titles[-1])
            item.setToolTip(
                tip_text((known.basis or "Property") if known else "Field" * (kind is Kind.FIELD))
            )
            item.setTextAlignment(_alignment(kind))
            self._cells.setHorizontalHeaderItem(section, item)
        with QSignalBlocker(header):
            section = columns.index(self._sort_by) if self._sort_by in columns else -1
            header.setSortIndicator(section, header.sortIndicatorOrder())
        if titles != self._titles:
            self._titles = titles
            width = self.fontMetrics().horizontalAdvance
            for section, title in enumerate(titles):
                self.setColumnWidth(section, min(width(title) + 36, WIDEST_COLUMN_PX))
        self._widen_columns()

    def _widen_columns(self) -> None:
        width = self.fontMetrics().horizontalAdvance
        samples = list(filter(None, map(self.project.samples.get, self.listing.uuids[:ROWS_MEASURED])))
        for section, column in enumerate(self.listing.columns[:-1][:MOST_COLUMNS_MEASURED]):
            longest = max((shown_cell(self.project, each, column) for each in samples), key=len, default="")
            if (needed := min(width(longest) + 22, WIDEST_COLUMN_PX)) > self.columnWidth(section):
                self.setColumnWidth(section, needed)

    def paintEvent(self, event: QPaintEvent) -> None:
        def between(first: int, last: int, count: int) -> range:
            return range(max(first, 0), last + 1 if last >= 0 else count)

        area = self.viewport().rect()
        rows = between(self.rowAt(0), self.rowAt(area.bottom()), len(self.listing.uuids))
        sections = between(self.columnAt(0), self.columnAt(area.right()), len(self.listing.columns))
        with QSignalBlocker(self._cells):
            for row in rows if area.height() > 0 else ():
                for section in sections:
                    if (row, section) not in self._filled:
                        self._fill(row, section)
        super().paintEvent(event)

    def _fill(self, row: int, section: int) -> None:
        sample, column = self.sample_at(row), self.listing.columns[section]
        text = shown_cell(self.project, sample, column) if sample else ""
        if (item := self._cells.item(row, section)) is None:
            self._cells.setItem(row, section, item := QStandardItem())
        item.setText(text)
        item.setTextAlignment(_alignment(column.kind))
        item.setData(colour("quiet") if sample and sample.excluded else None, Qt.ItemDataRole.ForegroundRole)
        self._filled.add((row, section))

    def _spans(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(at) for at in range(selection.count())]

    def _selected_rows(self) -> list[int]:
        spans = self._spans()
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def _selected_sections(self) -> list[int]:
        spans = self._spans()
        return sorted({section for span in spans for section in range(span.left(), span.right() + 1)})

    def selected_uuids(self) -> list[str]:
        return [self.listing.uuids[row] for row in self._selected_rows()]

    def _pick_selected(self) -> None:
        if not self._is_syncing:
            self._is_syncing = True
            self._workspace.pick(self.selected_uuids())
            self._is_syncing = False

    def _select_picked(self, picked: object = None, scroll: bool = True) -> None:
        if self._is_syncing:
            return
        places = self.listing.rows
        rows = sorted(places[uuid] for uuid in self._workspace.picked_samples if uuid in places)
        if rows == self._selected_rows():
            return
        selection, last = QItemSelection(), len(self.listing.columns) - 1
        for _, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            stretch = [row for _, row in pairs]
            selection.select(self._cells.index(stretch[0], 0), self._cells.index(stretch[-1], last))
            if selection.count() >= MOST_STRETCHES:
                break
        self._is_syncing = True
        self.selectionModel().select(selection, _Select.ClearAndSelect)
        if rows and scroll and self.state() != QTableView.State.EditingState:
            self.selectionModel().setCurrentIndex(self._cells.index(rows[0], 0), _Select.NoUpdate)
            self.scrollTo(self.currentIndex())
        self._is_syncing = False

    def write(self, uuids: Sequence[str], columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> None:
        project, title = self.project, "Saving the cells" * (len(rows) > LARGEST_SMALL_CHANGE)
        self._workspace.jobs.start(title, lambda progress: write_cells(project, uuids, columns, rows))

    def copy(self) -> None:
        project, uuids = self.project, self.selected_uuids()
        columns = [self.listing.columns[section] for section in self._selected_sections()]

        def work(progress: Progress) -> str:
            samples = filter(None, map(project.samples.get, uuids))
            rows = ([cell(project, sample, column) for column in columns] for sample in samples)
            csv.writer(text := io.StringIO(), "excel-tab").writerows(rows)
            return text.getvalue()

        if uuids:
            self._workspace.jobs.start("", work, QApplication.clipboard().setText, key=(self, "copy"))

    def paste(self) -> None:
        """From the selection's first cell. One value fills the whole selection."""
        with self._workspace.reporting():
            block = pasted_cells(QApplication.clipboard().text())
            rows, sections = self._selected_rows() or [0], self._selected_sections() or [0]
            if block and not block[1:] and not block[0][1:] and sections[0] > 0:
                self._fill_selection(block[0][0])
            elif block:
                uuids = rows[1:] and len(rows) == len(block) and self.selected_uuids()
                self.write(uuids or self.listing.uuids[rows[0] :], self.listing.columns[sections[0] :], block)

    def _fill_selection(self, text: str) -> None:
        project, listing = self.project, self.listing
        spans = [
            (listing.uuids[span.top() : span.bottom() + 1], listing.columns[span.left() : span.right() + 1])
            for span in self._spans()
        ]
        self._workspace.jobs.start("", lambda progress: fill_cells(project, spans, text))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_typing = self.state() == QTableView.State.EditingState
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and not is_typing:
            if self._selected_sections()[:1] == [0]:
                self.delete_asked.emit()
            else:
                self._fill_selection("")
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        """Enter goes down, so that a column of values can be typed in one go."""
        super().closeEditor(editor, hint)
        below = self.currentIndex().siblingAtRow(self.currentIndex().row() + 1)
        if hint == QStyledItemDelegate.EndEditHint.SubmitModelCache and below.isValid() and below.column():
            self.setCurrentIndex(below)
