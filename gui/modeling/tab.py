"""The Modeling tab's pages. Each is built when it is first opened."""

from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.recipe import Recipe
from gui.modeling.calibrate_page import CalibratePage
from gui.modeling.models_page import ModelsPage
from gui.widgets import Lazy
from gui.workspace import Workspace


class ModelingTab(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.calibrate = CalibratePage(workspace)
        self.addTab(self.calibrate, "Calibrate")
        self.addTab(Lazy(self._selection_page), "Band selection")
        self.addTab(Lazy(self._compare_page), "Compare")
        self.addTab(Lazy(self._models_page), "Saved models")

    def _selection_page(self) -> QWidget:
        from gui.modeling.selection_page import SelectionPage

        return SelectionPage(self._workspace)

    def _compare_page(self) -> QWidget:
        from gui.modeling.compare_page import ComparePage

        return ComparePage(self._workspace)

    def _models_page(self) -> QWidget:
        (page := ModelsPage(self._workspace)).recipe_wanted.connect(self._edit)
        return page

    def _edit(self, recipe: Recipe) -> None:
        self.calibrate.use_recipe(recipe)
        self.setCurrentWidget(self.calibrate)
        if not self.calibrate.edit_button.isChecked():
            self.calibrate.edit_button.click()
