"""What a calibration found: each sample's predictions, and the scores that follow from them."""

from dataclasses import dataclass

import numpy as np

from analysis.charts import Exhibit
from analysis.frozen import Frozen
from analysis.metrics import Scores, score
from analysis.spectra import Floats, Mask

# Below this R², a model is hardly better than guessing the mean.
USELESS_R2 = 0.3


@dataclass(frozen=True, eq=False)
class Evaluation(Frozen, kind="evaluation"):
    """Arrays have an entry for each sample, calibrating or test."""

    sample_ids: tuple[str, ...]
    y: Floats
    is_test: Mask
    # By the final model.
    predicted: Floats
    # By the whole recipe fitted again without the sample's fold. NaN for test samples.
    held_out: Floats
    # On the first two principal components.
    places: Floats
    t2_ratio: Floats
    q_ratio: Floats
    summary: str
    exhibits: tuple[Exhibit, ...] = ()
    notes: tuple[str, ...] = ()
    components: int | None = None
    # A field such as soil, each sample's value of it, and the prediction without any sample of that value.
    report_by: str = ""
    labels: tuple[str, ...] = ()
    label_held_out: Floats | None = None
    # Replaces the headline's name where the scores are only an estimate, as for a carried model.
    headline_name: str = ""

    @property
    def calibration(self) -> Scores:
        return score(self.y[~self.is_test], self.predicted[~self.is_test])

    @property
    def cross_validation(self) -> Scores:
        return score(self.y, self.held_out)

    @property
    def test(self) -> Scores:
        return score(self.y[self.is_test], self.predicted[self.is_test])

    @property
    def leave_one_label_out(self) -> Scores:
        return Scores(0) if self.label_held_out is None else score(self.y, self.label_held_out)

    @property
    def unseen(self) -> Floats:
        """Each sample's prediction by a model that never saw it."""
        return np.where(self.is_test, self.predicted, self.held_out)

    @property
    def headline(self) -> tuple[str, Scores]:
        if self.is_test.any():
            return self.headline_name or "Test set", self.test
        return self.headline_name or "Cross-validation", self.cross_validation
