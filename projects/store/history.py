"""Which entries of the history can be taken back. Undoing is itself an entry, so nothing is erased."""

from collections.abc import Iterator, Sequence

from projects.store.contents import HistoryEntry


def in_force(history: Sequence[HistoryEntry]) -> Iterator[HistoryEntry]:
    """Newest first, the entries that no later one has taken back. A redo stands in for its original."""
    undone: set[str | None] = set()
    for entry in reversed(history):
        if entry.uuid not in undone:
            yield entry
        undone.add(entry.undoes)


def _is_undo(entry: HistoryEntry) -> bool:
    return bool(entry.undoes) and entry.action.startswith("Undo")


def last_undoable(history: Sequence[HistoryEntry]) -> HistoryEntry | None:
    return next((entry for entry in in_force(history) if entry.undoable and not _is_undo(entry)), None)


def last_redoable(history: Sequence[HistoryEntry]) -> HistoryEntry | None:
    for entry in in_force(history):
        if _is_undo(entry):
            return entry
        if entry.undoable and not entry.undoes:
            break
    return None


def conflict(history: Sequence[HistoryEntry], entry: HistoryEntry) -> str:
    """Why `entry` cannot be taken back, or nothing."""
    if not entry.undoable:
        return f"“{entry.action}” cannot be undone. Exclude or delete the scan instead."
    # Later entries that were undone again leave the records as `entry` left them, and do not count.
    later: dict[str, HistoryEntry] = {}
    for other in history[[past.uuid for past in history].index(entry.uuid) + 1 :]:
        if later.pop(other.undoes or "", None) is None:
            later[other.uuid] = other
    for other in later.values():
        if any(
            not records.keys().isdisjoint(other.before.get(name, ()))
            for name, records in entry.before.items()
        ):
            return (
                f"“{entry.action}” cannot be undone, because “{other.action}” changed the same things later."
            )
    return ""
