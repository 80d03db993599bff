"""An open project: reading, committing, undoing, and folding the journal into the file."""

import errno
import getpass
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from analysis.errors import UserError
from analysis.frozen import Arrays
from analysis.progress import SILENT, Progress
from analysis.spectra import Axis, Floats, Spectra
from projects.preferences import preference
from projects.records import Entry, Property, Reference, Result, Sample, SavedModel, Scan, new_uuid
from projects.store import hdf5
from projects.store.contents import Change, Contents, HistoryEntry, Records
from projects.store.history import conflict, last_redoable, last_undoable
from projects.store.journal import Journal
from projects.store.transaction import Transaction

# A larger change goes straight into a new .h5, since writing it twice would double the wait.
LARGEST_JOURNAL_CHANGE_BYTES = 16 << 20


@contextmanager
def _saving(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        code = getattr(error, "errno", None) or getattr(error, "sqlite_errorname", "")
        if isinstance(code, str):
            code = "_".join(code.split("_")[:2])  # Without the detail of SQLITE_READONLY_DIRECTORY.
        if not path.parent.is_dir():
            cause = "its folder is gone. Put the folder or its disk back, or save a copy on another disk"
        elif code in (errno.ENOSPC, errno.EDQUOT, "SQLITE_FULL"):
            cause = "the disk is full. Free some space, or save a copy on another disk"
        elif code in (errno.EACCES, errno.EPERM, errno.EROFS, "SQLITE_READONLY", "SQLITE_CANTOPEN"):
            cause = (
                "the file or its folder is read-only, or another program holds it. "
                "Close that program, or work on a copy in a folder of your own"
            )
        else:
            cause = f"{getattr(error, 'strerror', None) or error}. Check the disk, or save a copy on another"
        raise UserError(f"Cannot write {path}: {cause}. What was saved before is safe.") from error


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return ""


class Project:
    """Use `Project.open`. Any thread may read or edit; `listeners` are called on the thread that edited."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.operator: str = preference("operator", "") or _login_name()
        self.listeners: list[Callable[[HistoryEntry], None]] = []
        self._contents = Contents(new_uuid())
        self._journal = Journal(path)
        self._file_lock: Any = None
        self._is_scratch = False
        self._edit_lock = threading.RLock()
        self._write_lock = threading.Lock()
        self._revision_in_file = 0
        self._revision_at_opening = 0

    @classmethod
    def open(cls, path: Path, *, create: bool = False, read_only: bool = False) -> Self:
        """A read-only project takes no lock, so it can be read while the window has it open."""
        project = cls(Path(path).resolve())
        if not create and not project.path.is_file():
            raise UserError(f"There is no project {path}.")
        if not read_only:
            project._lock_file()
        try:
            project._load()
        except BaseException:
            project._unlock_file()
            raise
        return project

    @classmethod
    def in_memory(cls) -> Self:
        """A scratch project, so that files can be treated like stored scans without being kept."""
        project = cls(Path("scratch"))
        project._is_scratch = True
        return project

    def _lock_file(self) -> None:
        import filelock

        if not self.path.parent.is_dir():
            raise UserError(f"There is no folder {self.path.parent}.")
        if self.path.is_dir():
            raise UserError(f"{self.path} is a folder. Name a file.")
        lock = filelock.FileLock(f"{self.path}.lock", thread_local=False, blocking=False)
        with _saving(self.path):
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise PermissionError(errno.EACCES, "read-only")
            with suppress(filelock.Timeout):
                lock.acquire()
        if not lock.is_locked:
            raise UserError(
                f"{self.path} is open in another Loamlight window or command. Close that one first."
            )
        self._file_lock = lock

    def _unlock_file(self) -> None:
        if self._file_lock:
            with suppress(OSError):  # Left behind, it would lock out other users of a shared folder.
                Path(self._file_lock.lock_file).unlink()
            self._file_lock.release()
        self._file_lock = None

    def _load(self) -> None:
        # The journal first: a writer that folds in between then only makes the file newer.
        changes = self._journal.changes()
        if not self.path.exists() and not changes:
            self._write(self.path, self._contents)
            return
        if self.path.exists():
            self._contents = hdf5.read(self.path)
        self._revision_in_file = self.revision
        folded = {entry.uuid for entry in self.history}
        for change in changes:
            if change.entry.uuid in folded:
                continue
            if change.entry.parent != self._contents.head:
                raise UserError(
                    f"{self._journal.path} holds changes to another copy of {self.path.name}. Put that copy "
                    "back to recover them, or move the journal to another folder. Nothing was changed."
                )
            self._contents.apply(change)
        self._revision_at_opening = self.revision

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """Whether it takes edits."""
        return self._file_lock is not None

    @property
    def uuid(self) -> str:
        return self._contents.uuid

    @property
    def properties(self) -> Records[Property]:
        return self._contents.tables["properties"]

    @property
    def samples(self) -> Records[Sample]:
        return self._contents.tables["samples"]

    @property
    def scans(self) -> Records[Scan]:
        return self._contents.tables["scans"]

    @property
    def references(self) -> Records[Reference]:
        return self._contents.tables["references"]

    @property
    def models(self) -> Records[SavedModel]:
        return self._contents.tables["models"]

    @property
    def results(self) -> Records[Result]:
        return self._contents.tables["results"]

    @property
    def entries(self) -> Records[Entry]:
        return self._contents.tables["entries"]

    @property
    def history(self) -> Sequence[HistoryEntry]:
        return self._contents.history

    @property
    def revision(self) -> int:
        """Rises by one with every change."""
        return len(self._contents.history)

    def axis(self, name: str) -> Axis:
        return self._contents.axes[name]

    def spectra(self, scans: Sequence[Scan]) -> Spectra:
        """A float32 copy, for scans of one axis and quantity."""
        if len({(scan.axis, scan.quantity) for scan in scans}) != 1:
            raise ValueError("The scans must share one axis and one quantity")
        rows = np.array([scan.row for scan in scans])
        values = self._contents.blocks[f"{scans[0].axis}/values"].take(rows)
        return Spectra(values, self.axis(scans[0].axis), scans[0].quantity)

    def counts(self, record: Scan | Reference) -> Floats | None:
        if record.counts_row is None:
            return None
        return self._contents.blocks[f"{record.axis}/counts"].take(np.array([record.counts_row]))[0]

    def model_body(self, saved: SavedModel) -> tuple[Any, Arrays]:
        return self._contents.bodies[saved.uuid]

    @contextmanager
    def edit(
        self, action: str, reason: str = "", *, undoable: bool = True, undoes: str | None = None
    ) -> Iterator[Transaction]:
        """All or nothing, and on the disk when the block ends. Other edits wait, so keep the block short.

        Measurements and results pass `undoable=False`: a stray Ctrl+Z must not take a scan away.
        """
        with self._edit_lock:
            if not (self.is_open or self._is_scratch):
                raise UserError("No project is open for writing, so nothing was saved. Open or create one.")
            yield (transaction := Transaction(self._contents))
            change = transaction.change(
                operator=self.operator, action=action, reason=reason, undoable=undoable, undoes=undoes
            )
            if change is None:
                return
            self._commit(change)
        for listener in self.listeners:
            listener(change.entry)

    def _commit(self, change: Change) -> None:
        if self._is_scratch:
            self._contents.apply(change)
        elif change.array_bytes > LARGEST_JOURNAL_CHANGE_BYTES:
            contents = self._contents.copy()
            contents.apply(change)
            self._write_own_file(contents)
            self._contents = contents
        else:
            with _saving(self.path):
                self._journal.append(self.revision + 1, change)
            self._contents.apply(change)

    def revert(self, entry: HistoryEntry, reason: str = "") -> None:
        """Take back one entry of the history, of any age, as a new entry."""
        action = f"Undo: {entry.action}"
        if entry.undoes:
            verb, _, original = entry.action.partition(": ")
            action = f"{'Redo' if verb == 'Undo' else 'Undo'}: {original}"
        with self.edit(action, reason, undoes=entry.uuid) as edit:
            if objection := conflict(self.history, entry):
                raise UserError(objection)
            edit.restore(entry)

    def next_undo(self) -> HistoryEntry | None:
        """What Undo would `revert`. It reaches back to the opening; older entries are reverted by choice."""
        return last_undoable(self.history[self._revision_at_opening :])

    def next_redo(self) -> HistoryEntry | None:
        return last_redoable(self.history[self._revision_at_opening :])

    @property
    def is_folded(self) -> bool:
        """Whether the .h5 alone is whole."""
        return self._revision_in_file == self.revision

    def fold(self) -> None:
        """Write the journal's changes into a new .h5. Edits go on meanwhile."""
        with self._edit_lock:
            if self._file_lock is None or self.is_folded:
                return
            contents = self._contents.copy()
        self._write_own_file(contents)
        with self._edit_lock, _saving(self.path):
            if self._file_lock:
                self._journal.forget_up_to(len(contents.history))

    def _write_own_file(self, contents: Contents) -> None:
        with self._write_lock:
            if len(contents.history) > self._revision_in_file and self._file_lock:
                self._write(self.path, contents)
                self._revision_in_file = len(contents.history)

    @staticmethod
    def _write(path: Path, contents: Contents, progress: Progress = SILENT) -> None:
        with _saving(path):
            hdf5.write(path, contents, progress)

    def save_copy(
        self, path: Path, only_models: Sequence[SavedModel] = (), progress: Progress = SILENT
    ) -> None:
        """A whole .h5 at `path`, replacing any file there. A project that is open is never replaced."""
        with self._edit_lock:
            contents = self._contents.copy()
        if only_models:
            contents = Contents(
                new_uuid(), bodies={saved.uuid: self.model_body(saved) for saved in only_models}
            )
            contents.tables["models"] = Records("models", only_models)
        target = Project(Path(path).resolve())
        target._lock_file()
        try:
            if target._journal.changes():
                raise UserError(
                    f"{path} is a project with changes still in its journal. Choose another name."
                )
            self._write(target.path, contents, progress)
        finally:
            target._unlock_file()

    def close(self) -> None:
        """If the fold fails, the journal stays beside the file and is replayed at the next opening."""
        with self._edit_lock:
            if self._file_lock is None:
                return
            try:
                self.fold()
                self._journal.close()
                with suppress(OSError):  # A reader on Windows may hold it. It has nothing new.
                    self._journal.path.unlink()
            except UserError as error:
                raise UserError(
                    f"{error} The latest changes are in {self._journal.path.name}, so keep the two together."
                ) from error
            finally:
                self._journal.close()
                with self._write_lock:
                    self._unlock_file()
