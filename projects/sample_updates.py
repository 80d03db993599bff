"""Brings values and fields from files to a project's samples, and records where they disagree."""

import math
import re
from collections.abc import Sequence
from typing import Any

from projects.formats.batch import Label
from projects.records import Property, Record, Sample, replace
from projects.store import Project
from projects.tables.numbers import number_text

Target = tuple[str, float, str]  # The project's name for a property, the factor to its unit, the file's unit.
Problem = tuple[str, str, str]  # Where, which sample, and what.
# Each unit's size within its family.
_FAMILIES = (
    {"%": 1e4, "percent": 1e4, "wt%": 1e4, "%w/w": 1e4, "g/100g": 1e4, "dag/kg": 1e4, "g/kg": 1e3,
     "mg/g": 1e3, "‰": 1e3, "mg/100g": 10.0, "mg/kg": 1.0, "ppm": 1.0, "ug/g": 1.0, "ug/kg": 1e-3,
     "ppb": 1e-3},
    {"cmolc/kg": 10.0, "cmol(+)/kg": 10.0, "cmol+/kg": 10.0, "meq/100g": 10.0, "mmolc/kg": 1.0,
     "mmol(+)/kg": 1.0},
)  # fmt: skip


def unit_factor(given: str, wanted: str) -> float | None:
    """What turns a value in the `given` unit into the `wanted` one, or None."""
    given, wanted = (
        re.sub(r"\s", "", re.sub(r"[ ·.](k?g)\^?[-−⁻][1¹]$", r"/\1", re.sub("[µμ]", "u", unit.lower())))
        for unit in (given, wanted)
    )
    if given == wanted:
        return 1.0
    return next((sizes[given] / sizes[wanted] for sizes in _FAMILIES if {given, wanted} <= set(sizes)), None)


def converted(value: float, factor: float) -> float:
    """Without the last digits' noise, so that 1.2 % is 12 g/kg."""
    return value if factor == 1 else float(f"{value * factor:.12g}")


def shown(value: Any) -> str:
    return value if isinstance(value, str) else number_text(value)


class SampleUpdates:
    """Nothing changes until `records` are put in the project. Its values stay, unless `overwrite` is set."""

    def __init__(self, project: Project, overwrite: bool = False, pending: Sequence[Record] = ()) -> None:
        self._project, self._overwrite = project, overwrite
        self._properties = {
            prop.name: prop for prop in (*project.properties, *pending) if isinstance(prop, Property)
        }
        self._samples = {sample.sample_id: sample for sample in pending if isinstance(sample, Sample)}
        self._targets: dict[tuple[str, str], Target] = {}
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.values_set = 0

    @property
    def records(self) -> list[Record]:
        return [*self._properties.values(), *self._samples.values()]

    def sample(self, sample_id: str) -> Sample | None:
        return self._samples.get(sample_id) or next(iter(self._project.samples.by(sample_id)), None)

    def declare(self, units: dict[str, str]) -> dict[str, Target]:
        """Where each of a file's properties goes."""
        for name, unit in units.items():
            if (name, unit) not in self._targets:
                alike = [own for own in self._properties if own.casefold() == name.casefold()]
                is_recased = len(alike) == 1 and alike[0] not in units
                self._targets[name, unit] = (*self._target(alike[0] if is_recased else name, unit), unit)
        return {name: self._targets[name, unit] for name, unit in units.items()}

    def _target(self, name: str, unit: str) -> tuple[str, float]:
        own = self._properties.setdefault(name, Property(name=name, unit=unit))
        if own.unit and not unit:
            self.notes.append(f"{name} has no unit in the file, and is taken to be in {own.unit}.")
            return name, 1.0
        # Values without a unit may be in any, so a unit is adopted only while there are none.
        if unit and not own.unit and not any(name in sample.values for sample in self._all_samples()):
            self._properties[name] = own = replace(own, unit=unit)
        factor = unit_factor(unit, own.unit)
        if factor is None:
            self.notes.append(
                f"{name} has {f'the unit {own.unit}' if own.unit else 'no unit'} in the project, so the "
                f"values in {unit} come in as a property of their own, “{name} in {unit}”."
            )
            return self._target(f"{name} in {unit}", unit)
        if factor != 1:
            self.notes.append(f"{name} was converted from {unit} to the project's {own.unit}.")
        return name, factor

    def _all_samples(self) -> list[Sample]:
        return [*self._project.samples, *self._samples.values()]

    def _accepts(self, old: Any, new: Any, name: str, sample_id: str, place: str) -> bool:
        if old is None:
            return True
        if old == new or (isinstance(old, float) and isinstance(new, float) and math.isclose(old, new)):
            return False
        outcome = "replaces" if self._overwrite else "is left out, and does not replace"
        self.problems.append((place, sample_id, f"{name}: {shown(new)} {outcome} {shown(old)}."))
        return self._overwrite

    def merge(self, label: Label, targets: dict[str, Target], place: str) -> Sample:
        """The sample that `label` names, made if it is new. `targets` comes from `declare`."""
        sample = self.sample(label.sample_id) or Sample(sample_id=label.sample_id)
        values, remarks = dict(sample.values), dict(sample.remarks)
        uncertainties, fields = dict(sample.uncertainties), dict(sample.fields)
        for given, (name, factor, unit) in targets.items():
            new: float | str | None = label.remarks.get(given)
            if given in label.values:
                new = converted(label.values[given], factor)
            elif new and factor != 1:
                new = f"{new} {unit}"
            if new is None or not self._accepts(
                values.get(name, remarks.get(name)), new, name, sample.sample_id, place
            ):
                continue
            for old in (values, remarks, uncertainties):
                old.pop(name, None)
            if isinstance(new, str):
                remarks[name] = new
            else:
                values[name] = new
                self.values_set += 1
            if given in label.uncertainties:
                uncertainties[name] = label.uncertainties[given] * factor
        for name, text in label.fields.items():
            if self._accepts(fields.get(name), text, name, sample.sample_id, place):
                fields[name] = text
        sample = replace(
            sample,
            values=values,
            remarks=remarks,
            uncertainties=uncertainties,
            fields=fields,
            excluded=sample.excluded or label.excluded,
        )
        self._samples[sample.sample_id] = sample
        return sample
