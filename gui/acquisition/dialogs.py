"""The panel's small dialogs. Each stays open, with the reason, when what was typed is refused."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from analysis.errors import UserError
from gui.widgets import Item, ask_open_paths, button, column, label, row
from gui.workspace import Workspace
from projects.acquiring.worklist import add_worklist, read_worklist, typed_worklist

TABLE_FILES = "Tables (*.csv *.txt *.tsv *.xlsx *.xls);;All files (*)"
_Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """With `on_ok` it has OK and Cancel, and otherwise Close."""

    def __init__(
        self, parent: QWidget, title: str, *items: Item, on_ok: Callable[[], object] | None = None
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(380)
        self._on_ok = on_ok
        self.error = label("", "outside", wrap=True, name="error")
        self.error.hide()
        buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel if on_ok else _Button.Close)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(*items, self.error, buttons, margin=12))

    def attempt(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except UserError as error:
            self.error.setText(str(error))
            self.error.show()
            return False
        self.error.hide()
        return True

    def accept(self) -> None:
        if self._on_ok is None or self.attempt(self._on_ok):
            super().accept()


def ask_texts(
    parent: QWidget, title: str, note: str, prompts: list[str], on_texts: Callable[..., object]
) -> None:
    """Enter in any line but the last moves on, since a barcode reader ends with it."""
    form, editors = QFormLayout(), [QLineEdit() for _ in prompts]
    for prompt, editor in zip(prompts, editors, strict=True):
        form.addRow(prompt, editor)

    class Questions(Dialog):
        def accept(self) -> None:
            if (focused := self.focusWidget()) in editors[:-1]:
                editors[editors.index(focused) + 1].setFocus()
            else:
                super().accept()

    Questions(
        parent, title, label(note, wrap=True), form, on_ok=lambda: on_texts(*(e.text() for e in editors))
    ).open()


def ask_worklist(parent: QWidget, workspace: Workspace, tell: Callable[[str], object]) -> None:
    text = QPlainTextEdit(tabChangesFocus=True)
    text.setObjectName("worklist_text")

    def load(paths: list[Path]) -> None:
        project = workspace.project
        workspace.jobs.start(
            "Loading the worklist", lambda progress: add_worklist(project, read_worklist(paths[0])), tell
        )
        dialog.reject()

    from_table = button(
        "Load a table…", lambda: ask_open_paths(dialog, "Worklist", TABLE_FILES, load), name="load_table"
    )
    dialog = Dialog(
        parent,
        "Add to the worklist",
        label("Type, paste or scan one sample ID on each line. They are offered in this order.", wrap=True),
        (text, 1),
        row(from_table, None),
        on_ok=lambda: tell(add_worklist(workspace.project, typed_worklist(text.toPlainText()))),
    )
    dialog.open()
