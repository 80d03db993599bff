"""The cells of Excel and OpenDocument workbooks, as text."""

import re
import zipfile
import zlib
from collections.abc import Callable
from datetime import date, time
from functools import reduce
from pathlib import Path

from analysis.errors import UserError
from projects.tables.numbers import SheetNumber
from projects.tables.source import MAX_WORKBOOK_BYTES, check_size

MAX_CELLS = 30_000_000


def is_workbook(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _text(cell: object, clean: Callable[[str], str]) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return SheetNumber(f"{cell:.15g}")  # Excel's own precision, which hides the noise of its sums.
    return cell.isoformat() if isinstance(cell, date | time) else clean(str(cell))


def _check_extent(sheet_xml: bytes) -> None:
    """The library holds a sheet as a full rectangle, so one stray far-off cell would exhaust the memory."""
    height = width = 0
    for cell in re.finditer(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>', sheet_xml):
        height = max(height, int(cell[2]))
        width = max(width, reduce(lambda number, letter: 26 * number + letter - 64, cell[1], 0))
        if height * width > MAX_CELLS:
            raise UserError(
                f"A sheet spans more than {MAX_CELLS:,} cells, out to {(cell[1] + cell[2]).decode()}. "
                "Clear any stray cells, or save it as CSV."
            )


def read_sheets(path: Path, clean: Callable[[str], str]) -> dict[str, list[list[str]]]:
    """The visible sheets that hold something."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    check_size(path.stat().st_size, MAX_WORKBOOK_BYTES)
    sheets: dict[str, list[list[str]]] = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK_BYTES)
                for name in archive.namelist():
                    if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                        _check_extent(archive.read(name))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible != SheetVisibleEnum.Visible:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                rows = [[_text(cell, clean) for cell in row] for row in sheet.to_python()]
                if any(map(any, rows)):
                    sheets[about.name] = [[] for _ in range(sheet.start[0] if sheet.start else 0)] + rows
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"It is not a workbook, or it is damaged or locked by a password ({error})."
        ) from None
    if not sheets:
        raise UserError("The workbook is empty.")
    return sheets
