"""Settles a file's axis, quantity and scale: from the file, else from the user, else where only one fits."""

import re
from pathlib import Path

import numpy as np

from analysis.errors import UserError
from analysis.spectra import LOWEST_FRACTION, Axis, AxisUnit, Floats, Mask, Quantity, Spectra
from projects.formats.batch import Batch, Found, OpenQuestion, ReadOptions, Scale, check_shape

KUBELKA_MUNK = "Kubelka-Munk"
_UNIT_WORDS = {
    "cm-1": r"cm\s*\^?\(?[-−⁻]\s*[1¹]|1\s*/\s*cm|wave\s*number|wellenzahl|(?<![a-z])wn(?![a-z])",
    "µm": r"(?<![a-z])[uµμ]m(?![a-z])|micromet|micron",
    "nm": r"(?<![a-z])nm(?![a-z])|nanomet",
}
_QUANTITY_WORDS = {
    KUBELKA_MUNK: r"kubelka",
    "absorbance": r"absorb|(?<![a-z])abs(?![a-z])|log(?:10)?\s*\(?\s*1\s*/\s*[rt]",
    "reflectance": r"reflect|(?<![a-z])refl(?![a-z])|[._]ref$|%\s*r(?![a-z])|^r\s*\(?%",
    "transmittance": r"transmi|%\s*t(?![a-z])|^t\s*\(?%",
}


def _named_in(text: str, words: dict[str, str]) -> str | None:
    named = [name for name, pattern in words.items() if re.search(pattern, text, re.IGNORECASE)]
    return named[0] if len(named) == 1 else None


def unit_in(text: str) -> str | None:
    return _named_in(text, _UNIT_WORDS)


def quantity_in(text: str) -> str | None:
    if re.search(r"log(?:10)?\s*\(?\s*1\s*/", text, re.IGNORECASE):
        return "absorbance"
    return _named_in(text, _QUANTITY_WORDS)


def scale_in(text: str) -> Scale | None:
    return "percent" if re.search("%|percent", text, re.IGNORECASE) else None


def ratio(sample: Floats, white: Floats) -> Floats:
    """A band where the white gave no light has no value."""
    return np.divide(sample, white, out=np.full(np.shape(sample), np.nan), where=white > 0)


def without_overlaps(positions: Floats) -> tuple[Mask, tuple[float, ...]]:
    """Where detectors overlap on a rising axis: the bands to keep (the later detector's), and the joins."""
    lowest_later = np.minimum.accumulate(positions[::-1])[::-1]
    kept = np.append(positions[:-1] < lowest_later[1:], True)
    if kept.mean() < 0.8:
        raise UserError("Its wavelengths are not in order.")
    return kept, tuple(positions[:-1][kept[:-1] & ~kept[1:]])


def are_column_numbers(positions: Floats) -> bool:
    return bool(positions.min() < 100 and (positions == np.rint(positions)).all())


def only_unit(positions: Floats) -> AxisUnit | None:
    """The unit, if instruments cover this range in only one of them."""
    low, high, rising = positions.min(), positions.max(), positions[0] < positions[-1]
    if low < 100 or high < 1.15 * low:
        return None
    if high <= 2700:
        # Part of a mid-infrared spectrum, such as 600-1800 cm⁻¹, has the numbers of a range in nm.
        could_be_fingerprint = low >= 390 and (not rising or (low < 850 and 1200 < high < 2100))
        return AxisUnit.NM if not could_be_fingerprint or (low >= 1000 and high > 2400) else None
    return AxisUnit.WAVENUMBER if 3400 <= high <= 15_500 and not 1000 < low < 3400 else None


def _axis(found: Found, options: ReadOptions, notes: list[str]) -> Axis:
    positions, unit, joins = np.asarray(found.positions, dtype=float), found.unit, found.joins
    if unit not in (None, "nm", "cm-1", "µm"):
        raise UserError(f"Its axis is {unit}, not wavelength or wavenumber.")
    span = f"{positions[0]:g} to {positions[-1]:g}"
    if unit == "µm":
        positions, unit, joins = np.round(positions * 1000, 6), "nm", tuple(1000 * join for join in joins)
        notes.append("The axis was converted from µm to nm.")
    if are_column_numbers(positions) and not (unit == "cm-1" and positions.max() > 3000):
        raise UserError(
            f"Its bands are numbered {span}, which are column numbers and not an axis. "
            "Head each band with its wavelength or wavenumber."
        )
    Axis(positions)  # A broken axis is refused before any question about its unit.
    if positions.max() < 100 or positions.max() > 60_000:
        raise UserError(f"Its axis runs from {span}, which is not a range in nm or cm⁻¹.")
    if unit is None:
        unit = options.axis_unit or only_unit(positions)
        if unit is None:
            raise OpenQuestion(
                f"It does not say whether {span} is in nm or cm⁻¹. Choose the axis (--axis nm|cm-1).",
                "axis_unit",
            )
        if options.axis_unit is None:
            notes.append(f"The axis unit is not stated; only {AxisUnit(unit).symbol} fits its range.")
    elif options.axis_unit not in (None, unit):
        notes.append(f"The file states that its axis is in {unit}, so that was used.")
    inside = tuple(join for join in joins if positions.min() <= join < positions.max())
    return Axis(positions, AxisUnit(unit), inside)


def _levels(values: Floats) -> Floats:
    """Each spectrum's upper quartile, which noisy ends and opaque stretches do not move."""
    ordered = np.sort(values[:, :: max(1, values.shape[1] // 64)], axis=1)
    counts = np.isfinite(ordered).sum(axis=1)
    levels = ordered[np.arange(len(ordered)), 3 * counts // 4][counts > 0]
    if not len(levels):
        raise UserError("Its spectra hold no values.")
    return levels


def _scale(found: Found, options: ReadOptions, levels: Floats, notes: list[str]) -> Scale:
    level = float(np.median(levels))
    if level > 200 or (found.scale == "fraction" and level > 20):
        raise UserError(
            f"Its values, around {level:.0f}, look like raw counts, and it holds no white reference. "
            "Export it as reflectance or absorbance."
        )
    if stated := found.scale or options.scale:
        return stated
    if level <= 1.3 and levels.max() <= 3:
        return "fraction"
    if level >= 3 and levels.min() > 1:
        notes.append("The scale is not stated; the values can only be percent, and became fractions.")
        return "percent"
    raise OpenQuestion(
        f"Its spectra lie at {levels.min():.3g} to {levels.max():.3g}: that may be percent, fractions, a mix "
        "of the two, or absorbance. Check the quantity, or choose the scale (--scale percent|fraction).",
        "scale",
    )


def _quantity(found: Found, options: ReadOptions, notes: list[str]) -> str:
    if found.quantity is not None:
        if found.quantity not in _QUANTITY_WORDS:
            raise UserError(f"It holds {found.quantity}, not reflectance, transmittance or absorbance.")
        if options.quantity not in (None, found.quantity):
            notes.append(f"The file states that it holds {found.quantity}, so that was used.")
        return found.quantity
    if found.is_ratio and options.quantity is Quantity.ABSORBANCE:
        found.values = -np.log10(np.maximum(found.values, LOWEST_FRACTION))
    if options.quantity:
        return options.quantity
    if found.usual_quantity:
        notes.append(f"The quantity is not stated; such files hold {found.usual_quantity}.")
        return found.usual_quantity
    raise OpenQuestion(
        "It does not say what its values are. Choose the quantity "
        "(--quantity reflectance|transmittance|absorbance).",
        "quantity",
    )


def settle(found: Found, options: ReadOptions, path: Path, format_name: str) -> Batch:
    check_shape(len(found.labels), len(found.positions))
    notes = list(found.notes)
    axis = _axis(found, options, notes)
    quantity = _quantity(found, options, notes)
    values = np.atleast_2d(found.values).astype(np.float32, copy=False)
    if gaps := values.size - int(np.count_nonzero(finite := np.isfinite(values))):
        values = np.where(finite, values, np.float32("nan"))
        notes.append(f"{gaps:,} of {values.size:,} values are missing, and stay empty.")
    levels, scale = _levels(values), ""
    if quantity == KUBELKA_MUNK:
        if (values < 0).mean() > 0.25:
            raise UserError("Its Kubelka-Munk values are largely below zero, so they give no reflectance.")
        remission = np.maximum(values.astype(float), 0)
        values = (1 / (1 + remission + np.sqrt(remission**2 + 2 * remission))).astype(np.float32)
        quantity, scale = "reflectance", KUBELKA_MUNK
        notes.append("Kubelka-Munk values were converted to reflectance.")
    elif quantity != "absorbance":
        scale = _scale(found, options, levels, notes)
        values = (values / np.float64(100)).astype(np.float32) if scale == "percent" else values
    elif np.median(levels) > 6:
        raise UserError(
            f"Its values, around {np.median(levels):.3g}, are too high for absorbance. They may be percent "
            "or raw counts: check the quantity."
        )
    for label in found.labels:
        label.sample_id = label.name
    spectra = Spectra(values, axis, Quantity(quantity))
    return Batch(path, format_name, spectra, found.labels, scale, found.units, found.states_ids, notes)
