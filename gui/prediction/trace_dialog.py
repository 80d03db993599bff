"""How one stored result arose, and the same number computed again."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from gui.dialogs import Dialog
from gui.plots.table_view import TableView
from gui.widgets import button, column, holding, label, row, set_role
from gui.workspace import Workspace
from projects.records import Result
from projects.tracing import Trace, trace

MOST_ROWS_SHOWN = 8


class TraceDialog(Dialog):
    def __init__(self, workspace: Workspace, result: Result, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, "How this result arose")
        self.conclusion = label("Computing it again…", wrap=True, name="conclusion")
        self._area = QScrollArea(widgetResizable=True)
        buttons = row(None, button("Close", self.reject))
        self.setLayout(column(self.conclusion, self.message, (self._area, 1), buttons, margin=12))
        self.resize(1000, 660)
        project = self.project
        self.run("", lambda progress: trace(project, result), self._show)

    def _show(self, found: Trace) -> None:
        self.conclusion.setText(found.conclusion)
        set_role(self.conclusion, "ok" if found.agrees else "outside")
        parts: list[QWidget] = []
        for table in found.tables:
            (view := TableView()).show_table(table)
            view.horizontalHeader().setStretchLastSection(True)
            view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
            rows_px = view.verticalHeader().defaultSectionSize() * min(len(table.rows), MOST_ROWS_SHOWN)
            bars_px = (
                view.horizontalHeader().sizeHint().height() + view.horizontalScrollBar().sizeHint().height()
            )
            view.setFixedHeight(rows_px + bars_px + 2 * view.frameWidth())
            parts += [label(table.title, "heading"), view]
            if table.caption:
                parts.append(label(table.caption, "quiet", wrap=True))
        self._area.setWidget(holding(column(*parts, None)))
