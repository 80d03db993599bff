"""Collects one change, and checks that it leaves the project whole."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from analysis.errors import UserError
from analysis.frozen import Arrays
from analysis.spectra import Axis, AxisUnit, Floats, Quantity, Spectra
from projects.records import TABLES, Record, Reference, SavedModel, Scan, new_uuid, now, replace
from projects.store.contents import Change, Contents, HistoryEntry

TABLE_OF = {kind: name for name, kind in TABLES.items()}
# A record of the first table points, through that field, to one of the second.
LINKS = (("scans", "sample", "samples"), ("results", "sample", "samples"), ("results", "model", "models"))
UNIQUE = (("samples", "sample_id", "sample ID"), ("properties", "name", "property name"))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be stored")


class Transaction:
    """Nothing shows in the project, even to the code that makes the change, until the block ends."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._after: dict[str, dict[str, Any]] = defaultdict(dict)
        self._axes: dict[str, Axis] = {}
        self._rows: dict[str, list[Floats]] = defaultdict(list)
        self._row_counts: dict[str, int] = {}
        self._bodies: dict[str, tuple[Any, Arrays]] = {}

    def put(self, *records: Record) -> None:
        """Add each record, or replace the one with its UUID."""
        for record in records:
            self._after[TABLE_OF[type(record)]][record.uuid] = record

    def delete(self, *records: Record) -> None:
        for record in records:
            self._after[TABLE_OF[type(record)]][record.uuid] = None

    def add_scans(self, scans: Sequence[Scan], spectra: Spectra, counts: Floats | None = None) -> list[Scan]:
        """A row of `spectra`, and of the raw `counts` if there are any, for each scan.

        The project keeps float32 arrays without copying them, so do not change them afterwards.
        """
        if len(scans) != len(spectra) or spectra.quantity is Quantity.TREATED:
            raise ValueError("Each scan needs one untreated spectrum")
        if not scans:
            return []
        axis, first = self._append(spectra.axis, "values", spectra.values)
        first_counts = None if counts is None else self._append(spectra.axis, "counts", counts)[1]
        placed = [
            replace(
                scan,
                quantity=spectra.quantity,
                axis=axis,
                row=first + index,
                counts_row=None if first_counts is None else first_counts + index,
            )
            for index, scan in enumerate(scans)
        ]
        self.put(*placed)
        return placed

    def add_reference(self, reference: Reference, axis: Axis, counts: Floats) -> Reference:
        name, row = self._append(axis, "counts", counts)
        self.put(placed := replace(reference, axis=name, counts_row=row))
        return placed

    def add_model(self, saved: SavedModel, body: tuple[Any, Arrays]) -> None:
        """`body` comes from `analysis.frozen.freeze`."""
        self._bodies[saved.uuid] = body
        self.put(saved)

    def restore(self, entry: HistoryEntry) -> None:
        for name, records in entry.before.items():
            self._after[name] |= {
                key: old and msgspec.convert(old, TABLES[name]) for key, old in records.items()
            }

    def _append(self, axis: Axis, layer: str, rows: Floats) -> tuple[str, int]:
        rows = np.atleast_2d(np.asarray(rows, dtype=np.float32))
        if rows.shape[1] != len(axis) or axis.unit is AxisUnit.COMPONENT:
            raise ValueError("The rows do not fit the axis")
        # Named by its content, so that every project gives one axis the same name.
        name = hashlib.sha256(f"{axis.unit}{axis.joins}".encode() + axis.positions.tobytes()).hexdigest()[:16]
        if name not in self._contents.axes:
            self._axes[name] = axis
        block = f"{name}/{layer}"
        first = self._row_counts.get(block) or len(self._contents.blocks.get(block, ()))
        self._row_counts[block] = first + len(rows)
        self._rows[block].append(rows)
        return name, first

    def change(self, **details: Any) -> Change | None:
        """None if nothing differs."""
        tables = self._contents.tables
        after = {}
        for name, records in self._after.items():
            # Through JSON and back, so that whatever is confirmed is sure to open again.
            kind = dict[str, TABLES[name] | None]  # type: ignore[valid-type]
            try:
                stored = msgspec.json.decode(msgspec.json.encode(records, enc_hook=_plain), type=kind)
            except (msgspec.MsgspecError, UnicodeError) as error:
                raise UserError(
                    f"A value in the {name} cannot be stored ({error}). Nothing changed."
                ) from error
            if differing := {key: new for key, new in stored.items() if new != tables[name].get(key)}:
                after[name] = differing
        if not after:
            return None
        self._check_unique(after)
        self._check_links(after)
        before = {name: {key: tables[name].get(key) for key in records} for name, records in after.items()}
        entry = HistoryEntry(
            uuid=new_uuid(),
            parent=self._contents.head,
            time=now(),
            before=msgspec.to_builtins(before),
            **details,
        )
        rows = {name: np.concatenate(parts) if parts[1:] else parts[0] for name, parts in self._rows.items()}
        return Change(entry, after, self._axes, rows, self._bodies)

    def _check_unique(self, after: dict[str, dict[str, Any]]) -> None:
        for name, field, words in UNIQUE:
            changed = after.get(name, {})
            for key, count in Counter(getattr(new, field) for new in changed.values() if new).items():
                if not key.strip():
                    raise UserError(f"A {words} cannot be empty.")
                if count > 1 or any(old.uuid not in changed for old in self._contents.tables[name].by(key)):
                    raise UserError(f"The {words} {key!r} is already in use.")

    def _check_links(self, after: dict[str, dict[str, Any]]) -> None:
        tables = self._contents.tables
        for source, field, target in LINKS:
            sources, targets = after.get(source, {}), after.get(target, {})
            records = [new for new in sources.values() if new]
            if None in targets.values():
                records += [old for old in tables[source] if old.uuid not in sources]
            for record in records:
                key = getattr(record, field)
                if (targets[key] if key in targets else tables[target].get(key)) is None:
                    raise UserError(f"That would leave {source} without their {field}. Nothing changed.")
