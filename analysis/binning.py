"""Spectra cut down to a few hundred clean bands, whatever the instrument."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.spectra import Floats, Mask, Quantity, Spectra
from analysis.steps import nonzero

# A bin is dropped when its noise is both this many times the median bin's,
NOISE_OVER_USUAL = 8.0
# and this share of the usual difference between samples.
NOISE_OVER_SIGNAL = 0.05
FEWEST_BINS_TO_JUDGE_NOISE = 50
MOST_SAMPLES = 400


def _noise(centred: Floats) -> Floats:
    """Each bin's noise. Sharp mineral bands are rough too, but unlike noise they vary together."""
    # A fourth difference cancels smooth features and multiplies white noise by the root of 70.
    rough = np.pad(np.diff(centred, 4, axis=1), ((0, 0), (2, 2)), mode="edge") / np.sqrt(70)
    size = rough.std(axis=0)
    standard = rough / nonzero(size)
    shared = np.linalg.eigh(standard @ standard.T)[1][:, ::-1][:, : min(10, len(rough) // 5)]
    unshared = (standard - shared @ (shared.T @ standard)).var(axis=0)
    return np.where(unshared > 0.5, size, np.minimum(size, np.median(size)))


@dataclass(frozen=True, eq=False)
class Binning(Frozen, kind="binning"):
    """Averages runs of `width` bands, converts them to absorbance, and drops those that are mostly noise."""

    width: int
    kept: Mask

    @classmethod
    def fit(cls, spectra: Spectra, most_bins: int) -> Self:
        width = -(-len(spectra.axis) // most_bins)
        every_bin = cls(width, np.ones(-(-len(spectra.axis) // width), dtype=bool))
        if len(every_bin.kept) < FEWEST_BINS_TO_JUDGE_NOISE:
            return every_bin
        step = -(-len(spectra) // MOST_SAMPLES)
        values = every_bin.apply(spectra.rows(slice(None, None, step)))
        values = values - values.mean(axis=0)
        noise = _noise(values)
        limit = max(NOISE_OVER_USUAL * np.median(noise), NOISE_OVER_SIGNAL * np.median(values.std(axis=0)))
        return cls(width, noise <= limit)

    def average(self, values: Floats) -> Floats:
        """The kept bins of anything that has a value for each band, such as the axis."""
        starts = np.arange(0, values.shape[-1], self.width)
        sums = np.add.reduceat(values, starts, axis=-1, dtype=np.float64)
        return (sums / np.diff(starts, append=values.shape[-1]))[..., self.kept]

    def apply(self, spectra: Spectra) -> Floats:
        # Averaging comes first because the logarithm of a noisy fraction near zero is wild.
        binned = Spectra(
            self.average(spectra.values),
            spectra.axis.take(slice(None, None, self.width)).take(self.kept),
            spectra.quantity,
        )
        is_physical = spectra.quantity is not Quantity.TREATED
        return (binned.as_quantity(Quantity.ABSORBANCE) if is_physical else binned).values
