"""Check samples: their limits, and their control charts."""

from pydantic import Field
from PySide6.QtWidgets import QFormLayout, QWidget

from analysis.charts import Exhibit
from analysis.progress import Progress
from analysis.settings import Settings
from gui.dialogs import Dialog, FormDialog
from gui.plots.exhibits_view import ExhibitsView
from gui.widgets import ComboBox, OrEmpty, button, column, row
from gui.workspace import Workspace
from projects.acquiring import checks
from projects.acquiring.checks import Check
from projects.models import latest_models

ADVICE = "Add a check sample, such as a standard sand.\nThen measure it by its ID, like any other."


class _Limits(Settings):
    check_id: str = Field("", title="Sample ID")
    target: float | None = Field(None, title="Target", description="If empty, the first measurement sets it.")
    warning: float = Field(1, title="Warning limit (±)")
    action: float = Field(1.5, title="Action limit (±)")


def ask_limits(parent: QWidget, workspace: Workspace, check: Check | None) -> None:
    project, limits = workspace.project, _Limits()
    names = [*(saved.name for saved in latest_models(project)), ""]
    if check:
        sample_id, names = project.samples[check.sample].sample_id, [check.model]
        limits = _Limits(check_id=sample_id, target=check.target, warning=check.warning, action=check.action)
    choice, chosen = ComboBox("watched"), names[:1]
    choice.set_choices({checks.watched(project, name): name for name in names})

    def suggest() -> None:
        model = chosen[0] = choice.currentData()

        def show(usual: tuple[float, float]) -> None:
            for name, limit in zip(("warning", "action"), usual, strict=True):
                dialog.form.editors[name].setProperty("text", f"{limit:g}")

        dialog.run("", lambda progress: checks.usual_limits(project, model), show)

    def save(got: _Limits) -> None:
        checks.set_check(project, got.check_id, chosen[0], got.target, got.warning, got.action)

    intro = "For a model, the suggested limits are two and three times its error on unseen samples."
    dialog = FormDialog(parent, workspace, "Check sample", intro, limits, save, "Save")
    lines = dialog.form.layout()
    assert isinstance(lines, QFormLayout)
    lines.insertRow(1, "Watch", choice)
    dialog.setTabOrder(dialog.form.editors["check_id"], choice)
    dialog.form.editors["check_id"].setEnabled(check is None)
    choice.currentIndexChanged.connect(suggest)
    if check is None:
        suggest()
    dialog.open()


class ChecksDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, workspace, "Check samples")
        self.choice, self.exhibits = ComboBox("check"), ExhibitsView()
        self._area = OrEmpty(self.exhibits)
        add = button("Add a check…", lambda: ask_limits(self, workspace, None), name="add_check")
        limits = button("Limits…", lambda: ask_limits(self, workspace, self._chosen), name="check_limits")
        remove = button("Remove", self._remove, name="remove_check")
        self._for_chosen = self.choice, limits, remove
        top, close = row((self.choice, 1), limits, remove, add), row(None, button("Close", self.reject))
        self.setLayout(column(top, (self._area, 1), self.message, close, margin=12))
        self.resize(820, 520)
        self._is_closed = False
        self.finished.connect(lambda: setattr(self, "_is_closed", True))
        self.choice.currentIndexChanged.connect(self._refresh)
        workspace.changed.connect(self._refresh)
        self._refresh()

    @property
    def _chosen(self) -> Check | None:
        return next(
            (one for one in checks.checks(self.project) if one.name == self.choice.currentData()), None
        )

    def _remove(self) -> None:
        with self.workspace.reporting():
            if check := self._chosen:
                checks.remove_check(self.project, check)

    def _refresh(self) -> None:
        project = self.project
        self.choice.set_choices(
            {checks.check_title(project, one): one.name for one in checks.checks(project)}
        )
        check = self._chosen
        self._area.set_advice("" if check else ADVICE)
        for widget in self._for_chosen:
            widget.setEnabled(check is not None)

        def work(progress: Progress) -> list[Exhibit]:
            assert check
            newest_first = checks.runs(project, check)[::-1]
            return [checks.control_chart(project, check), checks.runs_table(project, newest_first)]

        if check and not self._is_closed:
            self.run("", work, self.exhibits.show_exhibits)
