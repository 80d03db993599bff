"""Whether a spectrum is like those that a model was calibrated on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.pca import Pca, q_limit
from analysis.spectra import Floats, Quantity, Spectra
from analysis.training import Training

CONFIDENCE = 0.99
# Beyond this many times its limit, a distance is no longer merely unusual.
OUTSIDE_RATIO = 3.0
MOST_COMPONENTS = 12
MOST_SAMPLES = 1000


class Verdict(StrEnum):
    OK = "ok"
    CHECK = "check"
    OUTSIDE = "outside"

    @property
    def words(self) -> str:
        return {"ok": "OK", "check": "Check", "outside": "Outside the calibration"}[self]


@dataclass(frozen=True, eq=False)
class _View(Frozen, kind="domain-view"):
    pca: Pca
    t2_limit: float
    q_limit: float

    @classmethod
    def of(cls, training: Training) -> Self:
        rows = np.random.default_rng(training.seed).permutation(len(training))[:MOST_SAMPLES]
        values, folds = training.spectra.values[rows], training.rows(rows).folds(5)
        count = max(1, min(MOST_COMPONENTS, len(values) // 5, values.shape[1] - 1))
        # A new sample's residual is larger than a calibration sample's, so the limit comes from folds.
        q = [Pca.of(values[folds != k], count).distances(values[folds == k])[1] for k in np.unique(folds)]
        pca = Pca.of(values, count)
        floor = 1e-12 * pca.total_variance
        return cls(pca, pca.t2_limit(CONFIDENCE), max(q_limit(np.concatenate(q), CONFIDENCE), floor))

    def ratios(self, spectra: Spectra) -> Floats:
        t2, q = self.pca.distances(spectra.values)
        return np.column_stack([t2 / self.t2_limit, q / self.q_limit])


@dataclass(frozen=True, eq=False)
class Distances:
    """T² and Q as multiples of their limits, and the place on the first two principal components."""

    t2_ratio: Floats
    q_ratio: Floats
    places: Floats

    @property
    def novelty(self) -> Floats:
        return np.maximum(self.t2_ratio, self.q_ratio)


@dataclass(frozen=True, eq=False)
class Domain(Frozen, kind="domain"):
    """Judges the raw absorbance too, since derivatives and SNV hide a spectrum that is far too bright."""

    raw: _View
    treated: _View
    y_range: tuple[float, float]

    @classmethod
    def of(cls, raw: Training, treated: Spectra) -> Self:
        absorbance = raw.with_spectra(raw.spectra.as_quantity(Quantity.ABSORBANCE))
        y_range = float(raw.y.min()), float(raw.y.max())
        return cls(_View.of(absorbance), _View.of(raw.with_spectra(treated)), y_range)

    def distances(self, raw: Spectra, treated: Spectra) -> Distances:
        ratios = np.maximum(
            self.raw.ratios(raw.as_quantity(Quantity.ABSORBANCE)), self.treated.ratios(treated)
        )
        scores = self.treated.pca.scores(treated.values)[:, :2]
        return Distances(ratios[:, 0], ratios[:, 1], np.pad(scores, ((0, 0), (0, 2 - scores.shape[1]))))

    def judge(self, distances: Distances, values: Floats) -> list[tuple[Verdict, str]]:
        """A verdict for each prediction, and its reason in plain words."""
        low, high = self.y_range
        beyond = np.maximum(low - values, values - high) / (high - low)
        return [
            _verdict(*numbers) for numbers in zip(distances.t2_ratio, distances.q_ratio, beyond, strict=True)
        ]


def _verdict(t2_ratio: float, q_ratio: float, beyond_range: float) -> tuple[Verdict, str]:
    worst = f"T² is {t2_ratio:.1f}" if t2_ratio > q_ratio else f"Q is {q_ratio:.1f}"
    if max(t2_ratio, q_ratio) > OUTSIDE_RATIO:
        return Verdict.OUTSIDE, f"The spectrum is unlike the calibration samples: {worst} times its limit."
    if beyond_range > 0.25:
        return Verdict.OUTSIDE, "The value is far beyond the calibrated range."
    if max(t2_ratio, q_ratio) > 1:
        return Verdict.CHECK, f"The spectrum is unusual: {worst} times its limit."
    if beyond_range > 0.05:
        return Verdict.CHECK, "The value is beyond the calibrated range."
    return Verdict.OK, ""
