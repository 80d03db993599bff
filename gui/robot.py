"""Works a window with real clicks and keys, as a user does."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPushButton, QTabWidget, QWidget

from analysis.errors import UserError
from gui.window import MainWindow

PATIENCE_S = 120
POLL_MS = 2


class Robot:
    """Widgets go by their object names. Only those in view can be reached."""

    def __init__(self, window: MainWindow) -> None:
        self.window = window

    def __getitem__(self, name: str) -> Any:
        top = QApplication.activeModalWidget() or self.window
        for widget in top.findChildren(QWidget, name):
            if widget.isVisible():
                return widget
        raise UserError(f"The window shows nothing called {name!r}.")

    def wait_until(self, condition: Callable[[], object], what: str = "the window") -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        # An event loop of our own: QTest's waiting would keep the interpreter from the other threads.
        loop = QEventLoop()
        (poll := QTimer(loop, singleShot=True, interval=POLL_MS)).timeout.connect(loop.quit)
        while True:
            poll.start()
            loop.exec()
            if condition():
                return
            if time.monotonic() > deadline_s:
                raise UserError(f"Waited {PATIENCE_S} s in vain for {what}.")

    def settle(self) -> None:
        self.wait_until(lambda: not self.window.panel.link.busy and not self.window.workspace.jobs.active)

    def click(self, name: str) -> None:
        if not self[name].isEnabled():
            raise UserError(f"The button {name!r} is disabled.")
        QTest.mouseClick(self[name], Qt.MouseButton.LeftButton)
        self.settle()

    def fill(self, name: str, text: str) -> None:
        line: QLineEdit = self[name]
        line.setFocus()
        line.selectAll()
        QTest.keyClick(line, Qt.Key.Key_Delete)
        QTest.keyClicks(line, text)
        QTest.keyClick(line, Qt.Key.Key_Tab if QApplication.activeModalWidget() else Qt.Key.Key_Return)
        self.settle()

    def choose(self, name: str, text: str) -> None:
        """Steps through the open list with the arrow keys."""
        combo: QComboBox = self[name]
        if (index := combo.findText(text, Qt.MatchFlag.MatchStartsWith)) < 0:
            raise UserError(f"The list {name!r} does not offer {text!r}.")
        combo.showPopup()
        for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Down] * index, Qt.Key.Key_Return):
            QTest.keyClick(combo.view(), key)
        self.settle()

    def choose_action(self, name: str, text: str) -> None:
        opener: QPushButton = self[name]
        menu = opener.menu()
        menu.popup(opener.mapToGlobal(opener.rect().bottomLeft()))
        action = next(action for action in menu.actions() if action.text().startswith(text))
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
        self.settle()

    def open_tab(self, *titles: str) -> None:
        for title in titles:
            bars = (tabs.tabBar() for tabs in self.window.findChildren(QTabWidget) if tabs.isVisible())
            bar, index = next(
                (bar, at) for bar in bars for at in range(bar.count()) if bar.tabText(at) == title
            )
            QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())
            self.settle()
