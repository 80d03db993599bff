"""Asks where a file should go, and writes it off the GUI thread."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.progress import Progress
from gui.widgets import ask_save_path
from gui.workspace import Workspace

PDF_FILTER = "PDF document (*.pdf)"


def ask_to_write(
    workspace: Workspace,
    parent: QWidget,
    title: str,
    filters: str,
    name: str,
    write: Callable[[Path, Progress], object],
) -> None:
    def start(path: Path) -> None:
        workspace.jobs.start(
            title,
            lambda progress: write(path, progress),
            lambda _: workspace.notify(f"Wrote {path}."),
            must_finish=True,
        )

    ask_save_path(parent, title, filters, start, name)
