"""Ranks pre-treatments and models, and saves any row as a model."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from analysis.charts import cell_text
from analysis.comparison.candidates import STANDARD_MODELS, Candidate, models
from analysis.comparison.leaderboard import CRITERIA, Leaderboard, Ranking, Row
from analysis.comparison.pretreatments import PRETREATMENTS
from analysis.comparison.runner import Comparison, Plan
from analysis.comparison.splits import FEWEST_SAMPLES_FOR_TEST
from analysis.errors import UserError
from analysis.progress import Progress
from gui.forms import SettingsForm
from gui.jobs import Job
from gui.modeling.compare_choices import Options, TickList, popup_button
from gui.modeling.compare_map import HeatMap
from gui.modeling.data_choice import DataChoice
from gui.plots.chart_plot import ChartPlot
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.widgets import ComboBox, OrEmpty, ask_save_path, button, column, holding, label, row, tip_text
from gui.workspace import Workspace
from projects.comparing import prepare_comparison, run_comparison, save_candidate
from projects.models import model_label

ADVICE = (
    "Choose a property and press Compare.\nEvery pre-treatment is tried with every model, quick ones first. "
    "A run that was stopped goes on where it left off."
)
TOPS = {"Top 10": 10, "Top 25": 25, "All rows": 1_000_000}


class ComparePage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._job: Job | None = None
        self._comparison: Comparison | None = None
        self.leaderboard: Leaderboard | None = None
        # Until the user picks a row, the selection follows the winner.
        self._picked: Candidate | None = None

        self.data = DataChoice(workspace)
        self.pretreatments = TickList("Pre-treatments", PRETREATMENTS, PRETREATMENTS, "pretreatments")
        titles = {name: "" if " " in name else regressor.title for name, regressor in models().items()}
        self.models = TickList("Models", titles, STANDARD_MODELS, "models")
        self.keeps_test_set = QCheckBox("Keep a test set")
        self.keeps_test_set.setChecked(True)
        self.keeps_test_set.setToolTip(
            tip_text(f"From {FEWEST_SAMPLES_FOR_TEST} samples on, a fifth are kept back to test the winner.")
        )
        self.options = SettingsForm(Options(), choices={"group_by": [""]})
        self.options.setMinimumWidth(320)
        options_button = popup_button("Options", self.options, "options")
        options_button.menu().aboutToShow.connect(self._offer_fields)
        self.start_button = button("Compare", self._start_or_stop, primary=True, name="compare")

        self.rank_by, self.top = ComboBox("rank-by", 9), ComboBox("top", 7)
        self.rank_by.set_choices({title: name for name, title in CRITERIA.items()})
        self.top.set_choices(dict(TOPS))
        self.export_button = button("Export table…", self._ask_to_export, tip="Every row and statistic.")
        self.save_button = button("Save as model", self._save, name="save-row")
        self.table = TableView("leaderboard")
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.selection, self.verdict = label(wrap=True), label(wrap=True)
        self.spread, self.heat_map = ChartPlot(), HeatMap()
        self._lay_out(options_button)

        self.rank_by.currentIndexChanged.connect(self._rank_again)
        self.top.currentIndexChanged.connect(self._rank_again)
        self.table.rows_selected.connect(self._row_selected)
        self.heat_map.clicked.connect(self._pick)
        workspace.project_opened.connect(self._clear)

    def _lay_out(self, options_button: QWidget) -> None:
        tools = row(label("Rank by"), self.rank_by, self.top, None, self.export_button)
        chosen = row((self.selection, 1), self.save_button)
        self.table.horizontalHeader().setStretchLastSection(True)
        ranks = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        ranks.addWidget(holding(column(tools, (self.table, 1), chosen)))
        ranks.addWidget(self.spread)
        ranks.setSizes([320, 195])
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(ranks)
        splitter.addWidget(self.heat_map)
        splitter.setSizes([645, 335])
        self.results = OrEmpty(holding(column((splitter, 1), self.verdict)), ADVICE)
        choices = self.pretreatments.opener, self.models.opener, self.keeps_test_set, options_button
        self.setLayout(
            column(row(self.data, None), row(*choices, None, self.start_button), (self.results, 1), margin=8)
        )

    @property
    def ranking(self) -> Ranking:
        return Ranking(by=self.rank_by.currentData(), top=self.top.currentData())

    @property
    def selected(self) -> Row | None:
        ranked = self.leaderboard.ranked(self.ranking) if self.leaderboard else []
        return next((each for each in ranked if self._picked in (None, each.candidate)), None)

    def _offer_fields(self) -> None:
        fields = {name for sample in self._workspace.project.samples for name in sample.fields}
        self.options.set_choices("group_by", ["", *sorted(fields)])

    def _clear(self) -> None:
        self._comparison = self.leaderboard = self._picked = None
        self.results.set_advice(ADVICE)

    def _start_or_stop(self) -> None:
        if self._job:
            self._job.cancel()
            return
        with self._workspace.reporting():
            if self.options.error or not self.data.property_name:
                raise UserError(
                    self.options.error or "Add a property and its values in the Samples tab first."
                )
            plan = Plan(
                pretreatments=self.pretreatments.ticked,
                models=self.models.ticked,
                keeps_test_set=self.keeps_test_set.isChecked(),
                where=self.data.where,
                group_by=self.options.value.group_by,
                seed=self.options.value.seed,
            )
            self._run(partial(prepare_comparison, self._workspace.project, self.data.property_name, plan))

    def _run(self, prepare: Callable[[], Comparison]) -> None:
        jobs, project = self._workspace.jobs, self._workspace.project
        ranking, scheduler = self.ranking, self.options.value.scheduler.strip()

        newest: deque[tuple[Comparison, Leaderboard]] = deque(maxlen=1)

        def show() -> None:
            """Leaderboards that arrive in a burst are drawn once."""
            if newest and project is self._workspace.project:
                comparison, self.leaderboard = newest.pop()
                if comparison is not self._comparison:
                    self._comparison, self._picked = comparison, None
                self._refresh()

        def work(progress: Progress) -> None:
            progress(0, "Reading the scans")
            comparison = prepare()

            def post(leaderboard: Leaderboard) -> None:
                leaderboard.ranked(ranking)  # Works out the rows' means off the GUI thread.
                newest.append((comparison, leaderboard))
                jobs.post(show)

            post(comparison.leaderboard)
            run_comparison(comparison, ranking, progress, post, scheduler)

        def ended() -> None:
            self._job = None
            self.start_button.setText("Compare")
            if self.leaderboard and not self.leaderboard.is_whole:
                self._refresh()
            elif not job.is_cancelled and self.ranking != ranking:
                self._rank_again()

        self._job = job = jobs.start("Comparing", work, on_end=ended)
        self.start_button.setText("Stop")

    def _rank_again(self) -> None:
        """New leaders may lack their cross-validation, and a new winner its test."""
        self._refresh()
        if (
            (comparison := self._comparison)
            and self.leaderboard
            and self.leaderboard.is_whole
            and not self._job
        ):
            self._run(lambda: comparison)

    def _refresh(self) -> None:
        if not (self._comparison and self.leaderboard):
            return
        ranking, dataset = self.ranking, self._comparison.dataset
        table = self.leaderboard.table(ranking, dataset.unit)
        self.results.set_advice("")
        scrolled = self.table.verticalScrollBar().value()
        self.table.show_table(table)
        self.spread.show_chart(self.leaderboard.spread_chart(ranking, dataset.unit))
        rank_step = 1 + min(ranking.top, len(self.leaderboard.rows)) // 15
        self.spread.item.getAxis("bottom").setTickSpacing(rank_step, rank_step)
        self.heat_map.set_texts(dataset.property)
        self.heat_map.show_leaderboard(self.leaderboard, ranking, dataset.unit)
        resume = "" if self._job or self.leaderboard.is_whole else "Press Compare to go on."
        self.verdict.setText(" ".join([f"{table.title}.", table.caption, resume, *dataset.notes]))
        self._pick(self._picked)
        self.table.verticalScrollBar().setValue(scrolled)

    def _row_selected(self, rows: list[int]) -> None:
        if rows and self.leaderboard:
            self._pick(self.leaderboard.shown(self.ranking)[rows[0]].candidate)

    def _pick(self, candidate: Candidate | None) -> None:
        self._picked = candidate
        chosen = self.selected
        shown = self.leaderboard.shown(self.ranking) if self.leaderboard else []
        with QSignalBlocker(self.table):
            if chosen in shown:
                self.table.select_row(shown.index(chosen))
            else:
                self.table.clearSelection()
        self.heat_map.select(chosen.candidate if chosen else candidate)
        self.save_button.setEnabled(bool(chosen and not chosen.failure))
        self.export_button.setEnabled(bool(shown))
        self.selection.setText(
            _describe(chosen) if chosen else f"{candidate.name} has not run yet." if candidate else ""
        )

    def _ask_to_export(self) -> None:
        ask_save_path(self, "Export the comparison", TABLE_FILTERS, self.export, "comparison")

    def export(self, path: Path) -> None:
        leaderboard, ranking = self.leaderboard, self.ranking
        assert leaderboard

        def work(progress: Progress) -> None:
            from projects.tables import write_table

            write_table(path, leaderboard.full_table(ranking), progress=progress)

        self._workspace.jobs.start("Exporting", work, lambda _: self._workspace.notify(f"Wrote {path}."))

    def _save(self) -> None:
        if (chosen := self.selected) and self._comparison:
            self._workspace.jobs.start(
                f"Saving {chosen.candidate.name}",
                partial(save_candidate, self._workspace.project, self._comparison, chosen.candidate, ""),
                lambda saved: self._workspace.notify(f"Saved the model {model_label(saved)}."),
                key=chosen.candidate,
            )


def _describe(chosen: Row) -> str:
    name = chosen.candidate.name
    if chosen.failure:
        return f"{name} failed: {chosen.failure}"
    errors = ", ".join(map(cell_text, chosen.spread("rmse")))
    meaning = PRETREATMENTS[chosen.candidate.pretreatment]
    return f"{name} ({meaning.lower()})\nRMSE in each split: {errors}. {chosen.remark}"
