"""Samples ready to calibrate on, and their division into calibration and test sets."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.splits import kennard_stone, spxy
from analysis.training import Training

if TYPE_CHECKING:  # Recipes load every step and regressor, which the window can start without.
    from analysis.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each sample, its replicates averaged."""

    spectra: Spectra
    y: Floats
    sample_ids: tuple[str, ...]
    property: str = "y"
    unit: str = ""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # What all the scans have in common, such as {"state": "air_dry"}.
    conditions: dict[str, str] = field(default_factory=dict)
    # How many of the last rows come from a library. They only ever calibrate.
    library_count: int = 0
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    def column(self, name: str) -> tuple[str, ...]:
        for known, values in self.fields.items():
            if known.casefold() == name.casefold():
                return values
        raise UserError(
            f"No sample has the field {name!r}. The fields are: {', '.join(self.fields) or 'none'}."
        )

    def groups(self, name: str) -> Ints:
        """A number for each value of a field. A sample with no value is a group of its own."""
        if not name:
            return np.arange(len(self))
        numbers: dict[str | int, int] = {}
        values = (value.strip().casefold() or row for row, value in enumerate(self.column(name)))
        return np.array([numbers.setdefault(value, len(numbers)) for value in values])

    def training(self, recipe: "Recipe") -> Training:
        ids = np.array(self.sample_ids)
        return Training(self.spectra, self.y, self.groups(recipe.group_by), recipe.folds, recipe.seed, ids)


def split(
    dataset: Dataset, recipe: "Recipe", treated: Spectra, progress: Progress = SILENT
) -> tuple[Mask, Mask]:
    """Which samples calibrate and which test. Distances are measured between the `treated` spectra."""
    own = np.arange(len(dataset)) < len(dataset) - dataset.library_count
    groups = dataset.groups(recipe.group_by)
    if recipe.split.method == "none":
        return np.ones_like(own), np.zeros_like(own)
    if recipe.split.method == "field":
        return _split_by_field(dataset, recipe, own, groups)
    names, group_of_row = np.unique(groups[own], return_inverse=True)
    if len(names) < 3:
        raise UserError(f"A test set needs at least three samples or groups, and there are {len(names)}.")
    count = min(max(round(len(names) * (1 - recipe.split.test_fraction)), 2), len(names) - 1)
    if recipe.split.method == "random":
        chosen: Ints = np.random.default_rng([recipe.seed, 1]).permutation(len(names))[:count]
    else:
        x, y = (group_means(values[own], group_of_row) for values in (treated.values, dataset.y))
        is_spxy = recipe.split.method == "spxy"
        chosen = spxy(x, y, count, progress) if is_spxy else kennard_stone(x, count, progress)
    test = own & ~np.isin(groups, names[chosen])
    return ~np.isin(groups, groups[test]), test


def _split_by_field(dataset: Dataset, recipe: "Recipe", own: Mask, groups: Ints) -> tuple[Mask, Mask]:
    if not (name := recipe.split.field):
        raise UserError("A split by field needs the field's name.")
    marks = np.array([value.strip().casefold() for value in dataset.column(name)])
    calibrating, test = (
        np.isin(marks, ["1", "1.0", "true"]) | ~own,
        np.isin(marks, ["0", "0.0", "false"]) & own,
    )
    if len(strays := marks[~calibrating & ~test & (marks != "")]):
        raise UserError(
            f"To split by {name!r}, it must be 1 (calibrate) or 0 (test), but has {str(strays[0])!r}."
        )
    if (straddling := test & np.isin(groups, groups[calibrating])).any():
        group = dataset.column(recipe.group_by)[straddling.argmax()]
        raise UserError(f"The field {name!r} puts {recipe.group_by} {group!r} on both sides of the split.")
    return calibrating, test


def group_means(values: Floats, group_of_row: Ints) -> Floats:
    """The mean row of each group. Groups are numbered from 0, with none left out."""
    if (np.diff(group_of_row) == 1).all():
        return values
    order, counts = np.argsort(group_of_row, kind="stable"), np.bincount(group_of_row)
    sums = np.add.reduceat(values[order], counts.cumsum() - counts, dtype=np.float64)
    return (sums.T / counts).T
