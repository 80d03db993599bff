"""Nominal concentrations from weighed masses, and the plan of a spiking series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from analysis.charts import Table
from analysis.errors import UserError
from projects.records import Entry, Property, Sample, replace
from projects.samples.columns import WEIGHING_ENTRY, free_name
from projects.samples.editing import current_samples
from projects.store import Project, Transaction
from projects.tables import parse_number
from projects.tables.numbers import number_text
from projects.tables.reader import clean
from projects.wording import counted

NITROGEN_SHARE_OF_UREA = 0.466
SOIL_FIELD, SOIL_MASS_FIELD, UREA_MASS_FIELD = "soil", "soil_mass_g", "urea_mass_g"
LARGEST_SERIES = 5000


class Basis(StrEnum):
    UREA = "urea"
    NITROGEN = "nitrogen"

    @property
    def share(self) -> float:
        return NITROGEN_SHARE_OF_UREA if self is Basis.NITROGEN else 1.0

    @property
    def label(self) -> str:
        mass = "urea nitrogen (46.6 % of the urea)" if self is Basis.NITROGEN else "urea"
        return f"nominal, mass of {mass} over mass of soil"


@dataclass(frozen=True)
class Weighing:
    """How the property `name`, in %, follows from the masses."""

    name: str = "urea"
    basis: Basis = Basis.UREA
    balance_g: float = 0.05  # The uncertainty of each weighing.

    def nominal(self, urea_g: float, soil_g: float) -> tuple[float, float]:
        """The concentration and its uncertainty, in %."""
        if not (0 <= urea_g < math.inf and 0 < soil_g < math.inf and 0 <= self.balance_g < math.inf):
            raise UserError("The soil must weigh more than 0 g, and no mass or uncertainty can be negative.")
        ratio, percent = urea_g / soil_g, 100 * self.basis.share
        # R·sqrt((ΔA/A)² + (ΔB/B)²), multiplied out so that it holds for A = 0.
        uncertainty = math.hypot(self.balance_g, ratio * self.balance_g) / soil_g
        return float(f"{percent * ratio:.12g}"), percent * uncertainty

    def applied(self, sample: Sample) -> Sample:
        """`sample` with the concentration that its two mass fields give, or with none if one is empty."""
        values, uncertainties, remarks = dict(sample.values), dict(sample.uncertainties), dict(sample.remarks)
        for items in (values, uncertainties, remarks):
            items.pop(self.name, None)
        masses = [_mass_g(sample, field) for field in (UREA_MASS_FIELD, SOIL_MASS_FIELD)]
        if masses[0] is not None and masses[1] is not None:
            values[self.name], uncertainties[self.name] = self.nominal(masses[0], masses[1])
        return replace(sample, values=values, uncertainties=uncertainties, remarks=remarks)


def _mass_g(sample: Sample, field: str) -> float | None:
    text = sample.fields.get(field, "")
    if (mass := parse_number(text)) is None and text:
        raise UserError(f"{field} of {sample.sample_id} must be a number of grams, not {text!r}.")
    return mass


def weighings(project: Project) -> list[Weighing]:
    entries = project.entries.by(WEIGHING_ENTRY)
    return [Weighing(entry.name, Basis(entry.value["basis"]), entry.value["balance_g"]) for entry in entries]


def _declare(project: Project, edit: Transaction, weighing: Weighing) -> None:
    """One property never holds values on two bases, or in two units."""
    name, label = weighing.name, weighing.basis.label
    (target,) = project.properties.by(name) or [Property(name=free_name(project, name))]
    if target.name != name:
        raise UserError(f"Write the property's name as {target.name!r}.")
    if (target.unit, target.basis) != ("%", label) and any(name in old.values for old in project.samples):
        raise UserError(
            f"{name} already has values in {target.unit or 'no unit'} ({target.basis or 'measured'}). "
            f"These would be in % ({label}), so give them a property of their own."
        )
    value = {"basis": weighing.basis.value, "balance_g": weighing.balance_g}
    known = [entry for entry in project.entries.by(WEIGHING_ENTRY) if entry.name == name]
    entry = replace(known[0], value=value) if known else Entry(kind=WEIGHING_ENTRY, name=name, value=value)
    edit.put(replace(target, unit="%", basis=label), entry)


def _weighed(sample: Sample, urea_g: float, soil_g: float, all_weighings: Sequence[Weighing]) -> Sample:
    masses = {SOIL_MASS_FIELD: number_text(soil_g), UREA_MASS_FIELD: number_text(urea_g)}
    sample = replace(sample, fields=sample.fields | masses)
    for weighing in all_weighings:
        sample = weighing.applied(sample)
    return sample


def set_nominal(project: Project, uuids: Sequence[str], urea_g: float, soil_g: float, how: Weighing) -> None:
    """Keep the weighed masses as fields of these samples, with the concentration that they give."""
    with project.edit(f"Set {how.name} from weighed masses") as edit:
        _declare(project, edit, how)
        every = [*weighings(project), how]
        edit.put(*(_weighed(sample, urea_g, soil_g, every) for sample in current_samples(project, uuids)))


def series_samples(
    soils: Sequence[str], levels_percent: Sequence[float], soil_g: float, how: Weighing
) -> list[Sample]:
    """Each soil at each level, lowest first, so that what clings to the probe matters least."""
    soils, levels = [soil for soil in map(clean, soils) if soil], sorted(set(levels_percent))
    if not soils or not levels:
        raise UserError("Name at least one soil and one concentration.")
    if len(soils) * len(levels) > LARGEST_SERIES:
        raise UserError(f"A series can have at most {LARGEST_SERIES:,} mixtures.")
    return [
        _weighed(
            Sample(sample_id=f"{soil}-{number_text(level)}", fields={SOIL_FIELD: soil}),
            round(soil_g * level / 100 / how.basis.share, 4),  # No balance at the bench reads finer.
            soil_g,
            [how],
        )
        for soil in dict.fromkeys(soils)
        for level in levels
    ]


def plan_series(
    project: Project, soils: Sequence[str], levels_percent: Sequence[float], soil_g: float, how: Weighing
) -> list[Sample]:
    """Add the mixtures as samples without scans, in the order of measuring."""
    samples = series_samples(soils, levels_percent, soil_g, how)
    with project.edit(f"Plan a spiking series of {counted(len(samples), 'mixture')}") as edit:
        _declare(project, edit, how)
        edit.put(*samples)
    return samples


def weighing_sheet(samples: Sequence[Sample], how: Weighing) -> Table:
    rows = tuple(
        (
            sample.sample_id,
            _mass_g(sample, SOIL_MASS_FIELD),
            _mass_g(sample, UREA_MASS_FIELD),
            sample.values[how.name],
            sample.uncertainties[how.name],
        )
        for sample in samples
    )
    headers = ("Sample", "Soil (g)", "Urea (g)", f"{how.name} (%)", "Uncertainty (± %)")
    return Table("Masses to weigh", headers, rows, f"{how.name}: {how.basis.label}.")
