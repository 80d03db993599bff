"""The project's saved models, and what can be done with one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from analysis.charts import Table
from analysis.coefficients import coefficients_table
from analysis.errors import UserError
from analysis.model import Model
from analysis.progress import Progress
from analysis.recipe import Recipe
from gui.modeling.model_view import ModelView
from gui.modeling.release_dialog import MODEL_FILTER, ReleaseDialog
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.widgets import OrEmpty, ask_open_paths, ask_text, button, column, holding, menu_button, row
from gui.workspace import Workspace
from gui.writing import PDF_FILTER, ask_to_write
from projects.model_overview import models_table
from projects.models import (
    delete_model,
    export_models,
    import_models,
    load_model,
    model_label,
    open_models,
)
from projects.records import SavedModel
from projects.tables import write_table

LIST_HEIGHT_PX = 125
NO_MODELS = "No model is saved yet. Calibrate one, or load a model file."


def load_model_file(workspace: Workspace, path: Path) -> None:
    project = workspace.project
    workspace.jobs.start(
        f"Loading {path.name}",
        lambda progress: import_models(project, open_models(path)),
        lambda added: workspace.notify(f"Loaded {', '.join(map(model_label, added)) or 'nothing new'}."),
    )


class ModelsPage(QWidget):
    recipe_wanted = Signal(object, object)  # The SavedModel and its Recipe.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: list[SavedModel] = []
        self.list, self.view = TableView("saved-models"), ModelView(workspace)
        self.list.setFixedHeight(LIST_HEIGHT_PX)
        self.list.rows_selected.connect(self._show_selected)
        exports = {
            "Calibration report…": self._export_report,
            "Model file…": self._export,
            "Coefficients…": self._export_coefficients,
        }
        more = {
            "Carry to another instrument or to moist soil…": self._transfer,
            "Edit its recipe": self._edit_recipe,
            "Delete…": self._delete,
        }
        self._actions = holding(
            row(
                button("Validate…", self._with_model(self._validate), name="validate-model"),
                button(
                    "Release…",
                    self._release,
                    name="release",
                    tip="Several models as one file, with a report.",
                ),
                menu_button(
                    "Export", {title: self._with_model(act) for title, act in exports.items()}, "export-model"
                ),
                menu_button(
                    "More", {title: self._with_model(act) for title, act in more.items()}, "more-model"
                ),
            )
        )
        self._content = OrEmpty(holding(column(self.list, (self.view, 1))), "Reading…")
        load = button("Load a model file…", self._ask_to_load, name="load-model")
        self.setLayout(column(row(self._actions, None, load), (self._content, 1), margin=8))
        workspace.changed.connect(self._list_models)
        self._list_models({"models"})

    def _selected(self) -> list[SavedModel]:
        return [self._listed[row] for row in self.list.selected_rows()]

    def _with_model(self, action: Callable[[SavedModel], object]) -> Callable[[], None]:
        def run() -> None:
            with self._workspace.reporting():
                if not self._selected():
                    raise UserError("Choose a model in the list first.")
                action(self._selected()[0])

        return run

    def _list_models(self, tables: set[str]) -> None:
        if "models" not in tables:
            return
        project = self._workspace.project
        models = list(project.models)[::-1]

        def show(table: Table) -> None:
            self._listed = models
            self.list.show_table(table)
            last = len(table.headers) - 1  # A long note is cut short, rather than scrolled to.
            self.list.horizontalHeader().setSectionResizeMode(last, QHeaderView.ResizeMode.Stretch)
            self._actions.setEnabled(bool(models))
            self._content.set_advice("" if models else NO_MODELS)
            if models:
                self.list.select_row(0)

        self._actions.setEnabled(False)
        self._workspace.jobs.start("", lambda progress: models_table(project, models), show, key=self.list)

    def _show_selected(self) -> None:
        if selected := self._selected():
            self._load(selected[0], self.view.show_model)

    def _load(self, saved: SavedModel, then: Callable[[Model], object]) -> None:
        project = self._workspace.project
        self._workspace.jobs.start("", lambda progress: load_model(project, saved), then, key=self)

    def _validate(self, saved: SavedModel) -> None:
        from gui.modeling.validation_dialog import ValidationDialog

        ValidationDialog(self._workspace, saved, self).open()

    def _release(self) -> None:
        """Several that are selected, or else those that predict now."""
        selected = self._selected()
        ReleaseDialog(
            self._workspace, selected if selected[1:] else self._workspace.chosen_models, self
        ).open()

    def _transfer(self, saved: SavedModel) -> None:
        from gui.modeling.transfer_dialog import TransferDialog

        TransferDialog(self._workspace, saved, self).open()

    def _export_report(self, saved: SavedModel) -> None:
        project = self._workspace.project

        def write(path: Path, progress: Progress) -> None:
            from projects.reports.calibration import write_calibration_report

            write_calibration_report(project, saved, path, progress)

        ask_to_write(
            self._workspace, self, "Calibration report", PDF_FILTER, f"{saved.name} calibration", write
        )

    def _export(self, saved: SavedModel) -> None:
        project, models = self._workspace.project, self._selected()

        def write(path: Path, progress: Progress) -> None:
            export_models(project, models, path)

        ask_to_write(self._workspace, self, "Export models", MODEL_FILTER, saved.name, write)

    def _export_coefficients(self, saved: SavedModel) -> None:
        project = self._workspace.project

        def write(path: Path, progress: Progress) -> None:
            write_table(path, coefficients_table(load_model(project, saved)))

        ask_to_write(
            self._workspace, self, "Export coefficients", TABLE_FILTERS, f"{saved.name} coefficients", write
        )

    def _edit_recipe(self, saved: SavedModel) -> None:
        self._load(saved, lambda model: self.recipe_wanted.emit(saved, Recipe.from_toml(model.recipe_toml)))

    def _delete(self, saved: SavedModel) -> None:
        def delete(reason: str) -> None:
            with self._workspace.reporting():
                delete_model(self._workspace.project, saved, reason)

        ask_text(self, "Delete a model", f"Why is {model_label(saved)} deleted? This can be undone.", delete)

    def _ask_to_load(self) -> None:
        filters = f"{MODEL_FILTER};;Projects (*.h5)"
        ask_open_paths(self, "Load models", filters, lambda paths: load_model_file(self._workspace, paths[0]))
