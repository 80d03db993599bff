"""Works the Samples tab and its dialogs by clicks and keys."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def choose(menu_button, text):
    """The button's own click would block, so this opens its menu and clicks in there."""
    menu = menu_button.menu() if hasattr(menu_button, "setMenu") else menu_button
    (action,) = [action for action in menu.actions() if action.text().startswith(text)]
    menu.popup(menu.pos())
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def open_dialog(parent):
    (dialog,) = [dialog for dialog in parent.findChildren(QDialog) if dialog.isVisible()]
    return dialog


def fill_in(parent, workspace, **texts):
    """Types into the open form and confirms it. Returns what it then objects to."""
    dialog = open_dialog(parent)
    for name, text in texts.items():
        dialog.form.editors[name].selectAll()
        QTest.keyClicks(dialog.form.editors[name], text)
    click(dialog.ok)
    workspace.settle()
    return dialog.message.text() if dialog in parent.findChildren(QDialog) and dialog.isVisible() else ""


def click_cell(table, row, column, modifier=Qt.KeyboardModifier.NoModifier):
    centre = table.visualRect(table.model().index(row, column)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, modifier, centre)


def click_header(table, column):
    header = table.horizontalHeader()
    point = header.rect().center()
    point.setX(header.sectionViewportPosition(column) + header.sectionSize(column) // 2)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=point)


def column_texts(table, column):
    """As they are painted."""
    table.grab()
    return [table.model().index(row, column).data() for row in range(table.model().rowCount())]
