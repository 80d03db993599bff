"""What the band selectors share: their guards, their fitted form, and its exhibits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from analysis.charts import Chart, Exhibit, Series
from analysis.errors import UserError
from analysis.pls.regressor import MOST_COMPONENTS
from analysis.progress import Progress
from analysis.selection.description import value_label
from analysis.spectra import Ints, Spectra
from analysis.steps import Step, Transform
from analysis.training import Training

FEWEST_SAMPLES = 4
NEAR_SHARE_OF_RANGE = 0.005
TUNING_CAPTION = "This error guides the choice of bands, so it flatters them. It is not the model's accuracy."

ComponentLimit = Annotated[
    int,
    Field(
        ge=1,
        le=MOST_COMPONENTS,
        title="Most components",
        description="A subset is judged by its lowest RMSECV with up to this many PLS components.",
    ),
]
FoldCount = Annotated[
    int, Field(ge=2, le=20, title="Folds", description="For the RMSECV by which subsets are judged.")
]


@dataclass(frozen=True, eq=False)
class BandSelection(Transform, kind="band-selection"):
    """`bands` index the axis of `mean`, the mean spectrum that the selector saw."""

    is_linear = True

    method: str
    bands: Ints
    mean: Spectra
    path: tuple[Chart, ...]

    def apply(self, spectra: Spectra) -> Spectra:
        return spectra.bands(self.bands)

    def bands_chart(self) -> Chart:
        axis, values = self.mean.axis, self.mean.values[0]
        chosen = Series(f"{len(self.bands)} chosen", axis.positions[self.bands], values[self.bands], "points")
        series = (Series("Mean spectrum", axis.positions, values), chosen)
        return Chart(f"{self.method}: chosen bands", axis.unit.label, value_label(self.mean), series)

    def exhibits(self) -> tuple[Exhibit, ...]:
        return (self.bands_chart(), *self.path)

    def exhibits_across_folds(self, folds: list[Transform]) -> tuple[Exhibit, ...]:
        return (self.frequency_chart(folds, "folds"),)

    def frequency_chart(self, repeats: Sequence[Transform], across: str) -> Chart:
        """How often each band is chosen in `repeats`, which are fits of the same step."""
        axis = self.mean.axis
        chosen = [fit.mean.axis.positions[fit.bands] for fit in repeats if isinstance(fit, BandSelection)]
        positions, counts = np.unique(np.concatenate(chosen), return_counts=True)
        reach = NEAR_SHARE_OF_RANGE * (axis.high - axis.low)
        is_near = [
            np.searchsorted(own, axis.positions + reach, "right")
            > np.searchsorted(own, axis.positions - reach)
            for own in map(np.sort, chosen)
        ]
        return Chart(
            f"{self.method}: bands chosen across {across}",
            axis.unit.label,
            f"Share of {len(chosen)} {across} (%)",
            (
                Series("This band", positions, 100 * counts / len(chosen), "bars"),
                Series(
                    f"A band within {reach:.2g} {axis.unit.symbol}",
                    axis.positions,
                    100 * np.mean(is_near, axis=0),
                ),
            ),
            caption="Neighbouring bands stand in for each other. A band that is chosen once may be chance.",
        )


class Selector(Step):
    reduces = True
    supervised = True

    def choose(self, training: Training, progress: Progress) -> tuple[Ints, tuple[Chart, ...]]:
        """The chosen bands in order, and the charts of the search. No band of `training` is constant."""
        raise NotImplementedError

    def fit(self, training: Training, progress: Progress) -> BandSelection:
        spectra, size = training.spectra, len(training)
        if size < FEWEST_SAMPLES:
            raise UserError(
                f"{self.title} needs at least {FEWEST_SAMPLES} samples to learn from, and has {size} once "
                "those that score it are set aside. Add samples."
            )
        if not np.ptp(training.y):
            raise UserError(f"{self.title} cannot choose bands from {size} samples that all have one value.")
        varying = np.flatnonzero(np.ptp(spectra.values, axis=0))
        if len(varying) < 2:
            raise UserError(f"{self.title} needs at least two bands that differ between the samples.")
        if len(varying) < len(spectra.axis):
            training = training.with_spectra(spectra.bands(varying))
        bands, path = self.choose(training, progress.part(0, 1, "Choosing bands"))
        mean = Spectra(spectra.values.mean(axis=0), spectra.axis, spectra.quantity)
        return BandSelection(self.title, varying[bands], mean, path)
