"""Statistics of a validation after ISO 12099. Unlike there, errors are predicted minus reference."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from analysis.errors import UserError
from analysis.run_rules import RUN_LENGTH, Control, judge_last
from analysis.spectra import Floats, Mask

ALPHA = 0.05
FEWEST_SAMPLES = 3
ADVISED_SAMPLES = 20
WARNING_SEPS, ACTION_SEPS = 2, 3


def t_limit(freedom: int) -> float:
    return float(scipy.special.stdtrit(freedom, 1 - ALPHA / 2))


def bias_limit(n: int, sep: float) -> float:
    return t_limit(n - 1) * sep / math.sqrt(n)


def sep_limit(n: int, calibration_error: float, calibration_freedom: int) -> float:
    return calibration_error * math.sqrt(scipy.special.fdtri(n - 1, calibration_freedom, 1 - ALPHA))


def slope_t(n: int, slope: float, predicted_sd: float, residual_sd: float) -> float:
    departure = abs(slope - 1) * predicted_sd * math.sqrt(n - 1)
    return departure / residual_sd if residual_sd else math.inf if departure else 0.0


@dataclass(frozen=True)
class Statistics:
    """The line is reference = intercept + slope · predicted. It is None where either side is constant."""

    n: int
    rmsep: float
    bias: float
    bias_limit: float
    sep: float
    sep_limit: float
    slope: float | None
    intercept: float | None
    slope_t: float | None
    slope_t_limit: float

    @classmethod
    def of(cls, reference: Floats, predicted: Floats, calibration_error: float, freedom: int) -> Self:
        """`calibration_error` is the SEC or SECV, and `freedom` its degrees of freedom."""
        if (n := len(reference)) < FEWEST_SAMPLES:
            raise UserError(f"A validation needs at least {FEWEST_SAMPLES} samples, and has {n}.")
        errors = predicted - reference
        sep = float(errors.std(ddof=1))
        slope = intercept = t = None
        if np.ptp(predicted) > 0 and np.ptp(reference) > 0:
            spread = predicted - predicted.mean()
            slope = float(spread @ (reference - reference.mean()) / (spread @ spread))
            intercept = float(reference.mean() - slope * predicted.mean())
            residual_sd = float((reference - slope * predicted).std(ddof=2))
            t = slope_t(n, slope, float(predicted.std(ddof=1)), residual_sd)
        return cls(
            n=n,
            rmsep=math.sqrt(errors @ errors / n),
            bias=float(errors.mean()),
            bias_limit=bias_limit(n, sep),
            sep=sep,
            sep_limit=sep_limit(n, calibration_error, freedom),
            slope=slope,
            intercept=intercept,
            slope_t=t,
            slope_t_limit=t_limit(n - 2),
        )

    @property
    def bias_is_significant(self) -> bool:
        return abs(self.bias) > self.bias_limit

    @property
    def sep_is_too_large(self) -> bool:
        return self.sep > self.sep_limit

    @property
    def slope_is_significant(self) -> bool:
        return self.slope_t is not None and self.slope_t > self.slope_t_limit

    @property
    def passes(self) -> bool:
        return not (self.bias_is_significant or self.sep_is_too_large or self.slope_is_significant)

    def outliers(self, errors: Floats) -> Mask:
        return np.abs(errors - self.bias) > ACTION_SEPS * self.sep

    def alarms(self, errors: Floats) -> list[str]:
        """For each error, in the order of measuring, the run rule that it breaks, or nothing."""
        run, limits = errors.tolist(), (WARNING_SEPS * self.sep, ACTION_SEPS * self.sep)
        judged = (judge_last(run[max(0, end - RUN_LENGTH) : end], *limits) for end in range(1, len(run) + 1))
        return [rule if control is Control.FAILED else "" for control, rule in judged]
