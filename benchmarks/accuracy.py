"""Errors, intervals and verdicts on real soils, beside those of other methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.calibration import calibrate
from analysis.charts import Table
from analysis.dataset import Dataset
from analysis.domain import Verdict
from analysis.pipeline import fit_pipeline
from analysis.progress import SILENT
from analysis.recipe import Recipe, Split
from analysis.spectra import Axis, AxisUnit, Floats, Mask, Quantity, Spectra
from benchmarks.inputs import data_folder
from cli.terminal import note, print_table
from projects.recipes import load_recipe

PEERS = {"plsr": "PLSR", "cubist": "Cubist", "resemble_local": "LOCAL", "resemble_gpr": "GPR"}
RESAMPLES = 2000
SMALL_SIZES = (80, 110, 150)
# Properties outside the ten tasks.
OTHER_TASKS = [("geeves_visnir", "sand"), ("geeves_visnir", "silt"), ("kssl_mir_potassium", "CEC")]
YAMSYS_PROPERTIES = (
    "S",
    "ex_Mg",
    "ex_Mn",
    "Si_tot",
    "Al_tot",
    "Ca_tot",
    "Mn_tot",
    "Cu_tot",
    "Zn_DTPA",
    "sand",
)


def _folder() -> Path:
    if not (folder := data_folder()):
        raise SystemExit("This needs real spectra. Set LOAMLIGHT_TEST_DATA to the folder that holds data/.")
    return folder


@cache
def _csv(name: str) -> pd.DataFrame:
    return pd.read_csv(_folder() / name, dtype={"sample_id": str})


def soils(name: str, property_name: str, **where: str) -> Dataset:
    """A file's samples as they come, with nothing done but to average replicates."""
    table = _csv(f"{name}.csv.gz").dropna(subset=property_name)
    for field, value in where.items():
        table = table[table[field] == value]
    bands = [column for column in table if column.replace(".", "").isdigit()]
    means = table[["sample_id", "train", property_name, *bands]].groupby("sample_id").mean()
    axis = Axis(np.array(bands, dtype=float), AxisUnit.WAVENUMBER if "_mir" in name else AxisUnit.NM)
    quantity = Quantity.REFLECTANCE if name == "geeves_visnir" else Quantity.ABSORBANCE
    return Dataset(
        Spectra(means[bands].to_numpy(), axis, quantity),
        means[property_name].to_numpy(),
        tuple(means.index),
        property_name,
        fields={"train": tuple(f"{mark:.0f}" for mark in means["train"])},
    )


@dataclass(frozen=True)
class Outcome:
    """An entry for each test sample."""

    sample_ids: list[str]
    errors: Floats
    widths: Floats
    is_covered: Mask
    is_unusual: Mask
    is_ok: Mask


def outcome(recipe: Recipe, dataset: Dataset) -> Outcome:
    model = calibrate(recipe.changed(split=Split(method="field", field="train")), dataset)
    found = model.evaluation
    predictions, y = model.predict(dataset.spectra.rows(found.is_test)), dataset.y[found.is_test]
    values, lower, upper = np.array([(p.value, p.lower, p.upper) for p in predictions]).T
    novelty = np.maximum(found.t2_ratio, found.q_ratio)[found.is_test]
    return Outcome(
        np.array(dataset.sample_ids)[found.is_test].tolist(),
        values - y,
        upper - lower,
        (lower <= y) & (y <= upper),
        novelty >= np.quantile(novelty, 0.8),
        np.array([prediction.verdict is Verdict.OK for prediction in predictions]),
    )


def _rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _geometric_mean(ratios: Floats | Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))


def resampled_rmse(files: list[str], outcomes: list[Outcome]) -> Floats:
    """The geometric mean RMSE of each bootstrap draw. Tasks on the same soils share their draws."""
    random, logs = np.random.default_rng(0), []
    for name in dict.fromkeys(files):
        own = [found for file, found in zip(files, outcomes, strict=True) if file == name]
        ids = np.unique(np.concatenate([found.sample_ids for found in own]))
        counts = random.multinomial(len(ids), np.full(len(ids), 1 / len(ids)), RESAMPLES)
        for found in own:
            weights = counts[:, np.searchsorted(ids, found.sample_ids)]
            logs.append(np.log(weights @ found.errors**2 / weights.sum(axis=1)) / 2)
    return np.exp(np.mean(logs, axis=0))


def _span(draws: Floats) -> str:
    return "95 % bootstrap interval {:.2f} to {:.2f}".format(*np.quantile(draws, [0.025, 0.975]))


def _coverage(outcomes: list[Outcome]) -> tuple[float, ...]:
    covered, unusual, ok = (
        np.concatenate([getattr(found, name) for found in outcomes])
        for name in ("is_covered", "is_unusual", "is_ok")
    )
    return tuple(round(100 * float(share.mean()), 1) for share in (covered, covered[unusual], ok))


def accuracy() -> None:
    peers = _csv("peer_rmse.csv")
    tasks = list(zip(peers["data"], peers["property"], strict=True))
    names = [" ".join(task) for task in tasks]
    outcomes: dict[str, list[Outcome]] = {"auto": [], "plsr": [], "local": []}
    for name, task in zip(names, tasks, strict=True):
        note(f"Calibrating {name}")
        for recipe, found in outcomes.items():
            found.append(outcome(load_recipe(recipe), soils(*task)))
    auto, files = outcomes["auto"], list(peers["data"])
    rmse = np.column_stack([peers[list(PEERS)], [_rmse(found.errors) for found in auto]])
    ratios = rmse / rmse[:, :1]
    means = [round(_geometric_mean(column), 3) for column in ratios.T]
    rows: list[tuple] = [
        (name, len(found.errors), *errors.tolist(), round(float(ratio), 3), _coverage([found])[0])
        for name, found, errors, ratio in zip(names, auto, rmse, ratios[:, -1], strict=True)
    ]
    rows.append(("Ratio to PLSR", sum(row[1] for row in rows), *means, means[-1], _coverage(auto)[0]))
    draws = resampled_rmse(files, auto)
    paired = _geometric_mean(
        [_rmse(a.errors) / _rmse(b.errors) for a, b in zip(auto, outcomes["plsr"], strict=True)]
    )
    paired_draws = draws / resampled_rmse(files, outcomes["plsr"])
    caption = (
        f"Geometric mean ratio of auto to tuned PLSR: {means[-1]:.3f} (target 0.70; "
        f"{_span(draws / _geometric_mean(rmse[:, 0]))}, with the peers' errors held fixed).\n"
        f"To the recipe plsr, on the same draws: {paired:.3f} ({_span(paired_draws)}).\n"
    )
    print_table(
        Table(
            "Test RMSE", ("task", "n", *PEERS.values(), "auto", "ratio", "coverage %"), tuple(rows), caption
        )
    )
    widths = [(float(found.widths.mean()), float(found.widths[found.is_unusual].mean())) for found in auto]
    rows = [(name, *w, *_coverage([found])) for name, w, found in zip(names, widths, auto, strict=True)]
    rows += [(f"Pooled, {recipe}", None, None, *_coverage(found)) for recipe, found in outcomes.items()]
    print_table(
        Table(
            "90 % intervals and verdicts",
            ("task", "width", "unusual width", "coverage %", "unusual coverage %", "ok %"),
            tuple(rows),
            "Unusual is the fifth of each task's test spectra that lies furthest from the calibration.",
        )
    )


def _small_recipes(dataset: Dataset) -> dict[str, Recipe]:
    """The peers get their customary help: the noisy ends are cut, and Cubist's bands are thinned."""
    is_visible = dataset.spectra.axis.unit is AxisUnit.NM and dataset.spectra.axis.low < 400
    cut = ({"kind": "range", "low": 400, "high": 2450},) * is_visible
    thinned = {"kind": "block_means"}
    cubist = {
        "steps": (*cut, {"kind": "absorbance"}, {"kind": "savgol", "derivative": 1}, thinned),
        "regressor": {"kind": "cubist", "committees": 20},
    }
    plsr, local = (
        recipe.changed(steps=(*cut, *recipe.steps)) for recipe in map(load_recipe, ("plsr", "local"))
    )
    return {"PLSR": plsr, "Cubist": Recipe.parse(cubist), "LOCAL": local, "auto": load_recipe("auto")}


def _small_rmse(dataset: Dataset, splits: list[tuple[Mask, Mask]]) -> list[float]:
    found = []
    for recipe in _small_recipes(dataset).values():
        errors = []
        for calibrating, test in splits:
            training = dataset.training(recipe).rows(calibrating)
            pipeline, _ = fit_pipeline(recipe, training, SILENT, scored=False)
            errors.append(pipeline.predict(dataset.spectra.rows(test)) - dataset.y[test])
        found.append(_rmse(np.concatenate(errors)))
    return found


def small_sets() -> None:
    peers = _csv("peer_rmse.csv").query("n_train > 150")
    random = np.random.default_rng(1)
    rmse: dict[str, list[list[float]]] = {}
    for task in [*zip(peers["data"], peers["property"], strict=True), *OTHER_TASKS]:
        note(f"Calibrating on parts of {' '.join(task)}")
        dataset = soils(*task)
        is_train, order = np.array(dataset.column("train")) == "1", np.arange(len(dataset))
        for size in SMALL_SIZES:
            split = np.isin(order, random.choice(order[is_train], size, replace=False)), ~is_train
            rmse.setdefault(f"{size} samples", []).append(_small_rmse(dataset, [split]))
    for property_name in YAMSYS_PROPERTIES:
        note(f"Cross-validating yamsys_mir {property_name}")
        dataset = soils("yamsys_mir", property_name)
        folds = random.permutation(len(dataset)) % 5
        splits = [(folds != fold, folds == fold) for fold in range(5)]
        rmse.setdefault("yamsys_mir", []).append(_small_rmse(dataset, splits))
    rmse["All"] = [task for tasks in rmse.values() for task in tasks]
    rows: list[tuple] = []
    for name, tasks in rmse.items():
        errors = np.array(tasks)
        ratios = [round(_geometric_mean(column / errors[:, 0]), 3) for column in errors.T[1:]]
        rows.append((name, len(errors), *ratios, *(errors[:, 3:] < errors[:, 1:3]).sum(axis=0).tolist()))
    headers = ("set", "tasks", "Cubist", "LOCAL", "auto", "auto beats Cubist", "auto beats LOCAL")
    print_table(Table("RMSE over the recipe plsr's, on small calibrations", headers, tuple(rows)))


ON_REQUEST = {"accuracy": accuracy, "accuracy-small": small_sets}
