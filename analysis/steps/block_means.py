from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
from pydantic import Field

from analysis.spectra import Spectra
from analysis.steps import RowStep

# A step this many times as wide as those on either side of it is a gap.
GAP_RATIO = 1.5
USUAL_BLOCK_COUNT = 215


def usual_block_size(band_count: int) -> int:
    return max(1, round(band_count / USUAL_BLOCK_COUNT))


class BlockMeans(RowStep, kind="block_means"):
    """Average neighbouring bands in blocks. No block spans a gap left by omitted bands."""

    title = "Block means"
    is_linear: ClassVar[bool] = True

    size: int | None = Field(
        None, ge=1, le=1000, title="Block size (bands)", description="Empty leaves about 200 blocks."
    )

    def apply(self, spectra: Spectra) -> Spectra:
        positions = spectra.axis.positions
        steps = np.pad(np.abs(np.diff(positions)), 1, constant_values=np.inf)
        is_gap = steps[1:-1] > GAP_RATIO * np.maximum(steps[:-2], steps[2:])
        edges = [0, *(np.flatnonzero(is_gap) + 1), len(positions)]
        size = self.size or usual_block_size(len(positions))
        starts = np.concatenate([np.arange(start, stop, size) for start, stop in pairwise(edges)])
        sizes = np.diff(starts, append=len(positions))
        axis = replace(spectra.axis, positions=np.add.reduceat(positions, starts) / sizes)
        return Spectra(np.add.reduceat(spectra.values, starts, axis=1) / sizes, axis, spectra.quantity)
