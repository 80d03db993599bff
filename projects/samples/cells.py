"""The sample table as cells of text: what each shows, and what typing or pasting into it does."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from analysis.errors import UserError
from projects.datasets import find_property
from projects.records import Sample, replace
from projects.samples.editing import current_samples, tidy_id
from projects.samples.spiking import SOIL_MASS_FIELD, UREA_MASS_FIELD, weighings
from projects.store import Project
from projects.tables.numbers import is_empty, number_text, parse_number
from projects.tables.reader import TextTable, clean
from projects.wording import counted

_REMARK = re.compile(r"[<>≤≥].+|n\.? ?d\.?|b\.?d\.?l\.?|traces?", re.IGNORECASE)
_PLUS_MINUS = re.compile(r"±|\+/?-")


class Kind(Enum):
    ID = auto()
    SCANS = auto()
    PROPERTY = auto()
    FIELD = auto()
    EXCLUDED = auto()


class Column(NamedTuple):
    kind: Kind
    name: str


ID_COLUMN = Column(Kind.ID, "Sample")
SCANS_COLUMN = Column(Kind.SCANS, "Scans")
EXCLUDED_COLUMN = Column(Kind.EXCLUDED, "Excluded because")


def cell(project: Project, sample: Sample, column: Column) -> str:
    """The text to edit or copy, with every digit."""
    kind, name = column
    if kind is Kind.FIELD:
        return sample.fields.get(name, "")
    if kind is Kind.PROPERTY:
        if name not in sample.values:
            return sample.remarks.get(name, "")
        return number_text(sample.values[name])
    if kind is Kind.SCANS:
        return str(len(project.scans.by(sample.uuid)))
    return sample.sample_id if kind is Kind.ID else sample.excluded


def shown_cell(project: Project, sample: Sample, column: Column) -> str:
    """The text to read: a value has its uncertainty, and the count of scans says how many are excluded."""
    kind, name = column
    if kind is Kind.PROPERTY and name in sample.values:
        spread = f" ± {sample.uncertainties[name]:.2g}" if name in sample.uncertainties else ""
        return f"{sample.values[name]:.6g}{spread}"
    if kind is Kind.SCANS:
        scans = project.scans.by(sample.uuid)
        used = sum(not scan.excluded for scan in scans)
        return str(used) if used == len(scans) else f"{used} of {len(scans)}"
    return cell(project, sample, column)


def _with_value(sample: Sample, name: str, text: str) -> Sample:
    values, uncertainties, remarks = dict(sample.values), dict(sample.uncertainties), dict(sample.remarks)
    for items in (values, uncertainties, remarks):
        items.pop(name, None)
    match [parse_number(part) for part in _PLUS_MINUS.split(text)]:
        case [float(value)]:
            if value == sample.values.get(name):
                return sample
            values[name] = value
        case [float(value), float(uncertainty)] if uncertainty >= 0:
            values[name], uncertainties[name] = value, uncertainty
        case _ if _REMARK.fullmatch(text):
            remarks[name] = text
        case _ if not is_empty(text):
            raise UserError(
                f"{text!r} is not a value for {name} of {sample.sample_id}. "
                "Write it as 1.5, 1.5 ± 0.2, <0.05 or n.d. Nothing changed."
            )
    return replace(sample, values=values, uncertainties=uncertainties, remarks=remarks)


def _with_texts(project: Project, sample: Sample, texts: dict[Column, str]) -> Sample:
    old_fields = sample.fields
    for (kind, name), text in texts.items():
        if kind is Kind.PROPERTY:
            sample = _with_value(sample, find_property(project, name).name, text)
        elif kind is Kind.FIELD:
            fields = sample.fields | {name: text}
            sample = replace(sample, fields={field: value for field, value in fields.items() if value})
        elif kind is Kind.EXCLUDED:
            sample = replace(sample, excluded=text)
    if any(old_fields.get(mass) != sample.fields.get(mass) for mass in (SOIL_MASS_FIELD, UREA_MASS_FIELD)):
        for weighing in weighings(project):
            sample = weighing.applied(sample)
    return sample


def write_cells(
    project: Project, uuids: Sequence[str], columns: Sequence[Column], rows: Sequence[Sequence[str]]
) -> list[Sample]:
    """Put a block of text into the table, all or nothing, and return the samples that it reached.

    Row by row it goes to the samples `uuids`. If the first column is the ID, each row goes to the sample
    that it names instead, which is added if it is new. So pasting never renames a sample.
    """
    if any(any(row[len(columns) :]) for row in rows):
        raise UserError("The block is wider than the table from here. Add properties or fields first.")
    block = [dict(zip(columns, map(clean, row), strict=False)) for row in rows]
    if block[1:]:
        for column in columns:
            _settle_decimal_marks(column, [row for row in block if column in row])
    what = columns[0].name if len(columns) == 1 and columns[0] != ID_COLUMN else "cells"
    with project.edit(f"Edit {what} of {counted(len(block), 'sample')}") as edit:
        if columns[0] == ID_COLUMN:
            block = [row for row in block if any(row.values())]
            samples = _samples_named(project, [row[ID_COLUMN] for row in block])
        elif len(block) > len(uuids):
            raise UserError(
                f"The block has {counted(len(block), 'row')}, and the table {len(uuids)} from here. "
                "To add samples, copy their IDs too and paste into the first column."
            )
        else:
            samples = current_samples(project, uuids[: len(block)])
        samples = [_with_texts(project, *pair) for pair in zip(samples, block, strict=True)]
        edit.put(*samples)
    return samples


def _settle_decimal_marks(column: Column, rows: list[dict[Column, str]]) -> None:
    """A pasted 1,234 is read as it would be in an imported table: by its neighbours, or not at all."""
    if column.kind is Kind.PROPERTY:
        numbers = TextTable([], [], [], "\t").numbers([row[column] for row in rows], column.name)
        for row, number in zip(rows, numbers, strict=True):
            if number is not None:
                row[column] = number_text(number)


def fill_cells(project: Project, spans: Sequence[tuple[Sequence[str], Sequence[Column]]], text: str) -> None:
    """Put one text into each span of samples and columns. IDs are left alone."""
    texts: dict[str, dict[Column, str]] = {}
    for uuids, columns in spans:
        for uuid in uuids:
            texts.setdefault(uuid, {}).update(dict.fromkeys(columns, clean(text)))
    with project.edit(f"{'Fill' if text else 'Clear'} cells of {counted(len(texts), 'sample')}") as edit:
        edit.put(*(_with_texts(project, each, texts[each.uuid]) for each in current_samples(project, texts)))


def _samples_named(project: Project, sample_ids: Sequence[str]) -> list[Sample]:
    samples: dict[str, Sample] = {}
    for sample_id in sample_ids:
        if sample_id in samples:
            raise UserError(f"The block has two rows for {sample_id!r}. Nothing changed.")
        (samples[sample_id],) = project.samples.by(sample_id) or [Sample(sample_id=tidy_id(sample_id))]
    return list(samples.values())
