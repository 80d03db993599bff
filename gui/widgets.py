"""Small building blocks. They show users' text as text, and a passing mouse wheel changes nothing."""

import html
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from projects.preferences import preference, set_preference

W = TypeVar("W", bound=QWidget)
B = TypeVar("B", bound=QBoxLayout)
# In `row` and `column`: None is a stretch, and (item, 1) takes up the spare room.
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def label(text: str = "", role: str = "", *, wrap: bool = False, name: str = "") -> QLabel:
    """Roles: "heading", "quiet", "empty", "value", and the verdicts "ok", "check" and "outside"."""
    made = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    made.setObjectName(name)
    made.setProperty("role", role)
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))  # Takes up the role's padding.


def tip_text(text: str) -> str:
    """For a tooltip, which would otherwise take a user's text for HTML."""
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def menu_text(text: str) -> str:
    """For a menu, button or check box, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(
    text: str, on_click: Callable[[], object], *, primary: bool = False, tip: str = "", name: str = ""
) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setObjectName(name)
    made.setToolTip(tip_text(tip))
    made.setProperty("role", "primary" if primary else "")
    made.clicked.connect(lambda: on_click())
    return made


def add_action(menu: QMenu, text: str, action: Callable[[], object], *keys: str) -> QAction:
    added = menu.addAction(text, lambda: action())
    added.setShortcuts([QKeySequence(key) for key in keys])
    return added


def named(widget: W, name: str) -> W:
    """Tests and the self-test find widgets by name."""
    widget.setObjectName(name)
    return widget


def menu_button(text: str, actions: Mapping[str, Callable[[], object]], name: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setObjectName(name)
    made.setProperty("role", "menu")
    made.setMenu(menu := QMenu(made))
    for title, action in actions.items():
        add_action(menu, title, action)
    return made


def _filled(layout: B, items: Iterable[Item], margin: int) -> B:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QWidget):
            layout.addWidget(part, stretch)
        else:
            layout.addLayout(part, stretch)
    return layout


def row(*items: Item, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin)


def column(*items: Item, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin)


def holding(layout: QLayout) -> QWidget:
    (widget := QWidget()).setLayout(layout)
    return widget


class ComboBox(QComboBox):
    def __init__(self, name: str = "", characters: int = 8) -> None:
        super().__init__()
        self.setObjectName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # A long name must not widen the window.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        self.setMaxVisibleItems(20)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def set_choices(self, choices: Mapping[str, object]) -> None:
        """Each text with its data. The current choice stays if it can, and no signal is sent."""
        if list(choices.items()) == [(self.itemText(i), self.itemData(i)) for i in range(self.count())]:
            return
        current = self.currentData()
        with QSignalBlocker(self):
            self.clear()
            for text, data in choices.items():
                self.addItem(text, data)
            self.setCurrentIndex(max(self.findData(current), 0))


class OrEmpty(QStackedWidget):
    """Shows its content, or says what to do next."""

    def __init__(self, content: QWidget, advice: str = "") -> None:
        super().__init__()
        self.advice = label("", "empty", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(content)
        self.addWidget(self.advice)
        self.set_advice(advice)

    def set_advice(self, advice: str) -> None:
        """No advice shows the content."""
        self.advice.setText(advice)
        self.setCurrentIndex(bool(advice))


class Lazy(QWidget):
    """Builds its content when first shown or asked for, which keeps start-up short."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build = build
        self._content: QWidget | None = None
        self._layout = column()
        self.setLayout(self._layout)

    @property
    def is_built(self) -> bool:
        return self._content is not None

    @property
    def content(self) -> QWidget:
        if self._content is None:
            self._content = self._build()
            self._layout.addWidget(self._content)
        return self._content

    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()
        self._layout.activate()


def ask_text(
    parent: QWidget, title: str, prompt: str, on_text: Callable[[str], object], text: str = ""
) -> None:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(tip_text(prompt))
    dialog.setTextValue(text)
    dialog.resize(420, dialog.sizeHint().height())
    dialog.textValueSelected.connect(on_text)
    dialog.open()


def _file_dialog(
    parent: QWidget, title: str, filters: str, on_paths: Callable[[list[Path]], object]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, preference("folder", str(Path.home())), filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def chosen() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        set_preference("folder", str(paths[0].parent))
        on_paths(paths)

    dialog.accepted.connect(chosen)
    return dialog


def ask_open_paths(
    parent: QWidget,
    title: str,
    filters: str,
    on_paths: Callable[[list[Path]], object],
    *,
    several: bool = False,
) -> None:
    """`filters` is as Qt has them: "Tables (*.csv *.xlsx);;All files (*)"."""
    dialog = _file_dialog(parent, title, filters, on_paths)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_save_path(
    parent: QWidget,
    title: str,
    filters: str,
    on_path: Callable[[Path], object],
    name: str = "",
    folder: Path | None = None,
) -> None:
    """A name typed without an ending gets that of the chosen filter."""
    dialog = _file_dialog(parent, title, filters, lambda paths: on_path(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def use_ending(chosen_filter: str) -> None:
        dialog.setDefaultSuffix(chosen_filter.partition("*.")[2].partition(")")[0].partition(" ")[0])

    use_ending(filters)
    if folder:
        dialog.setDirectory(str(folder))
    dialog.filterSelected.connect(use_ending)
    dialog.selectFile("".join(letter if letter.isalnum() or letter in " -" else "_" for letter in name))
    dialog.open()
