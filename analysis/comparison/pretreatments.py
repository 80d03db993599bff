"""The 26 pre-treatments of the R package MLSP 0.2.0, each as ordinary recipe steps."""

from dataclasses import replace

import numpy as np

from analysis.errors import UserError
from analysis.progress import Progress
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from analysis.steps import RowStep
from analysis.steps.absorbance import Absorbance
from analysis.steps.block_means import BlockMeans, usual_block_size
from analysis.steps.even import Even
from analysis.steps.omit import Omit
from analysis.steps.range import Range
from analysis.steps.reflectance import Reflectance
from analysis.steps.savgol import SavitzkyGolay
from analysis.steps.snv import Snv

WINDOWS = (3, 5, 7, 9, 11)
FILTER_REACH = max(WINDOWS) // 2
# With fewer bands than this, the ends are too precious to give up for the filters' sake.
FEWEST_BANDS_TO_TRIM = 40
VALUES_AT_ONCE = 1_000_000

FILTERS = {
    f"sg.{letter}.{window}.{derivative}": (window, order, derivative)
    for letter, order, derivative, windows in (
        ("l", 1, 0, WINDOWS),
        ("q", 2, 0, WINDOWS[1:]),
        ("q", 2, 1, WINDOWS),
        ("c", 3, 1, WINDOWS[1:]),
        ("q", 2, 2, WINDOWS),
    )
    for window in windows
}
PRETREATMENTS = {"raw": "Reflectance", "snv": "Standard normal variate", "log1_R": "Absorbance"} | {
    name: f"{('Smoothing', 'First derivative', 'Second derivative')[derivative]}, "
    f"{('linear', 'quadratic', 'cubic')[order - 1]}, {window} bands"
    for name, (window, order, derivative) in FILTERS.items()
}


def _is_mlsp_axis(axis: Axis) -> bool:
    whole_nm = np.arange(396 - FILTER_REACH, 2476 + FILTER_REACH)
    is_near = axis.unit is AxisUnit.NM and axis.is_even and np.isclose(abs(axis.step), 1)
    return bool(is_near and np.isin(whole_nm, axis.positions).all())


def _reduction(axis: Axis) -> tuple[list[RowStep], int]:
    """The steps that drop the ends and the detector joins, and the size of the blocks."""
    if _is_mlsp_axis(axis):
        return [Range(low=396, high=2475), Omit(low=986, high=1015), Omit(low=1786, high=1815)], 10
    if len(axis) < FEWEST_BANDS_TO_TRIM:
        return [], 1
    size = usual_block_size(len(axis))
    step = abs(axis.step)
    # Limits fall between bands, where rounding cannot move a band across them.
    margin, reach = (FILTER_REACH - 0.5) * step, (max(FILTER_REACH, 1.5 * size) + 0.25) * step
    cuts: list[RowStep] = [Range(low=round(axis.low + margin, 6), high=round(axis.high - margin, 6))]
    cuts += [
        Omit(low=max(0, round(join - reach, 6)), high=round(join + reach, 6))
        for join in axis.joins
        if axis.low < join < axis.high
    ]
    return cuts, size


def pretreatment_steps(name: str, axis: Axis, quantity: Quantity) -> tuple[RowStep, ...]:
    """From spectra of this kind to about 200 bands, which are the same for every pre-treatment."""
    cuts, block_size = _reduction(axis)
    steps: list[RowStep] = []
    if quantity is Quantity.ABSORBANCE and name != "log1_R":
        steps.append(Reflectance())
    if not axis.is_even:
        steps.append(Even())
    if name in FILTERS:
        window, order, derivative = FILTERS[name]
        steps.append(SavitzkyGolay(window=window, order=order, derivative=derivative))
    steps += cuts
    if name == "snv":
        steps.append(Snv())
    if name == "log1_R":
        steps.append(Absorbance())
    if block_size > 1:
        steps.append(BlockMeans(size=block_size))
    return tuple(steps)


def pretreated(spectra: Spectra, steps: tuple[RowStep, ...], progress: Progress) -> Spectra:
    """A few rows at a time, so that a library is never copied at full resolution."""
    size = max(1, VALUES_AT_ONCE // len(spectra.axis))
    blocks = []
    for start in range(0, len(spectra), size):
        progress(0)
        block = spectra.rows(slice(start, start + size)).in_float64()
        for step in steps:
            needs_logarithm = isinstance(step, Absorbance) and block.quantity is not Quantity.ABSORBANCE
            if needs_logarithm and (block.values <= 0).any():
                raise UserError(f"Some {block.quantity} values are zero or below, and have no logarithm.")
            block = step.apply(block)
        blocks.append(block)
    return replace(blocks[0], values=np.concatenate([block.values for block in blocks]))
