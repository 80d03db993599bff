"""Validates a saved model on new reference values, and offers the corrections that are justified."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from analysis.charts import Exhibit, Table, with_unit
from analysis.progress import Progress
from gui.dialogs import Dialog
from gui.modeling.data_choice import ScanChoice
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import ComboBox, OrEmpty, button, column, holding, label, row, set_role, tip_text
from gui.workspace import Workspace
from gui.writing import PDF_FILTER, ask_to_write
from projects import validation_exhibits as exhibits
from projects.models import model_label
from projects.records import SavedModel
from projects.samples.columns import lab_error, set_lab_error
from projects.tables import parse_number
from projects.validating import Correction, Validation, correct, validate

NO_FIELD = {"(nothing)": ""}
LAB_ERROR_HELP = "The standard error of the reference method, from its duplicates. The project keeps it."


class ValidationDialog(Dialog):
    def __init__(self, workspace: Workspace, saved: SavedModel, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, f"Validate {model_label(saved)}")
        self._saved = saved
        self.validation: Validation | None = None
        self.scans = ScanChoice(workspace, "(the model's)")
        self.only = QLineEdit(placeholderText="all new ones, or such as batch=7")
        self.only.setMinimumWidth(240)
        self.field = ComboBox("residuals-by", 10)
        self.field.set_choices(NO_FIELD)
        known = lab_error(self.project, saved.property)
        self.lab_error = QLineEdit("" if known is None else f"{known:g}", placeholderText="optional")
        self.lab_error.setObjectName("lab-error")
        self.lab_error.setToolTip(tip_text(LAB_ERROR_HELP))
        self.lab_error.setMaximumWidth(80)
        self.conclusion, self._notes = label("", wrap=True, name="conclusion"), label("", "quiet", wrap=True)
        self.statistics, self.exhibits = TableView("statistics"), ExhibitsView(workspace)
        self.corrections = {
            kind: button(f"Correct the {kind}", partial(self._correct, kind), name=kind)
            for kind in Correction
        }
        self.report = button("Report…", self._ask_for_report, name="report")
        self.statistics.horizontalHeader().setStretchLastSection(True)
        self._title = label("", "heading")
        left = column(self._title, (self.statistics, 1), self._notes)
        self.content = OrEmpty(holding(column(self.conclusion, (row((left, 1), (self.exhibits, 1)), 1))))
        error_title = label(with_unit("Lab's own error", saved.unit))
        views = (label("Residuals by"), self.field, error_title, self.lab_error)
        top = column(row(label("Samples"), self.only, None, *views), self.scans)
        top.setSpacing(0)
        bottom = row(*self.corrections.values(), None, self.report, button("Close", self.reject))
        self.setLayout(column(top, (self.content, 1), self.message, bottom, margin=12))
        self.resize(1040, 600)
        self.scans.changed.connect(self._validate)
        self.only.editingFinished.connect(self._narrow)
        self.field.currentIndexChanged.connect(self._show_exhibits)
        self.lab_error.editingFinished.connect(self._keep_lab_error)
        self._advise("Validating…")

    def _advise(self, advice: str) -> None:
        self.validation = None
        self.content.set_advice(advice)
        for each in (*self.corrections.values(), self.report):
            each.setEnabled(False)

    def _narrow(self) -> None:
        if self.only.isModified():
            self.only.setModified(False)
            self._validate()

    def _keep_lab_error(self) -> None:
        if not self.lab_error.isModified():
            return
        self.lab_error.setModified(False)
        text = self.lab_error.text().strip()
        error = (parse_number(text) or 0) if text else None
        keep = partial(set_lab_error, self.project, self._saved.property, error)
        self.run("", lambda progress: keep(), lambda _: self._validate(), busy=self.lab_error)

    def _validate(self) -> None:
        pairs = [term.partition("=") for term in self.only.text().split(";") if term.strip()]
        where = self.scans.where | {name.strip(): value.strip() for name, _, value in pairs}
        self._advise("Validating…")
        self.run(
            "Validating",
            partial(validate, self.project, self._saved, where),
            self._show,
            on_error=self._advise,
        )

    def _show(self, validation: Validation) -> None:
        self.validation = validation
        self.conclusion.setText(exhibits.conclusion(validation))
        set_role(
            self.conclusion, "ok" if validation.statistics.passes and not validation.is_small else "check"
        )
        for kind, each in self.corrections.items():
            objection = validation.objection(kind)
            each.setEnabled(not objection)
            each.setToolTip(
                tip_text(objection or "Saves a new version. Its results keep the uncorrected value.")
            )
        self.report.setEnabled(True)
        self._show_exhibits()

    def _show_exhibits(self) -> None:
        if not (validation := self.validation):
            return
        field = self.field.currentData()
        turns_to_field = field and self.sender() is self.field

        def work(progress: Progress) -> tuple[Table, tuple[Exhibit, ...], list[str]]:
            fields = list(validation.fields())
            shown = exhibits.validation_exhibits(validation, field if field in fields else "")
            return exhibits.statistics_table(validation), shown, fields

        def show(found: tuple[Table, tuple[Exhibit, ...], list[str]]) -> None:
            table, shown, fields = found
            self.field.set_choices(NO_FIELD | {name: name for name in fields})
            self._title.setText(table.title)
            self.statistics.show_table(table)
            self._notes.setText(" ".join([table.caption, *validation.notes]))
            self.exhibits.show_exhibits(shown)
            if turns_to_field:
                self.exhibits.choice.setCurrentText(shown[-1].title)
            self.content.set_advice("")

        self.run("", work, show)

    def _correct(self, kind: Correction) -> None:
        project, validation = self.project, self.validation
        assert validation

        def saved(new: SavedModel) -> None:
            self.workspace.notify(exhibits.corrected_text(new, self._saved))
            self.accept()

        self.run("", lambda progress: correct(project, validation, kind), saved, busy=self.corrections[kind])

    def _ask_for_report(self) -> None:
        project, saved, validation, field = (
            self.project,
            self._saved,
            self.validation,
            self.field.currentData(),
        )

        def write(path: Path, progress: Progress) -> None:
            from projects.reports.calibration import write_calibration_report

            write_calibration_report(project, saved, path, progress, validation, field)

        ask_to_write(
            self.workspace, self, "Calibration report", PDF_FILTER, f"{saved.name} calibration", write
        )
