"""Whether a spectrum is like those that a model was calibrated on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from analysis.binning import Binning
from analysis.errors import UserError
from analysis.frozen import Frozen
from analysis.pca import Pca
from analysis.spectra import AxisUnit, Floats, Ints, Mask, Quantity, Spectra
from analysis.training import Training

# Beyond this many times its limit, a distance is no longer merely unusual.
OUTSIDE_RATIO = 3.0
MOST_COMPONENTS = 12
MOST_SAMPLES = 1000
MOST_BINS = 300
# Each limit is the 99th percentile of a log-normal curve through the 50th and 90th, which a few wrong
# samples in the calibration cannot move.
TAIL_FACTOR = 2.326 / 1.282
TAIL_LIMITS = (1.2, 4.0)  # Times the 90th percentile.
# All limits then rise together, by no more than the factor, until this share of ordinary spectra passes.
PASSING_SHARE = 0.95
LARGEST_RISE = 2.0
# Where a distance is mostly noise, a single scan lies three times as far out as a mean of three.
SINGLE_SCAN_ALLOWANCE = 4.0
# Soils differ most in colour, which would drown the first overtone of water in a whole spectrum.
WATER_NM = (1350, 1650)
FEWEST_WATER_BINS = 8
# A white panel is flat, and so is bright sand. Absorbing less than this share of what the brightest
# calibration samples do tells them apart, where T² and Q barely can.
BLANK_SHARE = 0.2
LEAST_SOIL_ABSORBANCE = 0.05
ROWS_PER_PASS = 2000


class Verdict(StrEnum):
    OK = "ok"
    CHECK = "check"
    OUTSIDE = "outside"

    @property
    def words(self) -> str:
        return {"ok": "OK", "check": "Check", "outside": "Outside the calibration"}[self]


def _left_out_distances(values: Floats, count: int) -> Floats:
    """T² and Q of each row from a PCA without it. A new sample lies further out than one that was fitted."""
    folds = np.arange(len(values)) % (10 if len(values) < 200 else 5)
    distances = np.empty((len(values), 2))
    for fold in np.unique(folds):
        try:
            pca = Pca.of(values[folds != fold], count)
        except UserError:  # The other spectra are all the same.
            pca = Pca.of(values, count)
        distances[folds == fold] = np.column_stack(pca.distances(values[folds == fold]))
    return distances


def _aspects(binning: Binning, water: Ints, raw: Spectra, treated: Spectra) -> list[Floats]:
    """Derivatives, SNV and band selection hide a sample that is too bright or wet, but absorbance cannot."""
    absorbance = binning.apply(raw)
    return [treated.values, absorbance, *([absorbance[:, water]] if len(water) else [])]


@dataclass(frozen=True, eq=False)
class Distances:
    """T² and Q as multiples of their limits, and the place on the first two principal components."""

    t2_ratio: Floats
    q_ratio: Floats
    places: Floats
    is_blank: Mask

    @property
    def novelty(self) -> Floats:
        return np.maximum(self.t2_ratio, self.q_ratio)


@dataclass(frozen=True, eq=False)
class Domain(Frozen, kind="domain"):
    """A PCA with limits of T² and Q for each aspect: the treated spectrum, the absorbance, the water band."""

    binning: Binning
    water_bins: Ints
    pcas: tuple[Pca, ...]
    limits: Floats  # (aspect, T² or Q)
    y_range: tuple[float, float]
    blank_absorbance: float | None  # None where the spectra have lost their level.

    @classmethod
    def of(cls, raw: Training, treated: Spectra) -> Self:
        return cls.with_own_distances(raw, treated)[0]

    @classmethod
    def with_own_distances(cls, raw: Training, treated: Spectra) -> tuple[Self, Distances]:
        """The domain, and how far out each of its own samples would lie if it were new."""
        rows = np.random.default_rng(raw.seed).permutation(len(raw))[:MOST_SAMPLES]
        binning = Binning.fit(raw.spectra.rows(rows), MOST_BINS)
        nm = binning.average(raw.spectra.axis.in_unit(AxisUnit.NM).positions)
        water = np.flatnonzero((nm >= WATER_NM[0]) & (nm <= WATER_NM[1]))
        water = water if FEWEST_WATER_BINS <= len(water) <= 0.75 * len(nm) else water[:0]
        pcas, left_out = [], []
        aspects = _aspects(binning, water, raw.spectra.rows(rows), treated.rows(rows))
        for values in aspects:
            count = max(1, min(MOST_COMPONENTS, len(values) // 5, values.shape[1] // 3))
            pcas.append(Pca.of(values, count))
            # Noise-free spectra leave a Q of rounding error, which must not become the limit.
            floors = 1e-3, 1e-10 * pcas[-1].total_variance
            left_out.append(np.maximum(_left_out_distances(values, count), floors))
        usual, high = np.quantile(left_out, [0.5, 0.9], axis=1)
        limits = high * np.clip((high / usual) ** (TAIL_FACTOR - 1), *TAIL_LIMITS)
        limits = np.maximum(limits, SINGLE_SCAN_ALLOWANCE * usual)
        ratios = (np.array(left_out) / limits[:, None]).max(axis=0)
        rise = np.clip(np.quantile(ratios.max(axis=1), PASSING_SHARE, method="higher"), 1, LARGEST_RISE)
        brightest = float(np.quantile(aspects[1].mean(axis=1), 0.05))
        has_level = raw.spectra.quantity is not Quantity.TREATED and brightest > LEAST_SOIL_ABSORBANCE
        y_range = float(raw.y.min()), float(raw.y.max())
        blank = BLANK_SHARE * brightest if has_level else None
        domain = cls(binning, water, tuple(pcas), limits * rise, y_range, blank)
        own = domain.distances(raw.spectra, treated)
        own.t2_ratio[rows], own.q_ratio[rows] = ratios.T / rise
        return domain, own

    def distances(self, raw: Spectra, treated: Spectra) -> Distances:
        ratios, places = np.zeros((2, len(raw))), np.zeros((len(raw), 2))
        is_blank = np.zeros(len(raw), dtype=bool)
        for start in range(0, len(raw), ROWS_PER_PASS):
            rows = slice(start, start + ROWS_PER_PASS)
            aspects = _aspects(self.binning, self.water_bins, raw.rows(rows), treated.rows(rows))
            found = [pca.distances(values) for pca, values in zip(self.pcas, aspects, strict=True)]
            ratios[:, rows] = (np.array(found) / self.limits[..., None]).max(axis=0)
            scores = self.pcas[0].first(2).scores(aspects[0])
            places[rows, : scores.shape[1]] = scores
            if self.blank_absorbance is not None:
                is_blank[rows] = aspects[1].mean(axis=1) < self.blank_absorbance
        return Distances(ratios[0], ratios[1], places, is_blank)

    def judge(self, distances: Distances, values: Floats) -> list[tuple[Verdict, str]]:
        """A verdict for each prediction, and its reason in plain words."""
        low, high = self.y_range
        beyond = np.maximum(low - values, values - high) / (high - low)
        rows = zip(distances.t2_ratio, distances.q_ratio, beyond, distances.is_blank, strict=True)
        return [_verdict(*row) for row in rows]


def _verdict(t2_ratio: float, q_ratio: float, beyond_range: float, is_blank: bool) -> tuple[Verdict, str]:
    if is_blank:
        return Verdict.OUTSIDE, "This is far brighter than the calibration samples. Is it the white panel?"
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
