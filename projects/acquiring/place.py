"""Where a field sample was taken, and how that carries forward to the next."""

import re
from collections.abc import Iterator

from analysis.errors import UserError
from projects.records import Scan
from projects.store import Project
from projects.tables import parse_number
from projects.tables.numbers import number_text

PLACE_FIELDS = ("site", "core", "depth", "latitude", "longitude")
SITE_KIND = "site"  # The entries of a site list, named by `place_id`.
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


def site_names(project: Project) -> list[str]:
    return sorted({entry.value["site"] for entry in project.entries.by(SITE_KIND)})


def last_measured(project: Project) -> Scan | None:
    return next((scan for scan in reversed(list(project.scans)) if "measurement" in scan.settings), None)


def last_state(project: Project) -> str:
    scan = last_measured(project)
    return scan.fields.get(STATE_FIELD, "") if scan else ""


class CarriedPlace:
    """What the next sample's place will be: what was typed for it, or else what follows from the last."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._last: dict[str, str] = {}
        self._typed: dict[str, str] = {}

    @classmethod
    def resumed(cls, project: Project, last_is_unfinished: bool) -> "CarriedPlace":
        carried = cls(project)
        if scan := last_measured(project):
            carried.advance(project.samples[scan.sample].fields)
            if last_is_unfinished:
                carried._typed = dict(carried._last)
        return carried

    def type(self, name: str, text: str) -> None:
        self._typed[name] = text

    def advance(self, fields: dict[str, str]) -> None:
        """A sample with these fields has been measured."""
        self._last, self._typed = {name: fields.get(name, "") for name in PLACE_FIELDS}, {}

    def shown(self, own: dict[str, str]) -> dict[str, str]:
        """`own` is what the next sample has in the project already."""
        given = {name: own[name] for name in PLACE_FIELDS if name in own} | self._typed
        last = dict.fromkeys(PLACE_FIELDS, "") | self._last
        place = last | given
        if place["site"].strip() != last["site"]:  # Another site never inherits coordinates.
            earlier = next(self._at(site=place["site"]), {})
            place |= {name: earlier.get(name, "") for name in ("latitude", "longitude")}
        if all(place[name].strip() == last[name] for name in ("site", "core")):
            place["depth"] = next_depth(self._project, last["depth"])
        else:  # A new core starts where the last one did.
            place["depth"] = next(self._at(site=last["site"], core=last["core"]), {}).get("depth", "")
            listed = {entry.name: entry.value for entry in self._project.entries.by(SITE_KIND)}
            spot = listed.get(place_id(place | {"depth": ""}))
            if not spot and place["site"].strip() != last["site"]:
                spot = listed.get(place["site"].strip())
            place |= {name: spot.get(name, "") for name in ("latitude", "longitude")} if spot else {}
        return place | given

    def _at(self, **where: str) -> Iterator[dict[str, str]]:
        for sample in self._project.samples if where["site"] else ():
            if all(sample.fields.get(name, "") == text.strip() for name, text in where.items()):
                yield sample.fields
