"""The Modeling tab's pages. Each is built when it is first needed."""

from typing import cast

from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.recipe import Recipe
from gui.modeling.calibrate_page import CalibratePage
from gui.modeling.data_choice import DataChoice
from gui.modeling.models_page import ModelsPage
from gui.widgets import Lazy
from gui.workspace import Workspace
from projects.records import SavedModel


class ModelingTab(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._calibrate = Lazy(lambda: CalibratePage(workspace))
        self._last_data: DataChoice | None = None
        self.addTab(self._calibrate, "Calibrate")
        self.addTab(Lazy(self._selection_page), "Band selection")
        self.addTab(Lazy(self._compare_page), "Compare")
        self.addTab(Lazy(self._models_page), "Saved models")
        self.currentChanged.connect(self._carry_choice)

    @property
    def calibrate(self) -> CalibratePage:
        return cast(CalibratePage, self._calibrate.content)

    def _selection_page(self) -> QWidget:
        from gui.modeling.selection_page import SelectionPage

        return SelectionPage(self._workspace)

    def _compare_page(self) -> QWidget:
        from gui.modeling.compare_page import ComparePage

        return ComparePage(self._workspace)

    def _models_page(self) -> QWidget:
        (page := ModelsPage(self._workspace)).recipe_wanted.connect(self._edit)
        return page

    def _carry_choice(self) -> None:
        """The property and the scans stay chosen from page to page."""
        data, last = self.currentWidget().findChild(DataChoice), self._last_data or self.calibrate.data
        if data and data is not last:
            data.choose(last.property_name, last.scans.wanted)
            self._last_data = data

    def _edit(self, saved: SavedModel, recipe: Recipe) -> None:
        self.setCurrentWidget(self._calibrate)
        self.calibrate.edit_saved(saved, recipe)
