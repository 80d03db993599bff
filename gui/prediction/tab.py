"""The Prediction tab: the chosen models, applied to the live spectrum or to a stored result."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QScrollArea, QTabWidget, QWidget

from analysis.errors import UserError
from analysis.local.report import has_neighbours
from analysis.model import Model, Prediction
from analysis.progress import Progress
from analysis.spectra import Spectra
from gui.prediction.live_plots import PlaceMap, StripChart
from gui.prediction.neighbours import NeighboursView
from gui.prediction.readout import Readout
from gui.prediction.results_view import ResultsView
from gui.widgets import (
    ComboBox,
    OrEmpty,
    add_action,
    ask_open_paths,
    column,
    holding,
    label,
    menu_button,
    menu_text,
    row,
)
from gui.workspace import Workspace
from projects.datasets import mean_spectra
from projects.models import load_model, model_label
from projects.predicting import under_conditions
from projects.records import Result, short_time

CARDS_IN_VIEW = 4
RESULTS_HEIGHT_PX = 170
WAITING = "Connect, take a white and put a soil under the probe. Or choose a result below."
NONE_TICKED = "No model is predicting. Tick one under Models."
NO_MODELS = (
    "This project has no model yet.\n"
    "Calibrate one in the Modeling tab, or load a model file under Models.\n\n"
    "To see predictions at once, choose Help > Open the simulated demo."
)


class PredictionTab(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._models: dict[str, Model] = {}
        self._is_predicting = self._is_live = False
        self.readouts: dict[str, Readout] = {}
        self.source = label("", "heading", name="prediction-source")
        self.plotted = ComboBox("plotted-model", 12)
        self.plotted.currentIndexChanged.connect(self._start_plots)
        self.models_button = menu_button("Models", {}, "choose-models")
        self.models_button.menu().aboutToShow.connect(self._list_models)
        self._cards = row()
        self._card_area = QScrollArea(widgetResizable=True)
        self._card_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._card_area.setWidget(holding(self._cards))
        self.strip, self.map = StripChart(), PlaceMap(workspace)
        self.neighbours = NeighboursView(workspace)
        self._plots = QTabWidget(tabBarAutoHide=True, documentMode=True)
        self._plots.addTab(holding(row((self.strip, 1), (self.map, 1))), "Trend and place")
        self._live = OrEmpty(holding(column(self._card_area, (self._plots, 1))))
        self.results = ResultsView(workspace)
        self.results.result_chosen.connect(self._show_result)
        self.results.setMinimumHeight(RESULTS_HEIGHT_PX)
        self._plot_choice = holding(row(label("Plot"), self.plotted))
        top = row((self.source, 1), self._plot_choice, self.models_button)
        self.setLayout(column(top, (self._live, 2), (self.results, 1), margin=8))
        workspace.chosen_models_changed.connect(self._load_models)
        workspace.live_spectrum.connect(self._predict_live)
        workspace.results_ready.connect(self._results_ready)
        self._load_models()

    def _list_models(self) -> None:
        menu: QMenu = self.models_button.menu()
        menu.clear()
        chosen = self._workspace.chosen_models
        for saved in self._workspace.project.models:
            action = menu.addAction(menu_text(f"{saved.property}: {model_label(saved)}"))
            action.setCheckable(True)
            action.setChecked(saved in chosen)
            action.toggled.connect(partial(self._workspace.choose_model, saved))
        menu.addSeparator()
        add_action(menu, "Load a model file…", self._ask_for_model)

    def _ask_for_model(self) -> None:
        from gui.modeling.models_page import load_model_file

        ask_open_paths(
            self,
            "Load a model",
            "Loamlight models (*.loam)",
            lambda paths: load_model_file(self._workspace, paths[0]),
        )

    def _load_models(self) -> None:
        project, chosen = self._workspace.project, self._workspace.chosen_models
        self._models = {}
        for readout in self.readouts.values():
            readout.hide()
            readout.deleteLater()
        self.readouts = {saved.uuid: Readout(saved) for saved in chosen}
        for readout in self.readouts.values():
            self._cards.addWidget(readout, 1)
            scrolls = len(chosen) > CARDS_IN_VIEW
            self._card_area.setFixedHeight(
                readout.sizeHint().height()
                + scrolls * self._card_area.horizontalScrollBar().sizeHint().height()
            )
        self.plotted.set_choices({model_label(saved): saved.uuid for saved in chosen})
        self.source.setText(WAITING if chosen else "")
        self._plot_choice.setVisible(len(chosen) > 1)
        self._live.set_advice("" if chosen else NONE_TICKED if len(project.models) else NO_MODELS)

        def loaded(models: dict[str, Model]) -> None:
            self._models = models
            self._start_plots()

        self._workspace.jobs.start(
            "", lambda progress: {m.uuid: load_model(project, m) for m in chosen}, loaded, key=self
        )

    def _start_plots(self) -> None:
        if model := self._models.get(self.plotted.currentData()):
            self.strip.start(model)
            self.map.start(model)
            self.neighbours.show_for(model, None)
            if has_neighbours(model):
                self._plots.addTab(self.neighbours, "Neighbours")
            else:
                self._plots.removeTab(1)

    def _predict_live(self, spectrum: Spectra | None) -> None:
        was_live, self._is_live = self._is_live, spectrum is not None
        if spectrum is None and was_live:
            self._clear()  # An old number must not pass for the present one.
        # Frames that arrive meanwhile are dropped, so that a slow model never falls behind.
        if spectrum is None or self._is_predicting or not self.isVisible() or not (models := self._models):
            return

        conditions = self._workspace.live_conditions

        def work(progress: Progress) -> dict[str, Prediction | str]:
            return {
                uuid: _prediction_or_reason(model, spectrum, conditions) for uuid, model in models.items()
            }

        def show(found: dict[str, Prediction | str]) -> None:
            if models is self._models and self._is_live:
                self._show_live(found, spectrum)

        self._is_predicting = True
        self._workspace.jobs.start("", work, show, on_end=lambda: setattr(self, "_is_predicting", False))

    def _clear(self) -> None:
        self.source.setText(WAITING if self.readouts else "")
        self.strip.interrupt()
        self.map.star.clear()
        self.neighbours.show_for(None, None)
        for readout in self.readouts.values():
            readout.show_nothing("")

    def _show_live(self, found: dict[str, Prediction | str], spectrum: Spectra) -> None:
        self.source.setText("Live: what lies under the probe now. Measure it to keep the result.")
        for uuid, prediction in found.items():
            if isinstance(prediction, str):
                self.readouts[uuid].show_nothing(prediction)
                continue
            self.readouts[uuid].show_prediction(prediction)
            if uuid == self.plotted.currentData():
                self.strip.add(prediction)
                self._place(prediction, spectrum)

    def _place(self, prediction: Prediction, spectrum: Spectra) -> None:
        self.map.place(prediction)
        self.neighbours.show_for(self._models.get(self.plotted.currentData()), spectrum)

    def _results_ready(self, results: list[Result]) -> None:
        if results:
            self._show_result(results[0])

    def _show_result(self, chosen: Result) -> None:
        """While there is a live spectrum, the read-outs follow that."""
        project = self._workspace.project
        if self._is_live or not self.readouts:
            return
        self._clear()
        self.source.setText(f"Sample {project.samples[chosen.sample].sample_id}, {short_time(chosen.time)}")
        for result in project.results.by(chosen.sample):
            if result.scans == chosen.scans and result.model in self.readouts:
                self.readouts[result.model].show_prediction(result)
        scans = [project.scans[uuid] for uuid in chosen.scans if uuid in project.scans]
        if scans and (model := self._models.get(self.plotted.currentData())):

            def work(progress: Progress) -> tuple[Prediction | str, Spectra]:
                spectrum = mean_spectra(project, [scans])
                return _prediction_or_reason(model, spectrum, {}), spectrum

            def show(found: tuple[Prediction | str, Spectra]) -> None:
                if isinstance(found[0], Prediction):
                    self._place(found[0], found[1])

            self._workspace.jobs.start("", work, show, key=self.map)


def _prediction_or_reason(model: Model, spectrum: Spectra, conditions: dict[str, str]) -> Prediction | str:
    try:
        return under_conditions(model.predict(spectrum)[0], model, conditions)
    except UserError as error:
        return str(error)
