"""Stores the files that arrive in a watched folder, just as importing them would."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.errors import UserError
from analysis.spectra import AxisUnit, Quantity
from instrument.host import Arrival, FileReader
from projects.acquiring.bench import Bench
from projects.acquiring.outcome import Outcome, checked
from projects.acquiring.worklist import id_list, kept_scans
from projects.records import Scan
from projects.store import Project

if TYPE_CHECKING:  # The readers are loaded with the first file, to keep the window's start short.
    from projects.formats import Reading


@dataclass(frozen=True, kw_only=True)
class _ReadFile(Arrival):
    reading: "Reading"


def file_reader(bench: Bench) -> FileReader:
    def read(path: Path, quantity: Quantity | None, unit: AxisUnit | None) -> list[Arrival]:
        from projects.formats import ReadOptions, read_files
        from projects.importing import known_ids, require_spectra

        reading = read_files([path], ReadOptions(quantity, unit), known_ids=known_ids(bench.project))
        require_spectra(reading)
        first = reading.batches[0]
        return [_ReadFile(path, first.labels[0].sample_id, first.spectra, reading=reading)]

    return read


def collect(bench: Bench, names: list[str] | None = None) -> Outcome | None:
    """Samples are named by their files. While `names` has any, each new file takes the next one off it."""
    assert bench.feed
    project, outcome = bench.project, Outcome()
    for arrival in bench.feed.poll():
        if not isinstance(arrival, _ReadFile):
            outcome += Outcome(arrival.problem, warning=True)
            continue
        labels = [label for batch in arrival.reading.batches for label in batch.labels]
        if names and len({label.sample_id for label in labels}) == 1:
            for label in labels:
                label.sample_id = names[0]
        try:
            saved = _store(project, arrival)
        except UserError as error:
            saved = Outcome(f"{arrival.source.name} was not saved: import it later. {error}", warning=True)
        if names and saved.finished and labels[0].sample_id == names[0]:
            del names[0]
        outcome += saved
    return outcome if outcome.text else None


def _store(project: Project, arrival: _ReadFile) -> Outcome:
    from projects.importing import import_reading

    plan = import_reading(project, arrival.reading)
    if not plan.scans_added:
        return Outcome(f"{arrival.source.name} is in the project already.")
    added = {scan.uuid for scans, _ in plan.additions for scan in scans}
    outcome = Outcome(f"Saved {id_list(plan.sample_ids)} from {arrival.source.name}.")
    for sample_id in plan.sample_ids:
        scans = kept_scans(project, project.samples.by(sample_id)[0])
        if new := [scan for scan in scans if scan.uuid in added]:
            new = [scan for scan in new if _kind(scan) == _kind(new[-1])]
            check = checked(project, new)
            # Earlier files of a sample are its replicates, but each visit of a check sample stands alone.
            replicates = new if check.text else [scan for scan in scans if _kind(scan) == _kind(new[-1])]
            outcome += Outcome(finished=(replicates,)) + check
    return outcome


def _kind(scan: Scan) -> tuple[object, ...]:
    return scan.axis, scan.quantity, scan.instrument, scan.fields
