"""Carries a saved model to other scans, shows what that gains, and saves it."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from analysis.model import Model
from analysis.transfer.scoring import GAIN_TITLE
from gui.forms import SettingsForm
from gui.jobs import Job
from gui.modeling.model_view import ModelView
from gui.widgets import ComboBox, OrEmpty, button, column, label, row
from gui.workspace import Workspace
from projects.datasets import scan_choices
from projects.log import explain
from projects.models import model_label
from projects.records import SavedModel
from projects.transfer import METHODS, OWN_SETTINGS, Transfer, carry_model, default_name, save_carried

MOST_VALUES = 50
ADVICE = {
    "pds": "Scan at least ten samples on both instruments, under the same IDs. Lab values are not needed, "
    "but they give measured scores.",
    "epo": "Scan at least ten samples both dry and moist, and mark the moist scans with a field such as "
    "state. Ten moist samples need lab values.",
    "standard": "Scan the standard several times with this batch. Its benchmark is a sample that you "
    "import, or its own first scan on the model's instrument.",
}


class TransferDialog(QDialog):
    saved = Signal(object)  # The new SavedModel.

    def __init__(self, workspace: Workspace, original: SavedModel, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Carry {model_label(original)} to other scans")
        self.resize(960, 660)
        self._workspace, self._project, self._original = workspace, workspace.project, original
        self._carried: tuple[Model, Transfer] | None = None
        self._job: Job | None = None
        self.method, self.new, self.old = (ComboBox(name, 24) for name in ("method", "new", "old"))
        self.method.set_choices({title: method for method, title in METHODS.items()})
        self.forms = {
            method: SettingsForm(Transfer.parse({"method": method}), only=names)
            for method, names in OWN_SETTINGS.items()
        }
        self.view = ModelView(workspace)
        self.outcome = OrEmpty(self.view)
        self.name = QLineEdit()
        self.run = button("Carry", self._carry, primary=True, name="carry")
        self.save = button("Save model", self._save, name="save")
        choices = QFormLayout()
        for title, combo in (
            ("Method", self.method),
            ("To scans with", self.new),
            ("From scans with", self.old),
        ):
            choices.addRow(title, combo)
            combo.currentIndexChanged.connect(self._reset)
        for form in self.forms.values():
            form.changed.connect(self._reset)
        self.setLayout(
            column(
                row((choices, 3), (column(*self.forms.values(), None, row(None, self.run)), 2)),
                (self.outcome, 1),
                row(label("Save as"), (self.name, 1), self.save, button("Close", self.reject)),
                margin=12,
            )
        )
        self.finished.connect(self._cancel)
        workspace.project_opened.connect(self.reject)
        self._show_choices({})
        listing = workspace.jobs.start("", lambda progress: scan_choices(self._project), self._show_choices)
        self.finished.connect(lambda: listing.cancel())

    def _show_choices(self, choices: dict[str, list[str]]) -> None:
        kinds = {
            f"{name} = {value or '(empty)'}": {name: value}
            for name, values in choices.items()
            for value in values[:MOST_VALUES]
        }
        for combo in (self.new, self.old):
            combo.set_choices({"(the model's own kind)": {}, **kinds})
        self._reset()

    def _transfer(self) -> Transfer:
        settings = self.forms[self.method.currentData()].value
        return settings.changed(new=self.new.currentData(), old=self.old.currentData())

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def _reset(self) -> None:
        """What is shown, and what Save would save, always belongs to the present choices."""
        self._cancel()
        self._carried = None
        self.save.setEnabled(False)
        for method, form in self.forms.items():
            form.setVisible(method == self.method.currentData())
        self.name.setPlaceholderText(default_name(self._original, self._transfer()))
        self.outcome.set_advice(
            f"{ADVICE[self.method.currentData()]}\n\nThen choose the scans, and press Carry."
        )

    def _carry(self) -> None:
        self._reset()
        if error := self.forms[self.method.currentData()].error:
            self.outcome.set_advice(error)
            return
        transfer = self._transfer()
        self.outcome.set_advice("Carrying the model, and scoring it on the new scans…")
        self._job = self._workspace.jobs.start(
            "Carrying the model",
            lambda progress: carry_model(self._project, self._original, transfer, progress),
            lambda model: self._show(model, transfer),
            on_error=lambda error: self.outcome.set_advice(explain(error)),
            on_end=self._reset_if_cancelled,
        )

    def _reset_if_cancelled(self) -> None:
        if self._job and self._job.is_cancelled:  # From the status bar.
            self._reset()

    def _show(self, model: Model, transfer: Transfer) -> None:
        self._carried = model, transfer
        self.view.show_model(model)
        gain = self.view.right.choice.findText(GAIN_TITLE, Qt.MatchFlag.MatchStartsWith)
        self.view.right.choice.setCurrentIndex(max(gain, 1))
        self.outcome.set_advice("")
        self.save.setEnabled(True)

    def _save(self) -> None:
        assert self._carried
        (model, transfer), name = self._carried, self.name.text()

        def done(saved: SavedModel) -> None:
            self._workspace.notify(f"Saved {model_label(saved)}.")
            self.saved.emit(saved)
            self.accept()

        def failed(error: Exception) -> None:
            self._workspace.show_error(error)
            self.save.setEnabled(True)

        self.save.setEnabled(False)
        self._job = self._workspace.jobs.start(
            "Saving the model",
            lambda progress: save_carried(self._project, self._original, model, transfer, name),
            done,
            on_error=failed,
        )
