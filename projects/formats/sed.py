"""Spectral Evolution .sed files: a header, "Data:", and a table whose columns vary."""

import re

from analysis.errors import UserError
from projects.formats.batch import Found, Label
from projects.formats.meaning import quantity_in, ratio, scale_in, without_overlaps
from projects.formats.parts import CUT_SHORT, header_values, lines_of, number_columns, require_bands, time_in

NAME = "Spectral Evolution"


def recognises(head: bytes) -> bool:
    return bool(re.search(rb"[\r\n]Version:", head) and re.search(rb"[\r\n](Detectors|Foreoptic):", head))


def read(data: bytes) -> list[Found]:
    lines = lines_of(data)
    start = next((at for at, line in enumerate(lines[:-1]) if line.strip() == "Data:"), None)
    if start is None:
        raise UserError(CUT_SHORT)
    header = header_values(lines[:start], ":")
    names = [name.strip() for name in lines[start + 1].strip().split("\t")]
    numbers = number_columns(lines[start + 2 :], start + 3)
    if len(names) != len(numbers):
        raise UserError(f"It has {len(numbers)} columns of numbers under {len(names)} names.")
    require_bands(numbers.shape[1], header.get("channels"))
    columns = dict(zip(names, numbers, strict=True))
    positions = next((columns[name] for name in names if name.lower().startswith("wvl")), None)
    if positions is None:
        raise UserError("Its axis is channel number, not wavelength.")
    kept, joins = without_overlaps(positions)

    # Each is given for the reference and then for the target.
    date, time = (header.get(key, "").split(",")[-1] for key in ("date", "time"))
    label = Label(
        time=time_in(f"{date} {time}", "mdy"), instrument=header.get("instrument", "").split(" [")[0]
    )
    found = Found(positions[kept], numbers[-1][kept], [label], "nm", joins=joins)
    for name in names:
        if quantity := quantity_in(name):
            found.values, found.quantity, found.scale = columns[name][kept], quantity, scale_in(name)
            return [found]
    for name in names:
        white = columns.get(name.replace("(Target)", "(Ref.)"))
        # Raw counts are left out: the white and the target each have an exposure of their own.
        if "(Target)" in name and white is not None and not name.lower().startswith(("raw", "dn")):
            found.values, found.quantity = ratio(columns[name], white)[kept], "reflectance"
            found.scale = "fraction"
            found.notes.append("It has no reflectance column, so the target was divided by the reference.")
            return [found]
    found.quantity = f"only {', '.join(names[1:])}"
    return [found]
