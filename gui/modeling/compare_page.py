"""Runs a comparison of pre-treatments and models, and shows its leaderboard as it fills."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from analysis.comparison.candidates import STANDARD_MODELS, models
from analysis.comparison.leaderboard import Leaderboard
from analysis.comparison.pretreatments import PRETREATMENTS
from analysis.comparison.runner import Comparison, Plan
from analysis.errors import UserError
from analysis.progress import Progress
from gui.forms import SettingsForm
from gui.modeling.compare_choices import Options, TickList
from gui.modeling.controls import RunButton, popup_button
from gui.modeling.data_choice import DataChoice
from gui.modeling.leaderboard_view import LeaderboardView
from gui.widgets import OrEmpty, column
from gui.workspace import Workspace
from projects.comparing import prepare_comparison, run_comparison

ADVICE = (
    "Choose a property and press Compare.\n\nEvery pre-treatment is tried with every model, quick ones "
    "first. A run that was stopped goes on where it left off."
)
OPTIONS_WIDTH_PX = 320


class ComparePage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.pretreatments = TickList("Pre-treatments", PRETREATMENTS, PRETREATMENTS, "pretreatments")
        titles = {name: "" if " " in name else regressor.title for name, regressor in models().items()}
        self.models = TickList("Models", titles, STANDARD_MODELS, "models")
        self.options = SettingsForm(Options(), choices={"group_by": [""]})
        self.options.setMinimumWidth(OPTIONS_WIDTH_PX)
        self.start_button = RunButton(workspace, "Compare", "compare", self._compare)
        lists = (
            self.pretreatments.opener,
            self.models.opener,
            popup_button("Options", self.options, "options"),
        )
        self.data = DataChoice(workspace, *lists, None, self.start_button)
        self.view = LeaderboardView(workspace)
        self.results = OrEmpty(self.view, ADVICE)
        self.setLayout(column(self.data, (self.results, 1), margin=8))
        self.data.scans.fields_found.connect(self._offer_fields)
        self.view.ranking_changed.connect(self._rank_again)
        workspace.project_opened.connect(self._forget)

    def _offer_fields(self, names: list[str]) -> None:
        self.options.set_choices("group_by", ["", *names])

    def _forget(self) -> None:
        self.view.clear()
        self.options.set_value(self.options.value.changed(group_by=""))
        self.results.set_advice(ADVICE)

    def _compare(self) -> None:
        if self.options.error:
            raise UserError(self.options.error)
        name, options = self.data.required_property(), self.options.value
        plan = Plan(
            pretreatments=self.pretreatments.ticked,
            models=self.models.ticked,
            keeps_test_set=options.keeps_test_set,
            where=self.data.where,
            group_by=options.group_by,
            seed=options.seed,
        )
        self._run(partial(prepare_comparison, self._workspace.project, name, plan))

    def _run(self, prepare: Callable[[], Comparison]) -> None:
        jobs, project, view = self._workspace.jobs, self._workspace.project, self.view
        ranking, scheduler = view.ranking, self.options.value.scheduler.strip()
        newest: deque[tuple[Comparison, Leaderboard]] = deque(maxlen=1)

        def show() -> None:
            """Leaderboards that arrive in a burst are drawn once."""
            if newest and project is self._workspace.project:
                self.results.set_advice("")
                view.show_leaderboard(*newest.pop())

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
            if view.leaderboard and not view.leaderboard.is_whole:
                view.verdict.setText(f"{view.verdict.text()} Press Compare to go on.")
            elif job and not job.is_cancelled and view.ranking != ranking:
                self._rank_again()

        self.start_button.start("Comparing", work, None, ended)
        job = self.start_button.job

    def _rank_again(self) -> None:
        """New leaders may lack their cross-validation, and a new winner its test."""
        comparison, leaderboard = self.view.comparison, self.view.leaderboard
        if comparison and leaderboard and leaderboard.is_whole and not self.start_button.job:
            self._run(lambda: comparison)
