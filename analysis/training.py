"""What a step or regressor learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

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
    sample_ids: NDArray[np.str_] | None = None

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, rows: Ints | Mask) -> Self:
        ids = None if self.sample_ids is None else self.sample_ids[rows]
        spectra = self.spectra.rows(rows)
        return replace(self, spectra=spectra, y=self.y[rows], groups=self.groups[rows], sample_ids=ids)

    def with_spectra(self, spectra: Spectra) -> Self:
        return replace(self, spectra=spectra)

    def folds(self, count: int | None = None) -> Ints:
        """Each sample's fold, from 0: seeded, random, and whole groups. A count of 0 leaves one group out."""
        names, group_of_row = np.unique(self.groups, return_inverse=True)
        count = self.fold_count if count is None else count
        order = np.random.default_rng(self.seed).permutation(len(names))
        return (order % (count or len(names)))[group_of_row]
