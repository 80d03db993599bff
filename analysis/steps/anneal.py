import numpy as np
from pydantic import Field

from analysis.charts import Chart
from analysis.pls.choice import tuning_folds
from analysis.pls.exhibits import numbered
from analysis.progress import Progress
from analysis.selection.anneal import anneal
from analysis.selection.selector import TUNING_CAPTION, ComponentLimit, FoldCount, Selector
from analysis.spectra import Ints
from analysis.training import Training


class Anneal(Selector, kind="anneal"):
    """Choose a set number of bands by simulated annealing: random swaps, judged ever more strictly."""

    title = "Annealing"

    bands: int = Field(
        default=40,
        ge=1,
        le=1000,
        title="Bands",
        description="A spectrum with no more than this is kept whole.",
    )
    steps: int = Field(
        default=1000, ge=1, le=100_000, title="Steps", description="Each tries one band in place of another."
    )
    max_components: ComponentLimit = 10
    folds: FoldCount = 10

    def choose(self, training: Training, progress: Progress) -> tuple[Ints, tuple[Chart, ...]]:
        path = anneal(
            training.spectra.values,
            training.y,
            tuning_folds(training, self.folds),
            size=self.bands,
            steps=self.steps,
            count=self.max_components,
            seed=training.seed,
            progress=progress,
        )
        chart = Chart(
            "Annealing: error by step",
            "Step",
            "Tuning RMSECV",
            (
                numbered("Current", path.errors, 0),
                numbered("Best so far", np.minimum.accumulate(path.errors), 0),
            ),
            (("Chosen", float(path.errors.argmin())),),
            caption=TUNING_CAPTION,
        )
        return path.bands, (chart,)
