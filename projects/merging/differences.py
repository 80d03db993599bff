"""How two projects' copies of one record differ, and which copy is the later one.

No clock is trusted. A value is out of date where the other project's history shows that it once had that
value too, and replaced it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import msgspec

from projects.records import Entry, Record, Sample, Scan, replace
from projects.store import Project
from projects.store.history import in_force
from projects.tables.numbers import number_text

R = TypeVar("R", bound=Record)
# What can be edited in a record, by (part, name). An empty value has no key.
Facts = dict[tuple[str, str], Any]
LONGEST_SHOWN = 80


class Choice(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"
    BOTH = "both"  # Two soils that were given one ID. Where that cannot be, it keeps ours.


@dataclass(frozen=True)
class Difference:
    what: str
    ours: str
    theirs: str


@dataclass(frozen=True)
class Conflict:
    """`key` is the UUID in the other project, under which the user's choice is given."""

    key: str
    subject: str
    differences: tuple[Difference, ...]
    can_keep_both: bool = False


class Past:
    """The earlier versions of a project's records, leaving out whatever was undone."""

    def __init__(self, project: Project) -> None:
        self._versions: dict[str, list[Any]] = defaultdict(list)
        for entry in in_force(project.history[:]):
            if not entry.undoes or entry.action.startswith("Redo"):
                for records in entry.before.values():
                    for uuid, old in records.items():
                        if old:
                            self._versions[uuid].append(old)

    def __contains__(self, uuid: str) -> bool:
        return uuid in self._versions

    def versions(self, record: R) -> Iterator[R]:
        return (msgspec.convert(old, type(record)) for old in self._versions.get(record.uuid, ()))


def facts_of(record: Sample | Scan | Entry) -> Facts:
    if isinstance(record, Entry):
        return {("value", "Content"): record.value}
    facts: Facts = {("fields", name): text for name, text in record.fields.items()}
    if record.excluded:
        facts["excluded", "Excluded because"] = record.excluded
    if isinstance(record, Scan):
        return facts | {("sample", "Sample"): record.sample}
    for name in record.values | record.remarks:
        facts["values", name] = (
            record.values.get(name),
            record.uncertainties.get(name),
            record.remarks.get(name),
        )
    return facts | {("sample_id", "ID"): record.sample_id}


def with_facts(record: R, facts: Facts) -> R:
    """`record` with these facts changed. None empties one."""
    for (part, name), value in facts.items():
        if part == "values":
            items = dict(zip(("values", "uncertainties", "remarks"), value or (None,) * 3, strict=True))
        elif part == "fields":
            items = {part: value}
        else:
            record = replace(record, **{part: value or "" if part == "excluded" else value})
            continue
        for attribute, item in items.items():
            merged = getattr(record, attribute) | {name: item}
            record = replace(record, **{attribute: {key: v for key, v in merged.items() if v is not None}})
    return record


def compare(ours: list[Facts], theirs: list[Facts]) -> tuple[Facts, Facts]:
    """Each list has a record's present facts, then its earlier ones. Gives their newer and disputed facts."""
    newer: Facts = {}
    disputed: Facts = {}
    for key in ours[0] | theirs[0]:
        our, their = ours[0].get(key), theirs[0].get(key)
        if our == their:
            continue
        we_replaced = their is not None and any(old.get(key) == their for old in ours[1:])
        they_replaced = our is not None and any(old.get(key) == our for old in theirs[1:])
        if their is None:
            if they_replaced:  # A merge never empties anything unasked.
                disputed[key] = None
        elif not we_replaced and (they_replaced or our is None):
            newer[key] = their
        elif we_replaced == they_replaced:
            disputed[key] = their
    return newer, disputed


def shown(ours: Any, theirs: Any) -> tuple[str, str]:
    """Of two sets of settings, only those that differ."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
        ours, theirs = (
            "; ".join(f"{name} {_text(side.get(name))}" for name in names) for side in (ours, theirs)
        )
    return _text(ours), _text(theirs)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        numbers = " ± ".join(number_text(number) for number in value[:2] if number is not None)
        return f"{numbers} {value[2] or ''}".strip()
    if value is None or isinstance(value, str):
        return value or "(empty)"
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]}…"
