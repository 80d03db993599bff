"""Edits a recipe. The forms follow from what the steps and regressors declare."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QScrollArea, QTabWidget, QWidget

from analysis.catalogue import REGRESSORS, STEPS
from analysis.recipe import Recipe
from analysis.settings import Method
from analysis.steps import Step
from gui.forms import SettingsForm
from gui.widgets import (
    ComboBox,
    Item,
    ask_open_paths,
    button,
    column,
    holding,
    label,
    menu_button,
    named,
    row,
)

WIDTH_PX, TITLE_WIDTH_PX = 290, 125
LIST_ROWS = 7
SPLIT_SETTINGS = {"none": (), "field": ("field",)}
SCORING_SETTINGS = ("group_by", "report_by", "folds", "seed", "library")
VALIDATION_SETTINGS = ("split", *SCORING_SETTINGS)
VALIDATION_HELP = "To test on whole sites, choose a test set and keep each site together."


def _page(*items: Item) -> QScrollArea:
    page = QScrollArea(widgetResizable=True)
    page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    page.setWidget(content := holding(column(*items, None)))
    content.setContentsMargins(0, 6, 4, 0)
    return page


class _MethodForm(QWidget):
    """The help text and settings of whichever step or regressor is chosen."""

    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.form: SettingsForm | None = None
        self._help = label("", "quiet", wrap=True)
        self._layout = column(self._help)
        self.setLayout(self._layout)

    def show_method(self, method: Method | None) -> None:
        if self.form:
            self.form.blockSignals(True)
            self.form.hide()
            self.form.deleteLater()
        self.form = SettingsForm(method) if method else None
        self._help.setText(method.help_text() if method else "")
        self._help.setVisible(bool(method))
        if self.form:
            self.form.align(TITLE_WIDTH_PX)
            self.form.changed.connect(self.changed)
            self._layout.addWidget(self.form)


class RecipeEditor(QTabWidget):
    edited = Signal(object)  # The recipe's settings that the user has just changed, by name.
    step_chosen = Signal()

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.setFixedWidth(WIDTH_PX)
        self.recipe = recipe
        self.steps = named(QListWidget(), "steps")
        self.steps.setFixedHeight(LIST_ROWS * (self.fontMetrics().height() + 5) + 6)
        self.steps.currentRowChanged.connect(self._show_step)
        self.step_form, self.regressor_form = _MethodForm(), _MethodForm()
        self.step_form.changed.connect(self._step_edited)
        self.regressor_form.changed.connect(lambda regressor: self._change(regressor=regressor))
        self.regressors = ComboBox("regressor")
        self.regressors.set_choices({method.title: kind for kind, method in REGRESSORS.items()})
        self.regressors.activated.connect(self._regressor_chosen)
        self.response = SettingsForm(recipe, ["response"])
        self.split = SettingsForm(recipe.split, choices={"field": [""]})
        self.split.changed.connect(lambda split: self._change(split=split))
        self.scoring = SettingsForm(recipe, SCORING_SETTINGS, {"group_by": [""], "report_by": [""]})
        for form in (self.response, self.scoring):
            form.changed.connect(partial(self._form_edited, form))
        for aligned in (self.response, self.split, self.scoring):
            aligned.align(TITLE_WIDTH_PX)
        self.scoring.editors["library"].setProperty("placeholderText", "none")
        step_buttons = row(
            menu_button("Add", {step.title: partial(self._add, step) for step in STEPS.values()}, "add-step"),
            button("Remove", self._remove, name="remove-step"),
            button("↑", partial(self._move, -1), tip="Move the step up", name="step-up"),
            button("↓", partial(self._move, 1), tip="Move the step down", name="step-down"),
        )
        library = button(
            "Choose a library…", lambda: ask_open_paths(self, "Library", "Projects (*.h5)", self._set_library)
        )
        self.addTab(_page(self.steps, step_buttons, self.step_form), "Steps")
        self.addTab(_page(self.regressors, self.regressor_form, self.response), "Regression")
        self.addTab(
            _page(label(VALIDATION_HELP, "quiet", wrap=True), self.split, self.scoring, library), "Validation"
        )
        self.show_recipe(recipe)

    @property
    def error(self) -> str:
        """What is typed but not valid, so that nobody calibrates with other settings than they see."""
        forms = self.step_form.form, self.regressor_form.form, self.split, self.scoring
        return next((form.error for form in forms if form and form.error), "")

    @property
    def previewed_steps(self) -> tuple[Step, ...]:
        """Up to the chosen one."""
        return self.recipe.steps[: max(self.steps.currentRow(), 0)]

    def show_recipe(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.regressors.setCurrentIndex(self.regressors.findData(recipe.regressor.frozen_kind))
        self.regressor_form.show_method(recipe.regressor)
        self.response.set_value(recipe)
        self.scoring.set_value(recipe)
        self.split.set_value(recipe.split)
        self._show_split_settings()
        self._list_steps(
            next((index for index, step in enumerate(recipe.steps) if step.reduces), len(recipe.steps))
        )

    def set_fields(self, names: Sequence[str]) -> None:
        for form, setting in ((self.split, "field"), (self.scoring, "group_by"), (self.scoring, "report_by")):
            form.set_choices(setting, ["", *names])

    def _form_edited(self, form: SettingsForm, new: Recipe) -> None:
        values = {name: getattr(new, name) for name in form.editors}
        self._change(**{name: value for name, value in values.items() if value != getattr(self.recipe, name)})

    def _change(self, **changes: object) -> None:
        self.recipe = self.recipe.changed(**changes)
        self._show_split_settings()
        self.edited.emit(changes)

    def _show_split_settings(self) -> None:
        self.split.show_only(["method", *SPLIT_SETTINGS.get(self.recipe.split.method, ["test_fraction"])])

    def _set_library(self, paths: list[Path]) -> None:
        self._change(library=str(paths[0]))
        self.scoring.set_value(self.recipe)

    def _regressor_chosen(self) -> None:
        if (kind := self.regressors.currentData()) != self.recipe.regressor.frozen_kind:
            self._change(regressor=REGRESSORS[kind]())
            self.regressor_form.show_method(self.recipe.regressor)

    def _list_steps(self, chosen: int) -> None:
        """Row 0 is the spectra as they are, so row n is the n-th step."""
        with QSignalBlocker(self.steps):
            self.steps.clear()
            self.steps.addItems(
                ["As measured", *(f"{n}. {step.title}" for n, step in enumerate(self.recipe.steps, 1))]
            )
            self.steps.setCurrentRow(chosen)
        self._show_step()

    def _show_step(self) -> None:
        self.step_form.show_method(self.previewed_steps[-1] if self.previewed_steps else None)
        self.step_chosen.emit()

    def _set_steps(self, steps: list[Step], chosen: int) -> None:
        self._change(steps=steps)
        self._list_steps(chosen)

    def _step_edited(self, step: Step) -> None:
        steps = list(self.recipe.steps)
        steps[self.steps.currentRow() - 1] = step
        self._change(steps=steps)

    def _add(self, step: type[Step]) -> None:
        at = self.steps.currentRow()
        self._set_steps([*self.recipe.steps[:at], step(), *self.recipe.steps[at:]], at + 1)

    def _remove(self) -> None:
        if at := self.steps.currentRow():
            self._set_steps([*self.recipe.steps[: at - 1], *self.recipe.steps[at:]], at - 1)

    def _move(self, places: int) -> None:
        steps, at = list(self.recipe.steps), self.steps.currentRow() - 1
        if at >= 0 and 0 <= at + places < len(steps):
            steps.insert(at + places, steps.pop(at))
            self._set_steps(steps, at + places + 1)
