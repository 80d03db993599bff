"""Reads any file of spectra. Import, `predict` and the watched folder all come through here.

A format is a module with a `NAME`, `recognises` and `read`, and a place in one of the two tables below.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from projects.formats import (
    asd,
    columns,
    foss,
    jcamp,
    neospectra,
    nirscan,
    ocean,
    omnic,
    opus,
    replicates,
    rows,
    sed,
    sig,
    spc,
    viewspec,
)
from projects.formats.batch import Batch, Found, Label, OpenQuestion, ReadOptions
from projects.formats.meaning import settle
from projects.formats.parts import CUT_SHORT
from projects.tables import TextTable, source
from projects.tables.reader import printable, table_of_lines, workbook_tables
from projects.tables.workbook import is_workbook

__all__ = ["Batch", "Label", "ReadOptions", "Reading", "read_files", "read_spectra"]

# Known by their first bytes, whatever the file is called. The weakest signatures come last.
INSTRUMENT_FORMATS = (opus, omnic, asd, jcamp, sig, sed, ocean, foss, spc)
# Known by their headers. Any other table has its spectra in rows.
TABLE_FORMATS = (nirscan, neospectra, viewspec, columns)
MAX_INSTRUMENT_FILE_BYTES = 500_000_000
_INSTRUMENT_SUFFIXES = (".asd", ".spc", ".spa", ".nir", ".cal", ".sed", ".sig", ".jdx", ".dx")
_NOT_DATA = (".h5", ".journal", ".lock", ".draft", ".ini", ".db")
AS_STATED = ReadOptions()


@dataclass
class Reading:
    """What a set of files holds. `questions` names the options that would let refused files in."""

    batches: list[Batch] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    questions: set[str] = field(default_factory=set)
    other_tables: list[Path] = field(default_factory=list)  # Refused, but they may be lab tables.
    grouping_notes: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """Each note once, with the files that it is about."""
        names: dict[str, dict[Path, None]] = defaultdict(dict)
        for batch in self.batches:
            for note in batch.notes:
                names[note][batch.path] = None
        about = [
            f"{next(iter(paths)).name}{f' and {len(paths) - 1} more' if len(paths) > 1 else ''}: {note}"
            for note, paths in names.items()
        ]
        return about + self.grouping_notes


def _in_table(table: TextTable, progress: Progress) -> tuple[str, list[Found]]:
    for module in TABLE_FORMATS:
        if module.recognises(table):
            return module.NAME, module.read(table)
    return rows.NAME, rows.read(table, progress)


def _in_workbook(path: Path, progress: Progress) -> tuple[str, list[Found]]:
    """The first sheet with spectra. Others often hold the same samples again, treated in some way."""
    for table in workbook_tables(path):
        try:
            name, spectra = _in_table(table, progress)
        except rows.NoSpectra:
            continue
        if table.other_sheets:
            spectra[0].notes.append(f"Sheet {table.sheet} was read, and not {', '.join(table.other_sheets)}.")
        return name, spectra
    raise rows.NoSpectra


def _in_file(path: Path, progress: Progress) -> tuple[str, list[Found]]:
    head = source.read_head(path)
    if is_workbook(head):
        return _in_workbook(path, progress)
    if head.startswith(source.UTF_16_MARKS):
        head = head[2:].replace(b"\0", b"")
    for module in () if head.startswith(source.GZIP_MARK) else INSTRUMENT_FORMATS:
        if module.recognises(head):
            return module.NAME, module.read(source.read_bytes(path, MAX_INSTRUMENT_FILE_BYTES))
    if path.suffix.lower() in _INSTRUMENT_SUFFIXES:
        raise UserError(f"It does not start as a {path.suffix.lower()} file does. {CUT_SHORT}")
    return _in_table(table_of_lines(source.read_lines(path)), progress)


def _joined(spectra: list[Found]) -> Iterator[Found]:
    """Neighbours of one kind become one, so that a file has one scale."""

    def kind(found: Found) -> tuple[object, ...]:
        return found.positions.tobytes(), found.unit, found.quantity, found.scale, found.joins, found.units

    for _, group in groupby(spectra, kind):
        first, *rest = alike = list(group)
        values = np.vstack([found.values for found in alike]) if rest else first.values
        yield replace(first, values=values, labels=[label for found in alike for label in found.labels])


def _file_label(path: Path) -> str:
    """An extension such as .001 is part of the name."""
    name = Path(path.name.removesuffix(".gz"))
    stem = name.name if name.suffix[1:].isdigit() else name.stem
    return printable(stem) or "unnamed"


def _batches(path: Path, options: ReadOptions, progress: Progress) -> list[Batch]:
    with np.errstate(all="ignore"):  # A damaged file can hold any number.
        format_name, spectra = _in_file(path, progress)
        labels = [label for found in spectra for label in found.labels]
        for number, label in enumerate(labels, 1):
            label.name = str(label.name) or _file_label(path) + (f" #{number}" if len(labels) > 1 else "")
        return [settle(found, options, path, format_name) for found in _joined(spectra)]


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the files in it and below it."""
    files: list[Path] = []
    for path in paths:
        if re.search("[*?]", path.name) and not path.exists():  # Windows leaves wildcards to the program.
            files += sorted(path.parent.glob(re.sub(r"\*+", "*", path.name))) or [path]
            continue
        if not path.is_dir():
            files.append(path)
            continue
        for inner in sorted(path.rglob("*")):
            hidden = any(part.startswith((".", "~$")) for part in inner.relative_to(path).parts)
            if inner.is_file() and not hidden and inner.suffix.lower() not in _NOT_DATA:
                files.append(inner)
    return list(dict.fromkeys(files))


def _tell_folders_apart(batches: list[Batch]) -> list[str]:
    """Programs start counting afresh in each folder, so one file name may stand for different soils."""
    by_name: dict[str, list[Batch]] = defaultdict(list)
    for batch in batches:
        by_name[batch.labels[0].name].append(batch)
    if not any(
        other.path.parent != first.path.parent
        and other.spectra.values.tobytes() != first.spectra.values.tobytes()
        for first, *rest in by_name.values()
        for other in rest
    ):
        return []
    folders = {batch.path.parent: batch.path.parent.resolve().parts for batch in batches}
    depth = 1
    while len({parts[-depth:] for parts in folders.values()}) < len(set(folders.values())):
        depth += 1
    for batch in batches:
        for label in batch.labels:
            label.sample_id = "/".join([*folders[batch.path.parent][-depth:], label.sample_id])
    return ["Different spectra have the same file name in different folders, so IDs start with the folder."]


def _group(batches: list[Batch], given: str | None, known_ids: Container[str]) -> list[str]:
    """Sets the sample IDs of one format's files, and returns notes on how."""
    labels = [label for batch in batches for label in batch.labels]
    name = batches[0].format
    pattern = given or replicates.choose({label.name for label in labels}, known_ids, name == opus.NAME)
    expression = replicates.compiled(pattern)
    for label in labels:
        label.sample_id = replicates.sample_id(label.name, expression)
    notes = _tell_folders_apart(batches)
    if pattern != replicates.NO_GROUPING:
        largest, count = Counter(label.sample_id for label in labels).most_common(1)[0]
        notes.append(
            f"{name}: Replicates are grouped by the pattern {pattern}, so {largest} has {count}. "
            "The pattern {id} makes each name a sample."
        )
    elif given is None and len(labels) > 1:
        notes.append(f"{name}: Each name is a sample. A pattern such as {{id}}_{{n}} groups replicates.")
    return notes


def read_files(
    paths: Iterable[Path],
    options: ReadOptions = AS_STATED,
    progress: Progress = SILENT,
    known_ids: Container[str] = (),
) -> Reading:
    """A file that cannot be read is named in `refused`, and the rest are read.

    `known_ids`, from the project or a lab table, help to tell a replicate's number from a sample's.
    """
    replicates.compiled(options.replicates or replicates.NO_GROUPING)  # A typing error shows at once.
    reading, files = Reading(), files_in(paths)
    for at, path in enumerate(files):
        own_progress = progress.part(at / len(files), (at + 1) / len(files), f"Reading {path.name}")
        own_progress(0)
        try:
            reading.batches += _batches(path, options, own_progress)
        except OSError as error:
            reading.refused.append(f"{path.name}: {error.strerror or error}.")
        except UserError as error:
            reading.refused.append(f"{path.name}: {error}")
            if isinstance(error, OpenQuestion):
                reading.questions.add(error.option)
            if isinstance(error, rows.NoSpectra):
                reading.other_tables.append(path)
    named = [batch for batch in reading.batches if not batch.states_ids]
    for name in dict.fromkeys(batch.format for batch in named):
        alike = [batch for batch in named if batch.format == name]
        reading.grouping_notes += _group(alike, options.replicates, known_ids)
    return reading


def read_spectra(path: Path, options: ReadOptions = AS_STATED) -> list[Batch]:
    """One batch for each axis and quantity in the file. Raises `UserError`, with the file's name."""
    reading = read_files([path], options)
    if reading.refused:
        raise UserError(reading.refused[0])
    return reading.batches
