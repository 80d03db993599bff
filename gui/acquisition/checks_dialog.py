"""Check samples: their limits, and their control charts."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from analysis.charts import Exhibit
from analysis.errors import UserError
from analysis.progress import Progress
from gui.acquisition.dialogs import Dialog
from gui.plots.exhibits_view import ExhibitsView
from gui.widgets import ComboBox, OrEmpty, button, label, row
from gui.workspace import Workspace
from projects.acquiring.checks import (
    Check,
    check_title,
    checks,
    control_chart,
    remove_check,
    runs,
    runs_table,
    set_check,
    usual_limits,
    watched,
)
from projects.models import latest_models
from projects.tables import parse_number

ADVICE = "Add a check sample, such as a standard sand.\nThen measure it by its ID, like any other."


def _number(editor: QLineEdit) -> float:
    if (number := parse_number(editor.text())) is None:
        raise UserError(f"The {editor.objectName().replace('_', ' ')} must be a number.")
    return number


def ask_limits(parent: QWidget, workspace: Workspace, check: Check | None) -> None:
    project = workspace.project
    sample_id, target, warning, action = editors = [QLineEdit() for _ in range(4)]
    for editor, name in zip(editors, ("check_id", "target", "warning_limit", "action_limit"), strict=True):
        editor.setObjectName(name)
    target.setPlaceholderText("From the first measurement")
    model = ComboBox("watched")
    names = [check.model] if check else [*(saved.name for saved in latest_models(project)), ""]
    model.set_choices({watched(project, name): name for name in names})

    def suggest() -> None:
        limits = (check.warning, check.action) if check else usual_limits(project, model.currentData())
        for editor, limit in zip((warning, action), limits, strict=True):
            editor.setText(f"{limit:g}")

    def save() -> None:
        aim = _number(target) if target.text().strip() else None
        set_check(project, sample_id.text(), model.currentData(), aim, _number(warning), _number(action))

    model.currentIndexChanged.connect(suggest)
    suggest()
    if check:
        sample_id.setText(project.samples[check.sample].sample_id)
        sample_id.setEnabled(False)
        target.setText("" if check.target is None else f"{check.target:.6g}")
    form = QFormLayout()
    titles = ("Sample ID", "Watch", "Target", "Warning limit (±)", "Action limit (±)")
    for title, widget in zip(titles, (sample_id, model, target, warning, action), strict=True):
        form.addRow(title, widget)
    note = label("For a model, the suggested limits are two and three times its error.", "quiet", wrap=True)
    Dialog(parent, "Check sample", form, note, on_ok=save).open()


class ChecksDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        choice, exhibits = ComboBox("check"), ExhibitsView()
        area = OrEmpty(exhibits)
        add = button("Add…", lambda: ask_limits(self, workspace, None), name="add_check")
        limits = button("Limits…", lambda: ask_limits(self, workspace, self._chosen), name="check_limits")
        remove = button("Remove", lambda: self.attempt(self._remove), name="remove_check")
        super().__init__(parent, "Check samples", row((choice, 1), add, limits, remove), (area, 1))
        self._workspace, self.choice, self.exhibits, self._area = workspace, choice, exhibits, area
        self._for_chosen = choice, limits, remove
        self.resize(820, 520)
        choice.currentIndexChanged.connect(self._refresh)
        workspace.changed.connect(self._refresh)
        self._refresh()

    @property
    def _chosen(self) -> Check | None:
        return next(
            (one for one in checks(self._workspace.project) if one.name == self.choice.currentData()), None
        )

    def _remove(self) -> None:
        if check := self._chosen:
            remove_check(self._workspace.project, check)

    def _refresh(self) -> None:
        project = self._workspace.project
        self.choice.set_choices({check_title(project, one): one.name for one in checks(project)})
        check = self._chosen
        self._area.set_advice("" if check else ADVICE)
        for widget in self._for_chosen:
            widget.setEnabled(check is not None)

        def work(progress: Progress) -> list[Exhibit]:
            return (
                [control_chart(project, check), runs_table(project, runs(project, check)[::-1])]
                if check
                else []
            )

        job = self._workspace.jobs.start("", work, self.exhibits.show_exhibits, key="control chart")
        self.finished.connect(lambda: job.cancel())
