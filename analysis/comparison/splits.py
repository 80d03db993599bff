"""The samples that test the winner, and the random splits of the rest that all combinations share."""

from dataclasses import replace

import numpy as np

from analysis.errors import UserError
from analysis.recipe import Split
from analysis.spectra import Ints
from analysis.training import Training

SPLIT_COUNT = 4
CALIBRATION_SHARE = 0.7
TEST_SHARE = 0.2
FEWEST_SAMPLES = 10
FEWEST_GROUPS = 5
MOST_SAMPLES = 100_000
FEWEST_SAMPLES_FOR_TEST = 100
FEWEST_GROUPS_FOR_TEST = 10


def check_size(groups: Ints) -> None:
    if not FEWEST_SAMPLES <= len(groups) <= MOST_SAMPLES:
        raise UserError(
            f"A comparison takes {FEWEST_SAMPLES} to {MOST_SAMPLES:,} samples with a scan and a reference "
            f"value, and there are {len(groups):,}."
        )
    if (count := len(np.unique(groups))) < FEWEST_GROUPS:
        raise UserError(f"A comparison needs at least {FEWEST_GROUPS} groups, and there are {count}.")


def split_for_test(groups: Ints) -> Split:
    """A recipe's own kind of split, so that a saved row is tested on the same samples."""
    is_enough = len(groups) >= FEWEST_SAMPLES_FOR_TEST and len(np.unique(groups)) >= FEWEST_GROUPS_FOR_TEST
    return Split(method="random", test_fraction=TEST_SHARE) if is_enough else Split()


def draw_splits(rows: Ints, groups: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """Calibration and validation rows: whole groups at random, as near to 70/30 as their sizes allow."""
    generator = np.random.default_rng(seed)
    _, group_of_row, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    splits = []
    for _ in range(SPLIT_COUNT):
        order = generator.permutation(len(sizes))
        misses = np.abs(sizes[order].cumsum() - round(CALIBRATION_SHARE * len(rows)))
        calibrates = np.isin(group_of_row, order[: np.clip(misses.argmin() + 1, 2, len(sizes) - 1)])
        splits.append((rows[calibrates], rows[~calibrates]))
    return splits


def inner_fold_count(sample_count: int) -> int:
    return max(3, min(10, sample_count // 3))


def calibration_set(training: Training, rows: Ints) -> Training:
    return replace(training.rows(rows), fold_count=inner_fold_count(len(rows)))
