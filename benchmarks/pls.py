"""Cross-validated PLS against ikpls, whose two algorithms and two ways to cross-validate are all tried."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from analysis.pls.validation import cross_validate_pls
from analysis.spectra import Floats, Ints
from benchmarks.harness import Result, race
from benchmarks.inputs import NOISE_ABSORBANCE, UNTUNED_SHAPES, soil_mixtures

IKPLS_MODULES = {"ikpls": "ikpls.numpy", "ikpls fast CV": "ikpls.fast_cross_validation.numpy"}


def ikpls_predictions(
    module: str, algorithm: int, x: Floats, y: Floats, folds: Ints, count: int, autoscale: bool
) -> Floats:
    peer = import_module(module).PLS(algorithm, scale_X=autoscale, scale_Y=False, ddof=1, copy=False)
    with redirect_stdout(io.StringIO()):
        found = peer.cross_validate(x, y, count, folds, lambda _, held: held[..., 0], n_jobs=1, verbose=0)
    predictions = np.empty((count, len(y)))
    for fold, held in found.items():
        predictions[:, folds == fold] = held
    return predictions


def ikpls_variants(x: Floats, *arguments: Any) -> dict[str, Callable[[], Floats]]:
    """An algorithm is left out only where the shape makes it several times slower than the other."""
    rows, bands = x.shape
    algorithms = [1] * (rows < 15 * bands) + [2] * (bands < 5 * rows)
    return {
        f"{name}, algorithm {algorithm}": partial(ikpls_predictions, module, algorithm, x, *arguments)
        for name, module in IKPLS_MODULES.items()
        for algorithm in algorithms
    }


def cross_validation(
    rows: int,
    bands: int,
    fold_count: int,
    count: int,
    target: float = 1,
    autoscale: bool = False,
    replicates: int = 1,
) -> Result:
    spectra, y = soil_mixtures(rows // replicates, bands)
    x, y = np.repeat(spectra.values, replicates, axis=0), np.repeat(y, replicates)
    if replicates > 1:
        x += np.random.default_rng(1).normal(0, NOISE_ABSORBANCE, x.shape)
    folds = np.arange(rows) // replicates % fold_count

    def agree(ours: Floats, theirs: Floats) -> bool:
        gaps = np.abs(ours - theirs).max(axis=1) / y.std()
        return bool(gaps[:20].max() < 1e-6 and gaps.max() < 1e-3)

    return race(
        lambda: cross_validate_pls(x, y, folds, count, autoscale),
        ikpls_variants(x, y, folds, count, autoscale),
        agree,
        target,
        f"{rows} x {bands}, {fold_count} folds, {count} components",
    )


CASES = {
    "pls-loo": partial(cross_validation, 145, 1860, 145, 50, target=25),
    "pls-cv": partial(cross_validation, 645, 700, 10, 20, target=3),
    "pls-library": partial(cross_validation, 19_000, 1000, 10, 30, target=2),
}
ON_REQUEST = {
    f"shape-pls-{rows}x{bands}{name}": partial(
        cross_validation, rows, bands, folds or rows, 20, autoscale=autoscale, replicates=replicates
    )
    for rows, bands in UNTUNED_SHAPES
    for name, folds, autoscale, replicates in [
        ("", 10, False, 1),
        ("-loo", 0, False, 1),
        ("-autoscaled", 10, True, 1),
        ("-autoscaled-loo", 0, True, 1),
        ("-replicates", 10, False, 5 if rows > 30 else 3),
    ]
}
