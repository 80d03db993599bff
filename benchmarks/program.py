"""The program as a whole, where the yardstick is a limit and not a peer. Memory is measured on Linux."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np

from analysis.spectra import Axis, Quantity, Spectra
from benchmarks.harness import Result, best_time
from benchmarks.inputs import soil_mixtures
from projects.records import Property, Sample, Scan
from projects.store import Project

ROOT = Path(__file__).parents[1]
MAIN = [sys.executable, str(ROOT / "main.py")]
BANDS = 2151
SIZES = (50, 5000, 50_000)
REPEATS = 7


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="loamlight-benchmarks-")


def scratch(name: str) -> Path:
    return Path(_scratch().name) / name


@cache
def project_of(scan_count: int) -> Path:
    """A scan for each sample, on the axis of the 350-2500 nm simulator."""
    with Project.open(scratch(f"{scan_count}.h5"), create=True) as project:
        spectra, y = soil_mixtures(scan_count, BANDS)
        values = np.power(10, -spectra.values, dtype=np.float32)
        samples = [
            Sample(sample_id=f"S{row}", values={"Nt": value}, fields={"site": f"site {row % 40}"})
            for row, value in enumerate(y.round(3).tolist())
        ]
        with project.edit("Fill") as edit:
            edit.put(Property(name="Nt", unit="g/kg"), *samples)
            scans = [Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE) for sample in samples]
            edit.add_scans(scans, Spectra(values, Axis(np.arange(350.0, 2501)), Quantity.REFLECTANCE))
    return project.path


def copy_of(scan_count: int) -> Path:
    """For work that changes the project."""
    return Path(shutil.copy(project_of(scan_count), scratch("changed.h5")))


def _run(*command: object) -> str:
    environment = os.environ | {"LOAMLIGHT_HOME": str(scratch("user"))}
    arguments = [str(part) for part in command]
    return subprocess.run(
        arguments, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment
    ).stdout


def _seconds(*command: object) -> float:
    start_s = time.perf_counter()
    _run(*command)
    return time.perf_counter() - start_s


def _in_window(task: str, scan_count: int) -> dict:
    """In a new process, as a user starts it."""
    path = project_of(scan_count) if task == "open" else copy_of(scan_count)
    return json.loads(_run(sys.executable, "-m", "benchmarks.window", task, path, time.time()))


def _within(seconds: float, limit_s: float, note: str = "") -> Result:
    return Result(seconds, "", None, note=f"Limit {limit_s:g} s. {note}".strip())


def start_help() -> Result:
    return _within(statistics.median(_seconds(*MAIN, "--help") for _ in range(REPEATS)), 0.2)


def start_window() -> Result:
    return _within(statistics.median(_in_window("open", SIZES[0])["seconds"] for _ in range(REPEATS)), 1)


def open_large() -> Result:
    found = min((_in_window("open", SIZES[-1]) for _ in range(2)), key=lambda found: found["seconds"])
    limit_mb = 2 * SIZES[-1] * BANDS * 4 / 1e6 + 400
    return _within(found["seconds"], 3, f"{found['peak_mb']:.0f} MB of {limit_mb:.0f}.")


def save_scan(scan_count: int) -> Result:
    times_s = []
    with Project.open(copy_of(scan_count)) as project:
        spectrum = project.spectra([next(iter(project.scans))])
        for number in range(50):
            start_s, sample = time.perf_counter(), Sample(sample_id=f"new {number}")
            with project.edit("Measure") as edit:
                edit.put(sample)
                edit.add_scans(
                    [Scan(sample=sample.uuid, quantity=spectrum.quantity)], spectrum, spectrum.values
                )
            times_s.append(time.perf_counter() - start_s)
    return _within(statistics.median(times_s), 0.02, f"The slowest of 50 took {max(times_s):.4f} s.")


def import_csv() -> Result:
    import pandas as pd

    from projects.importing import import_files

    _run(*MAIN, "export", project_of(SIZES[1]), table := scratch("wide.csv"))

    def ours() -> None:
        scratch("imported.h5").unlink(missing_ok=True)
        with Project.open(scratch("imported.h5"), create=True) as project:
            import_files(project, [table])

    note = f"{SIZES[1]} x {BANDS}, with the project written. The limit is a ratio of 1 / 1.5."
    return Result(
        best_time(ours).seconds, "pandas.read_csv", best_time(partial(pd.read_csv, table)).seconds, note=note
    )


def spxy_memory() -> Result:
    import tracemalloc

    from analysis.splits import spxy

    spectra, y = soil_mixtures(SIZES[-1], 700)
    tracemalloc.start()
    start_s = time.perf_counter()
    spxy(spectra.values, y, round(0.7 * len(y)))
    seconds, peak_mb = time.perf_counter() - start_s, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return Result(seconds, "", None, note=f"{peak_mb:.0f} MB of 1000 beyond the data.")


def live_frame() -> Result:
    return _within(_in_window("frame", SIZES[0])["seconds"], 0.01, "PLSR, from a frame to the painted plots.")


def live_hours() -> Result:
    found = _in_window("hours", SIZES[0])
    return Result(found["seconds"], "", None, note=found["note"])


def window_actions(scan_count: int) -> Result:
    found = _in_window("actions", scan_count)
    for action, (seconds, stall_s) in found.items():
        print(f"{scan_count:6} scans  {action:28} {seconds:8.2f} s, longest stall {1000 * stall_s:4.0f} ms")
    worst = max(found, key=lambda action: found[action][1])
    return _within(found[worst][1], 0.1, f"The longest stall, in: {worst}.")


def commands(scan_count: int) -> None:
    source, copy, table = (
        project_of(scan_count),
        scratch(f"copy {scan_count}.h5"),
        scratch(f"{scan_count}.csv"),
    )
    model = "--model", "Nt"
    steps: list[tuple[object, ...]] = [
        ("info", source),
        ("export", source, table),
        ("import", copy, table),
        ("calibrate", copy, "--property", "Nt", "--recipe", "plsr"),
        ("predict", copy, table, *model, "--out", scratch("out.csv")),
        ("acquire", copy, "new", "--instrument", "simulator-visnir", *model),
        ("report", copy, *model, "--out", scratch("report.pdf")),
        ("merge", copy, source),
    ]
    for step in steps:
        print(f"{scan_count:6} scans  {step[0]:12} {_seconds(*MAIN, *step):8.2f} s")


ON_REQUEST = {
    "program-help": start_help,
    "program-start": start_window,
    "program-frame": live_frame,
    "program-open": open_large,
    "program-import": import_csv,
    **{f"program-stall-{count}": partial(window_actions, count) for count in SIZES},
    **{f"program-save-{count}": partial(save_scan, count) for count in (SIZES[0], SIZES[-1])},
    "program-spxy": spxy_memory,
    "program-hours": live_hours,
    **{f"commands-{count}": partial(commands, count) for count in SIZES},
}
