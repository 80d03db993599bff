"""Starts the Qt application and its window."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

import resources
from gui.runtime import share_interpreter
from gui.theme import apply_theme
from gui.window import MainWindow
from gui.workspace import Workspace
from projects.preferences import first_project, recent_projects


def run(task: str, path: Path | None) -> int:
    app = QApplication(["loamlight"])
    app.setApplicationName("Loamlight")
    app.setDesktopFileName("loamlight")
    app.setWindowIcon(QIcon(str(resources.FOLDER / "icon.svg")))
    apply_theme()
    app.styleHints().colorSchemeChanged.connect(lambda: apply_theme())
    share_interpreter(app)
    if task == "self-test":
        from gui.self_test import self_test

        assert path
        return self_test(path)

    workspace = Workspace()
    sys.excepthook = lambda kind, error, trace: workspace.show_error(error)
    window = MainWindow(workspace)
    for ending in (signal.SIGINT, signal.SIGTERM):  # A proper close puts the lamp out.
        signal.signal(ending, lambda *_: QTimer.singleShot(0, app.quit))
    window.show()
    gc.freeze()  # What start-up made lives on, and need not be searched for garbage again.
    if task == "demo":
        window.start_demo()
    elif path := path or next((recent for recent in recent_projects() if recent.is_file()), None):
        workspace.open_project(path)
    else:
        workspace.open_project(first_project(), create=True)
    return app.exec()
