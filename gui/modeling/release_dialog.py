"""Chooses the models that go out together, as one file with its report."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from analysis.charts import with_unit
from analysis.progress import Progress
from gui.dialogs import Dialog
from gui.widgets import ask_save_path, button, column, label, row
from gui.workspace import Workspace
from projects.models import MODEL_SUFFIX, model_label
from projects.records import SavedModel

MODEL_FILTER = f"Loamlight models (*{MODEL_SUFFIX})"
INTRO = (
    "The ticked models go into one file, which another laptop can load. A PDF of the same name goes beside "
    "it, with each model's calibration report and validation."
)


class ReleaseDialog(Dialog):
    def __init__(self, workspace: Workspace, ticked: Sequence[SavedModel], parent: QWidget) -> None:
        super().__init__(parent, workspace, "Release models")
        self._models = sorted(self.project.models, key=lambda saved: (saved.name.casefold(), -saved.version))
        self.list = QListWidget()
        for saved in self._models:
            text = f"{model_label(saved)}, for {with_unit(saved.property, saved.unit)}"
            state = Qt.CheckState.Checked if saved in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(text, self.list).setCheckState(state)
        self.ok = button("Release…", self._ask_path, primary=True, name="ok")
        buttons = row(None, self.ok, button("Cancel", self.reject))
        self.setLayout(column(label(INTRO, wrap=True), (self.list, 1), self.message, buttons, margin=12))
        self.resize(480, 340)
        self.list.itemChanged.connect(self._offer)
        self._offer()

    def _ticked(self) -> list[SavedModel]:
        states = (self.list.item(at).checkState() for at in range(len(self._models)))
        return [
            saved for saved, state in zip(self._models, states, strict=True) if state == Qt.CheckState.Checked
        ]

    def _offer(self) -> None:
        self.ok.setEnabled(bool(self._ticked()))

    def _ask_path(self) -> None:
        ask_save_path(
            self, "Release models", MODEL_FILTER, self._release, f"{self.project.path.stem} {date.today()}"
        )

    def _release(self, path: Path) -> None:
        project, models = self.project, self._ticked()

        def work(progress: Progress) -> Path:
            from projects.reports.release import release

            return release(project, models, path, progress)

        self.run("Releasing", work, partial(self._released, path), busy=self.ok)

    def _released(self, path: Path, report: Path) -> None:
        self.workspace.notify(f"Wrote {path} and {report.name}.")
        self.accept()
