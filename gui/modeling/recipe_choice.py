"""Which recipe is in use: one from the list, a file or a saved model, with the user's changes."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from analysis.recipe import Recipe
from gui.modeling.recipe_editor import VALIDATION_SETTINGS, RecipeEditor
from gui.widgets import ComboBox, ask_open_paths, ask_save_path, button, column, holding, row
from gui.workspace import Workspace
from projects.recipes import DEFAULT_RECIPE, load_recipe, own_recipe_folder, recipe_files, save_recipe

RECIPE_FILTER = "Recipes (*.toml)"


class RecipeChoice(QObject):
    """Its widgets are `list`, `edit_button`, and the `panel` that the button shows."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._original = load_recipe(DEFAULT_RECIPE)
        self._unlisted: dict[str, Recipe] = {}
        # The user's way of validating outlasts a change of recipe, or the scores could not be compared.
        self._validation: dict[str, object] = {}
        self.list, self.editor = ComboBox("recipe", 10), RecipeEditor(self._original)
        files = row(
            button("Open…", self._ask_open, name="open-recipe"),
            button("Save as…", self._ask_save, name="save-recipe"),
        )
        self.panel = holding(column((self.editor, 1), files))
        self.panel.hide()
        self.edit_button = button("Edit recipe", lambda: None, name="edit-recipe")
        self.edit_button.setCheckable(True)
        self.edit_button.toggled.connect(self.panel.setVisible)
        self.list.activated.connect(self._chosen)
        self.editor.edited.connect(self._edited)
        workspace.project_opened.connect(self._start_afresh)
        self._list(DEFAULT_RECIPE)

    @property
    def recipe(self) -> Recipe:
        """Once its method is changed, the original's description no longer holds."""
        recipe = self.editor.recipe
        if all(
            getattr(recipe, part) == getattr(self._original, part)
            for part in ("steps", "response", "regressor")
        ):
            return recipe
        return recipe.changed(description=f"Changed from {self.list.currentText()}.")

    def use(self, name: str, recipe: Recipe) -> None:
        """A whole recipe that is not in the list, with its own way of validating."""
        self._unlisted, self._validation = {name: recipe}, {}
        self._list(name)
        self._chosen()

    def _list(self, chosen: str) -> None:
        self.list.set_choices({name: name for name in (*recipe_files(), *self._unlisted)})
        self.list.setCurrentIndex(self.list.findData(chosen))

    def _chosen(self) -> None:
        name = self.list.currentData()
        with self._workspace.reporting():
            self._original = self._unlisted.get(name) or load_recipe(name)
            self.editor.show_recipe(self._original.changed(**self._validation))
            self.changed.emit()

    def _edited(self, changes: dict[str, object]) -> None:
        self._validation |= {name: value for name, value in changes.items() if name in VALIDATION_SETTINGS}
        self.changed.emit()

    def _start_afresh(self) -> None:
        """Another project has other fields."""
        self._unlisted, self._validation = {}, {}
        self._list(DEFAULT_RECIPE)
        self._chosen()

    def _ask_open(self) -> None:
        ask_open_paths(self.panel, "Open a recipe", RECIPE_FILTER, lambda paths: self._open(paths[0]))

    def _open(self, path: Path) -> None:
        with self._workspace.reporting():
            self.use(path.stem if recipe_files().get(path.stem) == path else path.name, load_recipe(path))

    def _ask_save(self) -> None:
        def save(path: Path) -> None:
            with self._workspace.reporting():
                save_recipe(self.recipe, path)
                self._open(path)

        ask_save_path(self.panel, "Save the recipe", RECIPE_FILTER, save, "my recipe", own_recipe_folder())
