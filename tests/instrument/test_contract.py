"""What holds for every driver and the simulator.

The ten reports are faults that users of other programs have met, in python-seabreeze (issues 110, 177, 174,
129, 108 and 89), pyserial (124, 248 and 487) and faradayio (54). Those about bytes need an emulator.
"""

import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from analysis.errors import Cancelled, UserError
from instrument.catalogue import DRIVERS
from instrument.host import Host
from instrument.interface import Dark, Disconnected, Feed, PortKind
from tests.conftest import ROOT
from tests.instrument.emulators import EMULATORS
from tests.instrument.emulators.emulator import soil, white
from tests.instrument.rigs import EMULATED, SIMULATED, rigged

# A change of settings that changes the counts.
BRIGHTER = {
    "nirscan": ({"gain": "1x"}, {"gain": "2x"}),
    "nirone": ({"lamp_percent": 40}, {"lamp_percent": 100}),
    "ocean": ({"integration_time_ms": 4}, {"integration_time_ms": 10}),
    "asd": ({"time_index": -1, "swir1_gain": 1000}, {"time_index": 0, "swir1_gain": 500}),
    "simulator": ({"integration_time_ms": 20}, {"integration_time_ms": 45}),
    "simulator-visnir": ({"integration_time_ms": 20}, {"integration_time_ms": 45}),
}


@pytest.fixture(params=EMULATED + SIMULATED)
def rig(request, monkeypatch):
    with rigged(request.param, monkeypatch) as rig:
        yield rig


@pytest.fixture(params=EMULATED)
def wired(request, monkeypatch):
    with rigged(request.param, monkeypatch) as rig:
        yield rig


def test_every_driver_is_under_contract():
    assert {emulator.driver for emulator in EMULATORS.values()} | set(SIMULATED) == set(DRIVERS)


@pytest.mark.parametrize("name", DRIVERS)
def test_a_driver_declares_what_the_panel_needs(name):
    driver = DRIVERS[name]
    assert driver.title and driver.experimental == (name == "nirone")
    assert all(field.title and field.description for field in driver.settings_class.model_fields.values())
    assert driver.settings_class.parse(json.loads(driver.settings_class().model_dump_json()))
    with pytest.raises(UserError, match="no such setting"):
        driver.settings_class.parse({"colour": 1})
    if not issubclass(driver, Feed):
        with pytest.raises(UserError, match="averages"):
            driver.settings_class.parse({"averages": 0})
    driver("", Host()).close()


@pytest.mark.parametrize("name", ["nirone", "asd", "folder"])
def test_no_port_is_guessed(name):
    driver = DRIVERS[name]("", Host())
    assert driver.port_kind is not PortKind.NONE
    with pytest.raises(UserError, match=r"^(Choose|Type) the"):
        driver.open()
    driver.close()


def test_the_catalogue_loads_no_device_library():
    code = "import sys, instrument.catalogue; print({'serial', 'hid', 'seabreeze'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def test_listing_ports_sends_nothing(wired):
    assert all(port.address for port in DRIVERS[wired.unit.driver].list_ports())
    wired.unit.catch_up()
    assert wired.unit.requests == []


def test_white_and_soil_read_true_before_and_after_auto_exposure(rig):
    station = rig.ready(averages=2)
    rig.assert_reads(soil)
    rig.unit.show(white)
    rig.assert_reads(white, within=0.02)
    if station.can_auto_expose:
        station.auto_expose()
        rig.reference()
        assert 0.3 < station.references.white.counts.max() / station.description.full_scale < 0.95
        rig.unit.show(soil)
        rig.assert_reads(soil)
    json.dumps(station.scan().exposure.notes)
    rig.close()
    rig.close()
    rig.unit.catch_up()
    assert not rig.unit.light_on and not rig.unit.shutter_closed


def test_report_1_no_spectrum_at_the_old_setting(rig):
    if rig.unit.driver not in BRIGHTER:
        pytest.skip("It has no setting that changes the counts")
    dim, bright = BRIGHTER[rig.unit.driver]
    station = rig.connect(**dim)
    before = station.driver.read().counts
    station.apply(station.settings.changed(**bright))
    first, second = station.driver.read().counts, station.driver.read().counts
    assert first.sum() > 1.2 * before.sum()
    assert first.sum() == pytest.approx(second.sum(), rel=0.002) and not np.array_equal(first, second)


def test_whites_at_other_settings_compare_or_are_known_not_to(rig):
    levels = {}
    for settings in BRIGHTER.get(rig.unit.driver, [{}]):
        station = rig.ready(**settings)
        first = levels.setdefault(station.settings.optics, station.last_level)
        assert station.last_level == pytest.approx(first, rel=0.03)


def test_report_2_a_spectrum_that_comes_at_once_and_unchanged_is_refused(wired):
    station = wired.ready()
    station.driver.read()
    wired.fail_with("frozen")
    with pytest.raises(UserError, match="old s"):
        station.driver.read()


def test_reports_3_and_7_opening_outlasts_a_deaf_and_noisy_start(wired):
    wired.unit.deaf_s = 2.0
    wired.ready()
    assert not wired.unit.deaf_s
    wired.assert_reads(soil)


def test_report_3_opening_gives_up(wired):
    wired.unit.deaf_s = 1e6
    with pytest.raises(UserError, match="plug it in again"):
        wired.connect()


def test_report_4_a_silent_instrument_can_be_cancelled_and_closed(rig):
    station = rig.ready()
    rig.fail_with("silent")
    with rig.cancelling_at_the_fault(), pytest.raises(Cancelled):
        station.scan()
    station.close()
    rig.unit.catch_up()
    assert not rig.unit.light_on and not rig.unit.shutter_closed


def test_reports_5_and_6_silence_ends_at_a_deadline_that_fits_the_settings(wired):
    station = wired.ready()
    wired.fail_with("silent")
    with pytest.raises(Disconnected, match=r"did not answer within [2-6](\.\d+)? s.*plug it in again"):
        station.scan()
    wired.unit.replug()
    wired.ready()
    wired.assert_reads(soil)


@pytest.mark.parametrize("piece_bytes", [1, 61])
def test_report_8_replies_split_at_any_byte_parse(wired, piece_bytes):
    wired.ready()
    wired.unit.piece_bytes = piece_bytes
    wired.assert_reads(soil)


@pytest.mark.parametrize("fault", ["cut", "babble"])
def test_reports_8_and_9_a_cut_or_endless_reply_fails(wired, fault):
    station = wired.ready()
    wired.fail_with(fault)
    with pytest.raises(UserError):
        station.scan()


def test_report_10_a_pulled_cable_gives_no_spectrum_and_reconnecting_needs_a_white(rig):
    station = rig.ready()
    rig.fail_with("unplug")
    with pytest.raises(Disconnected, match="disconnected"):
        station.scan()
    station.close()
    rig.unit.replug()
    with pytest.raises(UserError, match="white first"):
        rig.connect().scan()
    rig.reference()
    rig.unit.show(soil)
    rig.assert_reads(soil)


@pytest.mark.parametrize("fault", ["noise", "stale"])
def test_noise_or_a_stale_frame_never_becomes_a_spectrum(wired, fault):
    wired.ready()  # The last frame is the white's.
    wired.fail_with(fault)
    with suppress(UserError):
        wired.assert_reads(soil)
    assert wired.unit.fault is None


def test_a_cancelled_scan_does_not_leak_into_the_next(wired):
    station = wired.ready()
    wired.unit.show(white)
    wired.fail_with("late")
    with wired.cancelling_at_the_fault(), pytest.raises(Cancelled):
        station.scan()
    wired.unit.show(soil)
    wired.unit.go_on.set()
    wired.assert_reads(soil)


@pytest.mark.parametrize("name", ["nirone", "asd", "simulator-visnir"])
def test_the_light_is_put_right_after_a_dark_that_hangs(name, monkeypatch):
    with rigged(name, monkeypatch) as rig:
        station = rig.ready()
        assert station.driver.dark is Dark.AUTOMATIC
        rig.fail_with("silent")
        with rig.cancelling_at_the_fault(), pytest.raises(Cancelled):
            station.take_dark()
        station.close()
        rig.unit.catch_up()
        assert not rig.unit.light_on and not rig.unit.shutter_closed


def test_the_traffic_log_holds_both_directions(wired, tmp_path):
    station = wired.ready()
    wired.host.traffic_log = tmp_path / "traffic.log"
    station.scan()
    assert {line.split()[1] for line in wired.host.traffic_log.read_text().splitlines()} == {">", "<"}
