"""Wide tables: a scan in each row, with a column for each band, headed by its position."""

import re
import struct
from itertools import groupby

import msgspec
import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats
from projects.formats.annotations import annotate, is_summary
from projects.formats.batch import MIN_BANDS, Found, Label, check_shape
from projects.formats.meaning import quantity_in, scale_in, unit_in
from projects.formats.parts import CUT_SHORT, band_value, require_last_value
from projects.tables import TextTable, parse_number
from projects.tables.numbers import ambiguous_mark, decimal_marks
from projects.tables.reader import Record, raw_cells, tidied, tidy_cells

NAME = "Table, spectra in rows"
# Such as 1100, X1100, 1100 nm, 4000 cm-1 and scan_visnir.350_ref.
BAND_HEADER = re.compile(r"([^\d{}]*?)(\d+(?:[.,\u00a0\u202f]\d+){0,2}(?:[eE][+-]?\d+)?)([^\d{}]*(?:-1\)?)?)")
_NUMBERS = msgspec.json.Decoder(list[float])


class NoSpectra(UserError):
    """The table is of something else, such as reference values."""

    def __init__(self) -> None:
        super().__init__(
            "It has no spectra: no row or column holds wavelengths or wavenumbers. "
            "If it holds reference values, import it as a lab table (--lab)."
        )


def _bands(table: TextTable, corner: str) -> tuple[slice, Floats, str]:
    """The longest run of headers that differ only in a number, those numbers, and the text around them."""
    matches = [BAND_HEADER.fullmatch(header) for header in table.headers]
    affixes = [match and (match[1], match[3]) for match in matches]
    runs = [list(run) for key, run in groupby(range(len(affixes)), affixes.__getitem__) if key]
    run = max(runs, key=len, default=[])
    if len(run) < MIN_BANDS:
        raise NoSpectra
    bands, affix = slice(run[0], run[-1] + 1), affixes[run[0]] or ("", "")
    for other in runs:
        if other is not run and affixes[other[0]] == affix:
            between = run[-1] + 1 if other[0] > run[0] else run[0] - 1
            raise UserError(
                f"Its bands are interrupted by column {between + 1}, headed {table.headers[between]!r}, and "
                f"{table.headers[other[0]]} stands apart. Mend or rename those headers."
            )
    texts = [match[2] for match in matches[bands] if match]
    positions = np.array([parse_number(text) for text in texts], dtype=float)
    # No axis in nm or cm⁻¹ reaches down to 1.1, so there 1,100 has a thousands separator.
    doubtful = np.array([bool(ambiguous_mark(text)) for text in texts]) & (positions < 100)
    if unit_in(f"{affix} {corner}") != "µm" and (doubtful | (positions >= 100)).all():
        positions[doubtful] = np.rint(1000 * positions[doubtful])
    signs = np.sign(np.diff(positions))
    if len(wrong := np.flatnonzero((signs == 0) | (signs != np.sign(np.nansum(signs))))):
        raise UserError(
            f"Its bands are out of order or repeated at {texts[wrong[0]]}, {texts[wrong[0] + 1]}. "
            "If the spectra are in columns, write wavelength or wavenumber above the axis."
        )
    return bands, positions, " ".join(affix).strip()


def _quick_row(line: str, separator: str, bands: slice, after: int, row: Floats) -> list[str] | None:
    """Fills `row` and returns the other cells, if the bands are plain numbers. Most rows are.

    A JSON decoder reads such numbers several times faster than `float` does.
    """
    quoted, quote, plain = line.rpartition('"')  # R puts quotes around text, which comes first.
    before = raw_cells(quoted + quote, separator) if quote else []
    if separator == " " or len(before) > bands.start or (quote and not plain.startswith(separator)):
        return None
    *unquoted, numbers = plain[len(quote) :].split(separator, bands.start - len(before))
    numbers, *rest = numbers.rsplit(separator, after) if after else [numbers.rstrip(f" {separator}")]
    if separator != ",":
        numbers = numbers.replace(",", ".").replace(separator, ",")
    try:
        struct.pack_into(f"{len(row)}f", row.data, 0, *_NUMBERS.decode(f"[{numbers}]"))
    except (msgspec.MsgspecError, struct.error, OverflowError):
        return None
    return before + unquoted + rest


def _careful_row(table: TextTable, record: Record, bands: slice, row: Floats, place: str) -> list[str]:
    cells, width = raw_cells(record, table.separator), len(table.headers)
    if any(cell.strip() for cell in cells[width:]):
        raise UserError(f"{place} has {len(cells)} cells, but the header has {width}.")
    if isinstance(record, str) and len(cells) < bands.stop:
        raise UserError(f"{place} has only {len(cells)} of {width} cells. {CUT_SHORT}")
    cells = (cells + [""] * width)[:width]
    try:
        row[:] = [cell or "nan" for cell in cells[bands]]
    except ValueError:
        numbers = [band_value(cell) for cell in cells[bands]]
        if None in numbers:
            at = bands.start + numbers.index(None)
            raise UserError(
                f"{place} has {cells[at][:40]!r} at band {table.headers[at]}, not a number."
            ) from None
        row[:] = numbers
    return cells[: bands.start] + cells[bands.stop :]


def _id_column(others: TextTable) -> int | None:
    """Without a known name, a first column is the ID if it has no name, or is text that mostly differs."""
    if others.id_column is not None or not others.headers:
        return others.id_column
    cells = [row[0] for row in others.rows]
    is_text = any(parse_number(cell) is None for cell in cells) and all(cells)
    is_named_so = re.search(r"(?i)(?<![a-z])(id|no|nr|code|name)\b|^$|unnamed|wave", others.headers[0])
    return 0 if is_named_so or (is_text and len(set(cells)) == len(cells)) else None


def read(
    table: TextTable, progress: Progress = SILENT, corner: str = "", needs_ids: bool = True
) -> list[Found]:
    """A table that was turned on its side has a `corner`: the header that its axis had."""
    line_word = "Column" if corner else "Line"
    if table.records and len(table.headers) > MIN_BANDS and table.id_column is None:
        widths = {len(tidy_cells(record, table.separator)) for record in table.records[:5]}
        if widths == {len(table.headers) + 1}:  # R leaves out the header of its row names.
            table.headers = ["", *table.headers]
    bands, positions, affix = _bands(table, corner)
    check_shape(len(table.records), len(positions))
    values = np.empty((len(table.records), len(positions)), np.float32)
    headers = table.headers[: bands.start] + table.headers[bands.stop :]
    after, records, kept, notes = len(table.headers) - bands.stop, [], [], []
    for at, (record, row) in enumerate(zip(table.records, values, strict=True)):
        progress(at / len(values))
        place = f"{line_word} {table.lines[at]}"
        cells = _quick_row(record, table.separator, bands, after, row) if isinstance(record, str) else None
        if cells is None:
            cells = _careful_row(table, record, bands, row, place)
            if np.isnan(row).all():
                notes.append(f"{place} has no spectrum, and was left out.")
                continue
        if at and at == len(values) - 1 and cells and is_summary(cells[0]):
            notes.append(f"{place}, {cells[0]!r}, is a summary, and was left out.")
            continue
        records.append(tidied(cells) if isinstance(record, str) else tidy_cells(cells, ""))
        kept.append(at)
    check_shape(len(kept), len(positions))
    if table.lacks_line_end and not after:
        require_last_value(raw_cells(table.records[-1], table.separator)[bands], table.lines[-1])
    values = values if len(kept) == len(values) else values[kept]

    others = TextTable(headers, list(records), [table.lines[at] for at in kept], table.separator)
    # The spectra show the decimal mark best, since fields of text may hold either.
    others.marks = (
        decimal_marks(raw_cells(table.records[kept[0]], table.separator)[bands][:100]) or table.marks
    )
    if (
        table.lacks_line_end
        and after
        and parse_number(others.rows[0][-1]) is not None
        and others.rows[-1][-1]
    ):
        require_last_value([row[-1] for row in others.rows], table.lines[-1])
    id_column = _id_column(others) if needs_ids else None
    labels = [Label("" if id_column is None else row[id_column]) for row in others.rows]
    if id_column is not None:
        if empty := [line for line, label in zip(others.lines, labels, strict=True) if not label.name]:
            raise UserError(f"{line_word} {empty[0]} has a spectrum but no sample ID.")
        if others.id_column is None:
            notes.append(
                f"The first column, {headers[0] or 'which has no name'}, was taken as the sample ID."
            )
    elif needs_ids and len(labels) > 1:
        notes.append("It has no column named sample_id, so the samples are named after the file and row.")
    units, kinds = annotate(others, id_column if needs_ids else 0, labels, notes)

    spectra = []
    rows_of: dict[tuple[str, ...], list[int]] = {}
    for at, kind in enumerate(kinds):
        rows_of.setdefault(kind, []).append(at)
    for (quantity, unit, joins), members in rows_of.items():
        found = Found(
            positions,
            values if len(members) == len(values) else values[members],
            [labels[at] for at in members],
            unit_in(unit) or unit or unit_in(f"{affix} {corner}"),
            quantity_in(quantity or affix) or quantity or None,
            scale_in(quantity + affix),
            joins=tuple(filter(None, map(parse_number, joins.split()))),
            units=units,
            states_ids=id_column is not None,
            notes=notes,
        )
        # As our own export has them. Should someone have pasted percent into one, that still shows.
        if quantity and unit and not found.scale and np.mean(found.values[:, len(positions) // 2] > 3) < 0.1:
            found.scale = "fraction"
        spectra.append(found)
    return spectra
