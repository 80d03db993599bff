"""Plain PLSR: the yardstick for the blend, and its guide beyond the calibrated range."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.pls.choice import tuning_folds
from analysis.pls.fit import fit_pls
from analysis.pls.validation import cross_validate_pls, most_components
from analysis.progress import Progress
from analysis.regressors import LinearPredictor
from analysis.regressors.plsr import Plsr
from analysis.spectra import Floats, Quantity, Spectra
from analysis.steps.savgol import SavitzkyGolay
from analysis.steps.snv import Snv
from analysis.training import Training

FEWEST_BANDS_FOR_DERIVATIVE = 22
# A straight line is trusted not at all at the first R², and fully at the second.
TRUSTED_R2 = (0.9, 0.97)
# The members' own errors flatter them, as they were tuned on the same samples.
TOLERATED_ERROR_RATIO = 3.0
SHARE_WITHIN_RANGE = 0.5
# The line takes over across this last part of the calibrated range.
HANDOVER_FRACTION = 0.15


def _treated(spectra: Spectra, snv: bool) -> Spectra:
    """The first derivative of absorbance, where there is one to take."""
    if spectra.quantity is not Quantity.TREATED:
        spectra = spectra.as_quantity(Quantity.ABSORBANCE)
        if len(spectra.axis) >= FEWEST_BANDS_FOR_DERIVATIVE:
            spectra = SavitzkyGolay.parse({"derivative": 1}).apply(spectra)
    return Snv().apply(spectra) if snv else spectra


@dataclass(frozen=True, eq=False)
class Line(Frozen, kind="auto-line"):
    """Gaussian processes bend back towards the mean outside their data. A spiked series must not."""

    snv: bool
    predictor: LinearPredictor
    y_range: tuple[float, float]
    trust: float

    @classmethod
    def fit(cls, training: Training, blend_squared_error: float, progress: Progress) -> Self:
        y, folds = training.y, tuning_folds(training, None)
        slopes = _treated(training.spectra, snv=False)
        choices = slopes.values, _treated(slopes, snv=True).values
        tried = max(1, min(Plsr().max_components, most_components(folds, len(slopes.axis))))
        parts = progress.part(0, 0.5), progress.part(0.5, 1)
        found = [
            cross_validate_pls(x, y, folds, tried, False, part)
            for x, part in zip(choices, parts, strict=True)
        ]
        errors = ((np.array(found) - y) ** 2).mean(axis=-1)
        snv, best = divmod(int(errors.argmin()), tried)
        fit, error = fit_pls(choices[snv], y, best + 1, False), errors.min() + np.finfo(float).tiny
        trust = np.interp(1 - error / y.var(), TRUSTED_R2, (0, 1)) if np.ptp(y) else 0
        trust *= (min(error, TOLERATED_ERROR_RATIO * blend_squared_error) / error) ** 2
        predictor = LinearPredictor(fit.coefficients[best].copy(), float(fit.intercepts[best]))
        return cls(bool(snv), predictor, (float(y.min()), float(y.max())), float(trust))

    def predict(self, spectra: Spectra) -> Floats:
        return self.predictor.predict(_treated(spectra, self.snv))

    def mixed_into(self, values: Floats, spectra: Spectra) -> Floats:
        if not self.trust:
            return values
        (low, high), own = self.y_range, self.predict(spectra)
        depth = np.minimum(own - low, high - own) / (high - low)
        share = self.trust * np.interp(depth, (0, HANDOVER_FRACTION), (1, SHARE_WITHIN_RANGE))
        return values + share * (own - values)
