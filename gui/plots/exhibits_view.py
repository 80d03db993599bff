"""Many charts and tables in the room of one."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QWidget

from analysis.charts import Chart, Exhibit
from gui.plots.chart_plot import ChartPlot
from gui.plots.table_view import TableView
from gui.widgets import ComboBox, column, holding, label
from gui.workspace import Workspace


class ExhibitsView(QWidget):
    """A list of titles above the one that is shown. The choice stays when the exhibits are replaced."""

    def __init__(self, workspace: Workspace | None = None, name: str = "exhibit") -> None:
        super().__init__()
        self.choice = ComboBox(name)
        self.plot, self.table = ChartPlot(workspace), TableView()
        self._caption = label("", "quiet", wrap=True)
        self._exhibits: dict[str, Exhibit] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.plot)
        self._stack.addWidget(holding(column((self.table, 1), self._caption)))
        self.setLayout(column(self.choice, (self._stack, 1)))
        self.choice.currentIndexChanged.connect(self._show_chosen)

    def show_exhibits(self, exhibits: Sequence[Exhibit], first: int = 0) -> None:
        """`first` is shown unless the title that was chosen before is among them."""
        self._exhibits = {}
        for exhibit in exhibits:
            repeats = sum(other.title == exhibit.title for other in self._exhibits.values())
            self._exhibits[f"{exhibit.title} ({repeats + 1})" if repeats else exhibit.title] = exhibit
        stays = self.choice.currentText() in self._exhibits
        self.choice.set_choices({title: title for title in self._exhibits})
        if not stays:
            with QSignalBlocker(self.choice):
                self.choice.setCurrentIndex(min(first, len(exhibits) - 1))
        self._show_chosen()

    def _show_chosen(self) -> None:
        exhibit = self._exhibits.get(self.choice.currentText())
        if exhibit is None or isinstance(exhibit, Chart):
            self.plot.show_chart(exhibit)
            self.plot.title.hide()
            self._stack.setCurrentIndex(0)
        else:
            self.table.show_table(exhibit)
            self._caption.setText(exhibit.caption)
            self._stack.setCurrentIndex(1)
