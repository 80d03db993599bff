"""The whole spectrum against SPA, annealing and CARS, on one split."""

from PySide6.QtWidgets import QWidget

from analysis.charts import Chart
from analysis.model_exhibits import headline, model_exhibits
from analysis.selection.study import Study, selection_of
from gui.forms import SettingsForm
from gui.jobs import Job
from gui.modeling.data_choice import DataChoice
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import OrEmpty, ask_text, button, column, holding, label, row
from gui.workspace import Workspace
from projects.models import model_label, save_model
from projects.recipes import recipe_files
from projects.selecting import RECIPES, StudySettings, default_model_name, select_bands

OPTIONS_WIDTH_PX = 250
ADVICE = (
    "Choose a property and press Select bands.\n\n"
    "PLSR on the whole spectrum is compared with PLSR on the bands that SPA, simulated annealing and CARS "
    "choose, all tested on the same samples."
)
NO_PROPERTY_ADVICE = "Band selection needs reference values. Type or import some in the Samples tab."


class SelectionPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._job: Job | None = None
        self.study: Study | None = None
        self.recipe_name = RECIPES[0]
        self.data = DataChoice(workspace)
        self.form = SettingsForm(
            StudySettings(), choices={"pretreatment": [], "split_by": [], "group_by": []}
        )
        self._options = holding(column(self.form, None))
        self._options.setFixedWidth(OPTIONS_WIDTH_PX)
        self._options.hide()
        self.options_button = button("Options", self._toggle_options)
        self.run_button = button("Select bands", self._run_or_cancel, primary=True, name="select-bands")
        self.save_button = button("Save model…", self._ask_name, tip="Save the highlighted row's model.")
        self.scores = TableView("selection-scores")
        self.scores.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.scores.rows_selected.connect(self._show_model)
        self._title, self._caption = label("", "heading", wrap=True), label("", "quiet", wrap=True)
        self.headline = label(wrap=True)
        self.own, self.shared = (
            ExhibitsView(workspace, "own-exhibit"),
            ExhibitsView(workspace, "shared-exhibit"),
        )
        plots = row((self.own, 1), (self.shared, 1))
        verdict = row((self.headline, 1), self.save_button)
        self._results = OrEmpty(holding(column(self._title, self.scores, self._caption, verdict, (plots, 1))))
        top = row(self.data, self.run_button, None, self.options_button)
        self.setLayout(column(top, (row((self._results, 1), self._options), 1), margin=6))
        workspace.project_opened.connect(self._forget)
        workspace.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        has_property = bool(self.data.property_name)
        self.run_button.setText("Cancel" if self._job else "Select bands")
        self.run_button.setEnabled(has_property or bool(self._job))
        advice = "Selecting bands…" if self._job else ADVICE if has_property else NO_PROPERTY_ADVICE
        self._results.set_advice("" if self.study else advice)

    def _forget(self) -> None:
        self.study = None
        self.form.set_value(self.form.value.changed(split_by="", group_by=""))
        self._options.hide()

    def _toggle_options(self) -> None:
        project = self._workspace.project

        def show_fields(names: list[str]) -> None:
            for setting in ("split_by", "group_by"):
                self.form.set_choices(setting, ["", *names])

        self._options.setVisible(self._options.isHidden())
        self.form.set_choices("pretreatment", ["", *(name for name in recipe_files() if name not in RECIPES)])
        self._workspace.jobs.start(
            "", lambda _: sorted({name for sample in project.samples for name in sample.fields}), show_fields
        )

    def _run_or_cancel(self) -> None:
        if self._job:
            self._job.cancel()
        elif self.form.error:
            self._options.show()
            self._workspace.failed.emit(self.form.error)
        else:
            request = self._workspace.project, self.data.property_name, self.form.value, self.data.where
            self._job = self._workspace.jobs.start(
                "Selecting bands",
                lambda progress: select_bands(*request, progress),
                self._show_study,
                on_end=self._ended,
            )
            self._update()

    def _ended(self) -> None:
        self._job = None
        self._update()

    def _show_study(self, study: Study) -> None:
        self.study, table = study, study.scores_table()
        self._title.setText(table.title)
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
        self.headline.setText(f"{self.recipe_name}. {headline(model)}")
        exhibits, selection = model_exhibits(model), selection_of(model)
        path: tuple[Chart, ...] = selection.path if selection else ()
        self.own.show_exhibits([*path, *(each for each in exhibits if each not in path)])

    def _ask_name(self) -> None:
        assert self.study
        workspace, project, model = (
            self._workspace,
            self._workspace.project,
            self.study.models[self.recipe_name],
        )

        def save(name: str) -> None:
            workspace.jobs.start(
                "",
                lambda _: save_model(project, model, name),
                lambda saved: workspace.notify(f"Saved the model {model_label(saved)}."),
            )

        ask_text(self, "Save model", "Name", save, default_model_name(self.study, self.recipe_name))
