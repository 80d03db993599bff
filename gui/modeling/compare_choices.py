"""The buttons that open a comparison's lists and options, so that the page itself stays calm."""

from collections.abc import Collection

from pydantic import Field
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from analysis.comparison.splits import FEWEST_SAMPLES_FOR_TEST
from analysis.settings import Settings
from gui.modeling.controls import popup_button
from gui.widgets import button, column, row


class Options(Settings):
    keeps_test_set: bool = Field(
        True,
        title="Keep a test set",
        description=f"From {FEWEST_SAMPLES_FOR_TEST} samples on, a fifth are kept back to test the winner.",
    )
    group_by: str = Field(
        "", title="Keep together", description="Samples that share this field never straddle a split or fold."
    )
    seed: int = Field(0, ge=0, lt=2**31, title="Seed", description="Draws the splits, folds and forests.")
    scheduler: str = Field(
        "", title="Dask scheduler", description="Such as tcp://HOST:8786. Empty uses this computer's cores."
    )


class TickList(QWidget):
    """`choices` maps each name to its explanation. `opener` shows the list, and counts the ticks."""

    def __init__(self, title: str, choices: dict[str, str], usual: Collection[str], name: str) -> None:
        super().__init__()
        self._title, self._names = title, list(choices)
        self.items = QListWidget()
        self.items.setMinimumSize(380, 400)
        for choice, explanation in choices.items():
            QListWidgetItem(f"{choice}  ({explanation})" if explanation else choice, self.items)
        self.opener = popup_button(title, self, name)
        buttons = row(
            button("Standard", lambda: self.tick(usual), name=f"{name}-standard"),
            button("None", lambda: self.tick(()), name=f"{name}-none"),
            None,
        )
        self.setLayout(column(self.items, buttons))
        self.items.itemChanged.connect(self._count)
        self.tick(usual)

    @property
    def ticked(self) -> tuple[str, ...]:
        states = (self.items.item(index).checkState() for index in range(len(self._names)))
        pairs = zip(self._names, states, strict=True)
        return tuple(name for name, state in pairs if state == Qt.CheckState.Checked)

    def tick(self, names: Collection[str]) -> None:
        with QSignalBlocker(self.items):
            for index, name in enumerate(self._names):
                state = Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked
                self.items.item(index).setCheckState(state)
        self._count()

    def _count(self) -> None:
        self.opener.setText(f"{self._title}: {len(self.ticked)}")
