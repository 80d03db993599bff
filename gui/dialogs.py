"""What every dialog is built on."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget
from shiboken6 import isValid

from analysis.settings import Settings
from gui.forms import SettingsForm
from gui.jobs import Job
from gui.widgets import Item, button, column, label, row
from gui.workspace import Workspace
from projects.log import explain
from projects.wording import without_options

S = TypeVar("S", bound=Settings)


class Dialog(QDialog):
    """Runs its work as jobs, shows their errors in place, and stops them when it closes."""

    def __init__(self, parent: QWidget | None, workspace: Workspace, title: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.workspace, self.project = workspace, workspace.project
        self.message = label("", "outside", wrap=True, name="message")
        self.message.hide()
        self._jobs: list[Job] = []
        workspace.project_opened.connect(self.reject)

    def say(self, error: str) -> None:
        self.message.setText(error)
        self.message.setHidden(not error)

    def run(
        self,
        title: str,
        work: Callable[[Any], Any],
        on_done: Callable[[Any], object],
        *,
        busy: QWidget | None = None,
        on_error: Callable[[str], object] | None = None,
    ) -> Job:
        """`busy` is disabled meanwhile. Without it, the work is a look-up that replaces the one before."""

        def ended() -> None:
            if job in self._jobs and busy:
                busy.setEnabled(True)

        def failed(error: Exception) -> None:
            (on_error or self.say)(without_options(explain(error)))

        self.say("")
        if busy:
            busy.setEnabled(False)
        key = None if busy else id(self)
        job = self.workspace.jobs.start(title, work, on_done, on_error=failed, on_end=ended, key=key)
        self._jobs.append(job)
        return job

    def done(self, result: int) -> None:
        super().done(result)  # First, since a line that loses the focus may start one more job.
        while self._jobs:
            self._jobs.pop().cancel()
        for job in self.workspace.jobs.active:  # Those of its parts, which would answer a deleted widget.
            if isinstance(job.key, QWidget) and isValid(job.key) and self.isAncestorOf(job.key):
                job.cancel()


class FormDialog(Dialog, Generic[S]):
    """Stays open, with the reason, if `act` refuses. `extra` goes under the form."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        title: str,
        intro: str,
        settings: S,
        act: Callable[[S], object],
        verb: str,
        *extra: Item,
    ) -> None:
        super().__init__(parent, workspace, title)
        self._act = act
        self.form = SettingsForm(settings)
        self.ok = button(verb, self._submit, primary=True, name="ok")
        self.ok.setDefault(True)
        buttons = row(None, self.ok, button("Cancel", self.reject))
        parts = (label(intro, wrap=True), self.form, *(extra or [None]), self.message, buttons)
        self.setLayout(column(*parts, margin=12))
        self.setMinimumWidth(460)

    def _submit(self) -> None:
        for editor in self.form.findChildren(QLineEdit)[:1]:
            editor.editingFinished.emit()  # Takes in what is still being typed.
        settings, act = self.form.value, self._act
        if not self.form.error:
            self.run("", lambda progress: act(settings), lambda outcome: self.accept(), busy=self.ok)
