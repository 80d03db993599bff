"""A model's scores and plots."""

from PySide6.QtWidgets import QWidget

from analysis.model import Model
from analysis.model_exhibits import headline, model_exhibits, scores_table
from gui.plots.exhibits_view import ExhibitsView
from gui.plots.table_view import TableView
from gui.widgets import column, label, row
from gui.workspace import Workspace


class ModelView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.headline = label("", "heading", wrap=True, name="headline")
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
        self.headline.setText(headline(model))
        self.summary.setText(" ".join([f"{model.evaluation.summary.rstrip('.')}.", *model.evaluation.notes]))
        scores = scores_table(model)
        self.scores.show_table(scores)
        self.scores.fit_height()
        self.scores.horizontalHeader().setToolTip(scores.caption)
        exhibits = model_exhibits(model)
        self.left.show_exhibits(exhibits)
        self.right.show_exhibits(exhibits, first=1)
