"""The user guide, read offline."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

import resources
from gui.widgets import button, column, row


class Guide(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Loamlight user guide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.pages = QTextBrowser(openExternalLinks=True)
        self.pages.document().setDocumentMargin(18)
        self.pages.setSource(QUrl.fromLocalFile(resources.docs_folder() / "README.md"))
        buttons = row(
            button("Contents", self.pages.home),
            button("Back", self.pages.backward),
            None,
            button("Close", self.close),
        )
        self.setLayout(column(buttons, self.pages, margin=8))
        self.resize(900, 660)
