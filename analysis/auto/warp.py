"""The scale on which a member models the property."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.frozen import Frozen
from analysis.spectra import Floats

# Of the mean. It keeps the root's slope finite at zero.
ROOT_OFFSET = 0.02


@dataclass(frozen=True)
class Warp(Frozen, kind="auto-warp"):
    """The property or its square root, standardised. Contents are skewed, and their errors grow with them."""

    is_root: bool
    offset: float = 0.0
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def fit(cls, y: Floats, root: bool) -> Self:
        # A blank-corrected content may dip just below zero. A property that is really signed has no root.
        is_root = bool(root and y.mean() > 0 and y.min() > -0.2 * y.mean())
        offset = float(ROOT_OFFSET * y.mean() - min(y.min(), 0))
        warped = cls(is_root, offset).apply(y)
        return cls(is_root, offset, float(warped.mean()), float(warped.std()) or 1.0)

    def apply(self, y: Floats) -> Floats:
        return ((np.sqrt(np.maximum(y + self.offset, 0)) if self.is_root else y) - self.mean) / self.spread

    def undo(self, warped: Floats, error_variance: float) -> Floats:
        """The expected value. Squaring alone would give the median, which is biased low."""
        values = warped * self.spread + self.mean
        if not self.is_root:
            return values
        return np.maximum(values, 0) ** 2 + error_variance * self.spread**2 - self.offset
