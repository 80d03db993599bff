import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest

from analysis.spectra import Axis, Quantity, Spectra

ROOT = Path(__file__).parent.parent

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_user_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LOAMLIGHT_HOME", str(tmp_path_factory.mktemp("user")))


@pytest.fixture(scope="session")
def shared():
    """The folder of real spectra and instrument files, which are not ours to publish."""
    folder = os.environ.get("LOAMLIGHT_TEST_DATA")
    if not folder:
        pytest.skip("LOAMLIGHT_TEST_DATA does not name the folder of real data")
    assert (Path(folder) / "data").is_dir(), f"LOAMLIGHT_TEST_DATA is {folder}, which has no data"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference():
    """Simulated spectra, and what R's packages compute from them."""
    path = ROOT / "tests/reference/input.csv"
    positions = np.array(path.read_text().partition("\n")[0].split(",")[3:], dtype=float)
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(2, 3 + len(positions)))
    spectra = Spectra(table[:, 1:], Axis(positions), Quantity.REFLECTANCE)
    return SimpleNamespace(
        path=path,
        spectra=spectra.rows(slice(60)),
        y=table[:60, 0],
        unknowns=spectra.rows(slice(60, None)),
        unknown_y=table[60:, 0],
        expected=json.loads((ROOT / "tests/reference/expected.json").read_text()),
    )


@pytest.fixture
def project(tmp_path):
    from projects.store import Project

    with Project.open(tmp_path / "soils.h5", create=True) as project:
        yield project


@pytest.fixture
def loamlight(tmp_path):
    """Runs a command as a user does. No command may ever show a traceback."""

    def run(*arguments, ok=True, **options):
        command = [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, **options)
        assert "Traceback" not in done.stderr and "fault of its own" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run
