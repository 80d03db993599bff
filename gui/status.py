"""Where the window reports: errors in a banner, and notes and running jobs in the status bar."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFrame, QMessageBox, QProgressBar, QSizePolicy, QStatusBar

from gui.jobs import Job
from gui.widgets import button, holding, label, row, tip_text
from gui.workspace import Workspace

NOTE_MS = 10_000
POLL_MS = 100
LONGEST_ERROR = 600


class Banner(QFrame):
    """It takes no focus, so that the bench's keys go on working."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.text = label("", "outside", wrap=True, name="error")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        dismiss = button("Dismiss", self.hide, name="dismiss")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row((self.text, 1), dismiss, margin=5))
        self.hide()
        workspace.failed.connect(self._show)
        workspace.project_opened.connect(self.hide)

    def _show(self, message: str) -> None:
        if (dialog := QApplication.activeModalWidget()) and not isinstance(dialog, QMessageBox):
            box = QMessageBox(QMessageBox.Icon.Warning, "Loamlight", tip_text(message), parent=dialog)
            box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            box.open()
            return
        self.text.setText(message if len(message) <= LONGEST_ERROR else f"{message[:LONGEST_ERROR]}…")
        self.text.setToolTip(tip_text(message))
        self.show()


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self._place, self._job_text = label("", "quiet"), label()
        self._place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._job_text.setMaximumWidth(520)
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedSize(140, 10)
        cancel = button("Cancel", self._cancel, name="cancel-job")
        self._busy = holding(row(self._job_text, self._bar, cancel))
        self._busy.hide()
        self.addWidget(self._place, 1)
        self.addPermanentWidget(self._busy)
        self.setFixedHeight(cancel.sizeHint().height() + 2)
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._show_job)
        workspace.jobs.changed.connect(self._show_job)
        workspace.noted.connect(self._show_note)
        workspace.project_opened.connect(self._show_place)
        self._show_place()

    def _show_note(self, text: str) -> None:
        self.showMessage(text, NOTE_MS)

    def _show_place(self) -> None:
        project = self._workspace.project
        saved = f" Every change is saved at once, in {project.path}"
        self._place.setText(
            saved if project.is_open else " No project is open. Use File to open or create one."
        )

    def _shown_jobs(self) -> list[Job]:
        return [job for job in self._workspace.jobs.active if job.title]

    def _cancel(self) -> None:
        for job in self._shown_jobs()[-1:]:
            job.cancel()

    def _show_job(self) -> None:
        jobs = self._shown_jobs()
        self._busy.setVisible(bool(jobs))
        if not jobs:
            self._poll.stop()
            return
        if not self._poll.isActive():
            self._poll.start()
        job = jobs[-1]
        text = ": ".join(filter(None, [job.title, "stopping" if job.is_cancelled else job.text]))
        self._job_text.setText(f"{text} (and {len(jobs) - 1} more)" if jobs[1:] else text)
        self._bar.setValue(round(1000 * job.fraction))
