"""The stored results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from analysis.charts import Table
from analysis.progress import Progress
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.samples import file_dialogs
from gui.widgets import OrEmpty, button, column, label, menu_button, row
from gui.workspace import Workspace
from gui.writing import PDF_FILTER, ask_to_write
from projects.predicting import predict_samples, results_for_reading, results_table
from projects.records import Result
from projects.tables import write_table

MOST_SHOWN = 5000


class ResultsView(QWidget):
    result_chosen = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: list[Result] = []
        self._is_stale = True
        self.table, self._heading = TableView("results"), label("Results", "heading")
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.rows_selected.connect(self._rows_selected)
        self._content = OrEmpty(self.table)
        predict = {
            "All samples": lambda: self._predict(False),
            "The picked samples": lambda: self._predict(True),
        }
        exports: dict[str, Callable[[], object]] = {
            "All results as a table…": self._ask_to_export,
            "For a LIMS…": partial(file_dialogs.export_results, workspace, self),
            "Batch report of the selected or latest…": self._ask_for_report,
        }
        self._trace = button(
            "Trace…", self._show_trace, tip="How the selected result came about", name="trace"
        )
        self._trace.setEnabled(False)
        self.table.row_activated.connect(self._show_trace)
        buttons = (
            menu_button("Predict stored scans", predict, "predict-stored"),
            menu_button("Export", exports, "export-results"),
        )
        self.setLayout(column(row(self._heading, None, self._trace, *buttons), (self._content, 1)))
        workspace.changed.connect(self._project_changed)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._project_changed({"results"})

    def _project_changed(self, tables: set[str]) -> None:
        if not tables & {"results", "samples", "models"}:
            return
        project = self._workspace.project

        def work(progress: Progress) -> tuple[list[Result], Table]:
            newest = list(project.results)[: -MOST_SHOWN - 1 : -1]
            return newest, results_for_reading(project, newest)

        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self._workspace.jobs.start("", work, lambda found: self._show(*found), key=self)

    def _show(self, results: list[Result], table: Table) -> None:
        self._listed, count = results, len(self._workspace.project.results)
        self.table.show_table(table)
        self._trace.setEnabled(False)
        self._heading.setText(
            f"Results: the newest {len(results):,} of {count:,}" if count > len(results) else "Results"
        )
        self._content.set_advice("" if results else "Each sample that you measure gets its results here.")

    def _rows_selected(self, rows: list[int]) -> None:
        self._trace.setEnabled(bool(rows))
        if rows:
            self._workspace.pick(self._listed[row].sample for row in rows)
            self.result_chosen.emit(self._listed[rows[0]])

    def _predict(self, only_picked: bool) -> None:
        workspace = self._workspace
        project, models = workspace.project, workspace.chosen_models
        samples = [
            each for each in project.samples if not only_picked or each.uuid in workspace.picked_samples
        ]
        if not samples or not models:
            workspace.failed.emit("Pick some samples first." if models else "Choose a model first.")
            return
        workspace.jobs.start(
            "Predicting",
            lambda progress: predict_samples(project, models, samples, progress),
            lambda results: workspace.notify(f"{len(results):,} results are stored."),
        )

    def _ask_to_export(self) -> None:
        project = self._workspace.project

        def write(path: Path, progress: Progress) -> None:
            write_table(path, results_table(project, project.results))

        ask_to_write(
            self._workspace, self, "Export results", TABLE_FILTERS, f"{project.path.stem} results", write
        )

    def _ask_for_report(self) -> None:
        project, selected = self._workspace.project, [self._listed[row] for row in self.table.selected_rows()]

        def write(path: Path, progress: Progress) -> None:
            from projects.batches import results_of_day
            from projects.reports.batch import write_batch_report

            write_batch_report(project, selected if selected[1:] else results_of_day(project), path, progress)

        ask_to_write(self._workspace, self, "Batch report", PDF_FILTER, f"{project.path.stem} batch", write)

    def _show_trace(self) -> None:
        from gui.prediction.trace_dialog import TraceDialog

        for place in self.table.selected_rows()[:1]:
            TraceDialog(self._workspace, self._listed[place], self).open()
