"""A model's scores and plots."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from analysis.model import Model
from analysis.model_exhibits import headline, model_exhibits, scores_table
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import column, label, row, set_role
from gui.workspace import Workspace
from projects.model_overview import account, is_doubtful


class Headline(QLabel):
    """How good a model is. A poor one stands out."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("headline")

    def show_model(self, model: Model, title: str) -> None:
        self.setText(f"{title}. {headline(model)}")
        set_role(self, "check" if is_doubtful(model) else "heading")


class ModelView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.headline = Headline()
        self.summary = label("", "quiet", wrap=True)
        self.scores = TableView("scores")
        self.left, self.right = (
            ExhibitsView(workspace, "left-exhibit"),
            ExhibitsView(workspace, "right-exhibit"),
        )
        self.setLayout(
            column(self.headline, self.summary, self.scores, (row((self.left, 1), (self.right, 1)), 1))
        )

    def show_model(self, model: Model) -> None:
        self.headline.show_model(model, model.property)
        self.summary.setText(account(model))
        scores = scores_table(model)
        self.scores.show_table(scores)
        self.scores.fit_height()
        self.scores.horizontalHeader().setToolTip(scores.caption)
        exhibits = model_exhibits(model)
        self.left.show_exhibits(exhibits)
        self.right.show_exhibits(exhibits, first=1)
