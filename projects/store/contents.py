"""A project in memory, and the changes that move it forward."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import Struct

from analysis.frozen import Arrays
from analysis.spectra import Axis, Floats, Ints
from projects.records import TABLES, Record

R = TypeVar("R", bound=Record)

# The field by which `Records.by` finds each table's records.
INDEXES = {
    "properties": "name",
    "samples": "sample_id",
    "scans": "sample",
    "references": "kind",
    "models": "name",
    "results": "sample",
    "entries": "kind",
}


class Records(Generic[R]):
    """One table, in the order of creation. Any thread may read it while another commits."""

    def __init__(self, name: str, records: Iterable[R] = ()) -> None:
        self._key = attrgetter(INDEXES[name])
        self._records: dict[str, R] = {}
        # A deleted record leaves its place here, so that undoing puts it back where it was.
        self._places: dict[str, R | None] = {}
        self._index: dict[str, tuple[R, ...]] = {}
        self.update({record.uuid: record for record in records})

    def __getitem__(self, uuid: str) -> R:
        return self._records[uuid]

    def __contains__(self, uuid: str) -> bool:
        return uuid in self._records

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[R]:
        return filter(None, list(self._places.values()))

    def get(self, uuid: str) -> R | None:
        return self._records.get(uuid)

    def by(self, key: str) -> tuple[R, ...]:
        """Samples by ID, scans and results by sample UUID, properties and models by name, others by kind."""
        return self._index.get(key, ())

    def update(self, changes: dict[str, R | None]) -> None:
        touched: dict[str, dict[str, R]] = {}

        def sharing_key(record: R) -> dict[str, R]:
            key = self._key(record)
            if key not in touched:
                touched[key] = {other.uuid: other for other in self.by(key)}
            return touched[key]

        for uuid, record in changes.items():
            old = self._records.get(uuid)
            if old is not None and (record is None or self._key(old) != self._key(record)):
                del sharing_key(old)[uuid]
            if record is None:
                self._records.pop(uuid, None)
            else:
                self._records[uuid] = sharing_key(record)[uuid] = record
        self._places.update(changes)
        self._index.update({key: tuple(records.values()) for key, records in touched.items()})

    def copy(self) -> "Records[R]":
        twin = copy.copy(self)
        twin._records, twin._places, twin._index = dict(self._records), dict(self._places), dict(self._index)
        return twin


@dataclass(frozen=True)
class Block:
    """A float32 matrix that only grows. It is kept in pieces, so that adding a row copies little."""

    pieces: tuple[Floats, ...] = ()
    SMALL_PIECE_ROWS = 128

    def __len__(self) -> int:
        return sum(map(len, self.pieces))

    def grown(self, rows: Floats) -> "Block":
        if self.pieces and len(self.pieces[-1]) + len(rows) <= self.SMALL_PIECE_ROWS:
            return Block((*self.pieces[:-1], np.concatenate([self.pieces[-1], rows])))
        return Block((*self.pieces, rows))

    def take(self, rows: Ints) -> Floats:
        if len(self.pieces) == 1:
            return self.pieces[0][rows]
        starts = np.cumsum([0, *map(len, self.pieces)])
        piece_of_row = np.searchsorted(starts, rows, side="right") - 1
        taken = np.empty((len(rows), self.pieces[0].shape[1]), np.float32)
        for piece in np.unique(piece_of_row):
            wanted = piece_of_row == piece
            taken[wanted] = self.pieces[piece][rows[wanted] - starts[piece]]
        return taken


class HistoryEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Who changed what, when and why. `before` has each touched record as it was, or None if it was new."""

    uuid: str
    parent: str  # The entry before this one, or the project's UUID.
    time: str
    operator: str
    action: str
    reason: str = ""
    undoable: bool = True
    undoes: str | None = None
    before: dict[str, dict[str, Any]]


@dataclass
class Change:
    entry: HistoryEntry
    after: dict[str, dict[str, Any]]
    axes: dict[str, Axis]
    rows: dict[str, Floats]  # By block: "<axis>/values" or "<axis>/counts".
    bodies: dict[str, tuple[Any, Arrays]]

    @property
    def array_bytes(self) -> int:
        groups = [self.rows, *(arrays for _, arrays in self.bodies.values())]
        return sum(array.nbytes for group in groups for array in group.values())


@dataclass
class Contents:
    """Spectra and models' bodies stay when their records are deleted, so a deletion can always be undone."""

    uuid: str
    tables: dict[str, Records[Any]] = field(default_factory=lambda: {name: Records(name) for name in TABLES})
    axes: dict[str, Axis] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    bodies: dict[str, tuple[Any, Arrays]] = field(default_factory=dict)
    history: list[HistoryEntry] = field(default_factory=list)

    @property
    def head(self) -> str:
        return self.history[-1].uuid if self.history else self.uuid

    def apply(self, change: Change) -> None:
        # Whatever is pointed to goes first, so that a reader on another thread never meets a loose end.
        self.axes.update(change.axes)
        self.bodies.update(change.bodies)
        for name, rows in change.rows.items():
            self.blocks[name] = self.blocks.get(name, Block()).grown(rows)
        for name in TABLES:
            self.tables[name].update({key: new for key, new in change.after.get(name, {}).items() if new})
        for name in reversed(TABLES):
            self.tables[name].update(
                {key: None for key, new in change.after.get(name, {}).items() if not new}
            )
        self.history.append(change.entry)

    def copy(self) -> "Contents":
        tables = {name: table.copy() for name, table in self.tables.items()}
        return Contents(
            self.uuid, tables, dict(self.axes), dict(self.blocks), dict(self.bodies), self.history[:]
        )
