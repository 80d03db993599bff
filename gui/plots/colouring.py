"""Colours for samples, by a property or a field."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor

from analysis.spectra import Ints
from gui.theme import RAMP_COLOURS, SERIES_COLOURS, colour, series_colour

RAMP_STEPS = 21
LONGEST_NAME = 24


@dataclass(frozen=True)
class Colouring:
    """Each sample's place in `colours`, and a legend."""

    shades: Ints
    colours: list[QColor]
    legend: list[tuple[str, QColor]]
    heading: str = ""

    @classmethod
    def plain(cls, count: int) -> "Colouring":
        return cls(np.zeros(count, int), [series_colour(0)], [])

    @classmethod
    def by(cls, heading: str, values: Sequence[float | str | None]) -> "Colouring":
        """A ramp for numbers, and a colour for each text. None and empty text are grey."""
        if any(isinstance(value, str) and value for value in values):
            names = list(dict.fromkeys(str(value) for value in values if value not in (None, "")))
            places = {name: place for place, name in enumerate(names[: len(SERIES_COLOURS)])}
            colours = [series_colour(place) for place in places.values()]
            legend = [(name[:LONGEST_NAME], shade) for name, shade in zip(places, colours, strict=True)]
            shades = np.array([places.get(str(value), len(places)) for value in values])
            rest = "others" if len(names) > len(places) else "no value"
        else:
            numbers = np.array([np.nan if value in (None, "") else value for value in values], dtype=float)
            known = np.isfinite(numbers)
            low, high = (numbers[known].min(), numbers[known].max()) if known.any() else (0.0, 0.0)
            colours = _ramp()
            shades = np.where(
                known, np.rint((numbers - low) / (high - low or 1) * (RAMP_STEPS - 1)), RAMP_STEPS
            ).astype(int)
            marks = range(0, RAMP_STEPS if high > low else int(known.any()), 5)
            legend = [
                (f"{low + (high - low) * mark / (RAMP_STEPS - 1):.3g}", colours[mark]) for mark in marks
            ]
            rest = "no value"
        if (shades == len(colours)).any():
            legend.append((rest, colour("edge")))
        return cls(shades, [*colours, colour("edge")], legend, f"{heading}:")


def _ramp() -> list[QColor]:
    stops = np.array([QColor(name).getRgb() for name in RAMP_COLOURS])
    places = np.linspace(0, len(stops) - 1, RAMP_STEPS)
    channels = [np.interp(places, np.arange(len(stops)), channel).astype(int).tolist() for channel in stops.T]
    return [QColor(*rgba) for rgba in zip(*channels, strict=True)]
