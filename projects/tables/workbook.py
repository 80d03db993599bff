"""The cells of Excel and OpenDocument workbooks, as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from datetime import date, time
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from analysis.errors import UserError
from projects.tables.numbers import SheetNumber, SheetPercent
from projects.tables.source import MAX_WORKBOOK_BYTES, check_size

MAX_CELLS = 30_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    RuntimeError,
    LookupError,
    ValueError,
)


def is_workbook(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _text(cell: object, clean: Callable[[str], str], is_percent: bool) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        # Excel's own precision, which hides the noise of its sums.
        return (SheetPercent if is_percent else SheetNumber)(f"{cell:.15g}")
    return cell.isoformat() if isinstance(cell, date | time) else clean(str(cell))


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _check_extent(sheet_xml: bytes) -> None:
    """The library holds a sheet as a full rectangle, so one stray far-off cell would exhaust the memory."""
    height = width = 0
    for cell in re.finditer(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>', sheet_xml):
        height = max(height, int(cell[2]))
        width = max(width, _column_number(cell[1]))
        if height * width > MAX_CELLS:
            raise UserError(
                f"A sheet spans more than {MAX_CELLS:,} cells, out to {(cell[1] + cell[2]).decode()}. "
                "Clear any stray cells, or save it as CSV."
            )


def _percent_cells(archive: zipfile.ZipFile) -> dict[str, set[tuple[int, int]]]:
    """By sheet, the rows and columns of an .xlsx file's percentages. The library reads no formats."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {
        "9",
        "10",
    } | {  # The two that are built in. A quoted or escaped sign does not scale the number.
        one.get("numFmtId")
        for one in styles.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", one.get("formatCode", ""))
    }
    wanted = [
        str(at) for at, one in enumerate(styles.iterfind("{*}cellXfs/*")) if one.get("numFmtId") in formats
    ]
    if not wanted:
        return {}
    cell = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>]* s="(?:%b)"' % "|".join(wanted).encode())
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    cells = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        found = cell.findall(archive.read(f"xl/{parts[link]}"))
        cells[sheet.get("name", "")] = {(int(row) - 1, _column_number(letters) - 1) for letters, row in found}
    return cells


def read_sheets(path: Path, clean: Callable[[str], str]) -> dict[str, list[list[str]]]:
    """The visible sheets that hold something."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    check_size(path.stat().st_size, MAX_WORKBOOK_BYTES)
    sheets: dict[str, list[list[str]]] = {}
    percents: dict[str, set[tuple[int, int]]] = {}
    file = io.BytesIO(path.read_bytes())
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                check_size(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK_BYTES)
                for name in archive.namelist():
                    if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                        _check_extent(archive.read(name))
                percents = _percent_cells(archive)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                (top, left), marked = sheet.start or (0, 0), percents.get(about.name, ())
                rows = [
                    [_text(cell, clean, (line, at) in marked) for at, cell in enumerate(row, left)]
                    for line, row in enumerate(sheet.to_python(), top)
                ]
                if any(map(any, rows)):
                    sheets[about.name] = [[] for _ in range(top)] + rows
    except (CalamineError, *_DAMAGE) as error:
        raise UserError(
            f"It is not a workbook, or it is damaged or locked by a password ({error})."
        ) from None
    if not sheets:
        raise UserError("The workbook is empty.")
    return sheets
