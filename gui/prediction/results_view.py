"""The stored results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from analysis.charts import Table
from analysis.progress import Progress
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.samples import file_dialogs
from gui.widgets import ComboBox, OrEmpty, button, column, label, menu_button, row, tip_text
from gui.workspace import Workspace
from gui.writing import PDF_FILTER, ask_to_write
from projects.batches import for_wet_chemistry, results_of_day
from projects.predicting import predict_samples, results_for_reading, results_table
from projects.records import Result
from projects.store import Project
from projects.tables import write_table
from projects.wording import counted

MOST_SHOWN = 5000
NO_RESULTS = "Each sample that you measure gets its results here."
NOTHING_WET = "No sample is waiting for wet chemistry."


def _results(project: Project, only_wet: bool) -> list[Result]:
    return for_wet_chemistry(project) if only_wet else list(project.results)


class ResultsView(QWidget):
    result_chosen = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: list[Result] = []
        self._is_stale = True
        self.table, self._count = TableView("results"), label("", "quiet")
        self.shown = ComboBox("shown-results", 18)
        self.shown.set_choices({"All": False, "For wet chemistry": True})
        self.shown.setToolTip(tip_text("For wet chemistry: outside the calibration, with no lab value yet."))
        self.shown.currentIndexChanged.connect(lambda: self._project_changed({"results"}))
        self.table.rows_selected.connect(self._rows_selected)
        self._content = OrEmpty(self.table)
        predict = {
            "All samples": lambda: self._predict(False),
            "The picked samples": lambda: self._predict(True),
        }
        exports: dict[str, Callable[[], object]] = {
            "All results as a table…": self._ask_to_export,
            "The list for wet chemistry…": partial(self._ask_to_export, only_wet=True),
            "For a LIMS…": partial(file_dialogs.export_results, workspace, self),
            "Batch report of the selected or latest…": self._ask_for_report,
        }
        self._trace = button(
            "Trace…", self._show_trace, tip="How the selected result came about", name="trace"
        )
        self._trace.setEnabled(False)
        self.table.row_activated.connect(self._show_trace)
        self._stored = menu_button("Predict stored scans", predict, "predict-stored")
        self._export = menu_button("Export", exports, "export-results")
        top = row(
            label("Results", "heading"),
            self.shown,
            self._count,
            None,
            self._trace,
            self._stored,
            self._export,
        )
        self.setLayout(column(top, (self._content, 1)))
        workspace.changed.connect(self._project_changed)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._project_changed({"results"})

    def _project_changed(self, tables: set[str]) -> None:
        if not tables & {"results", "samples", "models"}:
            return
        project, only_wet = self._workspace.project, self.shown.currentData()

        def work(progress: Progress) -> tuple[list[Result], Table, int]:
            results = _results(project, only_wet)
            newest = results[: -MOST_SHOWN - 1 : -1]
            return newest, results_for_reading(project, newest), len(results)

        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self._workspace.jobs.start("", work, lambda found: self._show(*found), key=self)

    def _show(self, results: list[Result], table: Table, count: int) -> None:
        self._listed, project = results, self._workspace.project
        self.table.show_table(table)
        self.table.horizontalHeader().setSectionResizeMode(
            len(table.headers) - 1, QHeaderView.ResizeMode.Stretch
        )
        self._trace.setEnabled(False)
        self._stored.setEnabled(bool(len(project.models)))
        self._export.setEnabled(bool(len(project.results)))
        self._count.setText(f"The newest {len(results):,} of {count:,}" if count > len(results) else "")
        self._content.set_advice("" if results else NOTHING_WET if self.shown.currentData() else NO_RESULTS)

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
            lambda results: workspace.notify(f"Stored {counted(len(results), 'result')}."),
        )

    def _ask_to_export(self, only_wet: bool = False) -> None:
        project = self._workspace.project

        def write(path: Path, progress: Progress) -> None:
            write_table(path, results_table(project, _results(project, only_wet)))

        name = f"{project.path.stem} {'for wet chemistry' if only_wet else 'results'}"
        ask_to_write(self._workspace, self, "Export results", TABLE_FILTERS, name, write)

    def _ask_for_report(self) -> None:
        project, selected = self._workspace.project, [self._listed[row] for row in self.table.selected_rows()]

        def write(path: Path, progress: Progress) -> None:
            from projects.reports.batch import write_batch_report

            write_batch_report(project, selected if selected[1:] else results_of_day(project), path, progress)

        ask_to_write(self._workspace, self, "Batch report", PDF_FILTER, f"{project.path.stem} batch", write)

    def _show_trace(self) -> None:
        from gui.prediction.trace_dialog import TraceDialog

        for place in self.table.selected_rows()[:1]:
            TraceDialog(self._workspace, self._listed[place], self).open()
