"""Piecewise direct standardisation (Wang, Veltkamp and Kowalski 1991)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.errors import UserError
from analysis.local.dissimilarity import blocks
from analysis.model import Model
from analysis.pls.fit import fit_pls
from analysis.progress import Progress
from analysis.spectra import Floats, Spectra
from analysis.steps import Transform
from analysis.transfer.scoring import described, read, scored_behind_front
from analysis.transfer.soils import Soils

HALF_WINDOWS = (0, 2, 5, 12, 25)
MOST_COMPONENTS = 3
MOST_PAIRS_FOR_CHOICE = 60
VALUES_AT_ONCE = 2**19


def _windows(values: Floats, half_window: int) -> Floats:
    """(sample, band, place). The zeros beyond the ends get no coefficient, which shortens the window."""
    padded = np.pad(values, ((0, 0), (half_window, half_window)))
    return sliding_window_view(padded, 2 * half_window + 1, axis=1)


@dataclass(frozen=True, eq=False)
class Pds(Transform, kind="fitted-pds"):
    """Each band of the first instrument, from a window of the second's."""

    is_linear = True

    coefficients: Floats  # (band, place in the window)
    intercepts: Floats
    components: int

    @property
    def half_window(self) -> int:
        return self.coefficients.shape[1] // 2

    def apply(self, spectra: Spectra) -> Spectra:
        windows = _windows(spectra.values, self.half_window)
        return replace(spectra, values=np.vecdot(windows, self.coefficients) + self.intercepts)


def fit_pds(old: Floats, new: Floats, half_window: int, components: int) -> list[Pds]:
    """With 1, 2, ... components."""
    windows = _windows(new, half_window).swapaxes(0, 1)
    count = min(components, windows.shape[2])
    coefficients, intercepts = np.empty((count, *windows.shape[::2])), np.empty((count, len(windows)))
    for bands in blocks(len(windows), VALUES_AT_ONCE // windows[0].size):
        fit = fit_pls(windows[bands], old.T[bands], count)
        coefficients[:, bands], intercepts[:, bands] = fit.coefficients.swapaxes(0, 1), fit.intercepts.T
    return [Pds(coefficients[a], intercepts[a], a + 1) for a in range(count)]


@dataclass(frozen=True)
class _Fitter:
    """Tries the settings that were left open. Too wide or rich a window makes matters worse, not better."""

    model: Model
    half_window: int | None
    components: int | None
    seed: int

    def _candidates(self, pairs: Soils) -> list[Pds]:
        found = []
        for half_window in HALF_WINDOWS if self.half_window is None else (self.half_window,):
            fits = fit_pds(
                pairs.old.values, pairs.new.values, half_window, self.components or MOST_COMPONENTS
            )
            found += fits[-1:] if self.components else fits
        return found

    def fit(self, pairs: Soils, progress: Progress) -> Pds:
        half_window, components = self.half_window, self.components
        if half_window is None or components is None:
            some = np.random.default_rng(self.seed).permutation(len(pairs))[:MOST_PAIRS_FOR_CHOICE]
            best = self._best(pairs.rows(some), progress)
            half_window, components = best.half_window, best.components
        return fit_pds(pairs.old.values, pairs.new.values, half_window, components)[-1]

    def _best(self, pairs: Soils, progress: Progress) -> Pds:
        """The one whose predictions agree best with the first instrument's, on pairs that it did not see."""
        folds = pairs.folds(self.seed)
        expected = read(self.model, pairs.old).values
        misses, novelties = [], []
        for fold in np.unique(folds):
            progress(fold / (folds.max() + 1))
            out = folds == fold
            candidates = self._candidates(pairs.rows(~out if (~out).any() else out))
            readings = [read(self.model, pds.apply(pairs.new.rows(out))) for pds in candidates]
            misses.append([reading.values - expected[out] for reading in readings])
            novelties.append([reading.distances.novelty for reading in readings])
        errors = np.square(np.nan_to_num(np.hstack(misses))).mean(axis=1)
        # Good numbers are of no use if the spectra behind them are distorted and would all be flagged.
        novelty = np.median(np.hstack(novelties), axis=1)
        return candidates[int(np.where(novelty <= max(1, 1.5 * novelty.min()), errors, np.inf).argmin())]


def carry_to_instrument(
    model: Model, soils: Soils, half_window: int | None, components: int | None, seed: int, progress: Progress
) -> Model:
    used = soils.is_paired & ~soils.kept_for_test(model.evaluation, soils.is_paired)
    soils.require(used, "samples scanned on both instruments")
    if np.array_equal(soils.old.values[used], soils.new.values[used]):
        raise UserError("The scans of the two instruments are the very same, so there is nothing to correct.")
    fitter = _Fitter(model, half_window, components, seed)
    folds = np.full(len(soils), -1)
    folds[used] = soils.rows(used).folds(seed)
    count = folds.max() + 2
    pds = fitter.fit(soils.rows(used), progress.part(0, 1 / count))
    corrected = pds.apply(soils.new)
    for fold in range(count - 1):
        part = progress.part((fold + 1) / count, (fold + 2) / count)
        without = fitter.fit(soils.rows(used & (folds != fold)), part)
        corrected.values[folds == fold] = without.apply(soils.new.rows(folds == fold)).values
    carried = replace(model, front=(pds, *model.front))
    return described(
        scored_behind_front(model, carried, soils, used, read(model, corrected)),
        f"Standardised piecewise on {used.sum()} samples, with a window of {2 * pds.half_window + 1} "
        f"band{'s' * (pds.half_window > 0)} and {pds.components} component{'s' * (pds.components > 1)}.",
    )
