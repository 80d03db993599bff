"""Chooses samples for wet chemistry."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from gui.dialogs import Dialog
from gui.modeling.data_choice import DataChoice
from gui.plots.chart_plot import ChartPlot
from gui.plots.table_view import TableView
from gui.widgets import OrEmpty, ask_open_paths, button, column, holding, label, menu_text, row
from gui.workspace import Workspace
from projects.samples.choosing import SENT_FIELD, LabChoice, choose_for_lab, mark_as_sent
from projects.wording import counted

DEFAULT_COUNT, LARGEST_COUNT = 20, 10_000


class ChoiceDialog(Dialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, "Choose samples for wet chemistry")
        self.choice: LabChoice | None = None
        self._library: Path | None = None
        self.count = QSpinBox(minimum=1, maximum=LARGEST_COUNT, value=DEFAULT_COUNT)
        self.count.setKeyboardTracking(False)
        tip = "Another project, whose samples the calibration also has."
        self._library_button = button("Library…", self._ask_library, tip=tip)
        self.table, self.plot = TableView("chosen"), ChartPlot(workspace)
        self._caption = label("", "quiet", wrap=True)
        self.content = OrEmpty(holding(column((row((self.table, 2), (self.plot, 3)), 1), self._caption)))
        self.save = button("Save list…", self.table.ask_to_save)
        tip = f"Notes it in the field {SENT_FIELD}, so that the next choice counts them as covered."
        self.ok = button("Mark as sent", self._mark, primary=True, tip=tip, name="ok")
        self.data = DataChoice(workspace, label("How many"), self.count, None, self._library_button)
        self.table.horizontalHeader().setStretchLastSection(True)
        bottom = row(self.save, None, self.ok, button("Close", self.reject))
        self.setLayout(column(self.data, (self.content, 1), self.message, bottom, margin=12))
        self.resize(960, 580)
        self.data.changed.connect(self._choose)
        self.count.valueChanged.connect(self._choose)
        self.table.rows_selected.connect(self._pick)
        self._advise("Choosing…")

    def _ask_library(self) -> None:
        def use(paths: list[Path]) -> None:
            self._library = paths[0]
            self._library_button.setText(menu_text(f"Library: {paths[0].name}"))
            self._choose()

        ask_open_paths(self, "The calibration's library", "Loamlight projects (*.h5)", use)

    def _advise(self, advice: str) -> None:
        self.content.set_advice(advice)
        self.save.setEnabled(not advice)
        self.ok.setEnabled(not advice)

    def _choose(self) -> None:
        arguments = (
            self.project,
            self.data.property_name,
            self.count.value(),
            self.data.where,
            self._library,
        )
        self._advise("Choosing…")
        work = partial(choose_for_lab, *arguments)
        self.run("Choosing samples", work, self._show, on_error=self._advise)

    def _show(self, choice: LabChoice) -> None:
        self.choice = choice
        self.table.show_table(choice.table)
        self.plot.show_chart(choice.chart)
        self._caption.setText(" ".join([choice.table.caption, *choice.notes]))
        self._advise("")

    def _pick(self, rows: list[int]) -> None:
        if self.choice:
            self.workspace.pick(self.choice.samples[at].uuid for at in rows)

    def _mark(self) -> None:
        project, choice = self.project, self.choice
        assert choice

        def marked(outcome: None) -> None:
            self.workspace.pick(sample.uuid for sample in choice.samples)
            self.workspace.notify(
                f"{counted(len(choice.samples), 'sample')} marked in the field {SENT_FIELD}."
            )
            self.accept()

        self.run("", lambda progress: mark_as_sent(project, choice), marked, busy=self.ok)
