"""JCAMP-DX 4.24 and 5: plain, packed and compressed numbers, pairs, and several blocks in a file."""

import re
from collections.abc import Iterator

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats, Quantity
from projects.formats.batch import MAX_VALUES, Found, Label, check_shape
from projects.formats.jcamp_numbers import ordinates, pairs
from projects.formats.meaning import quantity_in, ratio, scale_in, unit_in
from projects.formats.parts import CUT_SHORT, lines_of, time_in
from projects.tables import parse_number
from projects.tables.reader import clean

NAME = "JCAMP-DX"
Block = dict[str, list[str]]


def recognises(head: bytes) -> bool:
    return bool(re.search(rb"(?:^|[\r\n\xbf])[ \t]*##\s*(TITLE|JCAMP.?DX)\s*=", head, re.IGNORECASE))


def _blocks(lines: list[str]) -> Iterator[Block]:
    """Each label with its lines. Labels ignore case, blanks, dashes, slashes and underscores."""
    open_blocks: list[Block] = []
    value: list[str] = []
    for line in lines:
        line = line.partition("$$")[0].strip()
        if not line.startswith("##"):
            value.append(line)
            continue
        label, _, text = line[2:].partition("=")
        label, value = re.sub(r"[\s/_-]", "", label.upper()), [text.strip()]
        if label == "END":
            if open_blocks:
                yield open_blocks.pop()
            continue
        if not open_blocks or (label == "TITLE" and label in open_blocks[-1]):
            open_blocks.append({})
        open_blocks[-1][label] = value
    if open_blocks:
        raise UserError(f"It does not finish with ##END. {CUT_SHORT}")


def _text(block: Block, label: str) -> str:
    return clean(block.get(label, [""])[0])


def _number(block: Block, label: str, default: float | None = None) -> float:
    number = parse_number(_text(block, label)) if _text(block, label) else default
    if number is None:
        raise UserError(f"Its ##{label} is missing, or is not a number.")
    return number


def _points(block: Block) -> tuple[Floats, Floats]:
    x_factor, y_factor = _number(block, "XFACTOR", 1), _number(block, "YFACTOR", 1)
    form, *lines = block.get("XYDATA") or block["XYPOINTS"]
    positions: Floats
    if "++" in form:
        check_shape(1, count := int(_number(block, "NPOINTS")))
        positions = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), count)
        values = ordinates(lines, count, "," in _text(block, "FIRSTX") + _text(block, "YFACTOR"))
    else:
        positions, values = pairs(lines)
        positions, count = positions * x_factor, int(_number(block, "NPOINTS", len(values)))
    if len(values) != count:
        raise UserError(f"It has {len(values)} of the {count} points that its header names. {CUT_SHORT}")
    return positions, values * y_factor


def _found(block: Block) -> Found:
    x_units, y_units, kind = (_text(block, label) for label in ("XUNITS", "YUNITS", "DATATYPE"))
    label = Label(
        _text(block, "TITLE"),
        instrument=_text(block, "SPECTROMETERDATASYSTEM"),
        time=time_in(_text(block, "LONGDATE") or f"{_text(block, 'DATE')} {_text(block, 'TIME')}", "ymd"),
    )
    unit = "Raman shift" if "RAMAN" in kind.upper() else unit_in(x_units) or (x_units and f"in {x_units}")
    found = Found(*_points(block), [label], unit or None, quantity_in(y_units), scale_in(y_units))
    for line in block.get("CONCENTRATIONS", [])[1:]:
        # (name, amount, unit), where a name in angle brackets may hold commas.
        if entry := re.fullmatch(r"\(?\s*(<[^>]*>|[^,]*),\s*([^,]*?(?:,\d+)?)\s*(?:,([^,]*?))?\)?", line):
            name, unit = clean(entry[1].strip("<> ")), (entry[3] or "").strip("<> ")
            if name and (amount := parse_number(entry[2])) is not None:
                label.values[name], found.units[name] = amount, "" if unit.upper() == "N.A." else unit
    return found


def _referenced(spectra: list[Found]) -> list[Found]:
    """SpectraSuite saves a spectrum with its dark and reference, and calls even raw counts transmission."""
    kinds = [found.labels[0].name.upper().rpartition(": ")[2] for found in spectra]
    if sorted(kinds) != ["DARK SPECTRUM", "PROCESSED SPECTRUM", "REFERENCE SPECTRUM"]:
        return spectra
    dark, sample, white = (spectra[kinds.index(kind)] for kind in sorted(kinds))
    if np.median(sample.values) > 200 and len(dark.values) == len(sample.values) == len(white.values):
        sample.values = ratio(sample.values - dark.values, white.values - dark.values)
        named = sample.quantity in ("reflectance", "transmittance")
        sample.usual_quantity = Quantity(str(sample.quantity)) if named else None
        sample.quantity, sample.scale, sample.is_ratio = None, "fraction", True
        sample.notes.append("The counts were referenced to the stored dark and white.")
    return [sample]


def read(data: bytes) -> list[Found]:
    spectra, others, total = [], set(), 0
    for block in _blocks(lines_of(data)):
        if "XYDATA" in block or "XYPOINTS" in block:
            spectra.append(_found(block))
            # Compression lets a few bytes stand for any number of points.
            if (total := total + len(spectra[-1].values)) > min(MAX_VALUES, 1_000_000 + 10 * len(data)):
                raise UserError(f"It names far more points than it holds. {CUT_SHORT}")
        else:
            others |= block.keys() & {"NTUPLES", "PEAKTABLE", "PEAKASSIGNMENTS"}
    if not spectra:
        held = f", only {' and '.join(sorted(others))}" if others else ""
        raise UserError(f"It holds no spectrum as XYDATA or XYPOINTS{held}.")
    spectra = _referenced(spectra)
    titles = {found.labels[0].name for found in spectra}
    for found in spectra:
        label = found.labels[0]
        label.settings["title"] = label.name
        # One title for all is the program's or the batch's, and no sample's.
        found.states_ids = len(titles) > 1
        label.name = label.name if found.states_ids else ""
    return spectra
