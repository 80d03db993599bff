"""What the import and export dialogs share: a preview that follows the choices, and one button that acts."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from analysis.progress import Progress
from gui.dialogs import Dialog
from gui.widgets import ComboBox, Item, button, column, label, row, set_role
from gui.workspace import Workspace
from projects.wording import without_options

T = TypeVar("T")
MOST_NOTES = 300


class PreviewDialog(Dialog):
    def __init__(self, workspace: Workspace, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, workspace, title)
        self.status = label(wrap=True, name="status")
        self.go = button(verb, self.act, primary=True, name="go")
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)

    def lay_out(self, *items: Item) -> None:
        bottom = row((self.status, 1), self.go, button("Cancel", self.reject))
        self.setLayout(column(*items, bottom, margin=12))

    def choice(self, name: str, choices: dict[str, object], characters: int = 12) -> ComboBox:
        box = ComboBox(name, characters)
        box.set_choices(choices)
        box.activated.connect(lambda: self.refresh())
        return box

    def preview(self, text: str, work: Callable[[Progress], T], show: Callable[[T], object]) -> None:
        """Nothing can be confirmed until the preview shows the latest choices."""
        self.show_status(text, can_go=False)
        self.run(text.rstrip("…"), work, show, on_error=self.fail)

    def show_status(self, text: str, can_go: bool, role: str = "") -> None:
        self.status.setText(without_options(text))
        set_role(self.status, role)
        self.go.setEnabled(can_go)

    def fail(self, text: str) -> None:
        self.show_status(text, False, "outside")

    def show_notes(self, notes: list[str]) -> None:
        more = [f"… and {len(notes) - MOST_NOTES:,} more."] if notes[MOST_NOTES:] else []
        self.notes.setPlainText(without_options("\n".join(notes[:MOST_NOTES] + more)))

    def refresh(self) -> None:
        """A choice has changed."""

    def act(self) -> None:
        raise NotImplementedError
