"""What the import and export dialogs share: a preview that follows the choices, and one button that acts."""

import re
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from analysis.progress import Progress
from gui.jobs import Job
from gui.widgets import ComboBox, Item, button, column, label, row, set_role
from gui.workspace import Workspace
from projects.log import explain

T = TypeVar("T")
MOST_NOTES = 300
# Messages name the command line's option, for which a dialog has a control.
_OPTION = re.compile(r" \(--[^()]*\)")


class PreviewDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.workspace, self.project = workspace, workspace.project
        self.status = label(wrap=True, name="status")
        self.go = button(verb, self.act, primary=True, name="go")
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._job: Job | None = None

    def lay_out(self, *items: Item) -> None:
        bottom = row((self.status, 1), button("Cancel", self.reject), self.go)
        self.setLayout(column(*items, bottom, margin=12))

    def choice(self, name: str, choices: dict[str, object], characters: int = 12) -> ComboBox:
        box = ComboBox(name, characters)
        box.set_choices(choices)
        box.activated.connect(lambda: self.refresh())
        return box

    def preview(self, text: str, work: Callable[[Progress], T], show: Callable[[T], object]) -> None:
        """Nothing can be confirmed until the preview shows the latest choices."""
        self.say(text, can_go=False)
        self._job = self.workspace.jobs.start(
            text.rstrip("…"), work, show, on_error=lambda error: self.fail(explain(error)), key=id(self)
        )

    def say(self, text: str, can_go: bool, role: str = "") -> None:
        self.status.setText(_OPTION.sub("", text))
        set_role(self.status, role)
        self.go.setEnabled(can_go)

    def fail(self, text: str) -> None:
        self.say(text, False, "outside")

    def show_notes(self, notes: list[str]) -> None:
        more = [f"… and {len(notes) - MOST_NOTES:,} more."] if notes[MOST_NOTES:] else []
        self.notes.setPlainText(_OPTION.sub("", "\n".join(notes[:MOST_NOTES] + more)))

    def refresh(self) -> None:
        """A choice has changed."""

    def act(self) -> None:
        raise NotImplementedError

    def done(self, result: int) -> None:
        if self._job:
            self._job.cancel()
        super().done(result)
