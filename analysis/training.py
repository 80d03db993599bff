"""What a step or regressor learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.spectra import Floats, Ints, Mask, Spectra


@dataclass(frozen=True, eq=False)
class Training:
    """One finite float64 spectrum and one value for each sample.

    Samples that share a number in `groups` (a site, say) are never on both sides of a fold.
    """

    spectra: Spectra
    y: Floats
    groups: Ints
    fold_count: int = 10
    seed: int = 0

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, rows: Ints | Mask) -> Self:
        return replace(self, spectra=self.spectra.rows(rows), y=self.y[rows], groups=self.groups[rows])

    def with_spectra(self, spectra: Spectra) -> Self:
        return replace(self, spectra=spectra)

    def folds(self, count: int | None = None) -> Ints:
        """Each sample's fold, from 0: seeded, random, and whole groups. A count of 0 leaves one group out."""
        names, group_of_row = np.unique(self.groups, return_inverse=True)
        count = self.fold_count if count is None else count
        order = np.random.default_rng(self.seed).permutation(len(names))
        return (order % (count or len(names)))[group_of_row]
