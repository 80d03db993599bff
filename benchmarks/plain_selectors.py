"""CARS and annealing as plain loops around another package's PLS, with the random draws that ours makes.

They are the benchmarks' peers and the tests' reference. Each returns the chosen bands and the path of errors.
"""

from collections.abc import Callable

import numpy as np

from analysis.spectra import Floats, Ints
from analysis.steps.anneal import Anneal
from analysis.steps.cars import Cars

# From x, y and a count: the coefficients and intercepts for 1 to that many components. It may change x and y.
Pls = Callable[[Floats, Floats, int], tuple[Floats, Floats]]


def _scorer(pls: Pls, x: Floats, y: Floats, folds: Ints, count: int) -> Callable[[Ints], float]:
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]

    def rmsecv(bands: Ints) -> float:
        columns = x[:, bands]
        squares = np.zeros(min(count, len(bands)))
        for learn, held in splits:
            coefficients, intercepts = pls(columns[learn], y[learn], len(squares))
            squares += ((columns[held] @ coefficients.T + intercepts - y[held, None]) ** 2).sum(axis=0)
        return float(np.sqrt(squares.min() / len(y)))

    return rmsecv


def plain_cars(pls: Pls, x: Floats, y: Floats, folds: Ints, step: Cars) -> tuple[Ints, Floats]:
    (rows, bands), random = x.shape, np.random.default_rng(0)
    subsets = [np.arange(bands)]
    for run in range(1, step.runs):
        subset, samples = subsets[-1], random.permutation(rows)[: round(step.sample_share * rows)]
        weights = np.abs(pls(x[:, subset][samples], y[samples], min(step.max_components, len(subset)))[0][-1])
        heaviest = np.argsort(-weights)
        weights[heaviest[round(bands * (2 / bands) ** (run / (step.runs - 1))) :]] = 0
        drawn = np.unique(np.searchsorted(weights.cumsum(), random.random(bands) * weights.sum(), "right"))
        subsets.append(subset[drawn if len(drawn) >= 2 else np.sort(heaviest[:2])])
    errors = np.array(list(map(_scorer(pls, x, y, folds, step.max_components), subsets)))
    return subsets[errors.argmin()], errors


def plain_anneal(pls: Pls, x: Floats, y: Floats, folds: Ints, step: Anneal) -> tuple[Ints, Floats]:
    rmsecv, random = _scorer(pls, x, y, folds, step.max_components), np.random.default_rng(0)
    size = step.bands
    order: Ints = random.permutation(x.shape[1])
    trials, swaps = (random.integers([0, size], [size, len(order)], (many, 2)) for many in (20, step.steps))

    def swapped(swap: Ints) -> Ints:
        changed = order.copy()
        changed[swap] = order[swap[::-1]]
        return changed

    errors, best = [rmsecv(order[:size])], order[:size]
    first_temperature = np.mean([abs(rmsecv(swapped(swap)[:size]) - errors[0]) for swap in trials]) / np.log(
        2
    )
    temperatures = first_temperature * np.geomspace(1, 1e-3, step.steps)
    for swap, temperature, draw in zip(swaps, temperatures, random.exponential(size=step.steps), strict=True):
        candidate = swapped(swap)
        error = rmsecv(candidate[:size])
        if error - errors[-1] < temperature * draw:
            order = candidate
            best = order[:size] if error < min(errors) else best
        errors.append(error if order is candidate else errors[-1])
    return np.sort(best), np.array(errors)
