"""Finds the table in a file or in text: its separator, its header, and its decimal mark."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from analysis.errors import UserError
from projects.tables import source
from projects.tables.numbers import ambiguous_mark, decimal_marks, parse_number
from projects.tables.workbook import is_workbook, read_sheets

SURVEYED_ROWS = 60
MAX_COLUMNS = 110_000
MAX_TEXT_CELLS = 5_000_000  # Spectra are not kept as text, and may be many more.
# What the writer puts before text that a spreadsheet would run as a formula.
_GUARDED = re.compile(r"'+[=+\-@]")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\ufeff\u200b]")
_HARD_SPACE = re.compile(r"[\u00a0\u202f](?![0-9]{3})|(?<![0-9])[\u00a0\u202f]")  # Unless it parts thousands.
# In order of preference, as `header_key` spells them.
ID_HEADERS = (
    "sampleid", "samplename", "sample", "sampleno", "samplenumber", "samplenr", "samplecode", "id", "labid",
    "labno", "labnumber", "soilid", "barcode", "probenid", "probennummer", "probennr", "probe", "échantillon",
    "muestra", "amostra", "name", "filename", "file",
)  # fmt: skip
AXIS_HEADER = re.compile(
    r"(?:x_axis:)?\W*(?:wave[ _-]?(?:length|number)s?|wellen(?:länge|zahl)|wvl|wl|wn|lambda|λ|nm|cm-1|1/cm)"
    r"(?:[\W_]+(?:in )?(?:nm|[uµμ]m|cm\W*[1¹]|1/cm))?[)\]]?",
    re.IGNORECASE,
)

# A line of text stays whole until its cells are needed, since a table of spectra has millions of them.
Record = str | list[str]


@lru_cache(maxsize=1 << 14)
def header_key(header: str) -> str:
    """A header without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def clean(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _HARD_SPACE.sub(" ", _CONTROLS.sub("", cell)))
    return cell.strip()


def printable(file_name: str) -> str:
    """A file's name need not be valid text."""
    return clean(file_name.encode(errors="replace").decode())


def _unguarded(cell: str) -> str:
    if cell.startswith('="') and cell[2:-1].isalnum() and cell.endswith('"'):
        return cell[2:-1]  # How some programs keep the zeros of 007 from Excel.
    return cell[1:] if _GUARDED.match(cell) else cell


def raw_cells(record: Record, separator: str) -> list[str]:
    if isinstance(record, list):
        return record
    if '"' not in record:
        return record.split(None if separator == " " else separator)
    try:
        line = record.strip() if separator == " " else record
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise UserError(f"It cannot be read as a table ({error}).") from None


@dataclass
class TextTable:
    """Every cell is text, so 007 stays 007. `lines` has each row's number in the file."""

    headers: list[str]
    records: list[Record]
    lines: list[int]
    separator: str
    header_line: int = 1
    titles: list[list[str]] = field(default_factory=list)  # The rows above the header.
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()
    lacks_line_end: bool = False  # So the last cell may have been cut.

    def cells(self, row: int) -> list[str]:
        """One cell for each header."""
        cells = tidy_cells(self.records[row], self.separator)
        if len(cells) > len(self.headers):
            raise UserError(
                f"Line {self.lines[row]} has {len(cells)} cells, but the header has {len(self.headers)}. "
                "Give every column a name, and put quotes around cells that hold the separator."
            )
        return cells + [""] * (len(self.headers) - len(cells))

    @cached_property
    def rows(self) -> list[list[str]]:
        return [self.cells(row) for row in range(len(self.records))]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names, whatever its case, spaces and punctuation."""
        keys = [header_key(header) for header in self.headers]
        return next((keys.index(key) for key in map(header_key, names) if key in keys), None)

    @property
    def id_column(self) -> int | None:
        return self.find(*ID_HEADERS)

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks in the first rows."""
        id_column = self.id_column
        rows = (tidy_cells(record, self.separator, 100) for record in self.records[:200])
        return decimal_marks(cell for row in rows for at, cell in enumerate(row) if at != id_column)

    def numbers(self, cells: list[str], place: str = "the table") -> list[float | None]:
        """Parse one column. 1,234 follows the column's other numbers, else the table's, or is refused."""
        doubtful = next((cell for cell in cells if ambiguous_mark(cell)), None)
        if doubtful is None:
            return [parse_number(cell) for cell in cells]
        own, doubted = decimal_marks(cells), {ambiguous_mark(cell) for cell in cells} - {""}
        marks = own or self.marks or (doubted if doubted == {"."} or self.separator == ";" else set())
        # Reading a decimal mark as a thousands separator is the worse slip, so that needs more proof.
        is_proven = any("." in cell and "," in cell for cell in cells) or (
            (own or any(cell.isdigit() for cell in cells)) and self.marks <= marks
        )
        if len(marks) != 1 or (doubted != marks and not is_proven):
            raise UserError(
                f"In {place}, {doubtful} may be about {parse_number(doubtful):.3g} or a thousand times that. "
                "Save the table with one decimal mark and no thousands separator."
            )
        return [parse_number(cell, *marks) for cell in cells]


def tidy_cells(record: Record, separator: str, most: int | None = None) -> list[str]:
    """Without the empty cells at the end."""
    if most and isinstance(record, str) and '"' not in record:
        record = record[: 100 * most]
    cells = raw_cells(record, separator)[:most]
    return _trimmed(tidied(cells) if isinstance(record, str) else cells)


def tidied(cells: list[str]) -> list[str]:
    whole = "".join(cells)
    if whole.isascii() and whole.isprintable() and "'" not in whole and "=" not in whole:
        return [cell.strip() for cell in cells]
    return [_unguarded(clean(cell)) for cell in cells]


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(lines: list[str]) -> str:
    """The one that yields the most numbers. A tie goes against the comma, which may be a decimal mark."""
    lines = [line[:600] for line in lines]
    present = [separator for separator in "\t;,|" if any(separator in line for line in lines)]
    if len(present) == 1 and all(present[0] in line and " " not in line for line in lines[-3:]):
        return present[0]
    scores = {}
    for separator in present:
        rows = [row for line in lines if len(row := raw_cells(line, separator)) > 1]
        if rows:
            numbers = sum(parse_number(cell) is not None for row in rows for cell in row)
            # Wide rows yield more numbers than the commas of their decimals ever could.
            scores[separator] = (2 * len(rows) >= len(lines) or numbers > len(lines), numbers)
    best = max(scores, key=scores.__getitem__, default="\t")
    spaced = [line.split() for line in lines[len(lines) // 2 :]]
    if best != ";" and all(
        len(row) > 1 and None not in map(parse_number, row[1:-1] or row) and not re.search("[\t|]|, ", line)
        for row, line in zip(spaced, lines[len(lines) // 2 :], strict=True)
    ):
        return " "
    return best if scores and scores[best] != (False, 0) else "\t"


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, Record]]:
    """Joins the lines of a quoted cell, and leaves out empty rows."""
    blank = re.compile(r'[\s"\x1a,;|]*')
    quoted = re.compile(rf'(?:^|(?<=[{separator}])) *"(?:[^"]|"")*+("?)')
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if '"' in line and line.count('"') % 2 and any(not cell[1] for cell in quoted.finditer(line)):
            parts = [line]
            for _, part in numbered:
                parts.append(part)
                if part.count('"') % 2:
                    break
            else:
                raise UserError(f"The quotation mark on line {number} is never closed.")
            line = "\n".join(parts)
        if not blank.fullmatch(line):
            yield number, line


def _header_row(rows: list[list[str]]) -> int:
    """Titles and details of the export stand above the header, and are narrower than the table."""
    filled = [sum(map(bool, row)) for row in rows]
    width = sorted(filled[len(filled) // 2 :])[len(filled) // 4]
    wide = [at for at, row in enumerate(rows) if filled[at] > width / 2 and not row[0].endswith(":")]
    for at in wide:
        if any(map(AXIS_HEADER.fullmatch, rows[at])) or any(
            header_key(cell) in ID_HEADERS[:-3] for cell in rows[at]
        ):
            return at
    return next((at for at in wide if len(rows[at]) >= width - (width > 8)), 0)


def _table(records: list[tuple[int, Record]], separator: str) -> TextTable:
    if not records:
        raise UserError("The table is empty.")
    long_lines = (row for _, row in records[:SURVEYED_ROWS] if isinstance(row, str) and row[MAX_COLUMNS:])
    if any(line.count(separator) > MAX_COLUMNS for line in long_lines):
        raise UserError(f"It has more than {MAX_COLUMNS:,} columns, the limit for a table.")
    top = [tidy_cells(record, separator, 40) or [""] for _, record in records[:SURVEYED_ROWS]]
    at = _header_row(top)
    line, header = records[at]
    body = records[at + 1 :]
    return TextTable(
        tidy_cells(header, separator),
        [row for _, row in body],
        [at for at, _ in body],
        separator,
        line,
        top[:at],
    )


def table_of_lines(lines: list[str]) -> TextTable:
    source.check_line_count(len(lines))
    lines = ["" if line.startswith("```") else line for line in lines]
    if stated := re.fullmatch(r'"?sep=([\t;,| ])"?\s*', lines[0]):
        separator, lines[0] = stated[1], ""
    else:
        separator = _separator([line for line in lines[: 2 * SURVEYED_ROWS] if line.strip(" \t;,")] or [""])
    table = _table(list(_records(lines, separator)), separator)
    table.lacks_line_end = bool(table.records) and table.records[-1] == lines[-1]
    return table


def parse_table(text: str) -> TextTable:
    """The first row that looks like part of the table is its header, even in a table that has none."""
    return table_of_lines(source.split_lines(text))


def pasted_cells(text: str) -> list[list[str]]:
    """The cells that a spreadsheet put on the clipboard. Empty rows keep their places."""
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\t")
        return [[clean(cell) for cell in row] or [""] for row in rows]
    except csv.Error as error:
        raise UserError(f"The pasted text is not a table ({error}).") from None


def workbook_tables(path: Path) -> list[TextTable]:
    tables = []
    sheets = read_sheets(path, clean)
    for name, rows in sheets.items():
        table = _table([(number, row) for number, row in enumerate(rows, 1) if any(row)], "\t")
        table.sheet, table.other_sheets = name, tuple(other for other in sheets if other != name)
        tables.append(table)
    return tables


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before any error that the user can mend."""
    try:
        yield
    except UserError as error:
        error.args = (f"{path.name}: {error}",)
        raise


def read_table(path: Path, sheet: str = "") -> TextTable:
    """From a workbook, the named sheet, or else the first that has a column of sample IDs."""
    with naming(path):
        if not is_workbook(source.read_head(path)):
            table = table_of_lines(source.read_lines(path))
        else:
            tables = workbook_tables(path)
            chosen = [table for table in tables if table.sheet == sheet or not sheet]
            if not chosen:
                raise UserError(f"It has no sheet {sheet!r}, only {', '.join(one.sheet for one in tables)}.")
            table = next((table for table in chosen if table.id_column is not None), chosen[0])
        if len(table.headers) * len(table.records) > MAX_TEXT_CELLS:
            raise UserError(
                f"It has more than {MAX_TEXT_CELLS:,} cells, the limit for a table without spectra."
            )
        _ = table.rows  # So that a ragged row is refused under the file's name.
        return table
