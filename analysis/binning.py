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
MOST_SAMPLES = 200
STRETCHES = 12
DIFFERENCE_ORDER = 4


def _noisy_bins(centred: Floats) -> Mask:
    # A fourth difference cancels smooth features and multiplies white noise by the root of 70.
    rough = np.pad(np.diff(centred, DIFFERENCE_ORDER), ((0, 0), (2, 2)), mode="edge") / np.sqrt(70)
    size = rough.std(axis=0)
    is_noisy = size > max(
        NOISE_OVER_USUAL * np.median(size), NOISE_OVER_SIGNAL * np.median(centred.std(axis=0))
    )
    # Sharp mineral bands are rough too, but unlike noise they vary with other parts of the spectrum.
    standard = rough / nonzero(size)
    for stretch in np.array_split(np.arange(len(size)), STRETCHES):
        if is_noisy[stretch].any():
            near = slice(max(stretch[0] - 2 * DIFFERENCE_ORDER, 0), stretch[-1] + 2 * DIFFERENCE_ORDER)
            far = np.delete(standard, near, axis=1)
            shared = np.linalg.eigh(far @ far.T)[1][:, ::-1][:, : min(15, len(rough) // 6)]
            is_noisy[stretch] &= ((shared.T @ standard[:, stretch]) ** 2).sum(axis=0) < 0.5 * len(rough)
    return is_noisy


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
        return cls(width, ~_noisy_bins(values - values.mean(axis=0)))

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
