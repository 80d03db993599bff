"""Prediction intervals from errors on samples that the model had not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.pipeline import Response
from analysis.spectra import Floats

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Intervals(Frozen, kind="intervals"):
    half_width: float  # On the response's scale.

    @classmethod
    def of(cls, y: Floats, held_out: Floats, novelty: Floats, response: Response) -> Self:
        errors = np.abs(response.forward(held_out) - response.forward(y)) / np.sqrt(1 + novelty)
        errors = errors[np.isfinite(errors)]
        return cls(float(np.quantile(errors, min(1.0, COVERAGE * (1 + 1 / len(errors))), method="higher")))

    def around(self, values: Floats, novelty: Floats, response: Response) -> tuple[Floats, Floats]:
        fitted, reach = response.forward(values), self.half_width * np.sqrt(1 + novelty)
        return response.inverse(fitted - reach), response.inverse(fitted + reach)
