"""The band selectors and the splits. The peer of CARS and annealing is a plain loop on ikpls."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from analysis.pls.fit import centred
from analysis.progress import SILENT
from analysis.selection.spa import chains
from analysis.spectra import Floats, Ints
from analysis.splits import kennard_stone, spxy
from analysis.steps.anneal import Anneal
from analysis.steps.cars import Cars
from analysis.training import Training
from benchmarks.harness import Result, Timed, best_time, race
from benchmarks.inputs import UNTUNED_SHAPES, soil_mixtures
from benchmarks.plain_selectors import plain_anneal, plain_cars

SPA_STARTS_TIMED = 60


def _ikpls_model(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats]:
    from ikpls.numpy import PLS

    algorithm = 2 if len(x) > 2 * x.shape[1] else 1
    peer = PLS(algorithm, scale_X=False, scale_Y=False, copy=False).fit(x, y, count)
    coefficients = peer.B[..., 0]
    return coefficients, peer.Y_mean[0, 0] - coefficients @ peer.X_mean[0]


def selector(
    step: Cars | Anneal, plain: Callable[..., tuple[Ints, Floats]], rows: int, bands: int, target: float = 1
) -> Result:
    spectra, y = soil_mixtures(rows, bands)
    training = Training(spectra, y, np.arange(rows))

    def ours() -> tuple[Ints, Floats]:
        selection = step.fit(training, SILENT)
        return selection.bands, selection.path[0].series[0].y

    return race(
        ours,
        {"a loop on ikpls": lambda: plain(_ikpls_model, spectra.values, y, training.folds(), step)},
        lambda a, b: np.array_equal(a[0], b[0]) and np.abs(a[1] - b[1]).max() < 1e-6 * y.std(),
        target,
        f"{rows} x {bands}",
    )


def spa_chains(rows: int, bands: int, target: float = 1) -> Result:
    x, length = soil_mixtures(rows, bands)[0].values, min(30, rows - 1)
    starts = np.linspace(0, bands - 1, SPA_STARTS_TIMED).astype(int)
    columns = np.asfortranarray(x - x.mean(axis=0))
    norms = np.linalg.norm(columns, axis=0)

    def pivoted_qr(start: int) -> Ints:
        boosted = columns.copy(order="F")
        boosted[:, start] *= 2 * norms.max() / norms[start]
        return scipy.linalg.qr(boosted, overwrite_a=True, mode="raw", pivoting=True, check_finite=False)[2][
            :length
        ]

    def peer() -> Timed:
        run, scale = best_time(lambda: [pivoted_qr(start) for start in starts]), bands / len(starts)
        return Timed(run.answer, run.seconds * scale, run.cpu_seconds and run.cpu_seconds * scale)

    return race(
        lambda: np.concatenate([chain for chain, _ in chains(centred(x)[0], length)]),
        {"SciPy's pivoted QR": peer},
        lambda ours, theirs: np.array_equal(ours[starts], theirs),
        target,
        f"{rows} x {bands}, chains of {length}; the peer's time is scaled from {len(starts)} starts",
    )


def split(rows: int, bands: int, with_y: bool = True, target: float = 1) -> Result:
    """The kennard-stone package is no peer: it autoscales and starts elsewhere, so its subsets differ."""
    spectra, y = soil_mixtures(rows, bands)
    x, count = spectra.values, round(0.7 * rows)

    def astartes() -> Ints:
        from astartes.samplers import SPXY, KennardStone

        return (SPXY if with_y else KennardStone)(x, y, None, {}).get_sample_idxs(count)

    return race(
        lambda: spxy(x, y, count) if with_y else kennard_stone(x, count),
        {"astartes": astartes},
        lambda ours, theirs: set(ours) == set(theirs),
        target,
        f"{rows} x {bands}, choosing {count}",
    )


_cars, _anneal = partial(selector, Cars(), plain_cars), partial(selector, Anneal(), plain_anneal)
CASES = {
    "cars": partial(_cars, 145, 1860, target=5),
    "anneal": partial(_anneal, 145, 1860, target=10),
    "spa": partial(spa_chains, 145, 1860, target=20),
    "spxy": partial(split, 5000, 700, target=12),
}
_KINDS: dict[str, Callable[[int, int], Result]] = {
    "cars": _cars,
    "anneal": _anneal,
    "spa": spa_chains,
    "spxy": split,
    "kennard-stone": partial(split, with_y=False),
}
ON_REQUEST = {
    f"shape-{name}-{rows}x{bands}": partial(run, rows, bands)
    for name, run in _KINDS.items()
    for rows, bands in UNTUNED_SHAPES
}
