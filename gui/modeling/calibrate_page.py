"""Pick a property, press Calibrate, save the model. The recipe stays out of sight until asked for."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from analysis.errors import UserError
from analysis.model import Model
from analysis.recipe import Recipe
from gui.modeling.data_choice import DataChoice
from gui.modeling.model_view import ModelView
from gui.modeling.previews import PcaView, Request, StepPreview
from gui.modeling.recipe_editor import RecipeEditor
from gui.widgets import (
    ComboBox,
    OrEmpty,
    ask_open_paths,
    ask_save_path,
    button,
    column,
    holding,
    label,
    named,
    row,
)
from gui.workspace import Workspace
from projects.calibrating import calibrate_project
from projects.datasets import field_choices
from projects.models import model_label, save_model
from projects.recipes import DEFAULT_RECIPE, load_recipe, own_recipe_folder, recipe_files, save_recipe
from projects.records import SavedModel

NO_RESULT = "Choose a property and press Calibrate."
RECIPE_FILTER = "Recipes (*.toml)"


class CalibratePage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.model: Model | None = None
        self.data = DataChoice(workspace)
        self.recipes = ComboBox("recipe", 10)
        self.recipes.set_choices({name: name for name in recipe_files()})
        self.editor = RecipeEditor(load_recipe(DEFAULT_RECIPE))
        files = row(
            button("Open…", self._ask_open, name="open-recipe"),
            button("Save as…", self._ask_save, name="save-recipe"),
        )
        self._editing = holding(column((self.editor, 1), files))
        self._editing.hide()
        self.edit_button = button("Edit recipe", self._toggle_editor, name="edit-recipe")
        self.edit_button.setCheckable(True)
        self.calibrate_button = button("Calibrate", self._calibrate, primary=True, name="calibrate")
        self._description = label(self.editor.recipe.description, "quiet", wrap=True)

        self.preview, self.pca, self.view = StepPreview(workspace), PcaView(workspace), ModelView(workspace)
        self.name = named(QLineEdit(), "model-name")
        self.save_button = button("Save model", self._save, primary=True, name="save-model")
        self._saved_note = label("", "quiet")
        saving = row((self._saved_note, 1), label("Name"), self.name, self.save_button)
        self._result = OrEmpty(holding(column((self.view, 1), saving)), NO_RESULT)
        self.views = QTabWidget()
        for title, view in (
            ("Spectra", self.preview),
            ("Principal components", self.pca),
            ("Result", self._result),
        ):
            view.setContentsMargins(0, 6, 0, 0)
            self.views.addTab(view, title)

        top = row(self.data, label("Recipe"), self.recipes, self.edit_button, None, self.calibrate_button)
        self.setLayout(column(top, self._description, (row(self._editing, (self.views, 1)), 1), margin=8))
        self.recipes.activated.connect(self._recipe_chosen)
        self.editor.changed.connect(self._recipe_edited)
        self.editor.step_chosen.connect(self._follow)
        self.data.changed.connect(self._follow)
        workspace.project_opened.connect(self._forget)
        self._follow()

    def use_recipe(self, recipe: Recipe) -> None:
        self.editor.show_recipe(recipe)
        self._description.setText(recipe.description)

    def showEvent(self, event: QShowEvent) -> None:
        project = self._workspace.project
        self._workspace.jobs.start(
            "", lambda progress: field_choices(project), self.editor.set_fields, key=self.editor
        )

    def _recipe_chosen(self) -> None:
        with self._workspace.reporting():
            self.use_recipe(load_recipe(self.recipes.currentData()))

    def _recipe_edited(self) -> None:
        self._description.setText(f"Changed from {self.recipes.currentText()}.")
        self._follow()

    def _toggle_editor(self) -> None:
        self._editing.setVisible(self.edit_button.isChecked())

    def _where(self) -> dict[str, str]:
        return self.editor.recipe.where | self.data.where

    def _follow(self) -> None:
        self.preview.follow(Request(self.editor.previewed_steps, self._where(), self.data.property_name))
        self.pca.follow(Request(self.editor.recipe.steps, self._where(), self.data.property_name))

    def _ask_open(self) -> None:
        ask_open_paths(self, "Open a recipe", RECIPE_FILTER, lambda paths: self._open(paths[0]))

    def _open(self, path: Path) -> None:
        with self._workspace.reporting():
            self.use_recipe(load_recipe(path))
            own = {name: name for name in recipe_files()}
            data = path.stem if recipe_files().get(path.stem) == path else str(path)
            self.recipes.set_choices(own if data in own else own | {path.name: data})
            self.recipes.setCurrentIndex(self.recipes.findData(data))

    def _ask_save(self) -> None:
        def save(path: Path) -> None:
            with self._workspace.reporting():
                save_recipe(self.editor.recipe.changed(where=self._where(), description=""), path)
                self._open(path)

        ask_save_path(self, "Save the recipe", RECIPE_FILTER, save, "my recipe", own_recipe_folder())

    def _calibrate(self) -> None:
        self.calibrate_button.setFocus()  # Ends the editing of a setting.
        project, name = self._workspace.project, self.data.property_name
        if problem := self.editor.error or (
            "" if name else "Add a property and its values in the Samples tab first."
        ):
            self._workspace.show_error(UserError(problem))
            return
        recipe = self.editor.recipe.changed(where=self._where())
        self.calibrate_button.setEnabled(False)
        self._workspace.jobs.start(
            f"Calibrating {name}",
            lambda progress: calibrate_project(project, name, recipe, progress),
            self._show_model,
            on_end=lambda: self.calibrate_button.setEnabled(True),
        )

    def _show_model(self, model: Model) -> None:
        if self.model is None or self.model.property != model.property:
            self.name.setText(model.property.replace("@", " "))
        self.model = model
        self.view.show_model(model)
        self._result.set_advice("")
        self._saved_note.setText("Save the model to predict with it.")
        self.save_button.setEnabled(True)
        self.views.setCurrentWidget(self._result)

    def _save(self) -> None:
        project, model, name = self._workspace.project, self.model, self.name.text()
        assert model

        def saved(record: SavedModel) -> None:
            self._saved_note.setText(
                f"Saved as {model_label(record)}. It now predicts in the Prediction tab."
            )

        def failed(error: Exception) -> None:
            self.save_button.setEnabled(True)
            self._workspace.show_error(error)

        self.save_button.setEnabled(False)
        self._workspace.jobs.start(
            "", lambda progress: save_model(project, model, name), saved, on_error=failed
        )

    def _forget(self) -> None:
        self.model = None
        self._result.set_advice(NO_RESULT)
