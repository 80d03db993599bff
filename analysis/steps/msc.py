from dataclasses import dataclass

from analysis.progress import Progress
from analysis.spectra import Floats, Spectra
from analysis.steps import Step, Transform, nonzero
from analysis.training import Training


@dataclass(frozen=True, eq=False)
class FittedMsc(Transform, kind="fitted-msc"):
    reference: Floats

    def apply(self, spectra: Spectra) -> Spectra:
        shape = self.reference - self.reference.mean()
        centred = spectra.values - spectra.values.mean(axis=1, keepdims=True)
        slopes = centred @ (shape / (shape @ shape or 1.0))
        return spectra.treated(centred / nonzero(slopes)[:, None] + self.reference.mean())


class Msc(Step, kind="msc"):
    """Multiplicative scatter correction: remove each spectrum's offset and slope against the mean."""

    title = "MSC"

    def fit(self, training: Training, progress: Progress) -> Transform:
        return FittedMsc(training.spectra.values.mean(axis=0))
