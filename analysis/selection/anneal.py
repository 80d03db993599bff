"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) over subsets of a fixed size."""

from dataclasses import dataclass

import numpy as np

from analysis.progress import SILENT, Progress
from analysis.selection.subsets import MOST_STACKED_BANDS, SubsetScorer
from analysis.spectra import Floats, Ints

TRIAL_SWAPS = 20
LAST_TEMPERATURE_SHARE = 1e-3
MOST_STEPS_AHEAD = 8


@dataclass(frozen=True, eq=False)
class AnnealingPath:
    """The best subset seen, and the RMSECV of the current subset at the start and after each step."""

    bands: Ints
    errors: Floats


def anneal(
    x: Floats,
    y: Floats,
    folds: Ints,
    *,
    size: int,
    steps: int,
    count: int,
    seed: int,
    progress: Progress = SILENT,
) -> AnnealingPath:
    scorer = SubsetScorer(x, y, folds, count)
    random = np.random.default_rng(seed)
    # The chosen bands come first, so a step swaps a place before `size` with one after.
    order = random.permutation(x.shape[1])
    errors = [scorer.errors([order[:size]])[0]]
    if size >= len(order):
        return AnnealingPath(np.sort(order), np.array(errors))

    def draw_swaps(how_many: int) -> Ints:
        return random.integers([0, size], [size, len(order)], (how_many, 2))

    def errors_after(swaps: Ints) -> Floats:
        subsets = np.tile(order[:size], (len(swaps), 1))
        subsets[np.arange(len(swaps)), swaps[:, 0]] = order[swaps[:, 1]]
        return scorer.errors(list(subsets))

    typical_rise = np.abs(errors_after(draw_swaps(TRIAL_SWAPS)) - errors[0]).mean()
    temperatures = typical_rise / np.log(2) * np.geomspace(1, LAST_TEMPERATURE_SHARE, steps)
    swaps = draw_swaps(steps)
    # A rise d is accepted with probability exp(−d / T).
    allowed_rises = temperatures * random.exponential(size=steps)
    # Small subsets cost little more to score several at a time than singly.
    most_ahead = MOST_STEPS_AHEAD if size <= MOST_STACKED_BANDS and len(y) < 2000 else 1
    best, lowest, acceptance = order[:size].copy(), errors[0], 1.0
    while (step := len(errors) - 1) < steps:
        progress(step / steps)
        # Score the next steps as if all will be refused, and drop those after one that is accepted.
        ahead = int(min(1.5 / max(acceptance, 0.01), most_ahead))
        for error in errors_after(swaps[step : step + ahead]):
            accepted = error - errors[-1] < allowed_rises[step]
            errors.append(error if accepted else errors[-1])
            acceptance += 0.05 * (accepted - acceptance)
            if accepted:
                order[swaps[step]] = order[swaps[step, ::-1]]
                break
            step += 1
        if errors[-1] < lowest:
            best, lowest = order[:size].copy(), errors[-1]
    return AnnealingPath(np.sort(best), np.array(errors))
