"""`loamlight acquire`, with each real driver and someone who does what it asks."""

import subprocess
import sys

import numpy as np
import pytest

from projects.store import Project
from tests.conftest import ROOT
from tests.instrument.emulators import EMULATORS, emulated
from tests.instrument.emulators.emulator import cap, white
from tests.instrument.emulators.soils import add_water_model, moist_soil

SOIL = moist_soil(12)


def acquire(unit, path, *options, soil_fault=None):
    command = [sys.executable, ROOT / "main.py", "acquire", path, "007", "--replicates", "1", *options]
    command += ["--instrument", unit.driver, "--port", unit.port]
    command += ["--setting", "steady_s=0.1" if unit.driver == "folder" else "averages=1"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, encoding="utf-8", bufsize=1) as process:
        notes = ""
        for line in process.stderr:
            notes += line
            if line.startswith("Waiting for a new file"):
                unit.save("anything.csv", SOIL)
            elif "press Enter" in line:
                unit.show(white if "white panel" in line else cap if line.startswith("Cap") else SOIL)
                unit.fault = soil_fault if unit.specimen is SOIL else None
                process.stdin.write("\n")
        printed = process.stdout.read()
    assert "Traceback" not in notes and "fault of its own" not in notes, notes
    return process.returncode, printed, notes


@pytest.mark.parametrize("name", EMULATORS)
def test_a_soil_is_measured_saved_and_predicted(name, monkeypatch, tmp_path):
    path, log = tmp_path / "soils.h5", tmp_path / "traffic.log"
    with Project.open(path, create=True) as project:
        add_water_model(project)
    with emulated(name, monkeypatch) as unit:
        code, printed, notes = acquire(unit, path, "--model", "water", "--traffic-log", log)
        assert code == 0 and printed.startswith("saved 007"), notes
        assert name == "folder" or not (unit.light_on or unit.shutter_closed)
    project = Project.open(path, read_only=True)
    (result,) = project.results
    spectra = project.spectra([project.scans[uuid] for uuid in result.scans])
    np.testing.assert_allclose(spectra.values[0], SOIL(spectra.axis.positions), atol=0.003)
    assert result.value == pytest.approx(12, abs=0.3)
    assert " < " in log.read_text()


def test_an_asd_without_a_shutter_is_capped_for_its_dark(monkeypatch, tmp_path):
    with emulated("asd", monkeypatch) as unit:
        unit.has_shutter = False
        code, printed, notes = acquire(unit, tmp_path / "soils.h5")
    assert code == 0 and printed.startswith("saved 007") and "Cap the probe for the dark" in notes
    project = Project.open(tmp_path / "soils.h5", read_only=True)
    spectra = project.spectra(list(project.scans))
    np.testing.assert_allclose(spectra.values[0], SOIL(spectra.axis.positions), atol=0.003)


def test_a_pulled_cable_saves_nothing(monkeypatch, tmp_path):
    with emulated("nirscan-usb", monkeypatch) as unit:
        code, printed, notes = acquire(unit, tmp_path / "soils.h5", soil_fault="unplug")
    assert code != 0 and printed == "" and "disconnected" in notes
    assert not len(Project.open(tmp_path / "soils.h5", read_only=True).scans)
