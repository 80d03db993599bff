"""Joins a laboratory's table to the project's samples by their IDs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, variance

from analysis.charts import with_unit
from analysis.errors import UserError
from projects.formats.annotations import (
    FIELD,
    NOTHING,
    PROPERTY,
    UNCERTAINTY,
    Column,
    classify,
    distinct,
    fill,
    is_summary,
    is_unit,
)
from projects.formats.batch import Label
from projects.importing import known_ids
from projects.lab_values import are_duplicates, set_negatives_aside, spread_results
from projects.records import Record, Sample
from projects.sample_updates import Problem, SampleUpdates, Target, shown
from projects.store import Project
from projects.tables import TextTable
from projects.tables.reader import naming, printable
from projects.wording import counted

MAX_COLUMNS = 500
FEWEST_RIVAL_MATCHES = 3
FEWEST_DUPLICATES = 3


@dataclass(frozen=True)
class LabOptions:
    overwrite: bool = False
    average_duplicates: bool = False
    add_unmatched: bool = False


@dataclass
class LabTable:
    """A label for each row. `lines` are their places in the file."""

    path: Path
    id_header: str
    labels: list[Label]
    lines: list[int]
    units: dict[str, str]
    notes: list[str]


@dataclass
class LabPlan:
    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    matched: int = 0
    unmatched: int = 0
    values_set: int = 0
    conflicts: int = 0

    def summary(self) -> str:
        unmatched = f"; {counted(self.unmatched, 'row')} with no sample" if self.unmatched else ""
        conflicts = f"; {counted(self.conflicts, 'conflict')} left out" if self.conflicts else ""
        values = f"{counted(self.values_set, 'value')} for {counted(self.matched, 'sample')}"
        return f"{values}{unmatched}{conflicts}."


def loose_id(sample_id: str) -> str:
    """What is left of an ID when a spreadsheet or a typist has changed its zeros, case or blanks."""
    text = re.sub(r"^(\d+)[.,]0$", r"\1", " ".join(sample_id.casefold().split()))
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", text)


def _id_column(table: TextTable, wanted: str, sample_ids: set[str]) -> int:
    if wanted:
        if (at := table.find(wanted)) is None:
            raise UserError(f"It has no column {wanted!r}, only {', '.join(table.headers)}.")
        return at
    known, named = set(map(loose_id, sample_ids)), table.id_column
    columns = [[loose_id(row[at]) for row in table.rows] for at in range(len(table.headers))]
    matches = [len(known.intersection(cells)) for cells in columns]
    if named is not None and (matches[named] or not any(matches)):
        best = named
    else:
        # A column of small numbers, such as clay, can match numbered samples by chance.
        likely = [
            at
            for at, header in enumerate(table.headers)
            if matches[at]
            and (
                (at == 0 and named is None)
                or classify(header, [row[at] for row in table.rows], False, table.headers).role != PROPERTY
            )
        ]
        if not likely and named is None:
            raise UserError("No column holds this project's sample IDs. Name the column (--id-column).")
        best = max(likely, key=matches.__getitem__, default=named or 0)
    # A lab's own running numbers match numbered samples too, and would give each another's values.
    enough = matches[best] + (best == named)
    for at, cells in enumerate(columns):
        is_like_ids = cells != columns[best] and len(set(cells)) >= len(set(columns[best]))
        if is_like_ids and matches[at] >= max(enough, FEWEST_RIVAL_MATCHES):
            first, second = (table.headers[each] or "the column with no name" for each in (best, at))
            raise UserError(
                f"The sample IDs could be in {first} or in {second}. Name the column (--id-column)."
            )
    return best


def _with_unit_row(table: TextTable) -> TextTable:
    """Some laboratories put the units in a row of their own, under the names."""
    cells = [cell.strip("()[] ") for cell in table.rows[0]]
    filled = [cell for cell in cells[1:] if cell not in ("", "-")]
    if 2 * sum(map(is_unit, filled)) < len(filled) or any(re.match(r"[<>]?\s*\d", cell) for cell in filled):
        return table
    if cells[0] and not (filled and re.match("(?i)units?$|einheit|-$", cells[0])):
        return table
    headers = [
        f"{name} ({unit})" if is_unit(unit) else name for name, unit in zip(table.headers, cells, strict=True)
    ]
    return replace(table, headers=headers, records=table.records[1:], lines=table.lines[1:])


def lab_table(path: Path, table: TextTable, sample_ids: set[str], id_column: str = "") -> LabTable:
    """`table` is what `read_table` found at `path`. By default, IDs are from the column that matches best."""
    with naming(path):
        if not table.records or len(table.headers) < 2:
            raise UserError(
                "It needs a column of sample IDs, another of values, and a row under their names."
            )
        if len(table.headers) > MAX_COLUMNS:
            raise UserError(
                f"A lab table may have {MAX_COLUMNS} columns. If these are spectra, import them as such."
            )
        table = _with_unit_row(table)
        if table.rows and is_summary(last := table.rows[-1][0]) and last not in sample_ids:
            table = replace(table, records=table.records[:-1], lines=table.lines[:-1])
        id_at = _id_column(table, id_column, sample_ids)
        notes = [f"Sheet {table.sheet} was read, and not {', '.join(table.other_sheets)}."] * bool(
            table.other_sheets
        )
        labels = [Label(row[id_at]) for row in table.rows]
        places = [at for at in range(len(table.headers)) if at != id_at]
        cells = [[row[at] for row in table.rows] for at in places]
        columns = [
            classify(table.headers[at], own, False, table.headers)
            for at, own in zip(places, cells, strict=True)
        ]
        # A lab's operator or instrument describes the analysis, not a scan.
        kept = (PROPERTY, UNCERTAINTY, NOTHING, "excluded")
        columns = distinct([one if one.role in kept else Column(one.name, FIELD) for one in columns], notes)
        for column, own in zip(columns, cells, strict=True):
            fill(table, column, own, labels, notes)
        units = {column.name: column.unit for column in columns if column.role == PROPERTY}
        units = spread_results(labels, units, notes)
    set_negatives_aside(labels, units, notes)
    if fields := list(dict.fromkeys(name for label in labels for name in label.fields)):
        notes.insert(0, f"Fields: {', '.join(fields)}.")
    if units:
        notes.insert(0, f"Properties: {', '.join(map(with_unit, units, units.values()))}.")
    return LabTable(path, table.headers[id_at], labels, table.lines, units, notes)


def _combined(labels: list[Label], place: str, average: bool, plan: LabPlan) -> Label:
    """One sample's rows as one. Where they disagree, neither is taken, unless numbers may be averaged."""
    combined = Label(sample_id=labels[0].sample_id, excluded=max(label.excluded for label in labels))
    for name in dict.fromkeys(name for label in labels for name in (*label.values, *label.remarks)):
        numbers = [label.values[name] for label in labels if name in label.values]
        remarks = [label.remarks[name] for label in labels if name in label.remarks]
        given = " and ".join(map(shown, dict.fromkeys([*numbers, *remarks])))
        if len({*numbers, *remarks}) == 1:
            source = next(label for label in labels if name in label.values or name in label.remarks)
            for part in ("values", "remarks", "uncertainties"):
                if name in getattr(source, part):
                    getattr(combined, part)[name] = getattr(source, part)[name]
        elif average and not remarks and are_duplicates([label for label in labels if name in label.values]):
            combined.values[name] = mean = float(f"{fmean(numbers):.12g}")
            plan.problems.append(
                (place, combined.sample_id, f"{name}: duplicates {given} are averaged to {mean:g}.")
            )
        else:
            plan.conflicts += 1
            plan.problems.append(
                (place, combined.sample_id, f"{name}: duplicates {given} disagree, and are left out.")
            )
    for name in dict.fromkeys(name for label in labels for name in label.fields):
        texts = list(dict.fromkeys(label.fields[name] for label in labels if name in label.fields))
        if len(texts) == 1:
            combined.fields[name] = texts[0]
        else:
            plan.conflicts += 1
            plan.problems.append(
                (place, combined.sample_id, f"{name}: {' and '.join(texts)} disagree, and are left out.")
            )
    return combined


def _duplicate_notes(duplicates: list[list[Label]], targets: dict[str, Target]) -> Iterator[str]:
    """The pooled SD within samples is the lab's own error, against which a model's SEP is judged."""
    for given, (name, _, unit) in targets.items():
        found = ([label.values[given] for label in labels if given in label.values] for labels in duplicates)
        sets = [values for values in found if values[1:]]
        if len(sets) >= FEWEST_DUPLICATES:
            pooled = fmean(map(variance, sets), [len(values) - 1 for values in sets])
            if pooled:
                error = f"{pooled**0.5:.3g} {unit}".strip()
                yield f"{name}: by {len(sets)} samples' duplicates, the lab's own error is {error}."


def plan_lab(project: Project, lab: LabTable, options: LabOptions, pending: Sequence[Record] = ()) -> LabPlan:
    """`pending` are the records of an import that is planned to come first."""
    plan, updates = LabPlan(), SampleUpdates(project, options.overwrite, pending)
    sample_ids = known_ids(project) | {record.sample_id for record in pending if isinstance(record, Sample)}
    # A sample that a row names exactly is not open to the loose matches of other rows.
    alike = defaultdict(list)
    for sample_id in sorted(sample_ids - {label.name for label in lab.labels}):
        alike[loose_id(sample_id)].append(sample_id)
    rows: dict[str, list[tuple[int, Label]]] = defaultdict(list)
    loose: list[Problem] = []
    for line, label in zip(lab.lines, lab.labels, strict=True):
        name, place = str(label.name), f"Line {line}"
        candidates = [name] if name in sample_ids else alike.get(loose_id(name), [])
        if len(candidates) == 1 or (name and not candidates and options.add_unmatched):
            sample_id = candidates[0] if candidates else name
            rows[sample_id].append((line, replace(label, sample_id=sample_id)))
            if candidates != [name]:
                loose.append(
                    (place, name, f"Matched to {sample_id}." if candidates else "Added as a new sample.")
                )
            continue
        plan.unmatched += 1
        cause = f"It could be {' or '.join(candidates)}" if candidates else "No sample has this ID"
        plan.problems.append((place, name, f"{cause if name else 'It has no ID'}, so the row is left out."))
    targets = updates.declare(lab.units) if rows else {}
    repeated = ([label for _, label in members] for members in rows.values() if members[1:])
    duplicates = list(filter(are_duplicates, repeated))
    for members in rows.values():
        place = f"Line{'s' * (len(members) > 1)} {', '.join(str(line) for line, _ in members)}"
        label = _combined([label for _, label in members], place, options.average_duplicates, plan)
        updates.merge(label, targets, place)
        loose += [
            (place, label.sample_id, f"{name}: {text} is kept as a remark, not a number.")
            for name, text in label.remarks.items()
        ]
    plan.problems += updates.problems + loose
    plan.conflicts += 0 if options.overwrite else len(updates.problems)
    plan.records, plan.matched, plan.values_set = updates.records, len(rows), updates.values_set
    plan.notes = [
        f"Sample IDs are from the column {f'“{lab.id_header}”' if lab.id_header else 'with no name'}.",
        *lab.notes,
        *updates.notes,
        *_duplicate_notes(duplicates, targets),
    ]
    if absent := sorted(sample_ids - set(rows)):
        plan.notes.append(f"The table has no row for {counted(len(absent), 'sample')}, such as {absent[0]}.")
    return plan


def import_lab(project: Project, lab: LabTable, options: LabOptions) -> LabPlan:
    with project.edit(f"Import lab values from {printable(lab.path.name)}") as edit:
        plan = plan_lab(project, lab, options)
        if not plan.matched:
            raise UserError(
                f"{lab.path.name}: No row matches a sample of the project. Import the spectra first, choose "
                "another ID column, or add the rows as new samples (--add-unmatched)."
            )
        edit.put(*plan.records)
    return plan
