"""A form for any declared settings."""

from collections.abc import Iterable, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLabel, QLineEdit, QWidget

from analysis.errors import UserError
from analysis.settings import Settings
from gui.widgets import ComboBox, label, tip_text
from projects.tables import parse_number

S = TypeVar("S", bound=Settings)


def _kind(annotation: Any) -> tuple[Any, bool]:
    """The type without None, and whether None is allowed."""
    if get_origin(annotation) in (Union, UnionType):
        kinds = get_args(annotation)
        return next(kind for kind in kinds if kind is not NoneType), NoneType in kinds
    return annotation, False


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return "; ".join(map(_as_text, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _from_text(text: str, kind: Any) -> Any:
    """What is no number stays text, for the settings to refuse by name."""
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        parts = text.replace(", ", ";").split(";") if item is float else text.replace(",", ";").split(";")
        return tuple(_from_text(part, item) for part in parts if part.strip())
    number = parse_number(text) if kind in (int, float) else None
    return text.strip() if number is None else number


class SettingsForm(QWidget, Generic[S]):
    """`value` is the last valid settings. `changed` sends each new one; `error` says what is wrong now.

    Each editor's object name is its setting's name. `choices` gives text settings a list to choose from.
    """

    changed = Signal(object)

    def __init__(
        self, value: S, only: Iterable[str] | None = None, choices: dict[str, Sequence[str]] | None = None
    ) -> None:
        super().__init__()
        self.value = value
        self.error = ""
        self.editors: dict[str, QCheckBox | ComboBox | QLineEdit] = {}
        self._message = label("", "outside", wrap=True)
        self._layout = QFormLayout(self, verticalSpacing=4)
        self._layout.setContentsMargins(0, 0, 0, 0)
        fields = type(value).model_fields
        for name in fields if only is None else only:
            editor = self.editors[name] = self._editor(name, (choices or {}).get(name))
            editor.setObjectName(name)
            editor.setToolTip(tip_text(fields[name].description or ""))
            self._layout.addRow(fields[name].title or name, editor)
        self._layout.addRow(self._message)
        self.set_value(value)

    def set_value(self, value: S) -> None:
        """Sends no signal."""
        self.value = value
        self._show_error("")
        for name, editor in self.editors.items():
            setting = getattr(value, name)
            with QSignalBlocker(editor):
                if isinstance(editor, QCheckBox):
                    editor.setChecked(setting)
                elif isinstance(editor, ComboBox):
                    setting = setting.value if isinstance(setting, Enum) else setting
                    shown = [editor.itemData(index) for index in range(editor.count())]
                    if setting not in shown:
                        editor.addItem(_as_text(setting), setting)
                    editor.setCurrentIndex([*shown, setting].index(setting))
                else:
                    editor.setText(_as_text(setting))
                    editor.setCursorPosition(0)

    def set_choices(self, name: str, choices: Sequence[str]) -> None:
        editor = self.editors[name]
        assert isinstance(editor, ComboBox)
        editor.set_choices({choice or "(none)": choice for choice in [*choices, getattr(self.value, name)]})

    def align(self, width_px: int) -> None:
        """Gives the titles one width, so that forms above each other line up. Longer ones wrap."""
        for editor in self.editors.values():
            title = self._layout.labelForField(editor)
            assert isinstance(title, QLabel)
            title.setWordWrap(True)
            title.setFixedWidth(width_px)

    def show_only(self, names: Iterable[str]) -> None:
        shown = set(names)
        for name, editor in self.editors.items():
            self._layout.setRowVisible(editor, name in shown)

    def _editor(self, name: str, choices: Sequence[Any] | None) -> QCheckBox | ComboBox | QLineEdit:
        kind, optional = _kind(type(self.value).model_fields[name].annotation)
        if kind is bool:
            (box := QCheckBox()).toggled.connect(self._read)
            return box
        if get_origin(kind) is Literal:
            choices = get_args(kind)
        elif isinstance(kind, type) and issubclass(kind, Enum):
            choices = [member.value for member in kind]
        if choices is not None:
            combo = ComboBox()
            combo.set_choices({"(automatic)": None} if optional else {})
            for choice in choices:
                combo.addItem(_as_text(choice) or "(none)", choice)
            combo.currentIndexChanged.connect(self._read)
            return combo
        line = QLineEdit(placeholderText="automatic" if optional else "")
        line.setMinimumWidth(60)
        line.editingFinished.connect(self._read)
        return line

    def _read(self) -> None:
        values = {}
        for name, editor in self.editors.items():
            kind, optional = _kind(type(self.value).model_fields[name].annotation)
            if isinstance(editor, QLineEdit):
                if editor.text() != _as_text(getattr(self.value, name)):
                    values[name] = (
                        None if optional and not editor.text().strip() else _from_text(editor.text(), kind)
                    )
            else:
                values[name] = editor.isChecked() if isinstance(editor, QCheckBox) else editor.currentData()
        try:
            value = self.value.changed(**values)
        except UserError as error:
            self._show_error(str(error))
            return
        self._show_error("")
        if value != self.value:
            self.value = value
            self.changed.emit(value)

    def _show_error(self, error: str) -> None:
        self.error = error
        self._message.setText(error)
        self._layout.setRowVisible(self._message, bool(error))
