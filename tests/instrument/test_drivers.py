"""What is particular to each spectrometer's driver."""

import inspect
import re
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

import resources
from analysis.errors import UserError
from instrument.catalogue import DRIVERS
from instrument.host import Host
from instrument.interface import Disconnected
from instrument.protocols.nirscan_frames import Command
from tests.instrument.emulators.emulator import cap, soil, white
from tests.instrument.rigs import rigged


@pytest.fixture
def rig_of(monkeypatch):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(rigged(name, monkeypatch))


@pytest.mark.parametrize(
    ("name", "request_bytes"),
    [
        ("nirscan-uart", bytes.fromhex("41424344 6B000000 40000200 2702 44434241")),
        ("nirscan-usb", bytes.fromhex("40000200 3602")),
        ("nirone", b"PD1\n"),
        ("asd", b"SAVE"),
        ("asd", b"INIT,1,VEndingWavelength,900"),
    ],
)
def test_an_emulator_fails_the_test_on_a_harmful_command(name, request_bytes, monkeypatch):
    with pytest.raises(AssertionError, match="could harm"), rigged(name, monkeypatch) as rig:
        rig.connect().driver._link.send(request_bytes)
        rig.unit.catch_up()


def test_the_stand_in_for_seabreeze_fails_the_test_on_a_harmful_call(monkeypatch):
    code = "from seabreeze.spectrometers import *; Spectrometer.f.eeprom.eeprom_write_slot(1, 'x')"
    with pytest.raises(AssertionError, match="could harm"), rigged("ocean", monkeypatch):
        subprocess.run([sys.executable, "-c", code], check=True)


def test_nirscan_white_and_soil_at_different_gains_give_the_right_reflectance(rig_of):
    rig = rig_of("nirscan-usb")
    rig.ready(gain="automatic")
    rig.assert_reads(soil, within=0.001)
    assert rig.unit.gains_used[-2:] == [8, 32]


def test_nirscan_fixes_its_gain_on_the_white_and_flags_saturation(rig_of):
    rig = rig_of("nirscan-usb")
    station = rig.connect()
    station.auto_expose()
    assert (station.settings.gain, rig.unit.fixed_gain, rig.unit.repeats) == ("8x", 8, 6)
    station.apply(station.settings.changed(gain="16x"))
    with pytest.raises(UserError, match="saturated"):
        station.take_white()
    assert rig.unit.requests.count(Command.APPLY_CONFIGURATION.value) == 1


def test_nirscan_axis_follows_the_settings_and_sleep_is_restored(rig_of):
    rig = rig_of("nirscan-uart")
    station = rig.ready(start_nm=1100, end_nm=1600, points=100)
    axis = station.description.axis
    assert (len(axis), axis.low, axis.high) == (100, pytest.approx(1100, abs=2), pytest.approx(1600, abs=2))
    with pytest.raises(UserError, match="do not fit"):
        station.apply(station.settings.changed(points=600))
    rig.reference()
    assert station.description.axis == axis and not rig.unit.may_sleep
    station.close()
    assert rig.unit.may_sleep


def test_nirscan_reports_a_failed_scan_and_a_busy_link(rig_of):
    rig = rig_of("nirscan-uart")
    station = rig.ready()
    rig.unit.next_errors = 0x201
    with pytest.raises(UserError, match="the scan failed, the battery is empty"):
        station.scan()
    rig.unit.next_errors = 0x004  # No SD card.
    rig.assert_reads(soil)
    rig.unit.busy = True
    with pytest.raises(UserError, match="busy on another link"):
        station.scan()


@pytest.mark.parametrize("name", ["nirscan-uart", "nirscan-usb"])
def test_nirscan_fetches_a_damaged_file_again(rig_of, name):
    rig = rig_of(name)
    rig.ready()
    rig.fail_with("noise")
    rig.assert_reads(soil)


def test_nirscan_does_not_wait_as_long_as_a_wrong_estimate_says(rig_of):
    rig = rig_of("nirscan-usb")
    station = rig.ready()
    rig.unit.scan_s = rig.unit.claimed_s = 655
    with pytest.raises(Disconnected, match=r"did not end within [12]\d s"):
        station.scan()


def test_nirscan_finds_its_one_usb_unit_or_says_there_is_none(rig_of, monkeypatch):
    rig = rig_of("nirscan-usb")
    assert DRIVERS["nirscan"].list_ports()[0].address == "USB"
    assert rig.connect(port="").description.serial == "6100123"
    with pytest.raises(UserError, match="udev"):
        rig.connect(port="USB:9-9:1.0")
    monkeypatch.delenv("EMULATED_HID")
    with pytest.raises(UserError, match="No NIRscan is plugged in"):
        rig.connect()


@pytest.mark.parametrize(("line_end", "trailer"), [(b"\r", b""), (b"\n", b""), (b"\r\n", b"\r\n")])
def test_nirone_takes_any_line_end(rig_of, line_end, trailer):
    rig = rig_of("nirone")
    rig.unit.line_end, rig.unit.after_spectrum = line_end, trailer
    station = rig.ready(lamp_percent=70)
    rig.assert_reads(soil)
    assert rig.unit.lamp_percent == 70 and station.temperature_c == 27.5
    assert list(station.description.axis.positions) == list(rig.unit.points.values())


def test_a_serial_port_that_is_missing_or_in_use_is_named(rig_of, tmp_path):
    rig = rig_of("nirone")
    rig.connect()
    with pytest.raises(UserError, match="Another program is using it"):
        DRIVERS["nirone"](rig.unit.port, Host()).open()
    with pytest.raises(UserError, match="no such port"):
        rig.connect(port=str(tmp_path / "ttyNone"))


def test_asd_reads_its_joins_and_keeps_its_state(rig_of):
    rig = rig_of("asd")
    station = rig.ready()
    assert station.description.axis.joins == (1000, 1800) and station.description.dark_bands == 651
    assert station.description.serial == "18240" and rig.unit.requests.count("RESTORE,1") == 1
    assert station.scan().exposure.notes["vnir_drift"] == 512


@pytest.mark.parametrize("greeting", [b"no line end", b"one line\r\n"])
def test_asd_takes_any_greeting(rig_of, greeting):
    rig = rig_of("asd")
    rig.unit.greeting = greeting
    assert len(rig.connect().description.axis) == 2151


def test_asd_without_a_shutter_asks_for_the_cap(rig_of):
    rig = rig_of("asd")
    rig.unit.has_shutter = False
    station = rig.connect()
    with pytest.raises(UserError, match="Cap the probe"):
        station.take_white()
    rig.unit.show(cap)
    station.take_dark()
    rig.unit.show(white)
    station.take_white()
    rig.unit.show(soil)
    rig.assert_reads(soil)
    rig.unit.show(white)
    with pytest.raises(UserError, match="Cap the probe"):  # The old dark does not serve again.
        station.take_white()


def test_asd_failures_are_named_and_the_shutter_reopens(rig_of):
    rig = rig_of("asd")
    station = rig.ready()
    rig.unit.next_failure = (200, -13)
    with pytest.raises(UserError, match="could not collect a spectrum: SWIR1 not ready"):
        station.take_dark()
    assert not rig.unit.shutter_closed
    for rig.unit.saturation_word in (20, 36, 52):
        assert station.driver.read().saturated
    rig.unit.kind = 5
    with pytest.raises(UserError, match="Only full-range"):
        rig.connect()


def test_asd_reopens_its_shutter_over_a_new_connection(rig_of):
    rig = rig_of("asd")
    station = rig.ready()
    rig.fail_with("unplug")
    with pytest.raises(Disconnected):
        station.take_dark()
    rig.unit.replug()
    assert rig.unit.shutter_closed
    station.close()
    rig.unit.catch_up()
    assert not rig.unit.shutter_closed


def test_asd_says_when_nothing_answers():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"Nothing answers at 127\.0\.0\.1"):
            DRIVERS["asd"](f"127.0.0.1:{unused.getsockname()[1]}", Host()).open()


def test_ocean_is_made_linear_after_the_dark(rig_of):
    rig = rig_of("ocean")
    station = rig.ready()
    rig.assert_reads(soil, within=0.004)
    assert station.temperature_c == -10
    rig.unit.stored_nonlinearity, rig.unit.has_cooler = [0.0] * 8, False
    station = rig.ready()
    spectrum = station.scan().spectrum
    assert station.description.nonlinearity == () and station.temperature_c is None
    assert 0.01 < np.abs(spectrum.values[0] - soil(spectrum.axis.positions)).max() < 0.03


def test_ocean_never_chooses_between_two_units(rig_of):
    rig = rig_of("ocean")
    rig.unit.serials = ["A1", "B2"]
    with pytest.raises(UserError, match="Plugged in: A1, B2"):
        rig.connect()
    assert rig.connect(port="B2").description.serial == "B2"
    rig.close()
    assert not rig.unit.is_open
    rig.unit.serials = []
    with pytest.raises(UserError, match="No Ocean spectrometer"):
        rig.connect()


def test_ocean_deadlines_follow_a_long_exposure(rig_of):
    rig = rig_of("ocean")
    station = rig.connect(integration_time_ms=30_000)
    assert station.driver.read().counts.max() == 65535


def test_ocean_does_not_trust_a_changing_spectrum_that_comes_too_soon(rig_of):
    rig = rig_of("ocean")
    station = rig.connect(integration_time_ms=10_000)
    rig.unit.time_us = 1000
    with pytest.raises(Disconnected, match="old spectra"):
        station.driver.read()


def test_ocean_leaves_no_process_behind_when_seabreeze_hangs(rig_of):
    rig = rig_of("ocean")
    station = rig.ready()
    worker = station.driver._link._process
    rig.fail_with("silent")
    with pytest.raises(Disconnected):
        station.scan()
    station.close()
    assert worker.poll() is not None


def test_the_real_libraries_have_what_the_stand_ins_offer():
    import hid
    from seabreeze import cseabreeze, spectrometers

    assert all(
        hasattr(hid.device, name) for name in ["open_path", "set_nonblocking", "write", "read", "close"]
    )
    assert callable(hid.enumerate) and callable(spectrometers.list_devices)
    used = "wavelengths max_intensity integration_time_micros integration_time_micros_limits f model close"
    assert all(hasattr(spectrometers.Spectrometer, name) for name in used.split())
    options = inspect.signature(spectrometers.Spectrometer.intensities).parameters
    assert {"correct_dark_counts", "correct_nonlinearity"} <= set(options)
    cooler, linearity = (
        cseabreeze.SeaBreezeThermoElectricFeature,
        cseabreeze.SeaBreezeNonlinearityCoefficientsFeature,
    )
    assert (cooler.identifier, linearity.identifier) == ("thermo_electric", "nonlinearity_coefficients")
    assert callable(cooler.read_temperature_degrees_celsius) and callable(
        linearity.get_nonlinearity_coefficients
    )


def test_the_udev_rules_name_every_usb_instrument():
    rules = (resources.FOLDER / "udev/60-loamlight.rules").read_text()
    named = set(re.findall(r'idVendor}=="(\w+)", ATTR{idProduct}=="(\w+)"', rules))
    assert named == {("0451", "4200"), ("2457", "104b"), ("2457", "1026"), ("2457", "1028")}
