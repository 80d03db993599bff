"""The buttons that the Modeling pages share, so that each page works like the next."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget, QWidgetAction

from analysis.model import Model
from analysis.progress import Progress
from gui.jobs import Job
from gui.widgets import button, column, holding, label, menu_button, named, row
from gui.workspace import Workspace
from projects.models import model_label, save_model
from projects.records import SavedModel

T = TypeVar("T")
NAME_WIDTH_PX = 180


def popup_button(text: str, content: QWidget, name: str) -> QPushButton:
    made = menu_button(text, {}, name)
    action = QWidgetAction(made)
    action.setDefaultWidget(holding(column(content, margin=8)))
    made.menu().addAction(action)
    return made


class RunButton(QPushButton):
    """A click calls `begin`, which calls `start`. While that work runs, a click stops it."""

    def __init__(self, workspace: Workspace, verb: str, name: str, begin: Callable[[], object]) -> None:
        super().__init__(verb)
        self.setObjectName(name)
        self.setProperty("role", "primary")
        self.setMinimumWidth(self.sizeHint().width())
        self._workspace, self._verb, self._begin = workspace, verb, begin
        self.job: Job | None = None
        self.clicked.connect(self._start_or_stop)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], object] | None,
        on_end: Callable[[], object],
    ) -> None:
        def ended() -> None:
            self.job = None
            self.setText(self._verb)
            on_end()

        self.job = self._workspace.jobs.start(title, work, on_done, on_end=ended)
        self.setText("Stop")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click would stop what the first one started."""

    def _start_or_stop(self) -> None:
        if self.job:
            self.job.cancel()
            return
        self.setFocus()  # Ends the editing of a setting.
        with self._workspace.reporting():
            self._begin()


class SaveBar(QWidget):
    """Names and saves the model that it was last offered."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._model: Model | None = None
        self.note = label("", "quiet", wrap=True)
        self.name = named(QLineEdit(), "model-name")
        self.name.setFixedWidth(NAME_WIDTH_PX)
        self.save_button = button("Save model", self._save, primary=True, name="save-model")
        self.setLayout(row((self.note, 1), label("Name"), self.name, self.save_button))

    def offer(self, model: Model, name: str) -> None:
        self._model = model
        self.name.setText(name)
        self.note.setText("Save the model to predict with it.")
        self.save_button.setEnabled(True)

    def _save(self) -> None:
        project, model, name = self._workspace.project, self._model, self.name.text()
        assert model

        def saved(record: SavedModel) -> None:
            self.note.setText(f"Saved as {model_label(record)}. It now predicts in the Prediction tab.")

        def failed(error: Exception) -> None:
            self.save_button.setEnabled(True)
            self._workspace.show_error(error)

        self.save_button.setEnabled(False)
        self._workspace.jobs.start("", lambda _: save_model(project, model, name), saved, on_error=failed)
