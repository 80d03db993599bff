"""The panel's small dialogs. Their `act` runs off the GUI thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import Field
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from analysis.charts import Table
from analysis.errors import UserError
from analysis.settings import Settings
from gui.dialogs import Dialog, FormDialog
from gui.plots.table_view import TableView
from gui.widgets import ask_open_paths, button, column, label, row
from gui.workspace import Workspace
from instrument.referencing import Certificate
from projects.acquiring.certificates import read_certificate
from projects.acquiring.worklist import add_worklist, read_worklist, tidy_id, typed_worklist
from projects.preferences import set_preference
from projects.samples.editing import required_reason

TABLE_FILES = "Tables (*.csv *.txt *.tsv *.xlsx *.xls);;All files (*)"


class _Renaming(Settings):
    right_id: str = Field("", title="Right ID")
    reason: str = Field("", title="Reason")


class _Panel(Settings):
    serial: str = Field("", title="Panel's serial number")
    date: str = Field("", title="Certificate's date")


class _Operator(Settings):
    operator: str = Field("", title="Name")


def ask_operator(parent: QWidget, workspace: Workspace, tell: Callable[[str], object]) -> None:
    project = workspace.project

    def act(got: _Operator) -> None:
        if not got.operator:
            raise UserError("Type the name of whoever is measuring.")
        project.operator = got.operator

    def chosen() -> None:
        set_preference("operator", project.operator)
        tell(f"The operator is {project.operator}.")

    intro = "Who is measuring? The name is stored with every scan, result and edit."
    dialog = FormDialog(
        parent, workspace, "Operator", intro, _Operator(operator=project.operator), act, "Use it"
    )
    dialog.accepted.connect(chosen)
    dialog.open()
    for name in dialog.form.findChildren(QLineEdit):
        name.selectAll()


def ask_right_id(
    parent: QWidget, workspace: Workspace, wrong_id: str, rename: Callable[[str, str], object]
) -> None:
    def act(got: _Renaming) -> None:
        workspace.jobs.post(partial(rename, tidy_id(got.right_id), required_reason(got.reason)))

    intro = f"The scans just taken as {wrong_id} go to the right ID. The history keeps the reason."
    dialog = FormDialog(parent, workspace, "Rename the last sample", intro, _Renaming(), act, "Rename")
    right_id, reason = dialog.form.findChildren(QLineEdit)
    right_id.returnPressed.connect(reason.setFocus)  # A barcode reader ends with Enter.
    dialog.open()


def ask_certificate(parent: QWidget, workspace: Workspace, use: Callable[[Certificate], object]) -> None:
    def describe(paths: list[Path]) -> None:
        def act(got: _Panel) -> None:
            use(read_certificate(paths[0], got.serial, got.date))

        intro = "Both are stored with the certificate, and may be left empty."
        FormDialog(parent, workspace, "The panel's certificate", intro, _Panel(), act, "Use it").open()

    ask_open_paths(parent, "Certificate: wavelength in nm, and reflectance", TABLE_FILES, describe)


def ask_worklist(parent: QWidget, workspace: Workspace, tell: Callable[[str], object]) -> None:
    project, typed = workspace.project, [""]
    text = QPlainTextEdit(tabChangesFocus=True)
    text.textChanged.connect(lambda: typed.__setitem__(0, text.toPlainText()))

    def act(got: Settings) -> None:
        workspace.jobs.post(partial(tell, add_worklist(project, typed_worklist(typed[0]))))

    def loaded(words: str) -> None:
        dialog.accept()
        tell(words)

    def load(paths: list[Path]) -> None:
        dialog.run(
            "", lambda progress: add_worklist(project, read_worklist(paths[0])), loaded, busy=dialog.ok
        )

    table = button(
        "Load a table…", lambda: ask_open_paths(dialog, "Worklist", TABLE_FILES, load), name="load_table"
    )
    intro = (
        "Type, paste or scan one sample ID on each line. They are offered in this order. "
        "Or load a table: of samples, or of sites with their latitude and longitude."
    )
    dialog = FormDialog(
        parent, workspace, "Add to the worklist", intro, Settings(), act, "Add", (text, 1), row(table, None)
    )
    dialog.open()
    text.setFocus()


def list_suspects(parent: QWidget, workspace: Workspace, reason: str, sample_ids: tuple[str, ...]) -> None:
    workspace.pick(sample.uuid for name in sample_ids for sample in workspace.project.samples.by(name))
    dialog, table = Dialog(parent, workspace, "Samples in doubt"), TableView("suspects")
    table.show_table(Table("Samples in doubt", ("Sample",), tuple((name,) for name in sample_ids)))
    close = row(None, button("Close", dialog.reject))
    dialog.setLayout(column(label(reason, wrap=True), (table, 1), close, margin=12))
    dialog.open()
