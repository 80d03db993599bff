"""Shows what a set of files holds, and asks what they leave open, before anything changes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from analysis.charts import Table
from analysis.progress import Progress
from analysis.spectra import AxisUnit, Quantity, Spectra
from gui.plots.spectra_plot import SpectraPlot, rows_to_draw
from gui.plots.table_view import TableView
from gui.samples.preview_dialog import PreviewDialog
from gui.widgets import OrEmpty, column, holding, label, row, set_role, tip_text
from gui.workspace import Workspace
from projects.formats import Batch, ReadOptions, read_files
from projects.formats.replicates import BARE, MARKED, NO_GROUPING
from projects.importing import ImportPlan, import_reading, known_ids, plan_import

AS_STATED = "From the file"
AUTOMATIC = "Automatic"
_TITLES = {"quantity": "Quantity", "axis_unit": "Axis", "scale": "Scale"}


def _some_spectra(batches: list[Batch]) -> Spectra:
    rows = [values for batch in batches for values in batch.spectra.values]
    first = batches[0].spectra
    return Spectra(np.array([rows[at] for at in rows_to_draw(len(rows))]), first.axis, first.quantity)


class ImportDialog(PreviewDialog):
    found_lab_table = Signal(object)

    def __init__(self, workspace: Workspace, parent: QWidget, paths: Sequence[Path]) -> None:
        super().__init__(workspace, parent, "Import spectra", "Import")
        self._paths = list(paths)
        self._plan: ImportPlan | None = None
        self._kinds: list[Spectra] = []
        quantities = (Quantity.REFLECTANCE, Quantity.ABSORBANCE, Quantity.TRANSMITTANCE)
        choices: dict[str, dict[str, object]] = {
            "quantity": {one.capitalize(): one.value for one in quantities},
            "axis_unit": {one.symbol: one.value for one in (AxisUnit.NM, AxisUnit.WAVENUMBER)},
            "scale": {"Fraction": "fraction", "Percent": "percent"},
        }
        self.answers = {name: self.choice(name, {AS_STATED: None, **choices[name]}) for name in _TITLES}
        self._titles = {name: label(title) for name, title in _TITLES.items()}
        patterns = (AUTOMATIC, NO_GROUPING, *BARE, MARKED[0])
        self.pattern = self.choice("pattern", dict.fromkeys(patterns), 14)
        self.pattern.setEditable(True)
        self.pattern.setCompleter(None)  # type: ignore[arg-type]
        self.pattern.setToolTip(
            tip_text("In a file's name, {id} is the sample, {n} a number, {a} a letter, and * anything.")
        )
        self.pattern.editTextChanged.connect(lambda: self.refresh())
        self.plot = SpectraPlot()
        self.kinds, self.names = TableView("kinds"), TableView("names")
        self.kinds.setMaximumHeight(125)
        self.kinds.horizontalHeader().setStretchLastSection(True)
        self.kinds.rows_selected.connect(
            lambda rows: self.plot.show_spectra(self._kinds[rows[0]] if rows else None)
        )
        self.names.setFixedWidth(330)
        self.names.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._found = OrEmpty(holding(column(self.kinds, (row((self.plot, 1), self.names), 1))), "Reading…")
        self.notes.setFixedHeight(110)
        questions = [part for name in _TITLES for part in (self._titles[name], self.answers[name])]
        self.lay_out(row(*questions, None, label("Replicates"), self.pattern), (self._found, 1), self.notes)
        self.resize(980, 620)
        self.refresh()

    def refresh(self) -> None:
        quantity, unit, scale = (box.currentData() for box in self.answers.values())
        pattern = self.pattern.currentText().strip()
        options = ReadOptions(
            quantity and Quantity(quantity),
            unit and AxisUnit(unit),
            scale,
            None if pattern in ("", AUTOMATIC) else pattern,
        )
        project, paths = self.project, self._paths

        def work(progress: Progress) -> tuple[ImportPlan, Table, Table, list[Spectra]]:
            plan = plan_import(project, read_files(paths, options, progress, known_ids(project)))
            labels = [one for batch in plan.reading.batches for one in batch.labels]
            names = Table("Names", ("Name", "Sample ID"), tuple((one.name, one.sample_id) for one in labels))
            return plan, plan.preview(), names, [_some_spectra(batches) for batches in plan.kinds().values()]

        self.preview("Reading…", work, lambda result: self._show(*result))

    def _show(self, plan: ImportPlan, kinds: Table, names: Table, spectra: list[Spectra]) -> None:
        self._plan, self._kinds, reading = plan, spectra, plan.reading
        if len(reading.other_tables) == len(reading.refused) == 1 and not reading.batches:
            self.reject()
            self.found_lab_table.emit(reading.other_tables[0])
            return
        self.kinds.show_table(kinds)
        for at in (0, len(kinds.headers) - 1):  # Long names must not push the rest out of view.
            self.kinds.setColumnWidth(at, min(self.kinds.columnWidth(at), 150))
        self.names.show_table(names)
        if spectra:
            self.kinds.select_row(0)
        self.show_notes(
            [f"Not imported: {text}" for text in reading.refused]
            + [f"{place}, {sample_id}: {what}" for place, sample_id, what in plan.problems]
            + plan.notes
        )
        for name, title in self._titles.items():
            set_role(title, "check" if name in reading.questions else "")
        asked = " and ".join(title.lower() for name, title in _TITLES.items() if name in reading.questions)
        nothing = (
            f"The {asked} is not stated. Choose it above."
            if asked
            else "Nothing here can be read as spectra."
        )
        self._found.set_advice("" if spectra else nothing)
        question = f" Some files do not state their {asked}: choose it above." if asked else ""
        role = "check" if spectra and (reading.refused or plan.problems) else ""
        self.show_status(plan.summary() + question if spectra else "", bool(spectra), role)

    def reject(self) -> None:
        if self.isEnabled():  # Once confirmed, the import goes through.
            super().reject()

    def act(self) -> None:
        assert self._plan is not None
        workspace, project, reading = self.workspace, self.project, self._plan.reading

        def imported(plan: ImportPlan) -> None:
            workspace.notify(f"Imported {plan.summary()}")
            if len(reading.other_tables) == 1:
                self.found_lab_table.emit(reading.other_tables[0])

        self.show_status("Importing…", can_go=False)
        self.setEnabled(False)
        workspace.jobs.start(
            "", lambda progress: import_reading(project, reading), imported, on_end=self.accept
        )
