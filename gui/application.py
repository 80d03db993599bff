"""Starts the Qt application and its window."""

import gc
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

import resources
from gui.plots.plot import Plot
from gui.runtime import share_interpreter
from gui.theme import apply_theme
from gui.widgets import Lazy
from gui.window import MainWindow
from gui.workspace import Workspace
from instrument.host import Clock
from projects.preferences import first_project, recent_projects

# What the other tabs need. Loading it while the user looks at the first spares them a pause at each.
WANTED_SOON = (
    "projects.calibrating",
    "projects.predicting",
    "projects.selecting",
    "projects.comparing",
    "scipy.linalg",
)
SOON_MS = 500
BETWEEN_BUILDS_MS = 50


def start_application() -> QApplication:
    app = QApplication(["loamlight"])
    app.setApplicationName("Loamlight")
    app.setDesktopFileName("loamlight")
    app.setWindowIcon(QIcon(str(resources.FOLDER / "icon.svg")))
    apply_theme()
    app.styleHints().colorSchemeChanged.connect(lambda: apply_theme())
    share_interpreter(app)
    return app


def _load_ahead(window: MainWindow) -> None:
    loader = threading.Thread(target=lambda: [import_module(name) for name in WANTED_SOON], daemon=True)
    loader.start()

    def build_one() -> None:
        pages = [page for page in window.findChildren(Lazy) if not page.is_built]
        plots = [plot for plot in window.findChildren(Plot) if not plot.has_view]
        if pages or plots:
            if not (loader.is_alive() or window.workspace.jobs.active):
                (pages[0].content if pages else plots[0].view).ensurePolished()
            QTimer.singleShot(BETWEEN_BUILDS_MS, window, build_one)

    build_one()


def open_window(task: str, path: Path | None, clock: Clock | None = None) -> MainWindow:
    workspace = Workspace()
    sys.excepthook = lambda kind, error, trace: workspace.show_error(error)
    if task != "demo":  # First, so that the file is read while the window is built.
        path = path or next((recent for recent in recent_projects() if recent.is_file()), None)
        workspace.open_project(path or first_project(), create=path is None)
    (window := MainWindow(workspace, clock)).show()
    gc.freeze()  # What start-up made lives on, and need not be searched for garbage again.
    QTimer.singleShot(SOON_MS, window, lambda: _load_ahead(window))
    if task == "demo":
        window.start_demo()
    return window


def run(task: str, path: Path | None) -> int:
    app = start_application()
    if task == "self-test":
        from gui.self_test import self_test

        assert path
        return self_test(path)
    window = open_window(task, path)
    for ending in (signal.SIGINT, signal.SIGTERM):  # A proper close puts the lamp out.
        signal.signal(ending, lambda *_: QTimer.singleShot(0, app.quit))
    code = app.exec()
    window.close()
    return code
