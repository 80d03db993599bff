"""Validates a saved model on new reference values, and offers the corrections that are justified."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from analysis.charts import Exhibit, Table
from analysis.progress import Progress
from gui.dialogs import Dialog
from gui.modeling.data_choice import DataChoice
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import ComboBox, OrEmpty, button, column, holding, label, row, set_role, tip_text
from gui.workspace import Workspace
from gui.writing import ask_to_write
from projects import validation_exhibits as exhibits
from projects.models import model_label
from projects.records import SavedModel
from projects.tables import parse_number
from projects.validating import Correction, Validation, correct, validate


class ValidationDialog(Dialog):
    def __init__(self, workspace: Workspace, saved: SavedModel, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, f"Validate {model_label(saved)}")
        self._saved = saved
        self.validation: Validation | None = None
        self.data = DataChoice(workspace)
        for part in (self.data.properties, self.data.findChild(QLabel)):  # The model settles the property.
            part.hide()  # type: ignore[union-attr]
        self.only = QLineEdit(placeholderText="All new samples, or such as batch=7")
        self.only.setMinimumWidth(230)
        self.field = ComboBox("residuals-by", 10)
        self.lab_error = QLineEdit(placeholderText="optional")
        self.lab_error.setMaximumWidth(80)
        self.conclusion, self._notes = label("", wrap=True, name="conclusion"), label("", "quiet", wrap=True)
        self.statistics, self.exhibits = TableView("statistics"), ExhibitsView(workspace)
        self.corrections = {
            kind: button(f"Correct the {kind}", partial(self._correct, kind), name=kind)
            for kind in Correction
        }
        self.report = button("Report…", self._ask_for_report, name="report")
        left = column((self.statistics, 1), self._notes)
        self.content = OrEmpty(holding(column(self.conclusion, (row((left, 1), (self.exhibits, 1)), 1))))
        views = (label("Residuals by"), self.field, label("Lab's own error"), self.lab_error)
        top = row(label("Samples"), self.only, self.data, None, *views)
        bottom = row(*self.corrections.values(), None, self.report, button("Close", self.reject))
        self.setLayout(column(top, (self.content, 1), self.message, bottom, margin=12))
        self.resize(1040, 600)
        self.data.changed.connect(self._validate)
        self.only.editingFinished.connect(self._narrow)
        self.field.currentIndexChanged.connect(self._show_exhibits)
        self.lab_error.textChanged.connect(self._show_exhibits)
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

    def _validate(self) -> None:
        pairs = [term.partition("=") for term in self.only.text().split(";") if term.strip()]
        where = self.data.where | {name.strip(): value.strip() for name, _, value in pairs}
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
        set_role(self.conclusion, "ok" if validation.statistics.passes else "check")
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
        field, lab_error = self.field.currentData(), parse_number(self.lab_error.text())
        turns_to_field = field and self.sender() is self.field

        def work(progress: Progress) -> tuple[Table, list[Exhibit], list[str]]:
            fields = list(validation.fields())
            by_field = [exhibits.residuals_by(validation, field)] if field in fields else []
            shown = [
                *exhibits.validation_charts(validation, field if by_field else ""),
                exhibits.samples_table(validation),
            ]
            return exhibits.statistics_table(validation, lab_error), shown + by_field, fields

        def show(found: tuple[Table, list[Exhibit], list[str]]) -> None:
            table, shown, fields = found
            self.field.set_choices({"(nothing)": ""} | {name: name for name in fields})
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
            self.workspace.notify(f"Saved {model_label(new)}. Judge it on other samples than these.")
            self.accept()

        self.run("", lambda progress: correct(project, validation, kind), saved, busy=self.corrections[kind])

    def _ask_for_report(self) -> None:
        project, saved, validation = self.project, self._saved, self.validation

        def write(path: Path, progress: Progress) -> None:
            from projects.reports.calibration import write_calibration_report

            write_calibration_report(project, saved, path, progress, validation)

        ask_to_write(self.workspace, self, "Calibration report", "PDF (*.pdf)", model_label(saved), write)
