"""The SQLite file beside a project, which holds the changes that the .h5 does not have yet."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
import numpy as np

from analysis.errors import UserError
from analysis.spectra import Axis, AxisUnit
from projects.records import TABLES
from projects.store.contents import Change, HistoryEntry


def _packed(change: Change) -> bytes:
    """A zip of arrays, so each part has a checksum."""
    header = {
        "entry": change.entry,
        "after": change.after,
        "axes": {name: (axis.unit, axis.joins) for name, axis in change.axes.items()},
        "rows": list(change.rows),
        "bodies": {uuid: (structure, list(arrays)) for uuid, (structure, arrays) in change.bodies.items()},
    }
    parts: dict[str, Any] = {"header": np.frombuffer(msgspec.json.encode(header), np.uint8), **change.rows}
    parts |= {f"{name}/axis": axis.positions for name, axis in change.axes.items()}
    for uuid, (_, arrays) in change.bodies.items():
        parts |= {f"{uuid}/{name}": array for name, array in arrays.items()}
    np.savez(stream := io.BytesIO(), allow_pickle=False, **parts)
    return stream.getvalue()


def _unpacked(blob: bytes) -> Change:
    parts = np.load(io.BytesIO(blob), allow_pickle=False)
    header = msgspec.json.decode(parts["header"].tobytes())
    return Change(
        msgspec.convert(header["entry"], HistoryEntry),
        {
            name: {uuid: new and msgspec.convert(new, TABLES[name]) for uuid, new in records.items()}
            for name, records in header["after"].items()
        },
        {
            name: Axis(parts[f"{name}/axis"], AxisUnit(unit), joins)
            for name, (unit, joins) in header["axes"].items()
        },
        {name: parts[name] for name in header["rows"]},
        {
            uuid: (structure, {name: parts[f"{uuid}/{name}"] for name in names})
            for uuid, (structure, names) in header["bodies"].items()
        },
    )


class Journal:
    def __init__(self, project_path: Path) -> None:
        self.path = project_path.with_name(f"{project_path.name}.journal")
        self._connection: sqlite3.Connection | None = None

    def changes(self) -> list[Change]:
        try:
            # Not read-only: SQLite may have to roll back a write that a crash cut short.
            with closing(sqlite3.connect(f"file:{quote(str(self.path))}?mode=rw", uri=True)) as connection:
                # A damaged count of rows would hide changes, and give no error.
                if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                    raise sqlite3.DatabaseError("it is damaged")
                if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                    return []
                rows = connection.execute("SELECT change FROM changes ORDER BY revision").fetchall()
            return [_unpacked(blob) for (blob,) in rows]
        except Exception as error:  # SQLite, zipfile and NumPy have many ways to say that bytes are wrong.
            if not self.path.exists():
                return []
            raise UserError(
                f"{self.path} holds the project's latest changes, but cannot be read ({error}). Nothing was "
                "changed. To open the project without those changes, move that file to another folder."
            ) from error

    def append(self, revision: int, change: Change) -> None:
        """Returns once the change is on the disk."""
        # A write that reported a failure may still have reached the disk, and must not block its revision.
        self._write("INSERT OR REPLACE INTO changes VALUES (?, ?)", revision, _packed(change))

    def forget_up_to(self, revision: int) -> None:
        if self.path.exists():
            self._write("DELETE FROM changes WHERE revision <= ?", revision)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _write(self, statement: str, *values: Any) -> None:
        try:
            if self._connection is None:
                self._connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
                # EXTRA also syncs the folder, without which a power cut can undo the last commit.
                self._connection.executescript(
                    "PRAGMA synchronous = EXTRA; "
                    "CREATE TABLE IF NOT EXISTS changes (revision INTEGER PRIMARY KEY, change BLOB NOT NULL)"
                )
            self._connection.execute(statement, values)
        except sqlite3.Error:
            self.close()
            raise
