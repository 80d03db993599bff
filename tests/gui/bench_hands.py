"""A technician's hands on the acquisition panel: real clicks and keys."""

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from gui.acquisition.panel import AcquisitionPanel


class Hands:
    """Use it in a `with`, which shuts the panel down."""

    def __init__(self, qtbot, workspace, show, clock=None):
        self.qtbot, self.workspace = qtbot, workspace
        self.panel = show(AcquisitionPanel(workspace, clock), 340, 700)
        qtbot.waitUntil(self.panel.isActiveWindow)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.panel.shut_down()

    def __getitem__(self, name):
        return self.panel.findChild(QWidget, name)

    @property
    def message(self):
        return self.panel.answers.message.text()

    @property
    def results(self):
        lines = self.panel.findChildren(QLabel, QRegularExpression("^result"))
        return [line.text() for line in lines if line.isVisible()]

    def wait(self):
        """Until the instrument has answered and the results are stored."""
        self.qtbot.waitUntil(lambda: not self.panel.link.busy, timeout=60_000)
        self.workspace.settle()
        return self.message

    def click(self, name):
        assert self[name].isVisible() and self[name].isEnabled(), name
        self.qtbot.mouseClick(self[name], Qt.MouseButton.LeftButton)
        return self.wait()

    def choose(self, name, data):
        assert self[name].findData(data) >= 0, data
        self[name].setCurrentIndex(self[name].findData(data))

    def type(self, text):
        """Into whatever has the focus. A line break is Enter."""
        for letter in text:
            special = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}
            self.qtbot.keyClick(QApplication.focusWidget(), special.get(letter, letter))
        return self.wait()

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.focusWidget() or self.panel, getattr(Qt.Key, f"Key_{key}"), modifier)
        return self.wait()

    def fill(self, name, text):
        self[name].setFocus()
        self[name].selectAll()
        self.press("Delete")
        return self.type(text)

    def connect(self, driver="simulator", port=""):
        self.choose("instrument", driver)
        self["port"].setEditText(port)
        return self.click("connect")

    def measure(self, sample_id, replicates=3):
        self.fill("sample_id", f"{sample_id}\n")
        return [self.click("measure") for _ in range(replicates)][-1]
