"""The crash-safe project: an HDF5 file that is never changed in place, and a journal beside it."""

from projects.store.contents import HistoryEntry, Records
from projects.store.project import Project
from projects.store.transaction import Transaction

__all__ = ["HistoryEntry", "Project", "Records", "Transaction"]
