"""Light and dark looks, in colours that colour-blind people can tell apart."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

import resources
from projects.preferences import preference

# Okabe and Ito's colours. They read on either ground.
SERIES_COLOURS = ("#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c", "#a89a12")
# Viridis without its extremes, which vanish on one ground or the other.
RAMP_COLOURS = ("#5b3a9b", "#3f62a6", "#2a8a9d", "#25ab86", "#6cc75a", "#d6c21c")

# Each name's light and dark colour.
_COLOURS = {
    "window": ("#f3f4f6", "#24272c"),
    "base": ("#ffffff", "#191b1f"),
    "stripe": ("#f8f9fb", "#1e2125"),
    "button": ("#ffffff", "#32363d"),
    "text": ("#1c2128", "#e6e8eb"),
    "quiet": ("#5c6571", "#a0a8b3"),
    "disabled": ("#9aa1ab", "#6b727c"),
    "line": ("#dcdfe4", "#393e46"),
    "edge": ("#bfc5cd", "#515761"),
    "accent": ("#0b6bb0", "#2f7fc1"),
    "on_accent": ("#ffffff", "#ffffff"),
    "ok": ("#00603f", "#6fdcb5"),
    "ok_ground": ("#d9f2e8", "#14382e"),
    "check": ("#6f4a00", "#f5c860"),
    "check_ground": ("#fdefc9", "#43360f"),
    "outside": ("#9c2a00", "#ffab8a"),
    "outside_ground": ("#fde3d8", "#4d2417"),
}
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.ToolTipBase, _Role.Light),
    "stripe": (_Role.AlternateBase,),
    "button": (_Role.Button,),
    "text": (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText),
    "disabled": (_Role.PlaceholderText,),
    "line": (_Role.Midlight,),
    "edge": (_Role.Mid, _Role.Dark),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link),
    "on_accent": (_Role.HighlightedText,),
}
_is_dark = False


def colour(name: str) -> QColor:
    """Such as "text", "quiet" or "accent", or a verdict: "ok", "check", "outside", each with a "_ground"."""
    return QColor(_COLOURS[name][_is_dark])


def series_colour(index: int) -> QColor:
    return QColor(SERIES_COLOURS[index % len(SERIES_COLOURS)])


def translucent(shade: QColor, alpha: int) -> QColor:
    return QColor(shade.red(), shade.green(), shade.blue(), alpha)


def apply_theme(choice: str = "") -> None:
    """`choice` is "light", "dark" or "system". Empty takes the user's preference."""
    global _is_dark
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    choice = choice or preference("theme", "system")
    _is_dark = choice == "dark" or (
        choice == "system" and app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    )
    palette = QPalette(colour("button"), colour("window"))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, colour(name))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("disabled"))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((resources.FOLDER / "style.qss").read_text(encoding="utf-8"))
    colours = {name: pair[_is_dark] for name, pair in _COLOURS.items()}
    app.setStyleSheet(sheet.substitute(colours, marks=(resources.FOLDER / "marks").as_posix()))
