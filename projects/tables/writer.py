"""Writes a table as CSV or Excel, whole or not at all."""

import csv
import gzip
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from analysis.charts import Table
from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats
from projects import durable
from projects.tables.numbers import number_text, parse_number

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT = 1_048_576, 16_384, 32_767
_POWERS_OF_TEN = 10.0 ** np.arange(20)
_FORMULA = re.compile(r"'*[=+\-@]")
_PROJECT_STARTS = (b"\x89HDF", b"SQLite f")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is whole. A project is never replaced."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a file. Choose another name.")
    start = b""
    if path.exists():
        with path.open("rb") as old:
            start = old.read(8)
    if path.suffix.lower() in (".h5", ".journal", ".lock") or start.startswith(_PROJECT_STARTS):
        raise UserError(f"{path.name} is the name of a project, which is never overwritten. Choose another.")
    try:
        with durable.replacing(path) as draft, draft.open("wb") as file:
            yield file
    except OSError as error:
        is_held = isinstance(error, PermissionError)
        advice = " Choose another folder, or close any program that has it open." if is_held else ""
        raise UserError(f"{path} could not be written: {error.strerror or error}.{advice}") from error


def _shortest(row: Floats) -> list[float]:
    """Single-precision values in the fewest digits that read back the same: 0.1, not 0.10000000149."""
    exact = row.astype(np.float64)
    if row.dtype == np.float32:
        with np.errstate(all="ignore"):
            magnitude = np.floor(np.log10(np.abs(row))).astype(np.intp)
            six_digits, whole = _POWERS_OF_TEN.take(5 - magnitude, mode="clip"), exact.copy()
            for scale in (1000 * six_digits, 100 * six_digits, 10 * six_digits, six_digits):
                rounded = np.rint(whole * scale) / scale
                exact = np.where(rounded.astype(np.float32) == row, rounded, exact)
    return exact.tolist()


def _csv_cell(cell: str | float | None, decimal: str) -> str:
    if isinstance(cell, str):
        is_formula = _FORMULA.match(cell.lstrip()) and parse_number(cell) is None
        return f"'{cell.lstrip()}" if is_formula else cell
    return number_text(cell, decimal) if cell is not None and math.isfinite(cell) else ""


def _write_csv(
    file: IO[bytes] | gzip.GzipFile,
    table: Table,
    values: Floats | None,
    separator: str,
    decimal: str,
    progress: Progress,
) -> None:
    lines = []
    for row in (table.headers, *table.rows):
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow([_csv_cell(cell, decimal) for cell in row])
        lines.append(line.getvalue().removesuffix("\r\n"))
    if not all(line.isascii() for line in lines):
        file.write("\ufeff".encode())  # Without it, Excel garbles Süd.
    marks = bytes.maketrans(b",.", (separator + decimal).encode())
    for at, text in enumerate(lines):
        progress(at / len(lines))
        file.write(text.encode(errors="replace"))
        if at and values is not None:
            numbers = b"," + msgspec.json.encode(_shortest(values[at - 1]))[1:-1]
            numbers = numbers.replace(b"null", b"") if b"n" in numbers else numbers
            file.write(numbers if separator == "," else numbers.translate(marks))
        file.write(b"\r\n")


def _write_excel(file: IO[bytes], table: Table, values: Floats | None, progress: Progress) -> None:
    import xlsxwriter

    if len(table.rows) >= EXCEL_ROWS or len(table.headers) > EXCEL_COLUMNS:
        raise UserError(f"Excel holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. Export as CSV.")
    # In memory first: the library leaves its archive open when the disk is full.
    with xlsxwriter.Workbook(
        packed := io.BytesIO(), {"constant_memory": True, "use_zip64": True}
    ) as workbook:
        sheet = workbook.add_worksheet(" ".join(re.findall(r"\w+", table.title))[:31] or None)
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        for column, header in enumerate(table.headers[:50]):
            sheet.set_column(column, column, min(max(len(header) + 2, 12), 40))
        for at, row in enumerate((table.headers, *table.rows)):
            progress(at / (len(table.rows) + 1))
            more = _shortest(values[at - 1]) if at and values is not None else []
            for column, cell in enumerate((*row, *more)):
                if isinstance(cell, str):
                    if len(cell) > EXCEL_TEXT:
                        raise UserError(f"A cell of row {at + 1} is too long for Excel. Export as CSV.")
                    sheet.write_string(at, column, cell)
                elif cell is not None and math.isfinite(cell):
                    sheet.write_number(at, column, cell)
    file.write(packed.getbuffer())


def write_table(
    path: Path,
    table: Table,
    separator: str = "",
    decimal: str = ".",
    *,
    values: Floats | None = None,
    progress: Progress = SILENT,
) -> None:
    """Excel for .xlsx, otherwise CSV (packed for .gz). Text never becomes a formula.

    With no `separator`, it follows from the suffix and the decimal mark. `values` continues each row to the
    right, under the last of the headers.
    """
    suffix = path.suffix.lower()
    separator = separator or ("\t" if suffix == ".tsv" else ";" if decimal == "," else ",")
    if separator not in (",", ";", "\t", "|") or decimal not in (".", ","):
        raise UserError("The separator must be a comma, semicolon, tab or |, and the decimal mark . or ,")
    if separator == decimal and suffix != ".xlsx":
        raise UserError("A decimal comma needs another separator, such as a semicolon.")
    if suffix in (".xls", ".ods", ".xlsm", ".xlsb"):
        raise UserError(f"Loamlight does not write {suffix} files. Use .xlsx or .csv.")
    with replacing(path) as file:
        if suffix == ".xlsx":
            _write_excel(file, table, values, progress)
        elif suffix == ".gz":
            with gzip.GzipFile(path.name, "wb", 4, file) as packed:
                _write_csv(packed, table, values, separator, decimal, progress)
        else:
            _write_csv(file, table, values, separator, decimal, progress)
