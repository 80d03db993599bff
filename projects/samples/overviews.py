"""What the views show of samples: their scans, their history, and the values that colour them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from analysis.charts import Table, with_unit
from projects.merging.applying import reasons_from_merges
from projects.records import Sample, Scan, short_time
from projects.store import HistoryEntry, Project
from projects.store.history import in_force
from projects.tables import parse_number

MOST_LABELS = 8  # A field with more numbers than this counts as a measure, like depth.
SCAN_DETAILS = ("instrument", "operator")


def column_title(project: Project, name: str) -> str:
    """Of a property or a field."""
    return with_unit(name, "".join(each.unit for each in project.properties.by(name)))


def column_values(
    project: Project, name: str, samples: Sequence[Sample], scans: Sequence[Scan] = ()
) -> list[float | str | None]:
    """Of a property or a field. With a scan for each sample, the scan's own field comes first."""
    if project.properties.by(name):
        return [sample.values.get(name) for sample in samples]
    texts = [sample.fields.get(name, "") for sample in samples]
    for row, scan in enumerate(scans):
        texts[row] = (
            scan.fields.get(name) or texts[row] or (getattr(scan, name) if name in SCAN_DETAILS else "")
        )
    numbers = {text: parse_number(text) for text in texts if text}
    if len(numbers) > MOST_LABELS and None not in numbers.values():
        return [numbers.get(text) for text in texts]
    return list(texts)


def scans_table(project: Project, scans: Sequence[Scan]) -> Table:
    """Columns that are empty throughout are left out, as is the kind of spectrum if all share it."""
    is_mixed = len({(scan.axis, scan.quantity) for scan in scans}) > 1
    rows = [
        {
            "Use": f"Excluded: {scan.excluded}" if scan.excluded else "Used",
            **scan.fields,
            "Time": short_time(scan.time),
            "File": scan.source,
            "Instrument": scan.instrument,
            "Operator": scan.operator,
            "Spectrum": f"{scan.quantity.capitalize()}, {project.axis(scan.axis)}" * is_mixed,
        }
        for scan in scans
    ]
    names = dict.fromkeys(name for row in rows for name, text in row.items() if text)
    cells: tuple[tuple[Any, ...], ...] = tuple(
        (number, *(row.get(name, "") for name in names)) for number, row in enumerate(rows, 1)
    )
    return Table("Scans", ("Scan", *names), cells)


def history_table(project: Project, with_measurements: bool) -> tuple[Table, list[HistoryEntry | None]]:
    """Newest first, with each row's entry. A row that came with a merged project has none."""
    history = project.history[:]
    standing = {entry.uuid for entry in in_force(history)}
    rows: list[tuple[list[str], HistoryEntry | None]] = [
        (
            [
                entry.time,
                entry.operator,
                entry.action,
                entry.reason,
                "" if entry.uuid in standing else "Undone",
            ],
            entry,
        )
        for entry in history
        if entry.undoable or with_measurements
    ]
    if merged := reasons_from_merges(project):
        rows += [([*row[:4], f"In {row[4]}"], None) for row in merged.values()]
        rows.sort(key=lambda row: datetime.fromisoformat(row[0][0]))
    rows.reverse()
    cells = tuple((short_time(row[0]), *row[1:]) for row, _ in rows)
    return Table("History", ("When", "Who", "What", "Why", "Remark"), cells), [entry for _, entry in rows]
