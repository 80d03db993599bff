import numpy as np

from analysis.auto.account import exhibits, summary
from analysis.auto.blend import Blend, Tuner
from analysis.auto.scoring import held_out
from analysis.progress import Progress
from analysis.regressors import Fit, Regressor
from analysis.training import Training


class Auto(Regressor, kind="auto"):
    """Chooses everything itself from raw spectra, and compares the result with plain PLSR."""

    title = "Automatic"
    scores_itself = True

    def fit(self, training: Training, progress: Progress) -> Fit:
        found = held_out(training, progress.part(0, 0.75, "Cross-validating"))
        blend = _blend(training, progress.part(0.75, 1, "Fitting"))
        account = blend, training.spectra.axis, training.y, found
        return Fit(blend, summary(*account), exhibits(*account), held_out=found.auto)

    def fit_unscored(self, training: Training, progress: Progress) -> Fit:
        return Fit(_blend(training, progress), self.title)


def _blend(training: Training, progress: Progress) -> Blend:
    everyone = np.ones(len(training), dtype=bool)
    return Tuner(training, everyone, progress.part(0, 0.7)).blend(everyone, progress.part(0.7, 1))
