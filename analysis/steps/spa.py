from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from analysis.charts import Chart
from analysis.pls.choice import tuning_folds
from analysis.pls.exhibits import numbered
from analysis.progress import Progress
from analysis.selection.selector import TUNING_CAPTION, Selector
from analysis.selection.spa import spa
from analysis.spectra import Ints
from analysis.training import Training

VALIDATION_PARTS = 4


class Spa(Selector, kind="spa"):
    """Choose a few bands that overlap each other least, by successive projections."""

    title = "SPA"

    min_bands: int = Field(
        default=1, ge=1, le=200, title="Fewest bands", description="Keep at least this many."
    )
    max_bands: int = Field(
        default=30, ge=1, le=200, title="Most bands", description="The length of the chain from each band."
    )
    scaling: Literal["min-max", "autoscale", "none"] = Field(
        default="min-max", title="Band scaling", description="Used only to build the chains."
    )
    eliminate: bool = Field(
        default=True,
        title="Drop weak bands",
        description="Finally drop the bands that do not lower the error significantly (F test).",
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_bands > self.max_bands:
            raise ValueError(
                f"The fewest bands ({self.min_bands}) must not exceed the most ({self.max_bands})"
            )
        return self

    def choose(self, training: Training, progress: Progress) -> tuple[Ints, tuple[Chart, ...]]:
        x, folds = training.spectra.values, tuning_folds(training, VALIDATION_PARTS)
        if self.scaling != "none":
            x = x / (np.ptp(x, axis=0) if self.scaling == "min-max" else x.std(axis=0))
        # Groups can make the folds very unequal.
        validates = folds == np.abs(np.bincount(folds) - len(folds) / VALIDATION_PARTS).argmin()
        path = spa(
            x,
            training.y,
            validates,
            fewest=self.min_bands,
            most=self.max_bands,
            eliminate=self.eliminate,
            progress=progress,
        )
        series = [numbered("Best chain", path.chain_errors)]
        if self.eliminate:
            series.append(numbered("Winning chain, by relevance", path.elimination_errors))
        chart = Chart(
            "SPA: error by number of bands",
            "Bands",
            "Tuning RMSE",
            tuple(series),
            (("Chosen", float(len(path.bands))),),
            caption=TUNING_CAPTION,
        )
        return path.bands, (chart,)
