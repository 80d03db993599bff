"""Planning a spiking series, and a nominal concentration from weighed masses."""

from collections.abc import Sequence

from pydantic import Field
from PySide6.QtWidgets import QLineEdit, QWidget

from analysis.charts import Table
from analysis.errors import UserError
from analysis.settings import Settings
from gui.dialogs import FormDialog
from gui.plots.table_view import TableView
from gui.widgets import button, label, row
from gui.workspace import Workspace
from projects.samples import spiking
from projects.samples.editing import samples_named
from projects.samples.spiking import Basis, Weighing
from projects.store import Project


class _Weighed(Settings):
    name: str = Field("urea", title="Property")
    basis: Basis = Field(Basis.UREA, title="Counted as", description="Nitrogen is 46.6 % of urea's mass.")
    balance_g: float = Field(0.05, ge=0, title="Balance's uncertainty (± g)")
    soil_g: float = Field(30, gt=0, title="Soil (g)")

    @property
    def weighing(self) -> Weighing:
        return Weighing(self.name, self.basis, self.balance_g)


class _Mixture(_Weighed):
    urea_g: float = Field(0, ge=0, title="Urea (g)")


class _Series(_Weighed):
    soils: tuple[str, ...] = Field((), title="Soils", description="Their names, with semicolons between.")
    levels_percent: tuple[float, ...] = Field(
        (0, 2.5, 5, 7.5, 10, 12.5, 15, 17.5),
        title="Concentrations (%)",
        description="Of the soil's mass, with semicolons between.",
    )


def _as_before(project: Project) -> dict[str, object]:
    return next((vars(weighing) for weighing in reversed(spiking.weighings(project))), {})


def plan_series(parent: QWidget, workspace: Workspace) -> None:
    project, sheet, count = workspace.project, TableView("masses"), label("", "quiet", wrap=True)

    def preview(got: _Series) -> None:
        try:
            samples = spiking.series_samples(got.soils, got.levels_percent, got.soil_g, got.weighing)
            sheet.show_table(table := spiking.weighing_sheet(samples, got.weighing))
            count.setText(f"{len(samples)} mixtures. {table.caption}")
        except UserError as error:
            sheet.show_table(Table("", (), ()))
            count.setText(str(error))

    dialog = FormDialog(
        parent,
        workspace,
        "Plan a spiking series",
        "Each soil at each concentration becomes a sample that waits to be measured. If you weigh out "
        "other masses, type them into the table afterwards, and the concentration follows.",
        _Series.parse(_as_before(project)),
        lambda got: spiking.plan_series(project, got.soils, got.levels_percent, got.soil_g, got.weighing),
        "Add the samples",
        (sheet, 1),
        row((count, 1), button("Save the masses…", sheet.ask_to_save)),
    )
    dialog.form.changed.connect(preview)
    preview(dialog.form.value)
    dialog.resize(620, 600)
    dialog.open()
    soils = dialog.form.editors["soils"]
    assert isinstance(soils, QLineEdit)
    soils.setPlaceholderText("such as: loam; clay; sand")
    soils.setFocus()


def set_nominal(parent: QWidget, workspace: Workspace, uuids: Sequence[str]) -> None:
    project, outcome = workspace.project, label("", "heading", wrap=True, name="nominal")

    def preview(got: _Mixture) -> None:
        value, uncertainty = got.weighing.nominal(got.urea_g, got.soil_g)
        outcome.setText(f"{value:.2f} ± {uncertainty:.2f} % ({got.basis.label})")

    dialog = FormDialog(
        parent,
        workspace,
        "Concentration from weighed masses",
        f"For {samples_named(project, uuids)}. The masses are kept as fields.",
        _Mixture.parse(_as_before(project)),
        lambda got: spiking.set_nominal(project, uuids, got.urea_g, got.soil_g, got.weighing),
        "Set",
        outcome,
    )
    dialog.form.changed.connect(preview)
    preview(dialog.form.value)
    dialog.open()
    dialog.form.editors["urea_g"].setFocus()
