"""Pick a property, press Calibrate, save the model. The recipe stays out of sight until asked for."""

from functools import partial

from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.errors import UserError
from analysis.model import Model
from analysis.recipe import Recipe
from gui.modeling.controls import RunButton, SaveBar
from gui.modeling.data_choice import DataChoice
from gui.modeling.model_view import ModelView
from gui.modeling.previews import PcaView, StepPreview
from gui.modeling.recipe_choice import RecipeChoice
from gui.samples import prompts
from gui.widgets import OrEmpty, button, column, holding, label, row
from gui.workspace import Workspace
from projects.calibrating import calibrate_project
from projects.model_overview import recipe_text
from projects.models import model_label
from projects.previewing import Request
from projects.records import SavedModel
from projects.replicates import folded

NO_RESULT = "Choose a property and press Calibrate."


class CalibratePage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.model: Model | None = None
        self._names: dict[str, str] = {}  # What each property's next model is called.
        self.choice = RecipeChoice(workspace)
        self.editor = self.choice.editor
        self.calibrate_button = RunButton(workspace, "Calibrate", "calibrate", self._calibrate)
        tools = label("Recipe"), self.choice.list, self.choice.edit_button, None, self.calibrate_button
        self.data = DataChoice(workspace, *tools)
        self.description = label("", "quiet", wrap=True)

        self.preview, self.pca, self.view = StepPreview(workspace), PcaView(workspace), ModelView(workspace)
        self.saving = SaveBar(workspace)
        self._result = OrEmpty(holding(column((self.view, 1), self.saving)), NO_RESULT)
        self.views = QTabWidget()
        for title, view in (
            ("Spectra", self.preview),
            ("Principal components", self.pca),
            ("Result", self._result),
        ):
            view.setContentsMargins(0, 6, 0, 0)
            self.views.addTab(view, title)
        tip = "Click a point or a curve to pick its sample, and Ctrl+click for more."
        self._exclude = button("Exclude picked…", self._exclude_picked, tip=tip, name="exclude-picked")
        self._exclude.setProperty("role", "small")
        self.views.setCornerWidget(self._exclude)

        body = row(self.choice.panel, (self.views, 1))
        self.setLayout(column(self.data, self.description, (body, 1), margin=8))
        for signal in (self.choice.changed, self.editor.step_chosen, self.data.changed):
            signal.connect(self._follow)
        self.data.scans.fields_found.connect(self.editor.set_fields)
        self.saving.name.textEdited.connect(self._name_typed)
        workspace.picked.connect(self._show_picked)
        workspace.changed.connect(self._show_picked)
        workspace.project_opened.connect(self._forget)
        self._follow()
        self._show_picked()

    def edit_saved(self, saved: SavedModel, recipe: Recipe) -> None:
        """Ready to calibrate its next version."""
        self._names[saved.property] = saved.name
        self.data.choose(saved.property, recipe.where)
        self.choice.use(model_label(saved), recipe)
        self.choice.edit_button.setChecked(True)

    def _recipe(self) -> Recipe:
        recipe = self.choice.recipe
        return recipe.changed(where=folded(recipe.where) | folded(self.data.where))

    def _follow(self) -> None:
        recipe = self._recipe()
        self.description.setText(recipe_text(recipe))
        self.preview.follow(Request(self.editor.previewed_steps, recipe.where, self.data.property_name))
        self.pca.follow(Request(recipe.steps, recipe.where, self.data.property_name))

    def _picked(self) -> list[str]:
        samples = map(self._workspace.project.samples.get, self._workspace.picked_samples)
        return [sample.uuid for sample in samples if sample and not sample.excluded]

    def _show_picked(self) -> None:
        self._exclude.setEnabled(bool(self._picked()))

    def _exclude_picked(self) -> None:
        prompts.exclude_samples(self, self._workspace, self._picked())

    def _calibrate(self) -> None:
        if self.editor.error:
            raise UserError(self.editor.error)
        name = self.data.required_property()
        work = partial(calibrate_project, self._workspace.project, name, self._recipe())
        self.calibrate_button.start(f"Calibrating {name}", work, self._show_model, self._show_state)
        self._result.set_advice(f"Calibrating {name}…")

    def _show_model(self, model: Model) -> None:
        self.model = model
        self.view.show_model(model)
        self.saving.offer(model, self._names.get(model.property, model.property.replace("@", " ")))
        self.views.setCurrentWidget(self._result)

    def _show_state(self) -> None:
        self._result.set_advice("" if self.model else NO_RESULT)

    def _name_typed(self, name: str) -> None:
        assert self.model
        self._names[self.model.property] = name

    def _forget(self) -> None:
        self.model, self._names = None, {}
        self.views.setCurrentWidget(self.preview)
        self._show_state()
