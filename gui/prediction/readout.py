"""The large read-out of one model."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from analysis.domain import Verdict
from analysis.model import Prediction
from gui.widgets import column, label, row, set_role, tip_text
from projects.models import model_label
from projects.predicting import rounded
from projects.records import Result, SavedModel

NARROWEST_PX = 230
REASON_LINES = 2
USUAL = "Like the calibration samples."


class Readout(QFrame):
    def __init__(self, saved: SavedModel) -> None:
        super().__init__()
        self.setMinimumWidth(NARROWEST_PX)
        self.setProperty("role", "card")
        self.saved = saved
        self.shown: Prediction | Result | None = None
        self.value, self.interval = label("", "value"), label()
        self.verdict, self.reason = label(), label("", "quiet", wrap=True)
        title = label(saved.property, "heading")
        title.setToolTip(tip_text(f"Model {model_label(saved)}"))
        name = label(model_label(saved), "quiet")
        # The text changes many times a second, and must not move the layout.
        self.reason.setFixedHeight(REASON_LINES * self.fontMetrics().lineSpacing())
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        name.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.verdict.setFixedHeight(self.fontMetrics().height() + 8)
        for line in (title, name, self.value, self.interval, self.reason):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(
            layout := column(
                row(title, name), self.value, self.interval, row(self.verdict, None), self.reason, margin=10
            )
        )
        layout.setSpacing(3)
        self.show_nothing("")

    def show_nothing(self, reason: str) -> None:
        self.shown = None
        self._show("–", "", "", "quiet", reason)

    def show_prediction(self, found: Prediction | Result) -> None:
        self.shown, verdict = found, Verdict(found.verdict)
        value, interval = "–", ""
        if found.value is not None and found.lower is not None and found.upper is not None:
            number, lower, upper = rounded(found.value, found.lower, found.upper)
            value, interval = f"{number} {self.saved.unit}", f"90 % interval: {lower} to {upper}"
        self._show(value, interval, verdict.words, verdict.value, found.reason or USUAL)
        # A number outside the calibration must not look like one to act on.
        self.value.setEnabled(verdict is not Verdict.OUTSIDE)

    def _show(self, value: str, interval: str, verdict: str, role: str, reason: str) -> None:
        self.value.setText(value)
        self.interval.setText(interval)
        self.verdict.setText(verdict)
        set_role(self.verdict, role)
        room_px = int((REASON_LINES - 0.25) * self.reason.width())  # Wrapping leaves line ends unused.
        self.reason.setText(self.fontMetrics().elidedText(reason, Qt.TextElideMode.ElideRight, room_px))
        self.reason.setToolTip(tip_text(reason))
