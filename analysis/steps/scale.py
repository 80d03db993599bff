from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from analysis.progress import Progress
from analysis.spectra import Floats, Spectra
from analysis.steps import Step, Transform, nonzero
from analysis.training import Training


@dataclass(frozen=True, eq=False)
class FittedScale(Transform, kind="fitted-scale"):
    is_linear = True

    offsets: Floats
    divisors: Floats

    def apply(self, spectra: Spectra) -> Spectra:
        return spectra.treated((spectra.values - self.offsets) / self.divisors)


class Scale(Step, kind="scale"):
    """Put every band on a like scale."""

    title = "Scaling"

    method: Literal["autoscale", "centre", "pareto", "min-max"] = Field(
        "autoscale",
        title="Method",
        description="Autoscale divides each band by its standard deviation, Pareto by its root.",
    )

    def fit(self, training: Training, progress: Progress) -> Transform:
        values = training.spectra.values
        if self.method == "min-max":
            return FittedScale(values.min(axis=0), nonzero(np.ptp(values, axis=0)))
        power = {"autoscale": 1.0, "pareto": 0.5, "centre": 0.0}[self.method]
        return FittedScale(values.mean(axis=0), nonzero(values.std(axis=0, ddof=1)) ** power)
