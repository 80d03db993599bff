"""Properties and fields: adding, renaming and deleting them."""

import math
from typing import TypeVar

from analysis.errors import UserError
from projects.datasets import find_property
from projects.records import Entry, Property, replace
from projects.store import Project, Transaction
from projects.tables import parse_number
from projects.tables.reader import clean

V = TypeVar("V")

FIELD_ENTRY = "field"  # Keeps the column of a field that no sample has filled in yet.
WEIGHING_ENTRY = "weighing"  # Named after a property whose values follow the weighed masses.
LAB_ERROR_ENTRY = "lab error"  # Named after a property: the standard error of its reference method.
# Columns that every export has.
RESERVED_NAMES = ("sample_id", "quantity", "axis_unit")


def field_names(project: Project) -> list[str]:
    """The samples' fields, in the order of their first use."""
    used = dict.fromkeys(name for sample in project.samples for name in sample.fields)
    return list(used | dict.fromkeys(entry.name for entry in project.entries.by(FIELD_ENTRY)))


def free_name(project: Project, name: str, own: str = "") -> str:
    """`name`, tidied, if a table could have it as a new column's header."""
    name = clean(name)
    if not name:
        raise UserError("Type a name.")
    if parse_number(name) is not None:
        raise UserError(f"{name!r} cannot be a name: in a table, a number heads a band of the spectrum.")
    taken = {*RESERVED_NAMES, *field_names(project), *(other.name for other in project.properties)}
    taken.update(field for scan in project.scans for field in scan.fields)
    if name != own and name.casefold() in {other.casefold() for other in taken - {own}}:
        raise UserError(f"The name {name!r} is already in use.")
    return name


def _rekeyed(items: dict[str, V], old: str, new: str | None) -> dict[str, V]:
    return {(new or old) if key == old else key: value for key, value in items.items() if new or key != old}


def _rename_entries(project: Project, edit: Transaction, kind: str, old: str, new: str | None) -> None:
    for entry in project.entries.by(kind):
        if entry.name == old and new:
            edit.put(replace(entry, name=new))
        elif entry.name == old:
            edit.delete(entry)


def _rename_values(project: Project, edit: Transaction, old: str, new: str | None) -> None:
    for kind in (WEIGHING_ENTRY, LAB_ERROR_ENTRY):
        _rename_entries(project, edit, kind, old, new)
    for sample in project.samples:
        if old in sample.values or old in sample.remarks:
            edit.put(
                replace(
                    sample,
                    values=_rekeyed(sample.values, old, new),
                    uncertainties=_rekeyed(sample.uncertainties, old, new),
                    remarks=_rekeyed(sample.remarks, old, new),
                )
            )


def add_property(project: Project, name: str, unit: str, basis: str = "") -> Property:
    with project.edit(f"Add property {clean(name)}") as edit:
        edit.put(added := Property(name=free_name(project, name), unit=clean(unit), basis=clean(basis)))
    return added


def change_property(project: Project, name: str, new_name: str, unit: str, basis: str) -> None:
    """Changes labels, never values. Saved models follow the name, and keep the unit that they predict in."""
    with project.edit(f"Change property {name}") as edit:
        old = find_property(project, name)
        new = replace(old, name=free_name(project, new_name, name), unit=clean(unit), basis=clean(basis))
        if new.unit != old.unit and any(entry.name == name for entry in project.entries.by(WEIGHING_ENTRY)):
            raise UserError(f"{name} is computed from weighed masses, in {old.unit}. Its unit cannot change.")
        edit.put(new)
        if new.name != name:
            _rename_values(project, edit, name, new.name)
            edit.put(*(replace(old, property=new.name) for old in project.models if old.property == name))


def _lab_error_entry(project: Project, name: str) -> Entry | None:
    return next((entry for entry in project.entries.by(LAB_ERROR_ENTRY) if entry.name == name), None)


def lab_error(project: Project, name: str) -> float | None:
    return entry.value if (entry := _lab_error_entry(project, name)) else None


def set_lab_error(project: Project, name: str, error: float | None) -> None:
    """In the property's unit. None forgets it."""
    if error is not None and not 0 < error < math.inf:
        raise UserError("The lab's own error must be a number above 0.")
    with project.edit(f"Set the lab's own error of {name}") as edit:
        old = _lab_error_entry(project, name)
        if error is not None:
            edit.put(
                replace(old, value=error) if old else Entry(kind=LAB_ERROR_ENTRY, name=name, value=error)
            )
        elif old:
            edit.delete(old)


def delete_property(project: Project, name: str, reason: str = "") -> None:
    """With its reference values. Its models go on predicting."""
    with project.edit(f"Delete property {name}", reason) as edit:
        edit.delete(find_property(project, name))
        _rename_values(project, edit, name, None)


def _rename_field(project: Project, edit: Transaction, old: str, new: str | None) -> None:
    _rename_entries(project, edit, FIELD_ENTRY, old, new)
    having = (sample for sample in project.samples if old in sample.fields)
    edit.put(*(replace(sample, fields=_rekeyed(sample.fields, old, new)) for sample in having))


def add_field(project: Project, name: str) -> None:
    with project.edit(f"Add field {clean(name)}") as edit:
        edit.put(Entry(kind=FIELD_ENTRY, name=free_name(project, name), value=None))


def rename_field(project: Project, name: str, new_name: str) -> None:
    with project.edit(f"Rename field {name} to {clean(new_name)}") as edit:
        _rename_field(project, edit, name, free_name(project, new_name, name))


def delete_field(project: Project, name: str, reason: str = "") -> None:
    with project.edit(f"Delete field {name}", reason) as edit:
        _rename_field(project, edit, name, None)
