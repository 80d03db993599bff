"""Prediction intervals from errors on samples that the model had not seen.

Normalised conformal prediction: an error's expected size is a power of the predicted level times a power
of the spectrum's novelty, and the interval reaches to the 90th percentile of errors over that size.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.pipeline import Response
from analysis.spectra import Floats

COVERAGE = 0.9
# The powers that are tried, and their priors (mean, spread), which decide where errors are few.
LEVEL_POWERS = np.linspace(-0.5, 1.2, 18)
NOVELTY_POWERS = np.linspace(0.15, 0.95, 9)
LEVEL_PRIOR = (0.4, 0.3)
NOVELTY_PRIOR = (0.4, 0.15)
# Of the mean level. The error does not vanish where the content does.
LEVEL_FLOOR = 0.25
NOVELTY_FLOOR = 0.1
# Beyond its limits a model has shown too few errors to learn from, so the interval widens at least so fast.
OUTSIDE_POWER = 0.5


def _logs(fitted: Floats, novelty: Floats, lowest: float, level_floor: float) -> tuple[Floats, Floats]:
    return np.log1p(np.maximum(fitted - lowest, 0) / level_floor), np.log(novelty + NOVELTY_FLOOR)


def _size(log_level: Floats, log_novelty: Floats, level_power: float, novelty_power: float) -> Floats:
    outside = np.maximum(log_novelty - math.log(1 + NOVELTY_FLOOR), 0)
    extra = max(OUTSIDE_POWER - novelty_power, 0)
    return np.exp(level_power * log_level + novelty_power * log_novelty + extra * outside)


def _powers(errors: Floats, logs: tuple[Floats, Floats], level_prior: float) -> tuple[float, float]:
    """The most probable, for errors of a Laplace distribution whose tail is clipped against wrong values."""

    def cost(powers: tuple[float, float]) -> float:
        sizes = _size(*logs, *powers)
        ratios = errors / sizes
        typical = np.minimum(ratios, 8 * ratios.mean()).mean() + np.finfo(float).tiny
        departures = (
            (powers[0] - level_prior) / LEVEL_PRIOR[1],
            (powers[1] - NOVELTY_PRIOR[0]) / NOVELTY_PRIOR[1],
        )
        return len(errors) * math.log(typical) + np.log(sizes).sum() + math.hypot(*departures) ** 2 / 2

    return min(((float(a), float(b)) for a in LEVEL_POWERS for b in NOVELTY_POWERS), key=cost)


@dataclass(frozen=True, eq=False)
class Intervals(Frozen, kind="intervals"):
    """Everything is on the response's scale."""

    half_width: float  # At a size of 1.
    lowest: float
    level_floor: float
    level_power: float
    novelty_power: float
    is_content: bool  # No value was negative, so no interval needs to reach below zero.

    @classmethod
    def of(cls, y: Floats, held_out: Floats, novelty: Floats, response: Response) -> Self:
        known = np.isfinite(held_out) & np.isfinite(novelty)
        fitted, reference = response.forward(held_out[known]), response.forward(y[known])
        errors, lowest = np.abs(fitted - reference), float(reference.min())
        level_floor = LEVEL_FLOOR * float(reference.mean() - lowest) or 1.0
        logs = _logs(fitted, novelty[known], lowest, level_floor)
        # A log or root response has evened the errors out already.
        powers = _powers(errors, logs, LEVEL_PRIOR[0] if response.name == "plain" else 0.0)
        ratios = np.sort(errors / _size(*logs, *powers))
        rank = math.ceil(COVERAGE * (len(ratios) + 1))
        # Fewer than nine errors hold no 90th percentile, so the largest is stretched.
        half_width = ratios[min(rank, len(ratios)) - 1] * max(1, math.sqrt(9 / len(ratios)))
        return cls(float(half_width), lowest, level_floor, *powers, bool(y.min() >= 0))

    def around(self, values: Floats, novelty: Floats, response: Response) -> tuple[Floats, Floats]:
        fitted = response.forward(values)
        logs = _logs(fitted, novelty, self.lowest, self.level_floor)
        reach = self.half_width * _size(*logs, self.level_power, self.novelty_power)
        lower, upper = response.inverse(fitted - reach), response.inverse(fitted + reach)
        return np.maximum(lower, np.minimum(values, 0)) if self.is_content else lower, upper
