"""A comparison's ranks, spread and heat map. Any row can be saved as a model."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from analysis.charts import cell_text
from analysis.comparison.candidates import Candidate
from analysis.comparison.leaderboard import CRITERIA, Leaderboard, Ranking, Row
from analysis.comparison.pretreatments import PRETREATMENTS
from analysis.comparison.runner import Comparison
from analysis.progress import Progress
from gui.modeling.compare_map import HeatMap
from gui.plots.chart_plot import ChartPlot
from gui.plots.table_view import TABLE_FILTERS, TableView
from gui.widgets import ComboBox, button, column, holding, label, row
from gui.workspace import Workspace
from gui.writing import ask_to_write
from projects.comparing import save_candidate
from projects.models import model_label
from projects.tables import write_table

TOPS = {"Top 10": 10, "Top 25": 25, "All rows": 1_000_000}


class LeaderboardView(QWidget):
    ranking_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.comparison: Comparison | None = None
        self.leaderboard: Leaderboard | None = None
        # Until the user picks a row, the selection follows the winner.
        self._picked: Candidate | None = None
        self.rank_by, self.top = ComboBox("rank-by", 9), ComboBox("top", 7)
        self.rank_by.set_choices({title: name for name, title in CRITERIA.items()})
        self.top.set_choices(dict(TOPS))
        self.export_button = button(
            "Export table…", self._ask_to_export, tip="Every row and statistic.", name="export-ranks"
        )
        self.save_button = button("Save model", self._save, name="save-row")
        self.table = TableView("leaderboard")
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.selection, self.verdict = label(wrap=True), label(wrap=True)
        self.spread, self.heat_map = ChartPlot(), HeatMap()
        self._lay_out()
        for choice in (self.rank_by, self.top):
            choice.currentIndexChanged.connect(self._refresh)
            choice.currentIndexChanged.connect(self.ranking_changed)
        self.table.rows_selected.connect(self._row_selected)
        self.heat_map.clicked.connect(self._pick)

    def _lay_out(self) -> None:
        tools = row(label("Rank by"), self.rank_by, self.top, None, self.export_button)
        chosen = row((self.selection, 1), self.save_button)
        self.table.horizontalHeader().setStretchLastSection(True)
        ranks = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        ranks.addWidget(holding(column(tools, (self.table, 1), chosen)))
        ranks.addWidget(self.spread)
        ranks.setSizes([350, 195])
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(ranks)
        splitter.addWidget(self.heat_map)
        splitter.setSizes([700, 290])
        self.setLayout(column((splitter, 1), self.verdict))

    @property
    def ranking(self) -> Ranking:
        return Ranking(by=self.rank_by.currentData(), top=self.top.currentData())

    @property
    def selected(self) -> Row | None:
        ranked = self.leaderboard.ranked(self.ranking) if self.leaderboard else []
        return next((each for each in ranked if self._picked in (None, each.candidate)), None)

    def clear(self) -> None:
        self.comparison = self.leaderboard = self._picked = None

    def show_leaderboard(self, comparison: Comparison, leaderboard: Leaderboard) -> None:
        if comparison is not self.comparison:
            self._picked = None
        self.comparison, self.leaderboard = comparison, leaderboard
        self._refresh()

    def _refresh(self) -> None:
        if not (self.comparison and self.leaderboard):
            return
        ranking, dataset = self.ranking, self.comparison.dataset
        table = self.leaderboard.table(ranking, dataset.unit)
        scrolled = self.table.verticalScrollBar().value()
        self.table.show_table(table)
        self.spread.show_chart(self.leaderboard.spread_chart(ranking, dataset.unit))
        rank_step = 1 + min(ranking.top, len(self.leaderboard.rows)) // 15
        self.spread.item.getAxis("bottom").setTickSpacing(rank_step, rank_step)
        self.heat_map.set_texts(dataset.property)
        self.heat_map.show_leaderboard(self.leaderboard, ranking, dataset.unit)
        self.verdict.setText(" ".join([f"{table.title}.", table.caption, *dataset.notes]))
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
        leaderboard, ranking = self.leaderboard, self.ranking
        assert leaderboard

        def write(path: Path, progress: Progress) -> None:
            write_table(path, leaderboard.full_table(ranking), progress=progress)

        ask_to_write(self._workspace, self, "Export the comparison", TABLE_FILTERS, "comparison", write)

    def _save(self) -> None:
        if (chosen := self.selected) and self.comparison:
            self._workspace.jobs.start(
                f"Saving {chosen.candidate.name}",
                partial(save_candidate, self._workspace.project, self.comparison, chosen.candidate, ""),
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
