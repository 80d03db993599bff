"""The whole spectrum against SPA, annealing and CARS, on one split."""

from functools import partial

from PySide6.QtWidgets import QWidget

from analysis.charts import Chart
from analysis.errors import UserError
from analysis.model_exhibits import model_exhibits
from analysis.selection.study import Study, selection_of
from gui.forms import SettingsForm
from gui.modeling.controls import RunButton, SaveBar, popup_button
from gui.modeling.data_choice import DataChoice
from gui.modeling.model_view import Headline
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import OrEmpty, column, holding, label, row
from gui.workspace import Workspace
from projects.selecting import RECIPES, StudySettings, default_model_name, pretreatment_names, select_bands

OPTIONS_WIDTH_PX = 300
ADVICE = (
    "Choose a property and press Select bands.\n\n"
    "PLSR on the whole spectrum is compared with PLSR on the bands that SPA, simulated annealing and CARS "
    "choose, all tested on the same samples."
)


class SelectionPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.study: Study | None = None
        self.recipe_name = RECIPES[0]
        self.form = SettingsForm(
            StudySettings(), choices={"pretreatment": [], "split_by": [], "group_by": []}
        )
        self.form.setMinimumWidth(OPTIONS_WIDTH_PX)
        self.options_button = popup_button("Options", self.form, "options")
        self.run_button = RunButton(workspace, "Select bands", "select-bands", self._select)
        self.data = DataChoice(workspace, self.options_button, None, self.run_button)
        self.scores = TableView("selection-scores")
        self.scores.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self._caption, self.headline = label("", "quiet", wrap=True), Headline()
        self.own, self.shared = (
            ExhibitsView(workspace, "own-exhibit"),
            ExhibitsView(workspace, "shared-exhibit"),
        )
        self.saving = SaveBar(workspace)
        plots = row((self.own, 1), (self.shared, 1))
        results = column(self.scores, self._caption, self.headline, (plots, 1), self.saving)
        self._results = OrEmpty(holding(results), ADVICE)
        self.setLayout(column(self.data, (self._results, 1), margin=8))
        self.scores.rows_selected.connect(self._show_model)
        self.options_button.menu().aboutToShow.connect(self._offer_pretreatments)
        self.data.scans.fields_found.connect(self._offer_fields)
        workspace.project_opened.connect(self._forget)

    def _offer_pretreatments(self) -> None:
        self.form.set_choices("pretreatment", ["", *pretreatment_names()])

    def _offer_fields(self, names: list[str]) -> None:
        for setting in ("split_by", "group_by"):
            self.form.set_choices(setting, ["", *names])

    def _show_state(self) -> None:
        self._results.set_advice("" if self.study else ADVICE)

    def _forget(self) -> None:
        self.study = None
        self.form.set_value(self.form.value.changed(split_by="", group_by=""))
        self._show_state()

    def _select(self) -> None:
        if self.form.error:
            raise UserError(self.form.error)
        name = self.data.required_property()
        work = partial(select_bands, self._workspace.project, name, self.form.value, self.data.where)
        self.run_button.start("Selecting bands", work, self._show_study, self._show_state)
        self._results.set_advice(f"Selecting bands for {name}…")

    def _show_study(self, study: Study) -> None:
        self.study, table = study, study.scores_table()
        self._caption.setText(" ".join([table.caption, *study.models[RECIPES[0]].evaluation.notes]))
        self.scores.show_table(table)
        self.scores.fit_height()
        self.shared.show_exhibits(study.exhibits)
        self.scores.select_row(RECIPES.index(self.recipe_name))

    def _show_model(self, rows: list[int]) -> None:
        if not (self.study and rows):
            return
        self.recipe_name = RECIPES[rows[0]]
        model = self.study.models[self.recipe_name]
        self.headline.show_model(model, f"{model.property} by {self.recipe_name}")
        exhibits, selection = model_exhibits(model), selection_of(model)
        path: tuple[Chart, ...] = selection.path if selection else ()
        self.own.show_exhibits([*path, *(each for each in exhibits if each not in path)])
        self.saving.offer(model, default_model_name(self.study, self.recipe_name))
