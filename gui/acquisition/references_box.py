"""Exposure, dark and white, with the white's age always in view."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from analysis.spectra import Quantity
from gui.acquisition.link import BenchLink
from gui.widgets import button, column, label, row, set_role
from instrument.interface import Dark
from projects.acquiring.bench import Bench
from projects.acquiring.status import Next, Status
from projects.acquiring.worker import Action


def _duration(seconds: int) -> str:
    return f"{seconds} s" if seconds < 60 else f"{seconds // 60} min"


class ReferencesBox(QWidget):
    pressed = Signal()

    def __init__(self, link: BenchLink) -> None:
        super().__init__()
        self._link = link
        steps: dict[Next, tuple[str, str, str, Action]] = {
            Next.EXPOSE: (
                "Auto exposure",
                "On the white panel (F6)",
                "Setting the exposure",
                Bench.auto_expose,
            ),
            Next.DARK: ("Dark", "With the probe capped (F7)", "Taking the dark", Bench.take_dark),
            Next.WHITE: (
                "White",
                "On the white panel, or the blank (F8)",
                "Taking the white",
                Bench.take_white,
            ),
        }
        self.buttons = {}
        for step, (text, tip, doing, action) in steps.items():
            made = self.buttons[step] = button(
                text, self.pressed.emit, tip=tip, name=text.lower().replace(" ", "_")
            )
            made.clicked.connect(
                lambda checked=False, doing=doing, action=action: link.request(doing, action)
            )
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.age = label("", "check", name="white_age")
        self.age.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._notes = label("", "quiet", wrap=True, name="reference_notes")
        self._notes.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.setLayout(column(row(*self.buttons.values()), row(self.age, (self._notes, 1))))

    def show_status(self, status: Status, dark: Dark) -> None:
        connected = status.next is not Next.CONNECT
        for step, made in self.buttons.items():
            made.setEnabled(connected)
            set_role(
                made, "primary" if step is status.next or (step is Next.WHITE and status.wants_white) else ""
            )
        self.buttons[Next.EXPOSE].setVisible(status.can_auto_expose or not connected)
        self.buttons[Next.DARK].setVisible(dark is not Dark.BUILT_IN)
        white = "Blank" if status.quantity is Quantity.TRANSMITTANCE else "White"
        self.buttons[Next.WHITE].setText(white)
        if status.white_age_s is None:
            self.age.setText(f"No {white.lower()}" if connected else "Disconnected")
            set_role(self.age, "check" if connected else "quiet")
        else:
            word = "old" if status.white_is_old else "due" if status.is_new_core else "ok"
            self.age.setText(f"{white} {word}: {_duration(status.white_age_s)}")
            set_role(self.age, "check" if status.wants_white else "ok")
        notes = [] if status.warming_s is None else [f"Lamp warming, on {_duration(status.warming_s)}."]
        if status.white_age_s is not None and status.quantity is Quantity.REFLECTANCE:
            certified = f"Certificate {status.certificate}".strip()
            notes.append("Relative to panel." if status.certificate is None else f"{certified}.")
        if status.wants_white:
            notes[:] = ["New core: take one (F8)." if status.is_new_core else "Take a new one (F8)."]
        self._notes.setText("\n".join(notes))
