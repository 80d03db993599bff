"""Finds neighbours in a library, a block of unknowns at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.errors import UserError
from analysis.frozen import Frozen
from analysis.local.dissimilarity import (
    Angle,
    BandDivergence,
    DensityDivergence,
    Euclidean,
    Metric,
    MovingCorrelation,
    Prepared,
    blocks,
)
from analysis.local.options import LocalOptions, Reach
from analysis.local.projection import fit_projection
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints, Spectra

DISTANCES_AT_ONCE = 2**22
UNKNOWNS_AT_ONCE = 256


def fit_metric(options: LocalOptions, values: Floats, y: Floats, groups: Ints, progress: Progress) -> Metric:
    match options.dissimilarity:
        case "euclid":
            return Euclidean(values.mean(axis=0))
        case "sidF":
            return BandDivergence.of(values)
        case "sidD":
            return DensityDivergence.of(values)
        case "pc" | "pls" | "loc.pc" | "loc.pls":
            return fit_projection(options, values, y, groups, progress)
    origin = values.mean(axis=0) if options.centre else np.zeros(values.shape[1])
    if options.dissimilarity != "movcor":
        return Angle(origin, correlation=options.dissimilarity == "cor")
    if options.window > len(origin):
        raise UserError(
            f"The correlation window is {options.window} bands, but the spectra have {len(origin)}."
        )
    return MovingCorrelation(origin, options.window)


@dataclass(frozen=True)
class Ranking:
    """For each unknown, library rows and their distances: the spiked ones first, then from the nearest.

    A row that the unknown may not use comes last, at an infinite distance.
    """

    rows: Ints
    distances: Floats
    metrics: tuple[Metric, ...]  # What measured each unknown's distances.

    def of(self, unknowns: slice) -> "Ranking":
        return Ranking(self.rows[unknowns], self.distances[unknowns], self.metrics[unknowns])


@dataclass(frozen=True, eq=False)
class Library(Frozen, kind="local-library"):
    spectra: Spectra
    y: Floats
    groups: Ints
    sample_ids: tuple[str, ...]
    spiked: Ints
    metric: Metric

    @cached_property
    def _prepared(self) -> Prepared:
        return self.metric.prepare(self.spectra.values)

    def rankings(
        self, options: LocalOptions, values: Floats, count: int, own_groups: Ints | None = None
    ) -> Iterator[tuple[slice, Ranking]]:
        """The `count` nearest to each unknown, none from its entry in `own_groups`."""
        again = options.dissimilarity.startswith("loc.")
        for block in blocks(len(values), min(DISTANCES_AT_ONCE // len(self.y), UNKNOWNS_AT_ONCE)):
            distances = self.metric.between(self.metric.prepare(values[block]), self._prepared)
            if own_groups is not None:
                distances[own_groups[block, None] == self.groups] = np.inf
            rows = _nearest(distances, max(count, options.preselected) if again else count, self.spiked)
            ranking = Ranking(rows, np.take_along_axis(distances, rows, axis=1), (self.metric,) * len(rows))
            if not again:
                yield block, ranking
                continue
            for part in blocks(len(rows), 4):
                unknowns = slice(block.start + part.start, block.start + min(part.stop, len(rows)))
                yield unknowns, self._ranked_again(options, values[unknowns], ranking.of(part), count)

    def _ranked_again(self, options: LocalOptions, values: Floats, first: Ranking, count: int) -> Ranking:
        distances = first.distances.copy()
        metrics = []
        for unknown, rows, own_distances in zip(values, first.rows, distances, strict=True):
            rows = rows[np.isfinite(own_distances)]
            nearby = self.spectra.values[rows]
            metric = self.metric
            if len(rows) > 2:
                metric = fit_projection(options, nearby, self.y[rows], self.groups[rows], SILENT)
                own_distances[: len(rows)] = metric.between(
                    metric.prepare(unknown[None]), metric.prepare(nearby)
                )[0]
            metrics.append(metric)
        order = np.concatenate(
            [
                _nearest(own[None], count, np.flatnonzero(np.isin(rows, self.spiked)))
                for own, rows in zip(distances, first.rows, strict=True)
            ]
        )
        rows = np.take_along_axis(first.rows, order, axis=1)
        return Ranking(rows, np.take_along_axis(distances, order, axis=1), tuple(metrics))

    def sizes(self, ranking: Ranking, reaches: tuple[Reach, ...]) -> Ints:
        """How many of each unknown's ranking each reach takes in."""
        distances = np.where(np.isin(ranking.rows, self.spiked), 0, ranking.distances)
        sizes = [
            np.clip((distances < reach.threshold).sum(axis=1), reach.smallest, reach.largest)
            for reach in reaches
        ]
        return np.minimum(np.column_stack(sizes), np.isfinite(ranking.distances).sum(axis=1, keepdims=True))


def _nearest(distances: Floats, count: int, spiked: Ints) -> Ints:
    # The last bits of a matrix product vary with its shape. Rounding them off keeps twin spectra tied, so
    # that the choice between them cannot depend on the batch.
    keys = distances.astype(np.float32)
    keys[:, spiked] = np.where(np.isfinite(keys[:, spiked]), -1, np.inf)
    count = min(count, keys.shape[1])
    limits = np.partition(keys, count - 1, axis=1)[:, count - 1]
    rows = np.empty((len(keys), count), dtype=np.intp)
    for nearest, own_keys, limit in zip(rows, keys, limits, strict=True):
        within = np.flatnonzero(own_keys <= limit)
        nearest[:] = within[np.argsort(own_keys[within], kind="stable")[:count]]
    return rows
