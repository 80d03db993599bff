import gc
import queue
import threading
import tracemalloc

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QWidget

from gui.acquisition import link
from gui.robot import Robot
from instrument.catalogue import DRIVERS
from instrument.host import SimulatedClock
from instrument.simulator.soils import Prop
from projects.acquiring import worker
from projects.acquiring.checks import checks, runs, set_check
from projects.acquiring.simulated import simulated_mixture
from projects.batches import for_wet_chemistry
from projects.calibrating import calibrate_project
from projects.demo import build_demo
from projects.models import save_model
from projects.recipes import load_recipe
from projects.records import replace
from tests.gui.bench_hands import Hands

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def clock():
    return SimulatedClock()


@pytest.fixture
def hands(qtbot, workspace, show, clock):
    with Hands(qtbot, workspace, show, clock) as hands:
        yield hands


@pytest.fixture
def ready(hands):
    hands.connect()
    hands.click("dark")
    hands.click("white")
    return hands


@pytest.fixture
def calibrated(project):
    build_demo(project)
    save_model(project, calibrate_project(project, "urea", load_recipe("urea-fd")), "urea")


def dialog(hands):
    """The dialog that has just opened, with the keyboard in it."""
    hands.qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None)
    top = QApplication.activeModalWidget()
    top.activateWindow()
    hands.qtbot.waitUntil(top.isActiveWindow)
    return top


def back_to_the_panel(hands):
    assert not [one for one in hands.panel.findChildren(QDialog) if one.isVisible()]
    hands.panel.activateWindow()  # As a window manager does.
    hands.qtbot.waitUntil(hands.panel.isActiveWindow)


def choose_action(hands, start):
    next(action for action in hands.panel.menu.actions() if action.text().startswith(start)).trigger()


def pick_file(hands, path):
    chooser = hands.panel.findChild(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()
    hands.wait()


def ids_and_counts(project):
    return {sample.sample_id: len(project.scans.by(sample.uuid)) for sample in project.samples}


def test_the_bench_day_by_keyboard(calibrated, hands, qtbot, project, clock):
    def pedal(times=3):
        return [hands.press("F9") for _ in range(times)][-1]

    def shown_id():
        return hands["sample_id"].text()

    hands.press("F5")
    clock.time_s += 3600
    hands.press("U", CTRL)
    dialog(hands)
    hands.type("Operator 2\n")
    back_to_the_panel(hands)
    hands.press("L", CTRL)
    dialog(hands)
    hands.type("0455\n0456\n0457\n0458\n0459\t\t\n")
    back_to_the_panel(hands)
    qtbot.waitUntil(lambda: shown_id() == "0455")

    assert "press Dark" in hands.press("F6")
    assert "take the white" in hands.press("F7")
    hands.press("F8")
    assert hands["white_age"].text().startswith("White ok")

    hands.press("K", CTRL)
    dialog(hands)
    hands["add_check"].setFocus()
    hands.press("Space")
    dialog(hands)
    hands.wait()
    hands.type("QC\t\t\t2\t3\n")
    dialog(hands)
    hands.press("Escape")
    back_to_the_panel(hands)
    hands.press("F4")
    hands.type("QC\n")
    assert "Check target set" in pedal()

    # The worklist offers each ID, and scanning its barcode only confirms it.
    assert shown_id() == "0455"
    hands.type("0455\n")
    assert ids_and_counts(project)["0455"] == 0
    assert "Saved 0455: 3 scans" in [hands.type("\n") for _ in range(3)][-1]
    heading, line = hands.results
    assert heading == "Result of 0455" and line.startswith("urea ") and "±" in line
    assert float(line.split()[1]) == pytest.approx(simulated_mixture(project, "0455").urea_percent, abs=1.5)
    assert shown_id() == "0456" and "Saved 0456" in pedal()

    assert "0455 is already used" in hands.type("0455\n")
    assert "already used" in pedal(1) and ids_and_counts(project)["0455"] == 3
    hands.type("0475\t")
    assert "Saved 0475" in pedal()
    hands.press("M", CTRL)
    dialog(hands)
    hands.type("0457\n")
    hands.type("digits swapped\n")
    back_to_the_panel(hands)
    qtbot.waitUntil(lambda: shown_id() == "0458" and hands.results[0].startswith("Result of 0457"))
    assert "0475" not in ids_and_counts(project)

    pedal(1)
    hands.panel.link.worker.bench.rig.readings_until_unplugged = 0
    qtbot.waitUntil(lambda: hands["white_age"].text() == "Disconnected")
    hands.press("F5")
    assert "white first" in pedal(1)
    clock.time_s += 3600
    hands.press("F7")
    hands.press("F8")
    assert (shown_id(), hands["measure"].text()) == ("0458", "Measure 2 of 3")
    assert "Saved 0458: 3 scans" in pedal(2)

    clock.time_s += 1900
    qtbot.waitUntil(lambda: hands["white_age"].text().startswith("White old"))
    hands.panel.link.worker.bench.rig.light = 0.95
    assert "white is old" in pedal()
    assert "last good white: 0458, 0459." in hands.press("F8")

    hands.type("QC\n")
    assert "Check passed" in pedal()
    assert len(runs(project, checks(project)[0])) == 2
    day = {name: count for name, count in ids_and_counts(project).items() if not name.startswith("SIM")}
    assert day == {"0455": 3, "0456": 3, "0457": 3, "0458": 3, "0459": 3, "QC": 6}
    assert {scan.operator for scan in list(project.scans)[150:]} == {"Operator 2"}
    assert len(project.results) == 7 and not hands.workspace.errors


def test_refusals_come_with_advice(hands, project):
    hands.connect()
    assert "dark first" in hands.click("white")
    hands.choose("probe", Prop.WHITE_PANEL.value)
    assert "dark looks lit" in hands.click("dark")
    hands.choose("probe", Prop.DARK_CAP.value)
    hands.click("dark")
    assert "white looks dark" in hands.click("white")
    hands.choose("probe", Prop.WHITE_PANEL.value)
    hands.click("white")
    assert "ID first" in hands.click("measure")
    assert "looks like the white" in hands.measure("<b>A</b>", 1)
    assert "Saved <b>A</b>: 1 scan." in hands.click("keep_all")
    hands.fill("integration_time_ms", "900")
    assert "dark first" in hands.click("white") and not hands["measure"].isEnabled()
    hands.click("auto_exposure")
    assert 40 < float(hands["integration_time_ms"].text()) < 55


def test_a_dim_white_is_accepted_only_when_the_user_says_that_the_light_changed(ready):
    ready.panel.link.worker.bench.rig.light = 0.6
    assert "white looks dark" not in ready.press("F8", SHIFT) and "drifted" not in ready.message
    assert "white looks dark" in ready.press("F8") and ready["light_changed"].isVisible()
    assert "white looks dark" in ready.press("F8")
    assert "white is taken" in ready.press("F8", SHIFT) and not ready["light_changed"].isVisible()


def test_the_field_is_warned_of_a_dry_model_and_told_what_to_bag(calibrated, window, project, qtbot):
    robot = Robot(window)
    robot.open_tab("Prediction")
    robot.choose_action("more", "In the field")
    for step in ("connect", "dark", "white"):
        robot.click(step)
    robot.choose("probe", "Sandy loam A")
    (readout,) = window.prediction.content.readouts.values()
    robot.wait_until(lambda: readout.shown and readout.shown.verdict == "check")
    assert "for dry soil" in readout.reason.text()
    for sample_id, water_percent in (("dry", "0"), ("wet", "30")):
        robot.fill("water_percent", water_percent)
        robot.fill("sample_id", sample_id)
        for _ in range(5):
            robot.click("measure")
        advice = robot["result_advice"].text()
        assert "for dry soil" in advice and ("wet chemistry" in advice) == (sample_id == "wet")
    robot.choose("shown-results", "For wet chemistry")
    assert [row[0] for row in robot["results"].table.rows] == ["wet"]
    with project.edit("The laboratory's value") as edit:
        edit.put(replace(project.samples.by("wet")[0], values={"urea": 10.0}))
    assert not for_wet_chemistry(project)


def test_a_check_sample_takes_no_place_in_the_field(ready, project):
    set_check(project, "sand", "", None, 1, 2)
    choose_action(ready, "In the field")
    ready.fill("site", "North")
    ready.measure("sand", 1)
    assert not project.samples.by("sand")[0].fields and not next(iter(project.scans)).fields


def test_the_live_view_shows_each_quantity_and_ends_with_the_connection(ready, qtbot, workspace):
    ready.choose("probe", "volcanic A")
    plot, level = ready.panel.live_view.plot, {}
    with qtbot.waitSignal(workspace.live_spectrum, check_params_cb=lambda spectra: spectra is not None):
        pass
    ready.click("live")
    ready.click("live")
    for view, label in (("ratio", "Reflectance"), ("absorbance", "Absorbance"), ("counts", "Raw counts")):
        ready.choose("view", view)
        assert plot.item.getAxis("left").labelText == label
        level[view] = np.median(plot._front.yData)
    assert (
        level["absorbance"] == pytest.approx(-np.log10(level["ratio"]), rel=0.02) and level["counts"] > 3000
    )
    with qtbot.waitSignal(workspace.live_spectrum, check_params_cb=lambda spectra: spectra is None):
        ready.click("connect")


def test_frames_are_dropped_and_memory_stays_flat_for_hours(ready, qtbot, workspace, clock, monkeypatch):
    monkeypatch.setattr(worker, "SHORTEST_FRAME_S", 0)
    live, frames, stopped = ready.panel.link.worker, [], queue.SimpleQueue()
    rig = live.bench.rig
    workspace.live_spectrum.connect(lambda spectra: frames.append(None))
    rig.lag_s, start_s = 10, clock.time_s
    while clock.time_s < start_s + 2000:  # The window is busy for 50 frames.
        threading.Event().wait(0.01)
    assert not frames
    live.live = False
    qtbot.waitUntil(lambda: bool(frames))
    assert len(frames) <= 2

    def bytes_after(hours):
        def stop_in_time(spectra):  # Frames without a pause would keep the event loop from returning.
            live.live = clock.time_s < start_s + hours * 3600

        workspace.live_spectrum.connect(stop_in_time)
        live.submit(lambda bench: setattr(live, "live", True))
        qtbot.waitUntil(lambda: clock.time_s >= start_s + hours * 3600 and not live.live, timeout=120_000)
        live.submit(lambda bench: stopped.put(None))
        stopped.get(timeout=60)
        workspace.settle()
        workspace.live_spectrum.disconnect(stop_in_time)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early = bytes_after(2)
        assert bytes_after(8) - early < 300_000  # 540 kept frames would be 1 MB or more.
    finally:
        tracemalloc.stop()


def test_a_hung_driver_is_cancelled_and_saves_nothing_when_it_wakes(
    qtbot, workspace, show, monkeypatch, project
):
    monkeypatch.setattr(link, "CANCEL_PATIENCE_MS", 20)
    with Hands(qtbot, workspace, show, SimulatedClock()) as hands:
        hands.click("live")
        hands.connect("simulator-ftir")
        hands.click("white")
        stuck, wake, entered = hands.panel.link.worker, threading.Event(), threading.Event()
        driver = stuck.bench.station.driver
        reading = driver.read()
        driver.averages_itself, driver.read = True, lambda: (entered.set(), wake.wait(), reading)[-1]
        hands.fill("sample_id", "A\n")
        qtbot.mouseClick(hands["measure"], Qt.MouseButton.LeftButton)
        assert entered.wait(30)
        assert "does not answer" in hands.press("Escape")
        hands.connect("simulator-ftir")
        hands.click("white")
        assert "Saved B" in hands.measure("B")
        wake.set()
        qtbot.waitUntil(lambda: not driver.light_on)
    assert ids_and_counts(project) == {"B": 3}


def test_quitting_puts_the_lamp_out(ready):
    driver = ready.panel.link.worker.bench.station.driver
    ready.panel.shut_down()
    assert not driver.light_on


def test_the_place_carries_forward_in_the_field(ready, project, qtbot):
    assert not ready["site"].isVisible()
    choose_action(ready, "In the field")
    for name, text in {
        "site": "North",
        "core": "1",
        "depth": "0-10",
        "latitude": "52,5",
        "longitude": "13.4",
    }.items():
        ready.fill(name, text)

    def one_depth():
        return [ready.press("F9") for _ in range(5)][-1]

    assert "Saved North_1_0-10: 5 scans" in one_depth()
    assert ready["depth"].text() == "10-20"
    ready.fill("depth", "10-30")
    one_depth()
    ready.fill("core", "2")
    assert ready["depth"].text() == "0-10"
    qtbot.waitUntil(lambda: ready["white_age"].text().startswith("White due"))
    assert "new core" in ready.press("F9")
    ready.press("F8")
    one_depth()
    assert ready["depth"].text() == "10-30"
    place = {"site": "North", "core": "2", "depth": "0-10", "latitude": "52.5", "longitude": "13.4"}
    assert project.samples.by("North_2_0-10")[0].fields == place
    assert {scan.fields["state"] for scan in project.scans} == {"field_moist"}
    ready.fill("site", "South")
    assert ready["latitude"].text() == ""
    choose_action(ready, "In the field")
    assert "Saved North_1_0-10: 3 scans" in ready.measure("North_1_0-10")
    assert list(project.scans)[-1].fields == {"state": "air_dry"}


def test_a_restart_in_the_field_takes_up_the_open_depth(ready, qtbot, workspace, show, project):
    choose_action(ready, "In the field")
    for name, text in {"site": "North", "depth": "0-10"}.items():
        ready.fill(name, text)
    ready.press("F9")
    ready.panel.shut_down()
    with Hands(qtbot, workspace, show, SimulatedClock()) as hands:
        hands.connect()
        hands.click("dark")
        hands.click("white")
        assert (hands["depth"].text(), hands["measure"].text()) == ("0-10", "Measure 2 of 5")
        hands.press("F9")
        hands.fill("depth", "10-20")  # Moving on early must not relabel the last depth.
        hands.panel.samples._refresh_timer.timeout.emit()  # It may come at any moment of the typing.
        hands.press("F9")
    assert ids_and_counts(project) == {"North_0-10": 2, "North_10-20": 1}
    assert [sample.fields["depth"] for sample in project.samples] == ["0-10", "10-20"]


def test_a_worklist_from_a_table_and_skipping(ready, qtbot, tmp_path):
    (tmp_path / "list.csv").write_text("sample_id,site\n007,N\n008,N\n")
    choose_action(ready, "Add to the worklist")
    ready["load_table"].click()
    pick_file(ready, tmp_path / "list.csv")
    qtbot.waitUntil(lambda: ready["sample_id"].text() == "007")
    choose_action(ready, "Skip")
    assert (ready["sample_id"].text(), ready["waiting"].text()) == ("008", "2 waiting")


def test_settings_certificate_and_traffic_log(ready, qtbot, project, tmp_path):
    choose_action(ready, "Settings")
    top = dialog(ready)
    ready.fill("replicates", "0\n")
    assert top.isVisible() and "replicates = 0" in top.form.error
    ready.fill("replicates", "1\n")
    back_to_the_panel(ready)
    (tmp_path / "panel.csv").write_text("nm,R\n1000,98\n2000,98\n")
    choose_action(ready, "Load the panel's")
    pick_file(ready, tmp_path / "panel.csv")
    dialog(ready)
    ready.type("P-7\n")
    back_to_the_panel(ready)
    qtbot.waitUntil(lambda: "Certificate P-7." in ready["reference_notes"].text())
    assert "Saved A: 1 scan" in ready.measure("A", 1)
    assert next(iter(project.scans)).settings["certificate"] in project.references
    choose_action(ready, "Log the")
    assert str(ready.panel.link.worker.bench.host.traffic_log) in ready.message


def test_a_failed_check_lists_its_samples(ready, workspace, project):
    choose_action(ready, "Check samples")
    chart_dialog = dialog(ready)
    ready["add_check"].click()
    dialog(ready)
    ready.type("sand\n")
    chart_dialog.reject()
    back_to_the_panel(ready)
    for name in ("sand", "A"):
        ready.measure(name)
    ready.panel.link.worker.bench.rig.light = 0.8
    assert "Check failed" in ready.measure("sand")
    ready.click("list_suspects")
    assert ready["suspects"].table.rows == (("A",),)
    assert workspace.picked_samples == {project.samples.by("A")[0].uuid}
    dialog(ready).reject()
    choose_action(ready, "Check samples")
    chart_dialog = dialog(ready)
    ready.wait()
    chart_dialog.exhibits.choice.setCurrentIndex(1)
    assert [row[4] for row in chart_dialog.exhibits.table.table.rows] == ["failed", "passed"]


def test_the_demo_starts_with_a_live_soil(hands, qtbot, workspace):
    with qtbot.waitSignal(
        workspace.live_spectrum, check_params_cb=lambda spectra: spectra is not None
    ) as seen:
        hands.panel.start_simulator()
    assert 0.2 < np.median(seen.args[0].values) < 0.7


@pytest.mark.parametrize("name", DRIVERS)
def test_the_panel_fits(hands, name, qtbot):
    hands.choose("instrument", name)
    hands.choose("probe", "volcanic A")
    choose_action(hands, "In the field")
    if name == "simulator":
        hands.connect()
    hands.wait()
    content = hands.panel.widget()
    assert content.minimumSizeHint().width() <= 340 and content.height() <= 700
    assert all(one.geometry().right() <= 340 for one in content.findChildren(QWidget) if one.isVisible())
