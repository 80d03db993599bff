"""The samples that show how the new kind of spectra differs from the old."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.errors import UserError
from analysis.evaluation import Evaluation
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.training import Training

# A 90 % interval needs nine errors to stand on.
FEWEST_SOILS = 10
FOLDS = 5


def group_names(sample_ids: Sequence[str], field_values: Sequence[str]) -> NDArray[np.str_]:
    """Names that mean the same in two data sets. A sample with no value is a group of its own."""
    pairs = zip(sample_ids, field_values, strict=True)
    return np.array([value.strip().casefold() or f" {name}" for name, value in pairs])


@dataclass(frozen=True, eq=False)
class Soils:
    """Samples with a scan of the `new` kind, on the model's axis and in its quantity.

    `old` has the scan of the kind that the model was made for, where `is_paired`. `y` may be NaN.
    """

    sample_ids: NDArray[np.str_]
    groups: NDArray[np.str_]
    y: Floats
    new: Spectra
    old: Spectra
    is_paired: Mask

    def __len__(self) -> int:
        return len(self.y)

    def rows(self, rows: Ints | Mask) -> Self:
        arrays = self.sample_ids[rows], self.groups[rows], self.y[rows]
        return type(self)(*arrays, self.new.rows(rows), self.old.rows(rows), self.is_paired[rows])

    def folds(self, seed: int) -> Ints:
        numbers = np.unique(self.groups, return_inverse=True)[1]
        return Training(self.new, self.y, numbers, FOLDS, seed).folds()

    def among(self, evaluation: Evaluation, *, test: bool) -> Mask:
        """Which are in a model's test set, or else in its calibration set."""
        return np.isin(self.sample_ids, np.array(evaluation.sample_ids)[evaluation.is_test == test])

    def kept_for_test(self, evaluation: Evaluation, *needed: Mask) -> Mask:
        """The model's test samples stay out of the transfer, if enough of them and of the `needed` remain."""
        test = self.among(evaluation, test=True)
        kept = np.isin(self.groups, self.groups[test]) & ~self.among(evaluation, test=False)
        counts = [(kept & np.isfinite(self.y)).sum(), *((each & ~kept).sum() for each in needed)]
        return kept & (min(counts) >= FEWEST_SOILS)

    def require(self, rows: Mask, what: str) -> None:
        if rows.sum() < FEWEST_SOILS:
            raise UserError(f"This needs at least {FEWEST_SOILS} {what}, and there are {rows.sum()}.")
        if (count := len(np.unique(self.groups[rows]))) < FOLDS:
            raise UserError(f"The {what} must come from at least {FOLDS} groups, and come from {count}.")
