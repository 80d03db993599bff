"""Which scans may be averaged, and which may be modelled together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Axis, Quantity

# As the value of a condition, averages over that field.
ANY = "*"
_LABEL_NAME = re.compile(
    r"(source_?)?(file|scan|spectrum|rep|replicate|repeat|spot|subsample|measurement|reading|row)"
    r"_?(id|name|no|nr|num|number|index|path|date|time)?|id|uuid|date|time|date_?time|timestamp|notes?|comments?"
)


@cache
def is_label(field: str) -> bool:
    """Whether a scan field only names a scan, as `file_id` does. Others, like `state`, are conditions."""
    return bool(_LABEL_NAME.fullmatch(re.sub(r"[\W_]+", "_", field.casefold()).strip("_")))


def same_text(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def folded(fields: dict[str, str]) -> dict[str, str]:
    """Fields' names match in any case."""
    return {name.casefold(): value for name, value in fields.items()}


def axis_families(axes: Iterable[Axis]) -> dict[Axis, str]:
    """A name such as "1100-1700nm" for each axis. Axes that differ only slightly share one."""
    heads: dict[str, Axis] = {}
    names = {}
    for axis in dict.fromkeys(axes):
        names[axis] = next((name for name, head in heads.items() if _alike(axis, head)), "")
        if not names[axis]:
            name = f"{axis.low:.0f}-{axis.high:.0f}{axis.unit}"
            names[axis] = f"{name}/{len(axis)}" if name in heads else name
            heads[names[axis]] = axis
    return names


def _alike(one: Axis, other: Axis) -> bool:
    slack = 0.03 * (other.high - other.low)
    ends_agree = abs(one.low - other.low) <= slack and abs(one.high - other.high) <= slack
    return one.unit == other.unit and ends_agree and abs(len(one) - len(other)) <= 0.1 * len(other)


def common_axis(axes: Sequence[Axis]) -> Axis:
    """The bands of the first axis that all the others cover."""
    if len(axes) == 1:
        return axes[0]
    axes = [axis.in_unit(axes[0].unit) for axis in axes]
    low, high = max(axis.low for axis in axes), min(axis.high for axis in axes)
    shared = (axes[0].positions >= low) & (axes[0].positions <= high)
    if np.count_nonzero(shared) < 2:
        raise UserError(f"The spectra have no range in common: {'; '.join(map(str, axes[:4]))}.")
    return axes[0].take(shared)


def common_quantity(quantities: Iterable[Quantity]) -> Quantity:
    kinds = set(quantities)
    if {Quantity.REFLECTANCE, Quantity.TRANSMITTANCE} <= kinds:
        raise UserError(choose("Some scans are reflectance and some transmittance", "quantity", kinds))
    return kinds.pop() if len(kinds) == 1 else Quantity.ABSORBANCE


def listed(values: Sequence[str]) -> str:
    return ", ".join(value or "(empty)" for value in values[:8]) + (", …" if values[8:] else "")


def choose(problem: str, field: str, values: Iterable[str], or_else: str = "") -> str:
    shown = sorted(map(str, values))
    example = next(value for value in shown if value)
    return f"{problem}: {listed(shown)}. Choose which {field} to use (--where {field}={example}{or_else})."


def check_replicates(scans: Iterable[tuple[str, dict[str, str]]], where: dict[str, str]) -> None:
    """Refuse to average scans of several kinds. Each scan is its sample's ID and its conditions."""
    free = {name.casefold() for name, value in where.items() if value == ANY}
    first: dict[str, dict[str, str]] = {}
    for sample_id, conditions in scans:
        if (others := first.setdefault(sample_id, conditions)) == conditions:
            continue
        for name in others | conditions:
            pair = others.get(name, ""), conditions.get(name, "")
            if name.casefold() not in free and not same_text(*pair):
                problem = f"Sample {sample_id} has scans that differ in {name}"
                raise UserError(choose(problem, name, pair, f", or {name}={ANY} to average them all"))


def values_by_field(all_conditions: Iterable[dict[str, str]]) -> dict[str, list[str]]:
    """Each field's distinct values, with an empty one where some scans lack the field."""
    kinds = [dict(items) for items in dict.fromkeys(tuple(each.items()) for each in all_conditions)]
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for name in dict.fromkeys(name for kind in kinds for name in kind):
        for kind in kinds:
            values[name].setdefault(kind.get(name, "").strip().casefold(), kind.get(name, ""))
    return {name: list(found.values()) for name, found in values.items() if any(found)}


def matches(fields: dict[str, str], where: dict[str, str]) -> bool:
    if not where:
        return True
    own = folded(fields)
    return all(value == ANY or same_text(own.get(name, ""), value) for name, value in folded(where).items())
