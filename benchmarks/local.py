"""Memory-based learning against R's resemble, which is used if the Rscript on the PATH has it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from analysis.calibration import calibrate
from analysis.dataset import Dataset
from analysis.local.predictor import LocalPredictor
from analysis.regressors.local import Local
from analysis.spectra import Axis, Floats, Mask, Quantity, Spectra
from analysis.steps.savgol import SavitzkyGolay
from analysis.steps.snv import Snv
from analysis.training import Training
from benchmarks.harness import PeerMissing, Result, Timed, best_time, race
from benchmarks.inputs import data_folder, soil_mixtures
from projects.recipes import load_recipe

NOT_INSTALLED = 3
RESEMBLE = f"""
if (!requireNamespace("resemble", quietly = TRUE)) quit(status = {NOT_INSTALLED})
given <- commandArgs(trailingOnly = TRUE)
validation <- given[1]
bands <- as.integer(given[2])
read <- function(name) readBin(name, "double", file.size(name) / 8)
rows <- function(name) matrix(read(name), ncol = bands, byrow = TRUE, dimnames = list(NULL, seq_len(bands)))
library <- rows("library")
unknowns <- rows("unknowns")
y <- read("y")
RhpcBLASctl::blas_set_num_threads(1)
RhpcBLASctl::omp_set_num_threads(1)
time <- system.time(found <- resemble::mbl(
  library, y, unknowns,
  neighbors = resemble::neighbors_k(as.integer(given[-(1:2)])),
  diss_method = resemble::diss_correlation(center = FALSE),
  fit_method = resemble::fit_wapls(3, 15, method = "mpls"),
  control = resemble::mbl_control(validation_type = validation, allow_parallel = FALSE),
  verbose = FALSE
))
columns <- if (validation == "NNv") c("pred", "y_nearest_pred") else "pred"
answers <- lapply(columns, function(name) lapply(found$results, function(size) size[[name]]))
writeBin(c(time[["elapsed"]], time[["user.self"]] + time[["sys.self"]], unlist(answers)), "answers")
"""


def resemble(training: Training, unknowns: Spectra, sizes: tuple[int, ...], validate: bool) -> Timed:
    """The time is R's own, without starting it or reading the input."""
    if not (rscript := shutil.which("Rscript")):
        raise PeerMissing
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {"library": training.spectra.values, "y": training.y, "unknowns": unknowns.values}
        for file, values in inputs.items():
            values.tofile(folder / file)
        (folder / "run.R").write_text(RESEMBLE)
        arguments = ["NNv" if validate else "none", len(unknowns.axis), *sizes]
        done = subprocess.run([rscript, "run.R", *map(str, arguments)], cwd=folder)
        if done.returncode == NOT_INSTALLED:
            raise PeerMissing
        done.check_returncode()
        numbers = np.fromfile(folder / "answers")
    return Timed(numbers[2:].reshape(-1, len(sizes), len(unknowns)).mT, *numbers[:2].tolist())


def against_resemble(training: Training, unknowns: Spectra, sizes: tuple[int, ...], validate: bool) -> Result:
    def ours() -> Floats:
        # resemble would centre on library and unknowns together, so neither side centres.
        options = Local.parse({"sizes": sizes, "centre": False})
        found = LocalPredictor.of(options, training).outcomes(
            unknowns, options.reaches(), validate_nearest=validate
        )
        return np.stack([found.predictions, found.nearest_predictions][: 1 + validate])

    return race(
        ours,
        {"resemble": lambda: resemble(training, unknowns, sizes, validate)},
        lambda our, their: bool(np.abs(our - their).max() < 1e-6 * training.y.std()),
        10,
        f"{len(training)} x {len(unknowns.axis)}, {len(unknowns)} unknowns, "
        f"neighbours {', '.join(map(str, sizes))}" + ", nearest-neighbour validation" * validate,
    )


def treated(spectra: Spectra) -> Spectra:
    return SavitzkyGolay(window=9, derivative=1).apply(Snv().apply(spectra))


def divided(spectra: Spectra, y: Floats, in_library: Mask) -> tuple[Training, Spectra]:
    library = Training(spectra.rows(in_library), y[in_library], np.arange(in_library.sum()))
    return library, spectra.rows(~in_library)


def nirsoil() -> Result:
    if folder := data_folder():
        import pandas as pd

        table = pd.read_csv(folder / "nirsoil.csv.gz").dropna(subset="Nt")
        axis = Axis(np.arange(1100.0, 2500, 2))
        spectra = Spectra(table.iloc[:, -len(axis) :].to_numpy().copy(), axis, Quantity.ABSORBANCE)
        y, in_library = table["Nt"].to_numpy(), table["train"].to_numpy() == 1
    else:
        (spectra, y), in_library = soil_mixtures(645, 700), np.arange(645) < 485
    return against_resemble(*divided(treated(spectra), y, in_library), (40, 60, 80, 100, 120, 140), True)


def large_library() -> Result:
    return against_resemble(*divided(*soil_mixtures(19_200, 700), np.arange(19_200) < 19_000), (100,), False)


def live() -> Result:
    """A whole model's answer for one spectrum: pre-treatment, search, fit, interval and verdict."""
    spectra, y = soil_mixtures(19_001, 2151)
    library = Dataset(spectra.rows(slice(-1)), y[:-1], tuple(map(str, range(19_000))))
    # The largest of the recipe's sizes, and fewer folds, which only shorten the wait for the model.
    recipe = load_recipe("local")
    model = calibrate(recipe.changed(regressor=recipe.regressor.changed(sizes=(140,)), folds=2), library)
    run = best_time(lambda: model.predict(spectra.rows([-1])))
    return Result(run.seconds, "", None, run.cpu_seconds, note="19000 x 2151; the target is under 0.05 s")


CASES = {"local": nirsoil, "local-library": large_library, "local-live": live}
