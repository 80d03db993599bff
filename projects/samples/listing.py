"""Which samples the table lists, in which order, and which kinds of scan they have."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.progress import SILENT, Progress
from analysis.spectra import Quantity
from projects.records import Sample
from projects.samples.cells import EXCLUDED_COLUMN, ID_COLUMN, SCANS_COLUMN, Column, Kind, cell
from projects.samples.columns import FIELD_ENTRY, field_names
from projects.store import Project
from projects.tables import parse_number

ScanKind = tuple[str, Quantity]  # An axis's name and a quantity: what one plot can show.
_COMPARISON = re.compile(r"(.+?)\s*(<=|>=|!=|=|<|>)\s*(.*)")
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DIGITS = re.compile(r"[0-9]+")


@dataclass(eq=False)
class Listing:
    """As of `revision`. Its owner brings it up to date, which costs far less than listing again."""

    revision: int
    columns: list[Column]
    uuids: list[str]
    rows: dict[str, int]
    scans: dict[ScanKind, list[str]]  # Those of the listed samples that are not excluded.
    scan_fields: dict[str, None]
    passes: Callable[[Sample], bool]

    def add_sample(self, sample: Sample) -> None:
        self.rows[sample.uuid] = len(self.uuids)
        self.uuids.append(sample.uuid)


def table_columns(project: Project) -> list[Column]:
    return [
        ID_COLUMN,
        SCANS_COLUMN,
        *(Column(Kind.PROPERTY, each.name) for each in project.properties),
        *(Column(Kind.FIELD, name) for name in field_names(project)),
        EXCLUDED_COLUMN,
    ]


def _number(project: Project, sample: Sample, column: Column) -> float | None:
    if column.kind is Kind.PROPERTY:
        return sample.values.get(column.name)
    return parse_number(cell(project, sample, column))


def _test(project: Project, columns: Sequence[Column], term: str) -> Callable[[Sample], bool]:
    """A comparison such as `clay>20` or `site=north`, or else words that must all occur in the text."""
    by_name = {column.name.casefold(): column for column in columns} | {"excluded": EXCLUDED_COLUMN}
    match = _COMPARISON.fullmatch(term)
    if not match or match[1] not in by_name:
        words = term.split()

        def has_words(sample: Sample) -> bool:
            texts = (sample.sample_id, sample.excluded, *sample.fields.values(), *sample.remarks.values())
            text = "\n".join(texts).casefold()
            return all(word in text for word in words)

        return has_words
    column, sign, wanted = by_name[match[1]], match[2], match[3]
    number = parse_number(wanted)

    def compares(sample: Sample) -> bool:
        if sign in _ORDERINGS and number is not None:
            own = _number(project, sample, column)
            return own is not None and _ORDERINGS[sign](own, number)
        text = cell(project, sample, column).casefold()
        if sign in _ORDERINGS:  # Such as dates.
            return bool(text) and _ORDERINGS[sign](text, wanted)
        same_number = column.kind is Kind.PROPERTY and number is not None
        return (sample.values.get(column.name) == number if same_number else text == wanted) == (sign == "=")

    return compares


def _sorted(project: Project, samples: list[Sample], column: Column, descending: bool) -> list[Sample]:
    """Numbers by size, S2 before S10, and empty cells last either way."""
    texts = [cell(project, sample, column) for sample in samples]
    keys: list[Any] = [_number(project, sample, column) for sample in samples]
    if column.kind is not Kind.PROPERTY and any(
        text and key is None for text, key in zip(texts, keys, strict=True)
    ):
        keys = [_DIGITS.sub(lambda digits: digits[0].zfill(20), text.casefold()) or None for text in texts]
    filled = [row for row, key in enumerate(keys) if key is not None]
    filled.sort(key=keys.__getitem__, reverse=descending)
    empty = (sample for sample, key in zip(samples, keys, strict=True) if key is None)
    return [*(samples[row] for row in filled), *empty]


def list_samples(
    project: Project,
    filter_text: str = "",
    sort_by: Column | None = None,
    descending: bool = False,
    progress: Progress = SILENT,
) -> Listing:
    """A sample must meet every term of `filter_text`. Semicolons part the terms."""
    revision, columns = project.revision, table_columns(project)
    terms = filter(None, (term.strip() for term in filter_text.casefold().split(";")))
    tests = [_test(project, columns, term) for term in terms]

    def passes(sample: Sample) -> bool:
        return all(test(sample) for test in tests)

    samples = [sample for sample in project.samples if not tests or passes(sample)]
    progress(0.4)
    if sort_by:
        samples = _sorted(project, samples, sort_by, descending)
    progress(0.7)
    uuids = [sample.uuid for sample in samples]
    rows = {uuid: row for row, uuid in enumerate(uuids)}
    scans: dict[ScanKind, list[str]] = defaultdict(list)
    scan_fields: dict[str, None] = {}
    for scan in project.scans:
        if not scan.excluded and scan.sample in rows:
            scans[scan.axis, scan.quantity].append(scan.uuid)
            if scan.fields:
                scan_fields.update(dict.fromkeys(scan.fields))
    return Listing(revision, columns, uuids, rows, scans, scan_fields, passes)


# Past this many records in one change, listing again on another thread is the smoother way.
LARGEST_SMALL_CHANGE = 300


def catch_up(project: Project, listing: Listing) -> bool:
    """Add the samples and scans that are new. False if more has changed, and it must be listed again.

    A row stays where it is when it is edited, as in a spreadsheet, even if it no longer meets the filter.
    """
    fields = {column.name for column in listing.columns if column.kind is Kind.FIELD}
    for entry in project.history[listing.revision :]:
        samples, scans = entry.before.get("samples", {}), entry.before.get("scans", {})
        entries = (old or project.entries.get(uuid) for uuid, old in entry.before.get("entries", {}).items())
        if (
            "properties" in entry.before
            or len(samples) + len(scans) > LARGEST_SMALL_CHANGE
            or any(scans.values())
            or (entry.undoes and not all(samples.values()))
            or any(map(_declares_field, entries))
        ):
            return False
        for uuid, old in samples.items():
            sample = project.samples.get(uuid)
            if sample is None or not fields.issuperset(sample.fields):
                return False
            if old and not sample.fields.keys() >= old.get("fields", {}).keys():  # Its column may be gone.
                return False
            if uuid not in listing.rows and listing.passes(sample):
                if old:
                    return False
                listing.add_sample(sample)
        for scan in filter(None, map(project.scans.get, scans)):
            if not scan.excluded and scan.sample in listing.rows:
                of_kind = listing.scans[scan.axis, scan.quantity]
                if scan.uuid not in of_kind[-LARGEST_SMALL_CHANGE:]:  # It may have come during the listing.
                    of_kind.append(scan.uuid)
                listing.scan_fields.update(dict.fromkeys(scan.fields))
        listing.revision += 1
    return True


def _declares_field(entry: Any) -> bool:
    return bool(entry) and (entry["kind"] if isinstance(entry, dict) else entry.kind) == FIELD_ENTRY
