"""A sample's scans, and the project's history, as tables to read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from analysis.charts import Table
from projects.merging.applying import reasons_from_merges
from projects.records import Scan, short_time
from projects.store import HistoryEntry, Project
from projects.store.history import in_force


def scans_table(project: Project, scans: Sequence[Scan]) -> Table:
    """Columns that are empty throughout are left out."""
    rows = [
        {
            "Use": f"Excluded: {scan.excluded}" if scan.excluded else "Used",
            **scan.fields,
            "Time": short_time(scan.time),
            "Spectrum": f"{scan.quantity.capitalize()}, {project.axis(scan.axis)}",
            "Instrument": scan.instrument,
            "Operator": scan.operator,
            "File": scan.source,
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
