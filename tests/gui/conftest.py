import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from gui.runtime import share_interpreter
from gui.theme import apply_theme
from gui.workspace import Workspace


@pytest.fixture(scope="session", autouse=True)
def themed(qapp):
    apply_theme("light")
    share_interpreter(qapp)
    gc.freeze()
    yield
    gc.enable()


@pytest.fixture
def workspace(qtbot, project, monkeypatch):
    """On an empty project. `workspace.errors` lists what the user was shown, and a fault fails the test."""
    workspace = Workspace(project)
    workspace.errors = []
    workspace.failed.connect(workspace.errors.append)
    workspace.settle = lambda: settle(qtbot, workspace)
    yield workspace
    workspace.close()
    settle(qtbot, workspace)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert not [error for error in workspace.errors if "fault of its own" in error]


def settle(qtbot, workspace):
    """Waits until every job has ended and its signals have arrived."""

    def is_idle():
        QApplication.processEvents()
        return not workspace.jobs.active

    qtbot.waitUntil(is_idle, timeout=120_000)


@pytest.fixture
def show(qtbot, workspace):
    """Shows one part of the window on its own, at the size of a tab."""

    def show(widget, width=1000, height=660):
        qtbot.addWidget(widget)
        widget.resize(width, height)
        widget.show()
        qtbot.waitExposed(widget)
        widget.activateWindow()
        workspace.settle()
        return widget

    return show


@pytest.fixture
def window(workspace, show):
    """The whole window, on a simulated clock."""
    from gui.window import MainWindow
    from instrument.host import SimulatedClock

    window = show(MainWindow(workspace, SimulatedClock()), 1366, 700)
    yield window
    window.panel.shut_down()
