"""Adds the scans of files to a project. A plan shows what would change before anything does."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from analysis.charts import Table
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Spectra
from projects.formats import AS_STATED, Batch, Label, Reading, ReadOptions, read_files
from projects.records import Record, Scan
from projects.sample_updates import Problem, SampleUpdates
from projects.store import Project
from projects.tables.reader import printable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def problem_table(problems: list[Problem]) -> Table:
    return Table("Rows that need a look", ("Where", "Sample", "What happens"), tuple(problems))


@dataclass
class ImportPlan:
    reading: Reading
    additions: list[tuple[list[Scan], Spectra]] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    sample_ids: list[str] = field(default_factory=list)  # Of the samples that gain scans.
    new_samples: int = 0
    duplicates: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def scans_added(self) -> int:
        return sum(len(scans) for scans, _ in self.additions)

    def summary(self) -> str:
        text = f"{counted(self.scans_added, 'new scan')} of {counted(len(self.sample_ids), 'sample')}"
        if known := len(self.sample_ids) - self.new_samples:
            text += f" ({known:,} already in the project)"
        if self.duplicates:
            text += f"; {counted(self.duplicates, 'scan')} imported before"
        if self.reading.refused:
            text += f"; {counted(len(self.reading.refused), 'file')} refused"
        return f"{text}."

    def kinds(self) -> dict[tuple[str, ...], list[Batch]]:
        """By format, axis, quantity and scale."""
        kinds: dict[tuple[str, ...], list[Batch]] = defaultdict(list)
        for batch in self.reading.batches:
            kinds[batch.format, str(batch.spectra.axis), batch.spectra.quantity, batch.scale].append(batch)
        return kinds

    def preview(self) -> Table:
        rows = []
        for (name, axis, quantity, scale), batches in self.kinds().items():
            ids = [label.sample_id for batch in batches for label in batch.labels]
            first = list(dict.fromkeys(ids))[:4]
            files = (
                batches[0].path.name
                if len(batches) == 1
                else counted(len({one.path for one in batches}), "file")
            )
            shown_ids = ", ".join(first[:3]) + (", …" if first[3:] else "")
            rows.append((files, name, len(ids), axis, quantity, scale or None, shown_ids))
        headers = ("Files", "Format", "Scans", "Axis", "Quantity", "Scale in file", "Sample IDs")
        return Table("Read", headers, tuple(rows))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _values_hash(row: Floats) -> str:
    return _hash(row.tobytes())


class _Seen:
    """Knows a spectrum that the project has, even if its file or its sample has since been renamed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.digests = {scan.digest for scan in project.scans}
        self._spectra = {digest.partition(":")[0] for digest in self.digests}
        self._of_sample: dict[str, set[str]] = {}

    def has(self, label: Label, digest: str, states_id: bool) -> bool:
        spectrum = digest.partition(":")[0]
        if digest in self.digests or (not states_id and spectrum in self._spectra):
            return True
        if label.sample_id not in self._of_sample:  # An export brings back scans that were measured here.
            samples = self._project.samples.by(label.sample_id)
            scans = [scan for sample in samples for scan in self._project.scans.by(sample.uuid)]
            self._of_sample[label.sample_id] = {
                scan.digest.partition(":")[0] or _values_hash(self._project.spectra([scan]).values)
                for scan in scans
            }
        return spectrum in self._of_sample[label.sample_id]


def _scan(label: Label, batch: Batch, sample: str, digest: str) -> Scan:
    return Scan(
        sample=sample,
        quantity=batch.spectra.quantity,
        time=label.time,
        instrument=label.instrument,
        operator=label.operator,
        fields=label.scan_fields,
        excluded=label.scan_excluded,
        settings=label.settings,
        source=printable(batch.path.name),
        digest=digest,
    )


def _column_notes(reading: Reading) -> list[str]:
    labels = [label for batch in reading.batches for label in batch.labels]
    units = {name: unit for batch in reading.batches for name, unit in batch.units.items()}
    columns = {
        "Properties": [f"{name} ({unit})" if unit else name for name, unit in units.items()],
        "Fields": list({name: None for label in labels for name in label.fields}),
        "Fields that differ between a sample's scans": list(
            {name: None for label in labels for name in label.scan_fields}
        ),
    }
    return [f"{title}: {', '.join(names)}." for title, names in columns.items() if names]


def plan_import(project: Project, reading: Reading) -> ImportPlan:
    plan, updates, seen = ImportPlan(reading), SampleUpdates(project), _Seen(project)
    gaining: dict[str, None] = {}
    owners: dict[str, str] = {}
    twins = []
    for batch in reading.batches:
        targets, scans, kept = updates.declare(batch.units), [], []
        for at, (label, row) in enumerate(zip(batch.labels, batch.spectra.values, strict=True)):
            spectrum = _values_hash(row)
            digest = f"{spectrum}:{_hash(label.name.encode())[:8]}"
            if seen.has(label, digest, batch.states_ids):
                plan.duplicates += 1
                if batch.states_ids and updates.sample(label.sample_id):  # The table may have gained values.
                    updates.merge(label, targets, batch.path.name)
                continue
            sample = updates.merge(label, targets, batch.path.name)
            scans.append(_scan(label, batch, sample.uuid, digest))
            kept.append(at)
            gaining[label.sample_id] = None
            if owners.setdefault(spectrum, label.sample_id) != label.sample_id:
                twins.append(f"{owners[spectrum]} and {label.sample_id}")
        seen.digests.update(scan.digest for scan in scans)
        plan.additions.append(
            (scans, batch.spectra if len(kept) == len(batch.labels) else batch.spectra.rows(kept))
        )
    plan.records, plan.problems, plan.sample_ids = updates.records, updates.problems, list(gaining)
    plan.new_samples = sum(not project.samples.by(sample_id) for sample_id in gaining)
    plan.notes = reading.notes + _column_notes(reading) + updates.notes
    if twins:
        plan.notes.append(
            f"Different samples have the very same spectrum, such as {twins[0]} ({len(twins):,} in all)."
        )
    return plan


def import_reading(project: Project, reading: Reading) -> ImportPlan:
    """One step of the history. It plans afresh, since the bench may have added samples since a preview."""
    paths = {batch.path for batch in reading.batches}
    what = printable(next(iter(paths)).name) if len(paths) == 1 else counted(len(paths), "file")
    with project.edit(f"Import {what}") as edit:
        plan = plan_import(project, reading)
        edit.put(*plan.records)
        for scans, spectra in plan.additions:
            edit.add_scans(scans, spectra)
    return plan


def known_ids(project: Project) -> set[str]:
    return {sample.sample_id for sample in project.samples}


def import_files(
    project: Project, paths: Iterable[Path], options: ReadOptions = AS_STATED, progress: Progress = SILENT
) -> ImportPlan:
    """Files that cannot be read are in `plan.reading.refused`. If none can be, that is an error."""
    reading = read_files(paths, options, progress, known_ids(project))
    require_spectra(reading)
    return import_reading(project, reading)


def require_spectra(reading: Reading) -> None:
    if not reading.batches:
        more = [f"and {len(reading.refused) - 10:,} more."] if reading.refused[10:] else []
        raise UserError("\n".join(reading.refused[:10] + more) or "There are no files to import.")
