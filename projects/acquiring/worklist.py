"""What to measure next. A worklist is simply the project's samples that have no scans, in their order."""

from collections.abc import Iterable
from pathlib import Path

from analysis.errors import UserError
from projects.acquiring.place import PLACE_FIELDS, SITE_KIND, STATE_FIELD, checked_place, place_id
from projects.records import Entry, Sample, Scan, replace, short_time
from projects.store import Project, Transaction
from projects.tables import read_table
from projects.tables.reader import clean, header_key, naming
from projects.wording import counted

LONGEST_ID = 200
LISTED_IDS = 12
# Headers that the panel knows under these names.
FIELD_NAMES = {name: name for name in (*PLACE_FIELDS, "soil")} | {
    "lat": "latitude",
    "lon": "longitude",
    "long": "longitude",
}
Work = list[tuple[str, dict[str, str]]]  # IDs with their fields. A row of a site list has no ID.


def tidy_id(text: str) -> str:
    """A barcode reader may add control characters, which are no part of the ID."""
    sample_id = clean(text)
    if not sample_id:
        raise UserError("Type or scan the sample's ID first.")
    if len(sample_id) > LONGEST_ID:
        raise UserError(f"A sample ID can have at most {LONGEST_ID} characters.")
    return sample_id


def id_list(sample_ids: Iterable[str]) -> str:
    ids = list(sample_ids)
    more = f" and {len(ids) - LISTED_IDS} more" if len(ids) > LISTED_IDS else ""
    return ", ".join(ids[:LISTED_IDS]) + more


def find_sample(project: Project, sample_id: str) -> Sample | None:
    return next(iter(project.samples.by(sample_id)), None)


def kept_scans(project: Project, sample: Sample) -> list[Scan]:
    return [scan for scan in project.scans.by(sample.uuid) if not scan.excluded]


def waiting(project: Project, after: Sample | None = None) -> list[Sample]:
    """Starts behind `after`, so that the samples which were passed over come last."""
    samples = list(project.samples)
    start = next((at for at, sample in enumerate(samples) if after and sample.uuid == after.uuid), -1) + 1
    measured = {scan.sample for scan in project.scans if not scan.excluded}
    return [one for one in samples[start:] + samples[:start] if one.uuid not in measured and not one.excluded]


def samples_of(project: Project, scans: Iterable[Scan]) -> list[str]:
    """Their IDs, each once, in the order of measuring."""
    return [project.samples[uuid].sample_id for uuid in dict.fromkeys(scan.sample for scan in scans)]


def typed_worklist(text: str) -> Work:
    return [(line, {}) for line in text.splitlines() if clean(line)]


def read_worklist(path: Path) -> Work:
    """IDs come from the ID column, else from site and depth, else the first. Other columns become fields."""
    from projects.formats.annotations import is_summary  # Slow to load at start-up.

    table = read_table(path)
    column = table.id_column
    # With no header that names the IDs, a first cell that has a digit is an ID itself.
    if column is None and any(letter.isdigit() for letter in table.headers[0]):
        return [(row[0], {}) for row in [table.headers, *table.rows] if row[0]]
    names = [FIELD_NAMES.get(header_key(header), header) for header in table.headers]
    if column is None and "site" not in names:
        column = 0
    work = []
    for row in table.rows[: -1 if table.rows and is_summary(table.rows[-1][0]) else None]:
        fields = {names[at]: cell for at, cell in enumerate(row) if at != column and cell and names[at]}
        with naming(path):
            fields = checked_place(fields)
        if column is None and "site" in fields:
            work.append((place_id(fields) if "depth" in fields else "", fields))
        elif column is not None and row[column]:
            work.append((row[column], fields))
    return work


def _put_sites(edit: Transaction, project: Project, sites: list[dict[str, str]]) -> None:
    entries = {entry.name: entry for entry in project.entries.by(SITE_KIND)}
    for site in sites:
        name, place = place_id(site), {key: site[key] for key in PLACE_FIELDS if key in site}
        entries[name] = replace(
            entries.get(name) or Entry(kind=SITE_KIND, name=name, value=None), value=place
        )
    edit.put(*entries.values())


def add_worklist(project: Project, work: Work) -> str:
    """Returns what was done, in words. Samples that the project has already keep their own fields."""
    if not work:
        raise UserError("The worklist has no sample IDs.")
    samples: dict[str, Sample] = {}
    repeated, measured = [], []
    sites = [fields for text, fields in work if not text]
    for text, fields in (row for row in work if row[0]):
        sample_id = tidy_id(text)
        sample = find_sample(project, sample_id) or Sample(sample_id=sample_id)
        if sample_id in samples:
            repeated.append(sample_id)
        elif kept_scans(project, sample):
            measured.append(sample_id)
        else:
            samples[sample_id] = replace(sample, fields=fields | sample.fields)
    with project.edit("Add a worklist") as edit:
        edit.put(*samples.values())
        _put_sites(edit, project, sites)
    words = f"{len(samples)} on the worklist." * (len(sites) < len(work))
    if sites:
        words += f" {len(sites)} on the site list. In the field, a site's name fills in its coordinates."
    if measured:
        words += f" Already measured, so left off: {id_list(measured)}."
    if repeated:
        words += f" Listed twice, taken once: {id_list(dict.fromkeys(repeated))}."
    return words.strip()


def used_id_warning(project: Project, sample_id: str, state: str) -> str:
    """Scans in another moisture state belong with the same sample, so they raise no warning."""
    sample = find_sample(project, sample_id)
    scans = (
        [scan for scan in kept_scans(project, sample) if scan.fields.get(STATE_FIELD, "") == state]
        if sample
        else []
    )
    if not scans:
        return ""
    when = f", last on {short_time(scans[-1].time)}" if scans[-1].time else ""
    return f"{sample_id} is already used: {counted(len(scans), 'scan')}{when}."
