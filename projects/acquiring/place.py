"""Where a field sample was taken, and how that carries forward to the next."""

import re

from analysis.errors import UserError
from projects.store import Project
from projects.tables import parse_number
from projects.tables.numbers import number_text

PLACE_FIELDS = ("site", "core", "depth", "latitude", "longitude")
STATE_FIELD = "state"
STATES = ("air_dry", "field_moist", "oven_dry")
_LAYER = re.compile(r"(\d+(?:[.,]\d+)?)\s*[-–]\s*(\d+(?:[.,]\d+)?)(\D*)")


def checked_place(fields: dict[str, str]) -> dict[str, str]:
    """Without the empty fields, and with coordinates as plain decimal degrees."""
    place = {name: text.strip() for name, text in fields.items() if text.strip()}
    for name, limit in (("latitude", 90), ("longitude", 180)):
        if name in place:
            degrees = parse_number(place[name])
            if degrees is None or abs(degrees) > limit:
                raise UserError(
                    f"The {name} {place[name]!r} is not in decimal degrees from -{limit} to {limit}."
                )
            place[name] = number_text(degrees)
    return place


def _layer(depth: str) -> tuple[float, float, str] | None:
    match = _LAYER.fullmatch(depth.strip())
    return match and (float(match[1].replace(",", ".")), float(match[2].replace(",", ".")), match[3])


def next_depth(project: Project, depth: str) -> str:
    """The layer that followed this one in an earlier core, or else the next of the same thickness."""
    layer = _layer(depth)
    if layer is None or layer[1] <= layer[0]:
        return depth
    top, bottom, unit = layer
    for earlier in dict.fromkeys(
        sample.fields.get("depth", "") for sample in reversed(list(project.samples))
    ):
        if (other := _layer(earlier)) and other[0] == bottom:
            return earlier
    return f"{bottom:g}-{2 * bottom - top:g}{unit}"


def place_id(fields: dict[str, str]) -> str:
    """An ID for a sample that has no label of its own."""
    parts = [fields.get(name, "").strip() for name in PLACE_FIELDS[:3]]
    return "_".join(filter(None, parts)) if parts[0] else ""
