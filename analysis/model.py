"""A recipe fitted and frozen, and its predictions."""

from dataclasses import dataclass, field

import numpy as np

from analysis.domain import Domain, Verdict
from analysis.errors import UserError
from analysis.evaluation import Evaluation
from analysis.frozen import Frozen
from analysis.gaps import LARGEST_GAP_FRACTION, bridged
from analysis.intervals import Intervals
from analysis.pipeline import Pipeline, apply_all
from analysis.spectra import Axis, Floats, Quantity, Spectra
from analysis.steps import Transform

ROWS_PER_PASS = 2000
# More bridged bands than this, and the result needs a look.
HARMLESS_GAP_FRACTION = 0.02


@dataclass(frozen=True)
class Prediction:
    """`lower` and `upper` bound a 90 % interval. The numbers are None where the spectrum gives none."""

    value: float | None
    lower: float | None
    upper: float | None
    verdict: Verdict
    reason: str
    # Among the calibration samples, on the first two principal components.
    place: tuple[float, float] | None = None
    uncorrected: float | None = None


@dataclass(frozen=True, eq=False)
class Model(Frozen, kind="model"):
    property: str
    unit: str
    # What it takes. Other spectra are converted and resampled to these.
    axis: Axis
    quantity: Quantity
    pipeline: Pipeline
    domain: Domain
    intervals: Intervals
    evaluation: Evaluation
    recipe_toml: str
    conditions: dict[str, str] = field(default_factory=dict)
    # Applied first, to make spectra from elsewhere look like those that the pipeline was fitted on.
    front: tuple[Transform, ...] = ()
    # The intercept and slope of a correction after validation.
    correction: tuple[float, float] | None = None
    # A doubt about the model itself. While there is one, no result is "ok".
    caveat: str = ""

    def conform(self, spectra: Spectra) -> tuple[Spectra, Floats]:
        """Spectra as the pipeline takes them, and the fraction of each that had no values."""
        if not spectra.axis.covers(self.axis):
            raise UserError(f"The spectra cover {spectra.axis}, but the model needs {self.axis}.")
        spectra, missing = bridged(spectra.in_float64().on_axis(self.axis))
        return apply_all(self.front, spectra.as_quantity(Quantity(self.quantity))), missing

    def conversion_note(self, spectra: Spectra) -> str:
        notes = []
        if spectra.quantity != self.quantity:
            notes.append(f"Converted from {spectra.quantity} to {self.quantity}.")
        if (
            spectra.axis.unit != self.axis.unit
            or not np.isin(self.axis.positions, spectra.axis.positions).all()
        ):
            notes.append(f"Resampled from {spectra.axis}.")
        return " ".join(notes)

    def predict(self, spectra: Spectra) -> list[Prediction]:
        passes = (slice(start, start + ROWS_PER_PASS) for start in range(0, len(spectra), ROWS_PER_PASS))
        return [prediction for rows in passes for prediction in self._predict(spectra.rows(rows))]

    def _predict(self, spectra: Spectra) -> list[Prediction]:
        note = self.conversion_note(spectra)
        raw, missing = self.conform(spectra)
        whole, treated = self.pipeline.treat(raw)
        values = self.pipeline.predict_treated(treated)
        distances = self.domain.distances(raw, whole)
        numbers = np.column_stack(
            [values, *self.intervals.around(values, distances.novelty, self.pipeline.response)]
        )
        if self.correction:
            numbers = self.correction[0] + self.correction[1] * numbers
        predictions = []
        for row, (verdict, reason) in enumerate(self.domain.judge(distances, values)):
            gap = f"{missing[row]:.0%} of the model's bands have no value."
            if missing[row] > LARGEST_GAP_FRACTION or not np.isfinite(numbers[row]).all():
                reason = gap if missing[row] else "The spectrum is flat or empty."
                predictions.append(Prediction(None, None, None, Verdict.OUTSIDE, reason))
                continue
            if missing[row] > HARMLESS_GAP_FRACTION and verdict is Verdict.OK:
                verdict, reason = Verdict.CHECK, gap
            if self.intervals.is_content and numbers[row].max() < 0 and verdict is Verdict.OK:
                verdict, reason = (
                    Verdict.CHECK,
                    "The value is below zero: too little for this model.",
                )
            if self.caveat and verdict is Verdict.OK:
                verdict, reason = Verdict.CHECK, self.caveat
            value, *bounds = numbers[row].tolist()
            place = tuple(distances.places[row].tolist())
            uncorrected = float(values[row]) if self.correction else None
            reason = f"{reason} {note}".strip()
            predictions.append(
                Prediction(value, min(bounds), max(bounds), verdict, reason, place, uncorrected)
            )
        return predictions
