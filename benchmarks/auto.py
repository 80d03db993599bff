"""The automatic model's times, on all cores, with its cross-validation, limits and intervals."""

import statistics
import time
from functools import partial

from analysis.calibration import calibrate
from analysis.dataset import Dataset
from benchmarks.harness import Result
from benchmarks.inputs import soil_mixtures
from projects.recipes import load_recipe

BANDS = 2151
PREDICTIONS = 50


def calibration(sample_count: int, limit_s: float) -> Result:
    spectra, y = soil_mixtures(sample_count, BANDS)
    start_s = time.perf_counter()
    model = calibrate(load_recipe("auto"), Dataset(spectra, y, tuple(map(str, range(sample_count))), "Nt"))
    seconds, times_s = time.perf_counter() - start_s, []
    for row in range(PREDICTIONS):
        start_s = time.perf_counter()
        model.predict(spectra.rows([row]))
        times_s.append(time.perf_counter() - start_s)
    note = f"Limit {limit_s} s. One prediction takes {1000 * statistics.median(times_s):.1f} ms of 50."
    return Result(seconds, "", None, note=note)


ON_REQUEST = {"auto-500": partial(calibration, 500, 15), "auto-library": partial(calibration, 19_000, 300)}
