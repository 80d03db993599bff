"""What the columns beside the spectra mean: properties, fields of the sample, and fields of the scan."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from analysis.errors import UserError
from projects.formats.batch import Label
from projects.tables import TextTable, parse_number
from projects.tables.numbers import as_shown, is_empty, without_percent
from projects.tables.reader import header_key

PROPERTY, UNCERTAINTY, FIELD, SCAN_FIELD, NOTHING = "property", "uncertainty", "field", "scan", "nothing"
MAX_COLUMNS, LONGEST_HEADER = 1000, 200
MISSING_CODES = (-99, -999, -9999)  # What labs write for no value.
# Columns whose names say what they are. These three describe the spectrum itself.
SPECTRUM_COLUMNS = ("quantity", "axis_unit", "detector_joins")
LABEL_COLUMNS = {
    "instrument": "instrument",
    "scan_time": "time",
    "operator": "operator",
    "excluded": "excluded",
    "scan_excluded": "scan_excluded",
}
_RESERVED = {header_key(name): name for name in (*SPECTRUM_COLUMNS, *LABEL_COLUMNS)}
_WIDE_BRACKETS = str.maketrans("（）［］％", "()[]%")
_MARKED = re.compile(r"(.*?) ?\{(property|uncertainty|field|scan)(?:: (.*))?\}", re.DOTALL)
_BRACKETED = re.compile(r"(.+?)\s*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])")
_TRAILING = re.compile(r"(.+?)(?:[\s,_]+(?:in )?|(?=%))(%|‰|ppm|[mµμu]?g/(?:kg|g|L|l)|cmol\S*/kg|meq/100 ?g)")
_UNIT = re.compile(
    r"[%‰°]|[a-zµμ)+]\s*/\s*(\d+\s*)?[a-z]|[a-z]\^?[-−⁻][123¹²³]|^(pp[mbt]|[cmk]?m|[mk]?g|percent)$", re.I
)
_DESCRIPTOR_WORDS = {
    "depth", "tiefe", "lat", "latitude", "lon", "lng", "longitude", "easting", "northing", "elevation",
    "altitude", "utm", "coord", "coordinate", "gps", "batch", "rep", "replicate", "plot", "fold", "split",
    "train", "year", "date", "datum", "id", "code", "barcode", "serial",
}  # fmt: skip
# These describe a sample only among themselves: "core no" does, and "P index" or "C top" does not.
_WEAK_DESCRIPTOR_WORDS = {
    "top", "bottom", "upper", "lower", "long", "repeat", "scan", "run", "site", "block", "core", "profile",
    "horizon", "layer", "field", "farm", "group", "class", "type", "set", "test", "month", "day", "time",
    "no", "nr", "index", "row", "number", "note", "notes", "comment", "comments", "remark", "remarks",
    "sample", "lab", "soil", "cm",
}  # fmt: skip
_NO_NUMBER = re.compile(r"[<>≤≥].*|n\.? ?[dn]\.?|b\.?d\.?l\.?|lo[dq]|trace|#.*", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    unit: str = ""


def is_summary(first_cell: str) -> bool:
    return first_cell.strip(" :").lower() in ("total", "totals", "sum", "mean", "average")


def is_unit(text: str) -> bool:
    return bool(_UNIT.search(text))


def name_and_unit(header: str) -> tuple[str, str]:
    """C (g/kg) has a unit, and pH (CaCl2) has none."""
    header = " ".join(header.translate(_WIDE_BRACKETS).split())
    if len(header) > LONGEST_HEADER:
        return header, ""
    if match := _BRACKETED.fullmatch(header):
        unit = (match[2] or match[3]).strip()
        return (match[1], unit) if is_unit(unit) else (header, "")
    match = _TRAILING.fullmatch(header)
    return (match[1], match[2]) if match else (header, "")


def _is_descriptor(name: str, headers: Collection[str]) -> bool:
    if name.lower() in ("x", "y", "z"):  # Alone, y is the usual name of a response.
        return {"x", "y"} <= {name_and_unit(header)[0].lower() for header in headers}
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()))
    is_numbered = bool(re.search(r"\d", name))  # Such as NO3.
    return bool(words & _DESCRIPTOR_WORDS or (words and words <= _WEAK_DESCRIPTOR_WORDS and not is_numbered))


def differs_within_samples(cells: list[str], ids: list[str]) -> bool:
    """A value that is given on only one of a sample's rows does not differ."""
    seen: dict[str, str] = {}
    for sample_id, cell in zip(ids, cells, strict=True):
        first = seen.setdefault(sample_id, cell) if sample_id and not is_empty(cell) else cell
        if first != cell and (parse_number(cell) is None or parse_number(cell) != parse_number(first)):
            return True
    return False


def _in_unit(cells: list[str], unit: str) -> list[str]:
    """25% is 25 in a column of percent, and no number in any other."""
    return list(map(without_percent if unit in ("%", "percent") else as_shown, cells))


def classify(header: str, cells: list[str], differs: bool, headers: Collection[str]) -> Column:
    """`differs` says whether the column differs between the rows of a sample."""
    if marked := _MARKED.fullmatch(header):
        return Column(marked[1], marked[2], marked[3] or "")
    if reserved := _RESERVED.get(header_key(header)):
        return Column(reserved, reserved)
    name, unit = name_and_unit(header)
    if not unit and all(parse_number(as_shown(cell)) is None for cell in cells):
        unit = "%" if any(without_percent(cell) is not cell for cell in cells) else ""
    filled = {cell for cell in _in_unit(cells, unit) if not is_empty(cell)}
    if header in ("", "-") or header.startswith("Unnamed: "):
        return Column(header, NOTHING)
    if differs:
        return Column(header, SCAN_FIELD)
    numbers = {cell for cell in filled if parse_number(cell) is not None}
    is_flag = filled == numbers and set(map(parse_number, numbers)) == {0, 1}
    if _is_descriptor(name, headers) or (
        not unit and (is_flag or any(re.fullmatch(r"0\d+", one) for one in numbers))
    ):
        return Column(header, FIELD)
    words = [cell for cell in filled - numbers if not _NO_NUMBER.fullmatch(cell)]
    is_numeric = len(words) <= len(numbers) / (1 if unit else 2)
    return Column(name, PROPERTY, unit) if is_numeric else Column(header, FIELD)


def header_for(column: Column, cells: list[str], ids: list[str], names: list[str]) -> str:
    """The plain header if it reads back as `column`, or else a marked one, as "depth {property}".

    `names` are those of all the table's columns.
    """
    plain = f"{column.name} ({column.unit})" if column.unit else column.name
    is_unique = names.count(column.name) == 1 or column.role not in (FIELD, SCAN_FIELD)
    is_clear = is_unique and parse_number(plain) is None and header_key(plain) != "sampleid"
    differs = differs_within_samples(cells, ids)
    if is_clear and classify(plain, cells, differs, [plain, *names]) == column:
        return plain
    return f"{column.name} {{{column.role}{f': {column.unit}' if column.unit else ''}}}"


def distinct(columns: list[Column], notes: list[str]) -> list[Column]:
    """Two columns of one name, such as two methods for carbon, both come in."""
    seen: set[tuple[str, str]] = set()
    renamed = []
    for column in columns:
        name, number = column.name, 1
        while (name, column.role) in seen and column.role != NOTHING:
            name = f"{column.name} ({(number := number + 1)})"
        if number > 1:
            notes.append(f"Another column is also named {column.name}, so this one is called {name}.")
        seen.add((name, column.role))
        role = SCAN_FIELD if number > 1 and column.role in _RESERVED.values() else column.role
        renamed.append(replace(column, name=name, role=role))
    return renamed


def _is_iso_time(text: str) -> bool:
    try:
        return bool(datetime.fromisoformat(text))
    except ValueError:
        return False


def fill(table: TextTable, column: Column, cells: list[str], labels: list[Label], notes: list[str]) -> None:
    """Puts each cell in its row's label. What is no number, such as "<0.05", becomes a remark."""
    cells = _in_unit(cells, column.unit)
    if column.role in (PROPERTY, UNCERTAINTY):
        remarks = []
        for label, cell, number in zip(
            labels, cells, table.numbers(cells, f"column {column.name}"), strict=True
        ):
            if number is not None and number not in MISSING_CODES:
                (label.values if column.role == PROPERTY else label.uncertainties)[column.name] = number
            elif column.role == PROPERTY and not is_empty(cell):
                label.remarks[column.name] = str(cell)
                remarks.append(cell)
        if remarks:
            notes.append(
                f"{column.name} has text or a code in place of a number, such as {remarks[0]} "
                f"({len(remarks)} in all). It is kept as a remark, and calibrations leave such samples out."
            )
        return
    for label, cell in zip(labels, map(str, cells), strict=True):
        if column.role in (FIELD, SCAN_FIELD) and cell:
            (label.fields if column.role == FIELD else label.scan_fields)[column.name] = cell
        elif column.role == "scan_time" and cell and not _is_iso_time(cell):
            label.scan_fields[column.name] = cell
        elif column.role in LABEL_COLUMNS:
            is_no = column.role.endswith("excluded") and cell.lower() in ("0", "no", "false", "na")
            setattr(label, LABEL_COLUMNS[column.role], "" if is_no else cell)


def annotate(
    table: TextTable, id_column: int | None, labels: list[Label], notes: list[str]
) -> tuple[dict[str, str], list[tuple[str, ...]]]:
    """Fills the labels. Returns the properties' units, and each row's cells of `SPECTRUM_COLUMNS`."""
    if len(table.headers) > MAX_COLUMNS:
        raise UserError(f"It has more than {MAX_COLUMNS:,} columns beside its bands, which is the limit.")
    ids = [label.name for label in labels]
    places = [at for at in range(len(table.headers)) if at != id_column]
    cells = [[row[at] for row in table.rows] for at in places]
    columns = [
        classify(table.headers[at], own, differs_within_samples(own, ids), table.headers)
        for at, own in zip(places, cells, strict=True)
    ]
    columns = distinct(columns, notes)
    about = {name: [""] * len(ids) for name in SPECTRUM_COLUMNS}
    for column, own in zip(columns, cells, strict=True):
        if column.role == NOTHING and any(own) and column is not columns[0]:  # The first numbers the rows.
            notes.append(f"A column with no name, which starts with {own[0]!r}, was left out.")
        if column.role in about:
            about[column.role] = own
        fill(table, column, own, labels, notes)
    units = {column.name: column.unit for column in columns if column.role == PROPERTY}
    return units, list(zip(*about.values(), strict=True))
