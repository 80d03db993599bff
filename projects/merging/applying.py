"""Carries out a merge as one entry of the history, which can be undone."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from projects.merging.differences import Choice
from projects.merging.plan import MergePlan
from projects.merging.planning import MERGE_ENTRY, plan_merge
from projects.records import Entry, Reference, SavedModel, Scan, new_uuid
from projects.samples.editing import move_with_results
from projects.store import Project, Transaction
from projects.wording import counted


def merge(
    project: Project, other: Project, choices: Mapping[str, Choice], progress: Progress = SILENT
) -> MergePlan:
    """Every conflict needs a choice. `other` is only read."""
    revision = project.revision
    plan = plan_merge(project, other, choices, progress.part(0, 0.5))
    progress(0.5, "Copying")
    with project.edit(f"Merge {other.path.name}") as edit:
        if project.revision != revision:  # The bench went on scanning.
            plan = plan_merge(project, other, choices)
        if unsettled := [conflict for conflict in plan.conflicts if conflict.key not in choices]:
            raise UserError(f"Nothing was merged: {counted(len(unsettled), 'conflict')} to settle first.")
        if not plan.is_empty:
            _add(edit, plan, other)
            _change(edit, plan, project)
            edit.put(_account(plan, project, other))
    return plan


def _add(edit: Transaction, plan: MergePlan, other: Project) -> None:
    alike = defaultdict(list)
    for record in plan.added:
        if isinstance(record, Scan):
            alike[record.axis, record.quantity, record.counts_row is None].append(record)
        elif isinstance(record, Reference) and (counts := other.counts(record)) is not None:
            edit.add_reference(record, other.axis(record.axis), counts)
        elif isinstance(record, SavedModel):
            edit.add_model(record, other.model_body(record))
        else:
            edit.put(record)
    for (_, _, lacks_counts), scans in alike.items():
        counts = None if lacks_counts else np.array([other.counts(scan) for scan in scans])
        edit.add_scans(scans, other.spectra(scans), counts)


def _change(edit: Transaction, plan: MergePlan, project: Project) -> None:
    moved = defaultdict(list)
    for record in plan.changed.values():
        if isinstance(record, Scan) and record.sample != (old := project.scans[record.uuid]).sample:
            moved[record.sample].append(old)
    for sample, scans in moved.items():
        move_with_results(project, edit, scans, sample)
    edit.put(*plan.changed.values())


def reasons_from_merges(project: Project) -> dict[str, list[str]]:
    """Time, operator, action, reason and file of the changes that merged projects gave a reason for."""
    entries = project.entries.by(MERGE_ENTRY)
    return {uuid: row for entry in entries for uuid, row in entry.value["reasons"].items()}


def _account(plan: MergePlan, project: Project, other: Project) -> Entry:
    """What later merges need to know, and what an auditor would ask of the other project's history."""
    known = {entry.uuid for entry in project.history} | reasons_from_merges(project).keys()
    reasons = {
        entry.uuid: [entry.time, entry.operator, entry.action, entry.reason, other.path.name]
        for entry in other.history
        if entry.reason and entry.uuid not in known
    }
    paired = {pair for entry in project.entries.by(MERGE_ENTRY) for pair in entry.value["same"].items()}
    same = dict(plan.same.items() - paired)
    return Entry(kind=MERGE_ENTRY, name=new_uuid(), value={"same": same, "reasons": reasons})
