"""Shows what merging another project would do, and asks about each conflict."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from analysis.charts import Table
from analysis.progress import Progress
from gui.dialogs import Dialog
from gui.plots.table_view import TableView
from gui.widgets import OrEmpty, button, column, holding, label, row
from gui.workspace import Workspace
from projects.merging import Choice, Conflict, MergePlan, merge, plan_merge
from projects.store import Project
from projects.wording import counted

WORDS = {
    Choice.OURS: "Keep this project's",
    Choice.THEIRS: "Take the other's",
    Choice.BOTH: "Two different soils",
}
MOST_NOTES = 5


class MergeDialog(Dialog):
    def __init__(self, workspace: Workspace, path: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, f"Merge {path.name} into this project")
        self._other: Project | None = None
        self._plan = MergePlan()
        self._choices: dict[str, Choice] = {}
        self._conflict_of_row: list[Conflict] = []
        self.summary, self._notes = label("Comparing…", "heading", wrap=True), label("", wrap=True)
        self.conflicts, self.updates = TableView("conflicts"), TableView("updates")
        for table in (self.conflicts, self.updates):
            table.horizontalHeader().setStretchLastSection(True)
        self.settle = {
            choice: button(words, partial(self._settle, choice), name=choice)
            for choice, words in WORDS.items()
        }
        self._scope = label("", "quiet")
        page = holding(column((self.conflicts, 1), row(self._scope, *self.settle.values(), None), margin=6))
        self._conflicts_or_none = OrEmpty(page, "Comparing…")
        self._tabs = QTabWidget()
        self._tabs.addTab(self._conflicts_or_none, "Conflicts")
        self._tabs.addTab(self.updates, "")
        self._tabs.setTabVisible(1, False)
        self.ok = button("Merge", self._merge, primary=True, name="ok")
        self.ok.setEnabled(False)
        promise = label("The other file is only read, and the merge can be undone.", "quiet")
        buttons = row(promise, None, self.ok, button("Cancel", self.reject))
        self.setLayout(column(self.summary, self._notes, (self._tabs, 1), self.message, buttons, margin=12))
        self.resize(820, 500)
        self.conflicts.rows_selected.connect(self._offer)
        project = self.project

        def work(progress: Progress) -> tuple[Project, MergePlan]:
            other = Project.open(path, read_only=True)
            return other, plan_merge(project, other, progress=progress)

        self.run(
            f"Comparing with {path.name}", work, lambda found: self._planned(*found), on_error=self._refused
        )

    def _refused(self, error: str) -> None:
        self.summary.setText("Nothing was merged.")
        self._conflicts_or_none.set_advice(error)

    def _planned(self, other: Project, plan: MergePlan) -> None:
        self._other, self._plan = other, plan
        self._conflict_of_row = [conflict for conflict in plan.conflicts for _ in conflict.differences]
        self.summary.setText(plan.summary())
        more = [f"And {len(plan.notes) - MOST_NOTES} more such notes."] * (len(plan.notes) > MOST_NOTES)
        self._notes.setText("\n".join(plan.notes[:MOST_NOTES] + more))
        self._notes.setVisible(bool(plan.notes))
        self.updates.show_table(table := plan.update_table())
        self._tabs.setTabText(1, f"{table.title} ({len(table.rows)})")
        self._tabs.setTabVisible(1, bool(table.rows))
        self._conflicts_or_none.set_advice("" if plan.conflicts else "There are no conflicts.")
        self._show_choices()

    def _open_conflicts(self) -> list[Conflict]:
        return [conflict for conflict in self._plan.conflicts if conflict.key not in self._choices]

    def _targets(self) -> list[Conflict]:
        selected = [self._conflict_of_row[at] for at in self.conflicts.selected_rows()]
        return selected or self._open_conflicts() or self._plan.conflicts

    def _offer(self) -> None:
        rest = "For the rest:" if self._choices and self._open_conflicts() else "For all:"
        self._scope.setText("For the selected:" if self.conflicts.selected_rows() else rest)
        self.settle[Choice.BOTH].setEnabled(any(conflict.can_keep_both for conflict in self._targets()))

    def _settle(self, choice: Choice) -> None:
        fitting = (each for each in self._targets() if choice is not Choice.BOTH or each.can_keep_both)
        self._choices |= {conflict.key: choice for conflict in fitting}
        self._show_choices()

    def _show_choices(self) -> None:
        table, left = self._plan.conflict_table(), len(self._open_conflicts())
        decisions = (self._choices.get(conflict.key) for conflict in self._conflict_of_row)
        rows = tuple(
            (*cells, WORDS[choice] if choice else "Not decided")
            for cells, choice in zip(table.rows, decisions, strict=True)
        )
        self.conflicts.show_table(Table(table.title, (*table.headers, "Decision"), rows))
        self._tabs.setTabText(0, f"{counted(left, 'conflict')} to settle" if left else "Conflicts")
        self.ok.setEnabled(not left and bool(self._plan.conflicts or not self._plan.is_empty))
        self._offer()

    def _merge(self) -> None:
        project, other, choices = self.project, self._other, dict(self._choices)
        assert other
        self.run(
            "Merging", lambda progress: merge(project, other, choices, progress), self._merged, busy=self.ok
        )

    def _merged(self, plan: MergePlan) -> None:
        self.workspace.notify(f"Merged. {plan.summary()}")
        self.accept()
