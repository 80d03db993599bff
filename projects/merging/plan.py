"""What a merge would add and change, and how that is put to the user."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from analysis.charts import Table
from projects.merging.differences import Conflict, Difference
from projects.records import Record, Reference, Result, Sample, SavedModel, Scan
from projects.wording import counted

NOUNS = {Sample: "sample", Scan: "scan", Reference: "reference", SavedModel: "model", Result: "result"}


@dataclass
class MergePlan:
    added: list[Record] = field(default_factory=list)  # Scans and references still point into the other file.
    changed: dict[str, Any] = field(default_factory=dict)
    same: dict[str, str] = field(default_factory=dict)  # Their UUID to ours, where one thing has two.
    conflicts: list[Conflict] = field(default_factory=list)
    updates: list[tuple[str, Difference]] = field(default_factory=list)  # Values replaced by later ones.
    notes: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.changed)

    def counts(self) -> dict[str, int]:
        kinds = Counter(map(type, self.added))
        return {noun: kinds[kind] for kind, noun in NOUNS.items()}

    def summary(self) -> str:
        if self.is_empty:
            return "Nothing new, but for the conflicts." if self.conflicts else "Nothing new."
        new = ", ".join(counted(number, noun) for noun, number in self.counts().items() if number)
        parts = [f"New: {new}."] if new else []
        if self.changed:
            parts.append(f"Filled in or brought up to date: {counted(len(self.changed), 'record')}.")
        return " ".join(parts) or "New: settings only."

    def conflict_table(self) -> Table:
        rows = [(conflict.subject, each) for conflict in self.conflicts for each in conflict.differences]
        return _table("Conflicts", rows)

    def update_table(self) -> Table:
        return _table("Changed later in the other project", self.updates)


def _table(title: str, rows: list[tuple[str, Difference]]) -> Table:
    cells = tuple((subject, each.what, each.ours, each.theirs) for subject, each in rows)
    return Table(title, ("Of", "What", "This project", "The other project"), cells)
