"""`PYTHON exercise.py COMMAND FOLDER` uses every feature of an installed package, on simulated spectra.

PYTHON and COMMAND are the package's own. FOLDER gets the screenshots and a PDF report.
"""

import ast
import ctypes
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import resources

HERE = Path(__file__).resolve().parent
SITE = resources.FOLDER.parent
COMMAND, SHOTS = sys.argv[1], Path(sys.argv[2]).resolve()
PROJECT = "Böden & sols.h5"
SAMPLE = "Łąka 土 A&B"
LEFT_OUT = "distributed"


def loamlight(*arguments: object, succeeds: bool = True) -> str:
    done = subprocess.run([COMMAND, *map(str, arguments)], input="", capture_output=True, encoding="utf-8")
    assert (done.returncode == 0) == succeeds, (arguments, done.returncode, done.stdout, done.stderr)
    assert not re.search("Traceback|Warning|fault of its own", done.stderr), (arguments, done.stderr)
    return done.stdout if succeeds else done.stderr


def imports_resolve() -> None:
    """Those inside functions too, which would otherwise fail only on the day that they are needed."""
    for package in ("analysis", "cli", "gui", "instrument", "projects"):
        for path in (SITE / package).rglob("*.py"):
            import_module(".".join(path.relative_to(SITE).with_suffix("").parts).removesuffix(".__init__"))
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom) and LEFT_OUT not in ast.unparse(node):
                    exec(ast.unparse(node), {})
    import_module("seabreeze.cseabreeze")


def libraries_load() -> None:
    folder = next(parent for parent in SITE.parents if parent.name == "runtime")
    libraries = [path for path in folder.rglob("*") if re.search(r"\.(pyd|dll|so[.\d]*)$", path.name)]
    assert len(libraries) > 100, folder
    # Wheels keep libraries in ".libs" folders, which find each other only through what loads them.
    for path in libraries:
        if not path.parent.name.endswith(".libs"):
            ctypes.CDLL(str(path))


def self_test_passes() -> None:
    assert "The self-test passed." in loamlight("self-test", SHOTS)


def drivers_start() -> None:
    from instrument.catalogue import DRIVERS

    assert [driver["name"] for driver in json.loads(loamlight("instruments", "--json"))] == list(DRIVERS)
    refusal = loamlight("acquire", "o.h5", "1", "--instrument", "ocean", "--port", "USB", succeeds=False)
    assert "No Ocean spectrometer was found" in refusal, refusal  # Only its worker process can tell that.
    assert SAMPLE in loamlight("acquire", "bench.h5", SAMPLE, "--instrument", "simulator")


def files_are_read() -> None:
    made = runpy.run_path(str(HERE.parent / "tests/files/made.py"))
    files = made["FILES"] | {"western.csv": made["wide"]([("Böden à côté", made["Y"])])}
    Path("files").mkdir()
    for name, content in files.items():
        Path("files", name).write_bytes(content.encode("cp1252") if isinstance(content, str) else content)
    loamlight("import", "files.h5", "files", "--quantity", "reflectance", "--axis", "nm")
    loamlight("import", "first.h5", HERE.parent / "tests/reference/input.csv", "--quantity", "reflectance")
    loamlight("export", "first.h5", "spectra.xlsx")
    loamlight("import", PROJECT, "spectra.xlsx", "--quantity", "reflectance")


def models_calibrate_and_predict() -> None:
    for recipe in ("auto", "plsr", "cars-plsr", "cubist", "forest", "lasso", "local"):
        options = ("--property", "y", "--recipe", recipe, "--name", recipe, "--split-by", "train", "--json")
        scores = json.loads(loamlight("calibrate", PROJECT, *options))
        assert scores["test"]["n"] and scores["calibration"]["r2"] > 0.5, (recipe, scores)
    models = ("--model", "auto", "--model", "cubist", "--model", "forest")
    loamlight("predict", PROJECT, "spectra.xlsx", "--quantity", "reflectance", *models, "--out", "out.csv")
    assert "forest" in Path("out.csv").read_text(encoding="utf-8")


def report_is_written() -> None:
    loamlight("report", PROJECT, "--model", "plsr", "--out", SHOTS / "report.pdf")
    assert b"SourceSansPro" in (SHOTS / "report.pdf").read_bytes()


def comparison_runs_in_parallel() -> None:
    options = ("--property", "y", "--pretreatments", "raw,snv", "--cores", "2", "--json")
    rows = json.loads(loamlight("compare", PROJECT, *options))
    assert len(rows) == 10 and not any(row.get("failure") for row in rows), rows


def window_works() -> None:
    """As the menu entry starts it: on Windows, with no console and so no standard streams."""
    python = Path(sys.executable).with_name("pythonw.exe") if sys.platform == "win32" else sys.executable
    detached = getattr(subprocess, "DETACHED_PROCESS", 0)
    for _ in range(2):  # The second start is the one that is timed.
        command = [str(python), "-I", str(HERE / "exercise_window.py"), PROJECT, str(SHOTS), str(time.time())]
        failed = subprocess.run(command, timeout=300, creationflags=detached).returncode
        assert not failed, (SHOTS / "window.txt").read_text(encoding="utf-8")
    print((SHOTS / "window.txt").read_text(encoding="utf-8"))


def main() -> None:
    SHOTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="Böden und Proben ") as scratch:
        os.environ["LOAMLIGHT_HOME"] = scratch
        os.chdir(scratch)
        Path("numpy.py").write_text("raise SystemExit('A file in the working folder was imported.')")
        try:
            for step in (
                imports_resolve,
                libraries_load,
                self_test_passes,
                drivers_start,
                files_are_read,
                models_calibrate_and_predict,
                report_is_written,
                comparison_runs_in_parallel,
                window_works,
            ):
                step()
                print(f"ok: {step.__name__.replace('_', ' ')}", flush=True)
        finally:
            os.chdir(SHOTS)


if __name__ == "__main__":
    main()
