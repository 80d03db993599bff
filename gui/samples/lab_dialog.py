"""Shows a lab table's unmatched and conflicting rows before its values join the samples."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from analysis.progress import Progress
from gui.plots.table_view import TableView
from gui.samples.preview_dialog import PreviewDialog
from gui.widgets import OrEmpty, label, row
from gui.workspace import Workspace
from projects.importing import known_ids, problem_table
from projects.lab_tables import LabOptions, LabPlan, LabTable, import_lab, lab_table, plan_lab
from projects.tables import TextTable, read_table
from projects.tables.reader import printable


class LabDialog(PreviewDialog):
    def __init__(self, workspace: Workspace, parent: QWidget, path: Path) -> None:
        super().__init__(workspace, parent, f"Import lab values from {printable(path.name)}", "Import")
        self._path = path
        self._lab: LabTable | None = None
        self.id_column = self.choice("id_column", {"Automatic": ""}, 16)
        self.sheet, self._sheet_title = self.choice("sheet", {"": ""}), label("Sheet")
        self.overwrite = QCheckBox("Replace values that differ")
        self.average = QCheckBox("Average duplicates")
        self.add_unmatched = QCheckBox("Add unmatched rows as new samples")
        for box in (self.overwrite, self.average, self.add_unmatched):
            box.toggled.connect(lambda: self.refresh())
        self.problems = TableView("problems")
        self.problems.horizontalHeader().setStretchLastSection(True)
        self._found = OrEmpty(self.problems, "Reading…")
        self.notes.setFixedHeight(110)
        self.lay_out(
            row(label("Sample IDs are in"), self.id_column, self._sheet_title, self.sheet, None),
            label("Rows that need a look", "heading"),
            (self._found, 1),
            row(self.overwrite, self.average, self.add_unmatched, None),
            self.notes,
        )
        self.sheet.hide()
        self._sheet_title.hide()
        self.resize(820, 560)
        self.refresh()

    def _options(self) -> LabOptions:
        return LabOptions(
            self.overwrite.isChecked(), self.average.isChecked(), self.add_unmatched.isChecked()
        )

    def refresh(self) -> None:
        path, sheet = self._path, self.sheet.currentData()
        self.preview("Reading…", lambda progress: read_table(path, sheet), self._match)

    def _match(self, table: TextTable) -> None:
        """The columns are offered first, since matching may fail until the user has chosen one."""
        self.id_column.set_choices({"Automatic": ""} | {header: header for header in table.headers if header})
        if table.other_sheets and self.sheet.isHidden():
            self.sheet.set_choices({name: name for name in (table.sheet, *table.other_sheets)})
            self.sheet.show()
            self._sheet_title.show()
        project, path, options, id_column = (
            self.project,
            self._path,
            self._options(),
            self.id_column.currentData(),
        )

        def work(progress: Progress) -> tuple[LabTable, LabPlan]:
            lab = lab_table(path, table, known_ids(project), id_column)
            return lab, plan_lab(project, lab, options)

        self.preview("Reading…", work, lambda result: self._show(*result))

    def _show(self, lab: LabTable, plan: LabPlan) -> None:
        self._lab = lab
        self.problems.show_table(problem_table(plan.problems))
        self._found.set_advice("" if plan.problems else "None: every row matches a sample.")
        self.show_notes(plan.notes)
        self.show_status(
            plan.summary(), bool(plan.matched), "check" if plan.unmatched or plan.conflicts else ""
        )

    def fail(self, text: str) -> None:
        super().fail(text)
        self._found.set_advice("The table could not be joined to the samples.")
        self.show_notes([])

    def act(self) -> None:
        workspace, project, lab, options = self.workspace, self.project, self._lab, self._options()
        assert lab is not None
        workspace.jobs.start(
            "",
            lambda progress: import_lab(project, lab, options),
            lambda plan: workspace.notify(f"Imported {plan.summary()}"),
        )
        self.accept()
