import numpy as np
from pydantic import Field

from analysis.charts import Chart
from analysis.pls.choice import tuning_folds
from analysis.pls.exhibits import numbered
from analysis.progress import Progress
from analysis.selection.cars import cars
from analysis.selection.selector import TUNING_CAPTION, ComponentLimit, FoldCount, Selector
from analysis.spectra import Ints
from analysis.training import Training


class Cars(Selector, kind="cars"):
    """Choose bands by letting those with large PLS coefficients outlive the rest."""

    title = "CARS"

    runs: int = Field(
        default=50, ge=2, le=1000, title="Runs", description="The bands fall from all to two over these runs."
    )
    sample_share: float = Field(
        default=0.9, ge=0.5, le=1, title="Share of samples", description="Drawn at random for each run's fit."
    )
    max_components: ComponentLimit = 10
    folds: FoldCount = 10

    def choose(self, training: Training, progress: Progress) -> tuple[Ints, tuple[Chart, ...]]:
        path = cars(
            training.spectra.values,
            training.y,
            tuning_folds(training, self.folds),
            runs=self.runs,
            count=self.max_components,
            sample_share=self.sample_share,
            seed=training.seed,
            progress=progress,
        )
        mark = (("Chosen", path.best_run + 1.0),)
        errors = numbered("Tuning error", path.errors)
        sizes = numbered("Bands left", np.array([len(subset) for subset in path.subsets], float))
        return path.subsets[path.best_run], (
            Chart("CARS: error by run", "Run", "Tuning RMSECV", (errors,), mark, caption=TUNING_CAPTION),
            Chart("CARS: bands left", "Run", "Bands", (sizes,), mark),
        )
