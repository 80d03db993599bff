"""A library and the options for using it: the frozen form of a local model."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from analysis.errors import UserError
from analysis.local.dissimilarity import blocks
from analysis.local.options import FEWEST_NEIGHBOURS, LocalOptions, Reach
from analysis.local.regression import Neighbourhoods, regress
from analysis.local.search import Library, Ranking, fit_metric
from analysis.local.threads import one_blas_thread
from analysis.progress import SILENT, Progress
from analysis.regressors import Predictor
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.training import Training

FLAT_SHARE = 1e-9
VALUES_AT_ONCE = 2**19  # About what the processor's cache holds.
LOWEST_WEIGHT = 1e-4


@dataclass(frozen=True)
class Outcomes:
    """Arrays of (unknown, reach). NaN where a spectrum is flat or the figure was not asked for."""

    predictions: Floats
    nearest_predictions: Floats  # Of the nearest neighbour, from the others that are not in its group.
    nearest_values: Floats
    local_rmsecv: Floats


@dataclass(frozen=True)
class Neighbours:
    """One spectrum's neighbourhood, nearest first."""

    sample_ids: tuple[str, ...]
    spectra: Spectra
    values: Floats
    distances: Floats
    spiked: Mask


@dataclass(frozen=True, eq=False)
class LocalPredictor(Predictor, kind="local-predictor"):
    settings: dict[str, Any]
    library: Library
    reach: Reach
    flat_below: float
    seed: int

    @classmethod
    def of(cls, options: LocalOptions, training: Training, progress: Progress = SILENT) -> Self:
        """With the largest of the neighbourhoods. Barred and flat samples are left out of the library."""
        values = training.spectra.values
        flat_below = FLAT_SHARE * float(np.ptp(values[:: len(values) // 100 + 1], axis=1).max(initial=0))
        ids = (
            np.arange(1, len(training) + 1).astype(str)
            if training.sample_ids is None
            else training.sample_ids
        )
        kept = ~_is_flat(values, flat_below) & ~np.isin(ids, options.barred)
        if kept.sum() < FEWEST_NEIGHBOURS:
            raise UserError(
                f"A local model needs {FEWEST_NEIGHBOURS} samples that are neither flat nor barred, "
                f"and there are {kept.sum()}."
            )
        if not kept.all():
            training, ids = training.rows(kept), ids[kept]
        metric = fit_metric(options, training.spectra.values, training.y, training.groups, progress)
        spiked = np.flatnonzero(np.isin(ids, options.spiked))
        library = Library(training.spectra, training.y, training.groups, tuple(ids.tolist()), spiked, metric)
        return cls(dict(options), library, options.reaches()[-1], flat_below, training.seed)

    @cached_property
    def options(self) -> LocalOptions:
        return LocalOptions.parse(self.settings)

    def predict(self, spectra: Spectra) -> Floats:
        return self.outcomes(spectra).predictions[:, 0]

    def neighbours(self, spectrum: Spectra) -> Neighbours | None:
        """Those of the first spectrum. A flat one has none."""
        values = spectrum.in_float64().values[:1]
        if not len(self._usable_rows(values)):
            return None
        library = self.library
        _, ranking = next(library.rankings(self.options, values, self.reach.largest))
        size = library.sizes(ranking, (self.reach,))[0, 0]
        order = np.argsort(ranking.distances[0, :size], kind="stable")
        rows = ranking.rows[0, order]
        return Neighbours(
            tuple(library.sample_ids[row] for row in rows),
            library.spectra.rows(rows),
            library.y[rows],
            ranking.distances[0, order],
            np.isin(rows, library.spiked),
        )

    def outcomes(
        self,
        spectra: Spectra,
        reaches: tuple[Reach, ...] = (),
        *,
        own_groups: Ints | None = None,
        predict: bool = True,
        validate_nearest: bool = False,
        cross_validate: bool = False,
        progress: Progress = SILENT,
    ) -> Outcomes:
        """What each of `reaches` gives, from one ranking. No neighbour comes from an unknown's own group."""
        reaches = reaches or (self.reach,)
        results = np.full((len(fields(Outcomes)), len(spectra), len(reaches)), np.nan)
        values = spectra.in_float64().values
        usable = self._usable_rows(values)
        if len(usable) < len(values):
            values, own_groups = values[usable], None if own_groups is None else own_groups[usable]
        count = max(reach.largest for reach in reaches)
        wanted = np.array([predict, validate_nearest])
        for block, ranking in self.library.rankings(self.options, values, count, own_groups):
            sizes = self.library.sizes(ranking, reaches)
            # Distances as predictors give each size of neighbourhood its own columns, so those go singly.
            singly = self.options.usage == "predictors"
            rows_each = int(sizes.max() + wanted.sum() * len(reaches) * self.options.components)
            at_once = 1 if singly else VALUES_AT_ONCE // (rows_each * values.shape[1])
            with one_blas_thread():
                for part in blocks(len(sizes), at_once):
                    progress((block.start + part.start) / len(values))
                    for some in blocks(len(reaches), 1 if singly else len(reaches)):
                        if sizes[part, some].any():
                            results[:, usable[block][part], some] = self._solve(
                                values[block][part],
                                ranking.of(part),
                                sizes[part, some],
                                wanted,
                                cross_validate,
                            )
        return Outcomes(*results)

    def _usable_rows(self, values: Floats) -> Ints:
        with np.errstate(invalid="ignore"):
            return np.flatnonzero(np.isfinite(values).all(axis=1) & ~_is_flat(values, self.flat_below))

    def _solve(self, unknowns: Floats, ranking: Ranking, sizes: Ints, wanted: Mask, validate: bool) -> Floats:
        """The fields of `Outcomes`. `wanted` says whether to predict the unknowns, and their nearest."""
        library, count = self.library, int(sizes.max())
        rows, distances = ranking.rows[:, :count], ranking.distances[:, :count]
        # The unknown is one more row, with no weight.
        padded = np.column_stack([rows, rows[:, 0]])
        x, y, groups = library.spectra.values[padded], library.y[padded], library.groups[padded]
        x[:, -1] = unknowns
        if self.options.usage == "predictors":
            prepared = ranking.metrics[0].prepare(x[0])
            among = ranking.metrics[0].between(prepared, prepared)
            np.fill_diagonal(among, 0)
            x = np.concatenate([x, among[None, :, :count]], axis=2)
        x -= x[:, :1].copy()

        weights = np.zeros((*sizes.shape, count + 1))
        weights[..., :count] = self._weights(rows, distances, sizes)
        each = np.arange(len(rows))
        nearest = distances.astype(np.float32).argmin(axis=1)
        others = groups != groups[each, nearest, None]
        models = np.stack([weights, weights * others[:, None]], axis=1)[:, wanted]
        targets = np.column_stack([np.full_like(nearest, count), nearest])[:, wanted]
        hoods = Neighbourhoods(
            x, y, groups, models.reshape(len(rows), -1, count + 1), targets.repeat(sizes.shape[1], axis=1)
        )
        predictions, errors = regress(self.options, hoods, self.seed, validate)
        results = np.full((len(fields(Outcomes)), *sizes.shape), np.nan)
        results[:2][wanted] = predictions.reshape(models.shape[:3]).swapaxes(0, 1)
        results[2] = y[each, nearest, None]
        if wanted[0]:
            results[3] = errors[:, : sizes.shape[1]]
        return results

    def _weights(self, rows: Ints, distances: Floats, sizes: Ints) -> Floats:
        inside = np.arange(rows.shape[1]) < sizes[..., None]
        if self.options.usage != "weights":
            return inside.astype(float)
        # A spiked sample is usually the farthest, and would count for nothing.
        within = np.where(inside & ~np.isin(rows, self.library.spiked)[:, None], distances[:, None], 0)
        shares = within / np.maximum(within.max(axis=2, keepdims=True), np.finfo(float).tiny)
        return np.maximum((1 - shares**3) ** 3, LOWEST_WEIGHT) * inside


def _is_flat(values: Floats, flat_below: float) -> Mask:
    # Two bands that differ clear nearly every spectrum without reading the rest of it.
    flat = (np.abs(values[:, 0] - values[:, values.shape[1] // 2]) <= flat_below) & (values.shape[1] > 1)
    flat[flat] = np.ptp(values[flat], axis=1) <= flat_below
    return flat
