"""What the bench says to the last step, and the last sample's results."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from gui.acquisition.dialogs import list_suspects
from gui.acquisition.link import BenchLink
from gui.widgets import button, column, label, row, set_role, tip_text
from gui.workspace import Workspace
from projects.acquiring.outcome import Outcome, result_advice, result_text
from projects.records import Result

# With room kept for the answers, the buttons above them stay where they are.
KEPT_HEIGHT_PX = 128


def _line(text: str, role: str, name: str) -> QLabel:
    line = label(text, role, wrap=True, name=name)
    line.setMinimumWidth(1)  # A long ID or path must not widen the panel.
    return line


class AnswersBox(QWidget):
    def __init__(self, workspace: Workspace, link: BenchLink) -> None:
        super().__init__()
        self._workspace, self._link = workspace, link
        self._shown: Sequence[Result] = ()
        self._suspects: tuple[str, ...] = ()
        self.message = _line("", "check", "message")
        self._cancel = button("Cancel", link.cancel, tip="Esc", name="cancel")
        self._list = button("List…", self._list_suspects, name="list_suspects")
        self.accept_white = button(
            "The light has changed: take it anyway",
            lambda: link.request("Taking the white", lambda bench: bench.take_white(light_changed=True)),
            tip="With the panel in place (Shift+F8)",
            name="light_changed",
        )
        for made in (self._cancel, self.accept_white):
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._results = column()
        self._results.setSpacing(2)
        said = row((self.message, 1), self._list, self._cancel)
        self.setLayout(layout := row(column(said, self.accept_white, self._results, None)))
        layout.addStrut(KEPT_HEIGHT_PX)
        link.started.connect(lambda: self.tell(Outcome(f"{link.busy}…")))
        workspace.results_ready.connect(self.show_results)
        workspace.changed.connect(self._on_change)
        self.tell(Outcome())

    def tell(self, outcome: Outcome) -> None:
        self.message.setText(f"Warning: {outcome.text}" if outcome.warning else outcome.text)
        set_role(self.message, "check" if outcome.warning else "")
        self._suspects = outcome.suspects
        self._list.setVisible(bool(outcome.suspects))
        self._cancel.setVisible(bool(self._link.busy))
        may_accept = self._link.status.white_was_dim and outcome.warning
        self.accept_white.setVisible(may_accept)
        self.accept_white.setEnabled(may_accept)  # Its key works only while it is offered.
        if outcome.warning:
            QApplication.beep()  # The technician's eyes are on the dish.

    def show_results(self, results: Sequence[Result]) -> None:
        while item := self._results.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        project, self._shown = self._workspace.project, results
        # As they are now, after any rename.
        present = list(filter(None, (project.results.get(each.uuid) for each in results)))
        lines = [_line(result_advice(project, present), "heading", "result_advice")] if present else []
        for result in present:
            lines.append(_line(result_text(project, result), result.verdict, "result"))
            lines[-1].setToolTip(tip_text(result.reason))
        for line in lines:
            self._results.addWidget(line)
            line.show()

    def _on_change(self, tables: set[str]) -> None:
        if tables & {"samples", "results"}:
            self.show_results(self._shown)

    def _list_suspects(self) -> None:
        list_suspects(self, self._workspace, self.message.text(), self._suspects)
