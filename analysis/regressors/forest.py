"""Random forest (Breiman 2001) with R's defaults. scikit-learn grows the trees; arrays predict."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from analysis.progress import Progress
from analysis.regressors import Fit, Predictor, Regressor
from analysis.scaling import binary_scale
from analysis.spectra import Floats, Ints, Mask, Spectra
from analysis.training import Training

CELLS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Trees(Predictor, kind="trees"):
    """The nodes of all trees, depth first: a node's lower child follows it. A leaf has band -1."""

    roots: Ints
    bands: Ints
    numbers: Floats  # A branch's threshold, or a leaf's prediction.
    upper_children: Ints

    def predict(self, spectra: Spectra) -> Floats:
        blocks = np.array_split(spectra.values, 1 + len(spectra) * len(self.roots) // CELLS_AT_ONCE)
        return np.concatenate([self.votes(block).mean(axis=1) for block in blocks])

    def votes(self, values: Floats) -> Floats:
        """Each tree's prediction for each row. All trees descend together, a level at a time."""
        values = values.astype(np.float32)  # As the trees saw them.
        nodes = np.tile(self.roots, len(values))
        moving = np.flatnonzero(self.bands[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            is_upper = values[moving // len(self.roots), self.bands[at]] > self.numbers[at]
            nodes[moving] = at = np.where(is_upper, self.upper_children[at], at + 1)
            moving = moving[self.bands[at] >= 0]
        return self.numbers[nodes].reshape(len(values), len(self.roots))


def flatten(tree: Any, node_size: int, band_scale: Floats) -> tuple[Ints, Floats, Ints]:
    """A scikit-learn tree's bands, numbers and upper children, cut back to R's node size.

    R counts a sample as often as it was drawn. scikit-learn's own limit counts it once, and stops too soon.
    """
    splits = (tree.children_left >= 0) & (tree.weighted_n_node_samples > node_size)
    kept = np.zeros(tree.node_count, dtype=bool)
    kept[0] = kept[tree.children_left[splits]] = kept[tree.children_right[splits]] = True
    bands = np.where(splits, tree.feature, -1)
    numbers = np.where(splits, tree.threshold / band_scale[bands], tree.value[:, 0, 0])
    return bands[kept], numbers[kept], (np.cumsum(kept) - 1)[tree.children_right][kept]


class Forest(Regressor, kind="forest"):
    """The mean of many regression trees, each grown on a random draw of the samples."""

    title: ClassVar[str] = "Random forest"
    scores_itself: ClassVar[bool] = True

    trees: int = Field(500, ge=25, le=5000, title="Trees", description="More are steadier, and slower.")
    band_share: float = Field(
        1 / 3, gt=0, le=1, title="Bands tried (fraction)", description="The share tried at each branch."
    )
    node_size: int = Field(
        5, ge=1, title="Node size (samples)", description="A node this small is not divided further."
    )

    def fit(self, training: Training, progress: Progress) -> Fit:
        from sklearn.tree import DecisionTreeRegressor

        # scikit-learn takes values within 1e-7 of each other as equal, which would blur a second derivative.
        band_scale = binary_scale(training.spectra.values)
        scaled = np.asfortranarray(training.spectra.values * band_scale, dtype=np.float32)
        y_scale = binary_scale(training.y)
        tried = max(1, int(self.band_share * scaled.shape[1] + 1e-9))
        generator = np.random.RandomState(training.seed % 2**32)
        grower = DecisionTreeRegressor(max_features=tried, random_state=generator)
        groups, group_of_row = np.unique(training.groups, return_inverse=True)

        parts = []
        for number in range(self.trees):
            progress(number / self.trees)
            # Whole groups are drawn, so a sample that is out of the bag is a stranger to the tree.
            drawn = generator.randint(len(groups), size=len(groups))
            weights = np.bincount(drawn, minlength=len(groups))[group_of_row].astype(float)
            tree = grower.fit(scaled, training.y * y_scale, weights, check_input=False).tree_
            bands, numbers, upper_children = flatten(tree, self.node_size, band_scale)
            numbers[bands < 0] /= y_scale
            parts.append((bands, numbers, upper_children, weights == 0))

        all_bands, all_numbers, all_children, out_of_bag = zip(*parts, strict=True)
        sizes = [len(bands) for bands in all_bands]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate(all_children) + np.repeat(roots, sizes)
        forest = Trees(
            roots,
            np.concatenate(all_bands).astype(np.int32),
            np.concatenate(all_numbers),
            children.astype(np.int32),
        )
        fitted, held_out = _training_predictions(
            forest, training.spectra.values, np.array(out_of_bag).T, progress
        )
        summary = f"Random forest, {self.trees} trees, {tried} bands tried at each branch"
        return Fit(forest, summary, held_out=held_out, fitted=fitted)


def _training_predictions(
    forest: Trees, values: Floats, out_of_bag: Mask, progress: Progress
) -> tuple[Floats, Floats]:
    """By all trees, and by those that did not draw the sample (NaN if all did)."""
    fitted, held_out = np.empty(len(values)), np.full(len(values), np.nan)
    for rows in np.array_split(np.arange(len(values)), 1 + out_of_bag.size // CELLS_AT_ONCE):
        progress(1)
        votes, counts = forest.votes(values[rows]), out_of_bag[rows].sum(axis=1)
        fitted[rows] = votes.mean(axis=1)
        held_out[rows] = (votes * out_of_bag[rows]).sum(axis=1) / np.where(counts, counts, np.nan)
    return fitted, held_out
