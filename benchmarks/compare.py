"""The 26 x 5 comparison against R's packages, as MLSP calls them, through the Rscript on the PATH."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from analysis.comparison.leaderboard import Ranking, Row
from analysis.comparison.pools import Cores
from analysis.comparison.pretreatments import PRETREATMENTS, pretreated
from analysis.comparison.runner import Comparison, Plan
from analysis.comparison.splits import SPLIT_COUNT, calibration_set
from analysis.dataset import Dataset
from analysis.progress import SILENT
from analysis.spectra import Axis, Floats, Quantity, Spectra
from analysis.training import Training
from benchmarks.harness import AnswersDiffer, PeerMissing, Result
from benchmarks.inputs import soil_mixtures

PEER = "R: pls, glmnet, randomForest, Cubist"
SAMPLE_COUNT = 645
STAND_INS = ("log1_R", "sg.q.11.1")
MODELS = ("pcr", "plsr", "lasso", "forest", "cubist")
# Predictions agree within this share of the response's SD.
EXACT = {"pcr": 1e-6, "plsr": 1e-6, "cubist": 1e-3}
# glmnet stops short of the optimum, and the forests draw differently, so their RMSE agrees within this share.
CLOSE = 0.1
MISSING = 3

ONE_CELL = f"""
for (name in c("pls", "glmnet", "randomForest", "Cubist"))
  if (!suppressMessages(require(name, character.only = TRUE, quietly = TRUE))) quit(status = {MISSING})
table <- as.matrix(read.csv("cell.csv", header = FALSE))
fits <- table[, 1] > 0
fold <- table[fits, 1]; y <- table[fits, 2]; x <- table[fits, -(1:2)]; new <- table[!fits, -(1:2)]
segments <- split(seq_along(y), fold)
latent <- function(method) {{
  model <- method(y ~ x, ncomp = 20, scale = TRUE, validation = "CV", segments = segments)
  drop(predict(model, new, ncomp = max(1, selectNcomp(model, method = "onesigma"))))
}}
set.seed(1)
start <- proc.time()
predictions <- cbind(
  latent(pcr), latent(plsr),
  predict(cv.glmnet(x, y, foldid = fold, keep = TRUE), new, s = "lambda.min"),
  predict(randomForest(x, y, ntree = 500), new),
  predict(cubist(x, y), new))
for (held in segments) predict(cubist(x[-held, ], y[-held]), x[held, ])
spent <- proc.time() - start
write.table(predictions, "predictions.txt", row.names = FALSE, col.names = FALSE)
cat(spent[["elapsed"]], spent[["user.self"]] + spent[["sys.self"]])
"""


def _in_r(calibration: Training, validation: Training) -> tuple[Floats, list[float]]:
    """A row of predictions for each of `MODELS`, and the seconds of waiting and of CPU."""
    program = shutil.which("Rscript")
    if not program:
        raise PeerMissing
    cell = [
        np.column_stack([folds, part.y, part.spectra.values])
        for part, folds in ((calibration, calibration.folds() + 1), (validation, np.zeros(len(validation))))
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "cell.csv", np.vstack(cell), delimiter=",")
        (folder / "cell.R").write_text(ONE_CELL)
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        done = subprocess.run([program, "cell.R"], cwd=folder, env=environment, stdout=subprocess.PIPE)
        if done.returncode == MISSING:
            raise PeerMissing
        done.check_returncode()
        return np.loadtxt(folder / "predictions.txt").T, [float(text) for text in done.stdout.split()]


def _checked_cell(comparison: Comparison, rows: dict[str, Row]) -> list[float]:
    """R's seconds for the first split of one pre-treatment, whose `rows` are by model."""
    training = comparison.training
    training = training.with_spectra(pretreated(training.spectra, rows["plsr"].candidate.steps, SILENT))
    fit_rows, score_rows = comparison.splits[0]
    calibration, validation = calibration_set(training, fit_rows), training.rows(score_rows)
    predictions, seconds = _in_r(calibration, validation)
    for model, theirs in zip(MODELS, predictions, strict=True):
        candidate = rows[model].candidate
        if model in EXACT:
            ours = candidate.regressor.fit(calibration, SILENT).predictor.predict(validation.spectra)
            gap, limit = np.abs(ours - theirs).max() / training.y.std(), EXACT[model]
        else:
            their_rmse = np.sqrt(np.mean((theirs - validation.y) ** 2))
            gap, limit = abs(rows[model].spread("rmse")[0] / their_rmse - 1), CLOSE
        if gap > limit:
            raise AnswersDiffer(f"{candidate.name} differs from R's by {gap:.2g}")
    return seconds


def _cpu_seconds() -> float:
    """With that of finished workers, which Windows does not count."""
    return sum(os.times()[:4])


def compare(pretreatments: tuple[str, ...]) -> Result:
    mixtures, y = soil_mixtures(SAMPLE_COUNT, 2151)
    spectra = Spectra(10**-mixtures.values, Axis(np.arange(350.0, 2501)), Quantity.REFLECTANCE)
    dataset = Dataset(spectra, y.round(3), tuple(map(str, range(SAMPLE_COUNT))))
    scale = len(PRETREATMENTS) / len(pretreatments)

    start_s, start_cpu_s = time.perf_counter(), _cpu_seconds()
    comparison = Comparison(dataset, Plan(pretreatments=pretreatments, keeps_test_set=False))
    with closing(Cores()) as pool:
        leaderboard = comparison.run(Ranking(top=10 if scale == 1 else 1), pool, {}, SILENT)
        if scale > 1:
            # At worst, 10 of Cubist's 26 rows are in the top ten and need their folds. Here 1 of 2 gets them.
            models = [row.candidate.model for row in leaderboard.ranked(Ranking())]
            leaderboard = comparison.run(Ranking(top=models.index("cubist") + 1), pool, {}, SILENT)
    ours_s, ours_cpu_s = time.perf_counter() - start_s, _cpu_seconds() - start_cpu_s
    if failed := [row for row in leaderboard.rows if row.failure]:
        raise AnswersDiffer(f"{failed[0].candidate.name} failed: {failed[0].failure}")

    cell_count = len(PRETREATMENTS) * SPLIT_COUNT
    note = (
        f"{len(pretreatments) * SPLIT_COUNT} of our cells ({pool.size} cores) and {len(STAND_INS)} of R's "
        f"(one core) stand for all {cell_count}"
    )
    try:
        rows: dict[str, dict[str, Row]] = {name: {} for name in STAND_INS}
        for row in leaderboard.rows:
            rows.get(row.candidate.pretreatment, {})[row.candidate.model] = row
        seconds = [_checked_cell(comparison, rows[name]) for name in STAND_INS]
        peer_s, peer_cpu_s = (cell_count * np.mean(seconds, axis=0)).tolist()
    except PeerMissing:
        peer_s = peer_cpu_s = None
    cpu_s = None if os.name == "nt" else scale * ours_cpu_s
    return Result(scale * ours_s, PEER, peer_s, cpu_s, peer_cpu_s, 4, note)


CASES = {"compare": partial(compare, STAND_INS)}
ON_REQUEST = {"compare-whole": partial(compare, tuple(PRETREATMENTS))}
