"""What a lab's values mean, where the header alone does not say."""

import re
from collections import defaultdict

from analysis.errors import UserError
from projects.formats.annotations import is_unit
from projects.formats.batch import Label
from projects.sample_updates import converted, shown, unit_factor

Units = dict[str, str]  # By the name of a property.
_ANALYTE = re.compile(r"(?i)(analyte|parameter|determinand|property|element|test|analysis)( ?name)?")
_RESULT = re.compile(r"(?i)(final )?(result|value|(mess)?wert|ergebnis)")
_UNIT = re.compile(r"(?i)units?|uom|einheit")
_METHOD = re.compile(r"(?i)methode?|verfahren")
_LAYER = re.compile(r"(?i).*(depth|tiefe|horizon|layer).*")
MOST_PROPERTIES = 500


def _field(labels: list[Label], pattern: re.Pattern[str]) -> str:
    return next((name for label in labels for name in label.fields if pattern.fullmatch(name)), "")


def are_duplicates(labels: list[Label]) -> bool:
    """Rows of one sample that name different methods or depths are different measurements."""
    found = defaultdict(set)
    for name, text in (item for label in labels for item in label.fields.items()):
        if _METHOD.fullmatch(name) or _LAYER.fullmatch(name):
            found[name].add(text.casefold())
    return all(len(texts) == 1 for texts in found.values())


def spread_results(labels: list[Label], units: Units, notes: list[str]) -> Units:
    """A LIMS writes a row for each result, with its analyte, method and unit in cells beside it.

    Gives each result in `labels` its property's own name, and returns the units of those.
    """
    analyte, method, unit = (_field(labels, pattern) for pattern in (_ANALYTE, _METHOD, _UNIT))
    if not any(is_unit(label.fields.get(unit, "")) for label in labels):  # Such as a soil map's unit.
        unit = ""
    if not (result := next(filter(_RESULT.fullmatch, units), "")):
        analyte = ""
        if len(units) == 1:
            (result,) = units
        elif unit and not all(units.values()):
            raise UserError(
                f"It does not say which values its column {unit} is for. Put each unit in a header."
            )
    if not (result and (analyte or method or unit)):
        return units
    methods = defaultdict(set)
    for label in labels:
        methods[label.fields.get(analyte, result)].add(label.fields.get(method, ""))
    # Beside an analyte, further numbers such as its detection limit describe no sample.
    spread = {} if analyte else {name: own for name, own in units.items() if name != result}
    if analyte and len(units) > 1:
        notes.append(
            f"Left out, as they describe single results: {', '.join(n for n in units if n != result)}."
        )
    for label in labels:
        name, how = label.fields.pop(analyte, result), label.fields.get(method, "")
        if analyte or len(methods[name]) > 1:
            label.fields.pop(method, "")
        name = f"{name} {how}".strip() if len(methods[name]) > 1 else name
        given = label.fields.pop(unit, "")
        _rename(label, result, name, given if is_unit(given) else units[result], spread, only=bool(analyte))
    if len(spread) > MOST_PROPERTIES:
        raise UserError(f"It names {len(spread):,} properties, and the limit is {MOST_PROPERTIES}.")
    return spread


def _rename(label: Label, old: str, name: str, unit: str, units: Units, only: bool) -> None:
    """A property takes the unit of its first result. With `only`, the label's other values are dropped."""
    value, remark, uncertainty = (
        part.pop(old, None) for part in (label.values, label.remarks, label.uncertainties)
    )
    if only:
        label.values, label.remarks, label.uncertainties = {}, {}, {}
    if value is None and remark is None:
        return
    if (factor := unit_factor(unit, units.setdefault(name, unit))) is None:
        name, factor = f"{name} in {unit or 'no unit'}", 1
        units[name] = unit
    if remark is not None:
        label.remarks[name] = f"{remark}" if factor == 1 else f"{remark} {unit}"
    for part, number in ((label.values, value), (label.uncertainties, uncertainty)):
        if number is not None:
            part[name] = converted(float(number), factor)


def set_negatives_aside(labels: list[Label], units: Units, notes: list[str]) -> None:
    """Labs write -0.05 for a content below 0.05, which may not calibrate."""
    for name, unit in units.items():
        is_content = unit != "‰" and unit_factor(unit, "mg/kg") is not None
        coded = [label for label in labels if is_content and label.values.get(name, 0) < 0]
        for label in coded:
            label.remarks[name] = shown(label.values.pop(name))
            label.uncertainties.pop(name, None)
        if coded:
            notes.append(
                f"{name} has values that cannot be measurements, such as {coded[0].remarks[name]} "
                f"({len(coded)} in all). They are kept as remarks, and calibrations leave such samples out."
            )
