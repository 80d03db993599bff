"""Carries a saved model to other scans, shows what that gains, and saves it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from analysis.model import Model
from analysis.transfer.scoring import GAIN_TITLE
from gui.dialogs import Dialog
from gui.forms import SettingsForm
from gui.jobs import Job
from gui.modeling.data_choice import MOST_VALUES
from gui.modeling.model_view import ModelView
from gui.widgets import ComboBox, OrEmpty, button, column, label, row
from gui.workspace import Workspace
from projects.datasets import scan_choices
from projects.models import model_label
from projects.records import SavedModel
from projects.transfer import (
    METHODS,
    OWN_SETTINGS,
    Transfer,
    carry_model,
    default_name,
    likeliest_transfer,
    save_carried,
)

ADVICE = {
    "pds": "Scan at least ten samples on both instruments, under the same IDs. Lab values are not needed, "
    "but they give measured scores.",
    "epo": "Scan at least ten samples both dry and moist, and mark the moist scans with a field such as "
    "state. Ten moist samples need lab values.",
    "standard": "Scan the standard several times with this batch. Its benchmark is a sample that you "
    "import, or its own first scan on the model's instrument.",
}


class TransferDialog(Dialog):
    def __init__(self, workspace: Workspace, original: SavedModel, parent: QWidget | None = None) -> None:
        super().__init__(parent, workspace, f"Carry {model_label(original)} to other scans")
        self.resize(960, 640)
        self._original = original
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
        self.carry = button("Carry", self._carry, primary=True, name="carry")
        self.save = button("Save model", self._save, primary=True, name="save")
        choices = QFormLayout(verticalSpacing=4)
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
                row((choices, 3), (column(*self.forms.values(), None, row(None, self.carry)), 2)),
                (self.outcome, 1),
                self.message,
                row(label("Name"), (self.name, 1), self.save, button("Close", self.reject)),
                margin=12,
            )
        )
        self._show_choices(({}, Transfer()))
        project = self.project
        self.run(
            "",
            lambda _: (scan_choices(project), likeliest_transfer(project, original)),
            self._show_choices,
            busy=self.carry,
        )

    def _show_choices(self, found: tuple[dict[str, list[str]], Transfer]) -> None:
        choices, likeliest = found
        kinds = {
            f"{name} = {value or '(empty)'}": {name: value}
            for name, values in choices.items()
            for value in values[:MOST_VALUES]
        }
        for combo in (self.new, self.old):
            combo.set_choices({"(the model's own kind)": {}, **kinds})
        self.method.setCurrentIndex(self.method.findData(likeliest.method))
        self.new.setCurrentIndex(
            [{}, *kinds.values()].index(likeliest.new) if likeliest.new in kinds.values() else 0
        )
        self._reset()

    def _transfer(self) -> Transfer:
        settings = self.forms[self.method.currentData()].value
        return settings.changed(new=self.new.currentData(), old=self.old.currentData())

    def _reset(self) -> None:
        """What is shown, and what Save would save, always belongs to the present choices."""
        if self._job:
            self._job.cancel()
        self._carried = None
        self.save.setEnabled(False)
        for method, form in self.forms.items():
            form.setVisible(method == self.method.currentData())
        self.name.setPlaceholderText("")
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
        self._job = self.run(
            "Carrying the model",
            partial(carry_model, self.project, self._original, transfer),
            partial(self._show, transfer),
            on_error=self.outcome.set_advice,
        )

    def _show(self, transfer: Transfer, model: Model) -> None:
        self.name.setPlaceholderText(default_name(self._original, transfer))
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
            self.workspace.notify(f"Saved {model_label(saved)}.")
            self.accept()

        save = partial(save_carried, self.project, self._original, model, transfer, name)
        self.run("Saving the model", lambda progress: save(), done, busy=self.save)
