"""Each real driver against its emulator, through the whole window. Waits are skipped."""

from contextlib import ExitStack

import numpy as np
import pytest

from gui.prediction.tab import PredictionTab
from gui.window import MainWindow
from projects.preferences import set_preference
from tests.gui.bench_hands import Hands
from tests.instrument.emulators import SPECTROMETERS, emulated
from tests.instrument.emulators.emulator import HastyClock, cap, white
from tests.instrument.emulators.soils import add_water_model, moist_soil

PATIENCE_MS = 30_000


class Technician(Hands):
    def __init__(self, qtbot, workspace, window, unit):
        self.qtbot, self.workspace, self.window, self.unit = qtbot, workspace, window, unit
        self.panel = window.panel
        window.tabs.setCurrentWidget(window.prediction)
        qtbot.waitUntil(window.isActiveWindow)
        workspace.settle()

    def start(self):
        self.connect(self.unit.driver, self.unit.port)
        assert self["connect"].text() == "Disconnect", self.message

    def reference(self):
        self.unit.show(white)
        if self.unit.driver == "ocean":
            self.click("auto_exposure")
            self.unit.show(cap)
            self.click("dark")
            self.unit.show(white)
        assert "Warning" not in self.click("white")

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def await_reading(self, water_percent):
        (readout,) = self.window.findChild(PredictionTab).readouts.values()
        self.until(lambda: readout.shown and readout.shown.value == pytest.approx(water_percent, abs=0.3))

    def scans_of(self, sample_id):
        project = self.workspace.project
        return [scan for sample in project.samples.by(sample_id) for scan in project.scans.by(sample.uuid)]


@pytest.fixture
def calibrated(project):
    add_water_model(project)


@pytest.fixture
def at_the_bench(calibrated, qtbot, workspace, show, monkeypatch):
    with ExitStack() as stack:

        def at_the_bench(name):
            unit = stack.enter_context(emulated(name, monkeypatch, HastyClock()))
            window = show(MainWindow(workspace, unit.clock), 1366, 700)
            stack.callback(window.panel.shut_down)
            return Technician(qtbot, workspace, window, unit), unit

        yield at_the_bench


@pytest.mark.parametrize("name", SPECTROMETERS)
def test_white_soil_and_live_prediction(at_the_bench, project, name):
    hands, unit = at_the_bench(name)
    hands.start()
    assert hands["dark"].isVisible() == (unit.driver != "nirscan")
    hands.reference()
    for water_percent in (5, 14):
        unit.show(moist_soil(water_percent))
        hands.await_reading(water_percent)
    assert hands.measure("007").startswith("Saved 007: 3 scans")
    spectra = project.spectra(hands.scans_of("007"))
    assert np.abs(spectra.values - moist_soil(14)(spectra.axis.positions)).max() < 0.003
    (result,) = project.results
    assert result.value == pytest.approx(14, abs=0.3) and hands.results[0].startswith("Result of 007")
    hands.window.close()
    unit.catch_up()
    assert not unit.light_on and not unit.shutter_closed


@pytest.mark.parametrize("name", SPECTROMETERS)
def test_a_pulled_cable_loses_one_scan_and_the_sample_carries_on(at_the_bench, name):
    hands, unit = at_the_bench(name)
    hands.click("live")
    hands.start()
    hands.reference()
    unit.show(moist_soil(9))
    hands.measure("A1", 1)
    unit.fault = "unplug"
    assert "disconnected" in hands.click("measure")
    assert hands["white_age"].text() == "Disconnected" and len(hands.scans_of("A1")) == 1
    unit.replug()
    hands.start()
    assert ("press Dark" if name == "ocean" else "take the white") in hands.message
    hands.reference()
    unit.show(moist_soil(9))
    assert hands.measure("A1", 2).startswith("Saved A1: 3 scans")


@pytest.mark.parametrize("name", SPECTROMETERS)
def test_a_cable_pulled_during_any_reference_is_told_and_the_bench_goes_on(at_the_bench, name):
    hands, unit = at_the_bench(name)
    hands.click("live")
    hands.start()
    for step in ("auto_exposure", "dark", "white"):
        if hands[step].isVisible():
            if step == "white" and name == "ocean":
                unit.show(cap)
                hands.click("dark")
                unit.show(white)
            unit.fault = "unplug"
            assert "disconnected" in hands.click(step), step
            unit.replug()
            hands.start()
    hands.reference()
    unit.show(moist_soil(9))
    assert "Replicate 1 of 3 saved" in hands.measure("A1", 1)


def test_a_hung_library_can_be_cancelled_and_does_not_block_quitting(at_the_bench):
    hands, unit = at_the_bench("ocean")
    hands.click("live")
    hands.start()
    unit.fault, unit.hurries = "silent", False
    hands["auto_exposure"].click()
    hands.until(unit.struck.is_set)
    worker = hands.panel.link.worker.bench.station.driver._link._process
    hands.click("cancel")
    assert not hands.panel.link.busy
    hands.window.close()
    hands.until(lambda: worker.poll() is not None)


def test_each_file_in_the_watched_folder_is_predicted_as_it_arrives(at_the_bench, project):
    set_preference("settings of folder", {"steady_s": 0.1})
    hands, unit = at_the_bench("folder")
    unit.save("yesterday.csv", moist_soil(1))
    hands.start()
    for sample_id, water_percent in [("north", 5), ("south", 14)]:
        unit.save(f"{sample_id}.csv", moist_soil(water_percent))
        hands.await_reading(water_percent)
        hands.until(lambda sample_id=sample_id: hands.results and sample_id in hands.results[0])
    assert len(project.results) == 2 and not hands.scans_of("yesterday")
    unit.unplug()
    hands.until(lambda: "cannot be read" in hands.message)
    assert hands["connect"].text() == "Connect"
