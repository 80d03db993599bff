"""Chooses the neighbourhood by letting library samples stand in for unknowns."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.charts import Chart, Exhibit, Series
from analysis.local.options import Reach
from analysis.local.predictor import LocalPredictor
from analysis.local.projection import Projection
from analysis.progress import Progress
from analysis.spectra import Floats, Ints

# Local cross-validation fits ten models for each stand-in, and averages many errors from each.
STAND_INS = {"nearest_neighbour": 300, "local_cv": 40}
VALIDATION_NAMES = {"nearest_neighbour": "nearest-neighbour validation", "local_cv": "local cross-validation"}


def some_rows(count: int, most: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


@dataclass(frozen=True)
class Tuned:
    """`errors` has one for each reach that was tried, if there was a choice."""

    predictor: LocalPredictor
    reaches: tuple[Reach, ...]
    errors: Floats | None = None

    def exhibits(self) -> tuple[Exhibit, ...]:
        charts = []
        caption = "This error guided the choice, so it is not the model's accuracy."
        if self.errors is not None:
            chosen = self.predictor.reach
            name = VALIDATION_NAMES[self.predictor.options.validation]
            places = np.array([reach.threshold or reach.largest for reach in self.reaches], dtype=float)
            charts.append(
                Chart(
                    "Choice of neighbourhood",
                    "Distance threshold" if chosen.threshold else "Neighbours",
                    "RMSE",
                    (Series(name.capitalize(), places, self.errors),),
                    x_marks=(("chosen", chosen.threshold or chosen.largest),),
                    caption=caption,
                )
            )
        metric = self.predictor.library.metric
        if isinstance(metric, Projection) and metric.rmsd is not None:
            charts.append(
                Chart(
                    "Choice of scores for the distance",
                    "Scores",
                    "RMS difference from the nearest neighbour",
                    (Series("Nearest neighbours", np.arange(1.0, len(metric.rmsd) + 1), metric.rmsd),),
                    x_marks=(("chosen", len(metric.rotations)),),
                    caption=caption,
                )
            )
        return tuple(charts)


def tune(predictor: LocalPredictor, progress: Progress) -> Tuned:
    library, validation = predictor.library, predictor.options.validation
    reaches = predictor.options.reaches()
    if not predictor.options.thresholds:  # Sizes beyond the library are all the same neighbourhood.
        sizes = sorted({min(reach.largest, len(library.y)) for reach in reaches})
        reaches = tuple(Reach(size, size) for size in sizes)
    untuned = Tuned(replace(predictor, reach=reaches[-1]), reaches)
    if len(reaches) == 1:
        return untuned
    rows = some_rows(len(library.y), STAND_INS[validation], predictor.seed)
    by_cv = validation == "local_cv"
    outcomes = predictor.outcomes(
        library.spectra.rows(rows),
        reaches,
        own_groups=library.groups[rows],
        predict=by_cv,
        validate_nearest=not by_cv,
        cross_validate=by_cv,
        progress=progress,
    )
    misses = outcomes.local_rmsecv if by_cv else outcomes.nearest_predictions - outcomes.nearest_values
    misses = misses[np.isfinite(misses).all(axis=1)]
    if not len(misses):  # Groups so large that one of them fills every small neighbourhood.
        return untuned
    errors = misses.mean(axis=0) if by_cv else np.sqrt(np.mean(misses**2, axis=0))
    return Tuned(replace(predictor, reach=reaches[int(errors.argmin())]), reaches, errors)
