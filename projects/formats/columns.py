"""Tables with the axis in a column, and a spectrum in each column beside it."""

import re
from itertools import dropwhile

import numpy as np

from analysis.errors import UserError
from projects.formats import rows
from projects.formats.batch import MIN_BANDS, Found, check_shape
from projects.formats.meaning import only_unit, quantity_in, scale_in
from projects.formats.parts import require_last_value
from projects.tables import TextTable, parse_number
from projects.tables.reader import AXIS_HEADER, Record, raw_cells

NAME = "Table, spectra in columns"
_QUANTITY_HEADER = re.compile(
    r"(y_axis:)?[%\s]*(absorbance|abs|reflectance|reflect|refl|transmittance|transmission|[rt]"
    r"|log ?\(?1/[rt]\)?)[.%\s]*([(\[].*[)\]])?|y_axis:.*",
    re.IGNORECASE,
)


def _named_axis(table: TextTable) -> int | None:
    headers = table.headers if table.id_column is None else table.headers[:1]
    return next((at for at, header in enumerate(headers) if AXIS_HEADER.fullmatch(header)), None)


def _is_axis(cells: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in cells]
    if None in numbers or len(numbers) < MIN_BANDS:
        return False
    steps = np.diff(positions := np.array(numbers, dtype=float))
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(in_order and (only_unit(positions) or positions.max() > 1.5 * positions.min() >= 150))


def _first_column(table: TextTable) -> list[str]:
    """From its first number on, since rows of reference values may stand above the spectra."""
    cells = [raw_cells(record[:200], table.separator)[0] for record in table.records]
    numbers = list(dropwhile(lambda cell: parse_number(cell) is None, cells))
    return numbers if 2 * len(numbers) > len(cells) else []


def recognises(table: TextTable) -> bool:
    if len(table.headers) < 2 or not table.records:
        return False
    if _named_axis(table) is not None:
        # Some programs write "Wavelength" in the corner, as the title of the header's own row.
        return parse_number(table.cells(len(table.records) - 1)[_named_axis(table) or 0]) is not None or (
            not _is_axis(table.headers[1:])
        )
    if table.id_column not in (None, 0) or not _is_axis(_first_column(table)):
        return False
    if not _is_axis(table.headers[-max(MIN_BANDS, len(table.headers) // 2) :]):
        # Under "sample_id", rising numbers are a lab table's IDs, unless the table was turned on its side.
        cells = _first_column(table)
        return table.id_column is None or len(cells) < len(table.records) or not "".join(cells).isdigit()
    if table.id_column is None:
        raise UserError(
            "Both its first row and its first column could be the axis. Write sample_id in the first cell "
            "if the spectra are in rows, or wavelength if they are in columns."
        )
    return False


def quantity_column(table: TextTable) -> int | None:
    """In a file of one spectrum, the columns are headed by quantities and not by samples."""
    named = [at for at, header in enumerate(table.headers) if _QUANTITY_HEADER.fullmatch(header)]
    return next((at for at in named if quantity_in(table.headers[at]) or len(table.headers) == 2), None)


def read(table: TextTable) -> list[Found]:
    """Turns the table on its side, so rows of reference values above the spectra are read too."""
    check_shape(len(table.headers) - 1, len(table.records))
    axis = _named_axis(table) or 0
    has_header = parse_number(table.headers[axis]) is None
    body = table.rows if has_header else [table.headers, *table.rows]
    if table.records and not body[-1][-1] and len(body) > 1 and body[-2][-1] and not table.sheet:
        raise UserError(f"Line {table.lines[-1]} ends early. The file is cut short or damaged.")
    names = table.headers if has_header else [""] * len(table.headers)
    cells = [list(column) for column in zip(*body, strict=True)]
    if table.lacks_line_end and parse_number(cells[-1][len(body) // 2]) is not None:
        require_last_value(cells[-1], table.lines[-1])
    row_numbers = [[str(at) for at in range(first, first + len(body))] for first in (0, 1)]
    chosen = [at for at, column in enumerate(cells) if column not in (cells[axis], *row_numbers)]
    texts = [at for at in chosen if all(parse_number(cell) is None for cell in cells[at])]
    chosen = [at for at in chosen if at not in texts]
    if any(AXIS_HEADER.fullmatch(names[at]) for at in chosen):
        raise UserError("It has several different axes. Save the spectra of each as a table of their own.")
    label = ""
    if (lone := quantity_column(table)) is not None:
        label = names[lone]
        chosen, names = [at for at in chosen if names[at] == label], [""] * len(names)
    records: list[Record] = [[names[at], *cells[at]] for at in chosen]
    turned = TextTable(["sample_id", *cells[axis]], records, [at + 1 for at in chosen], table.separator)
    spectra = rows.read(
        turned, corner=table.headers[axis] or "axis", needs_ids=any(names[at] for at in chosen)
    )
    if texts:
        spectra[0].notes.append(
            f"Columns with no numbers were left out, such as {table.headers[texts[0]]!r}."
        )
    for found in spectra:
        found.quantity = found.quantity or quantity_in(label)
        found.scale = found.scale or scale_in(label)
    return spectra
