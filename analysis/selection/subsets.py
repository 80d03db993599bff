"""The cross-validated error of PLS on many subsets of the bands, on folds that stay fixed."""

import numpy as np

from analysis.pls.choice import rmse_by_count
from analysis.pls.fit import centred, column_squares
from analysis.pls.recurrences import in_band_space
from analysis.pls.validation import cross_validate_pls, fold_layout, most_components, training_masks
from analysis.spectra import Floats, Ints

# Above this, a subset's own XᵀX for every fold costs more than an ordinary cross-validation.
MOST_STACKED_BANDS = 64
STACKED_VALUES = 2_000_000


class SubsetScorer:
    """A subset's error is its lowest RMSECV over 1 to `count` components."""

    def __init__(self, x: Floats, y: Floats, folds: Ints, count: int) -> None:
        self.x, self.y, self.folds = x, y, folds
        self.count = max(min(count, most_components(folds, x.shape[1])), 1)
        # A last band of zeros pads subsets to one size.
        self.bands = np.vstack([centred(x)[0].T, np.zeros(len(x))])
        self.squares = column_squares(self.bands.T)
        index, self.real = fold_layout(folds)
        trains = training_masks(folds)
        size = trains.sum(axis=1, keepdims=True)
        y = y - y[0]
        y = y - (trains @ y)[:, None] / size
        self.xy = (y * trains) @ self.bands.T
        self.held_y = np.take_along_axis(y, index, axis=1)
        # (fold, band, held-out row). One more row, the training mean times √size, makes these rows'
        # products exactly what must leave XᵀX to give the fold's own, centred.
        self.root_size = np.sqrt(size)
        self.held = np.empty((len(index), len(self.bands), index.shape[1] + 1))
        for fold, rows in enumerate(index):
            self.held[fold, :, :-1] = self.bands[:, rows] * self.real[fold]
        self.held[..., -1] = trains @ self.bands.T / self.root_size

    def errors(self, subsets: list[Ints]) -> Floats:
        errors = np.empty(len(subsets))
        small = [i for i, subset in enumerate(subsets) if len(subset) <= MOST_STACKED_BANDS]
        for i in set(range(len(subsets))).difference(small):
            predictions = cross_validate_pls(self.x[:, subsets[i]], self.y, self.folds, self.count)
            errors[i] = rmse_by_count(predictions, self.y).min()
        stack_size = max(STACKED_VALUES // (len(self.y) * MOST_STACKED_BANDS), 1)
        for start in range(0, len(small), stack_size):
            stack = small[start : start + stack_size]
            padded = np.full((len(stack), max(len(subsets[i]) for i in stack)), -1)
            for row, i in zip(padded, stack, strict=True):
                row[: len(subsets[i])] = subsets[i]
            errors[stack] = self._stacked(padded)
        return errors

    def _stacked(self, subsets: Ints) -> Floats:
        """Arrays here lead with (fold, subset)."""
        bands, held = self.bands[subsets], self.held.take(subsets, axis=1)
        covariance = held @ held.mT
        np.subtract(bands @ bands.mT, covariance, out=covariance)
        count = min(self.count, subsets.shape[1])
        xy, trace = self.xy.take(subsets, axis=1), self.squares[subsets].sum(axis=-1)
        found = in_band_space(lambda r: np.matvec(covariance, r), xy, trace, count)
        steps = (found.rotations * found.y_loadings[..., None]).cumsum(axis=-2) @ held
        residuals = steps[..., :-1] - steps[..., -1:] / self.root_size[:, None, None]
        residuals -= self.held_y[:, None, None]
        residuals *= self.real[:, None, None]
        return np.sqrt(np.vecdot(residuals, residuals).sum(axis=0).min(axis=-1) / len(self.y))
