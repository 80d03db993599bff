"""Adding, renaming, excluding and deleting samples and scans. Each call is one entry of the history."""

from collections.abc import Iterable, Sequence

from analysis.errors import UserError
from projects.records import Sample, Scan, replace
from projects.store import Project, Transaction
from projects.tables.reader import clean
from projects.wording import counted

LONGEST_ID = 200


def tidy_id(text: str) -> str:
    """A barcode reader may add control characters, which are no part of the ID."""
    sample_id = clean(text)
    if not sample_id:
        raise UserError("Type or scan the sample's ID first.")
    if len(sample_id) > LONGEST_ID:
        raise UserError(f"A sample ID can have at most {LONGEST_ID} characters.")
    return sample_id


def current_samples(project: Project, uuids: Iterable[str]) -> list[Sample]:
    samples = [project.samples.get(uuid) for uuid in dict.fromkeys(uuids)]
    if None in samples:
        raise UserError("That sample has been deleted. Nothing changed.")
    return list(filter(None, samples))


def _current_scans(project: Project, uuids: Iterable[str]) -> list[Scan]:
    scans = [project.scans.get(uuid) for uuid in dict.fromkeys(uuids)]
    if None in scans:
        raise UserError("That scan has been deleted. Nothing changed.")
    return list(filter(None, scans))


def samples_named(project: Project, uuids: Sequence[str]) -> str:
    samples = current_samples(project, uuids)
    return samples[0].sample_id if len(samples) == 1 else counted(len(samples), "sample")


def _scans_named(project: Project, uuids: Sequence[str]) -> str:
    scans = _current_scans(project, uuids)
    return f"{counted(len(scans), 'scan')} of {samples_named(project, [scan.sample for scan in scans])}"


def required_reason(reason: str) -> str:
    if not reason.strip():
        raise UserError("Give a reason. It is kept in the project's history.")
    return reason.strip()


def add_samples(project: Project, sample_ids: Iterable[str]) -> list[Sample]:
    """Samples without scans, in the order given. Blank IDs are skipped."""
    samples = [Sample(sample_id=tidy_id(sample_id)) for sample_id in sample_ids if clean(sample_id)]
    if not samples:
        raise UserError("Type at least one sample ID.")
    with project.edit(f"Add {counted(len(samples), 'sample')}") as edit:
        edit.put(*samples)
    return samples


def rename_sample(project: Project, uuid: str, new_id: str, reason: str) -> Sample:
    """Returns the sample that now has the scans.

    If `new_id` is a sample that still waits for its scans, the scans and results go to it. Each of the two
    keeps its own reference values, since those belong to the ID.
    """
    new_id = tidy_id(new_id)
    with project.edit(
        f"Rename {samples_named(project, [uuid])} to {new_id}", required_reason(reason)
    ) as edit:
        (sample,) = current_samples(project, [uuid])
        scans = project.scans.by(uuid)
        waiting = [other for other in project.samples.by(new_id) if not project.scans.by(other.uuid)]
        if scans and waiting:
            renamed = waiting[0]
            move_with_results(project, edit, scans, renamed.uuid)
            if sample == Sample(uuid=uuid, sample_id=sample.sample_id):
                edit.delete(sample)
        else:
            edit.put(renamed := replace(sample, sample_id=new_id))
    return renamed


def move_scans(project: Project, uuids: Sequence[str], sample_id: str, reason: str) -> Sample:
    """Give scans that were saved under the wrong ID to another sample, which is made if it is new."""
    sample_id = tidy_id(sample_id)
    with project.edit(f"Move {_scans_named(project, uuids)} to {sample_id}", required_reason(reason)) as edit:
        (target,) = project.samples.by(sample_id) or [Sample(sample_id=sample_id)]
        edit.put(target)
        move_with_results(project, edit, _current_scans(project, uuids), target.uuid)
    return target


def move_with_results(project: Project, edit: Transaction, scans: Sequence[Scan], target: str) -> None:
    """A result follows its scans. One that mixed two soils' scans describes neither, and is deleted."""
    moved = {scan.uuid for scan in scans if scan.sample != target}
    edit.put(*(replace(scan, sample=target) for scan in scans))
    for sample in {scan.sample for scan in scans}:
        for result in project.results.by(sample):
            if moved.issuperset(result.scans):
                edit.put(replace(result, sample=target))
            elif not moved.isdisjoint(result.scans):
                edit.delete(result)


def exclude_samples(project: Project, uuids: Sequence[str], reason: str) -> None:
    """They stay in the project, and are left out of calibrations."""
    reason = required_reason(reason)
    with project.edit(f"Exclude {samples_named(project, uuids)}", reason) as edit:
        edit.put(*(replace(sample, excluded=reason) for sample in current_samples(project, uuids)))


def include_samples(project: Project, uuids: Sequence[str]) -> None:
    with project.edit(f"Include {samples_named(project, uuids)} again") as edit:
        edit.put(*(replace(sample, excluded="") for sample in current_samples(project, uuids)))


def exclude_scans(project: Project, uuids: Sequence[str], reason: str) -> None:
    reason = required_reason(reason)
    with project.edit(f"Exclude {_scans_named(project, uuids)}", reason) as edit:
        edit.put(*(replace(scan, excluded=reason) for scan in _current_scans(project, uuids)))


def include_scans(project: Project, uuids: Sequence[str]) -> None:
    with project.edit(f"Include {_scans_named(project, uuids)} again") as edit:
        edit.put(*(replace(scan, excluded="") for scan in _current_scans(project, uuids)))


def delete_samples(project: Project, uuids: Sequence[str], reason: str = "") -> None:
    """With their scans and results. Undoing brings all of them back."""
    with project.edit(f"Delete {samples_named(project, uuids)}", reason) as edit:
        for sample in current_samples(project, uuids):
            edit.delete(sample, *project.scans.by(sample.uuid), *project.results.by(sample.uuid))


def delete_scans(project: Project, uuids: Sequence[str], reason: str = "") -> None:
    """With the results that came from them, which could no longer be traced."""
    with project.edit(f"Delete {_scans_named(project, uuids)}", reason) as edit:
        scans, deleted = _current_scans(project, uuids), set(uuids)
        edit.delete(*scans)
        for sample in {scan.sample for scan in scans}:
            edit.delete(*(old for old in project.results.by(sample) if not deleted.isdisjoint(old.scans)))
