"""A station on an emulated or simulated instrument, with the same handles on either."""

import threading
from contextlib import ExitStack, contextmanager

import numpy as np

from instrument.catalogue import DRIVERS
from instrument.host import Host
from instrument.interface import Dark
from instrument.simulator.soils import PANEL_REFLECTANCE, Mixture, Prop
from instrument.station import Station
from tests.instrument.emulators import SPECTROMETERS, emulated
from tests.instrument.emulators.emulator import HastyClock, cap, soil, white

EMULATED = list(SPECTROMETERS)
SIMULATED = [name for name in DRIVERS if name.startswith("simulator")]


class Rig:
    def __init__(self, unit):
        self.unit = unit
        self.host = Host(unit.clock)
        self.station = None

    def connect(self, port=None, **settings):
        self.close()
        driver = DRIVERS[self.unit.driver]
        self.station = Station(
            driver(self.unit.port if port is None else port, self.host), driver.settings_class.parse(settings)
        )
        self.station.connect()
        return self.station

    def reference(self):
        if self.station.driver.dark is Dark.BY_HAND:
            self.unit.show(cap)
            self.station.take_dark()
        self.unit.show(white)
        self.station.take_white()

    def ready(self, **settings):
        """Connected and referenced, with soil under the probe."""
        self.connect(**{"averages": 1} | settings)
        self.reference()
        self.unit.show(soil)
        return self.station

    def assert_reads(self, specimen, within=0.004):
        spectrum = self.station.scan().spectrum
        np.testing.assert_allclose(spectrum.values[0], specimen(spectrum.axis.positions), atol=within)

    def fail_with(self, fault):
        self.unit.fault = fault

    @contextmanager
    def cancelling_at_the_fault(self):
        self.unit.hurries = False
        stop, stays_silent = self.host.stop, getattr(self.unit, "fault", None) == "silent"

        def cancel():
            if self.unit.struck.wait(20):
                stop.set()
                self.host.clock.hurry(20.0 if stays_silent else 1.0)  # No answer is worth waiting for.

        user = threading.Thread(target=cancel)
        user.start()
        yield
        user.join()
        stop.clear()

    def close(self):
        if self.station:
            self.station.close()


class SimulatedUnit(HastyClock):
    """Gives a simulator the handles of an emulator. It is also the clock, where a simulator hangs."""

    port = ""
    shutter_closed = False

    def __init__(self, driver):
        super().__init__()
        self.driver, self.clock, self.struck = driver, self, threading.Event()

    def sleep(self, seconds, stop):
        if seconds == np.inf:
            self.struck.set()
            stop.wait()
        else:
            super().sleep(seconds, stop)

    @property
    def light_on(self):
        return self.simulator.light_on

    def show(self, specimen):
        props = {white: Prop.WHITE_PANEL, cap: Prop.DARK_CAP, soil: Mixture("sandy loam A")}
        self.simulator.rig.put(props[specimen])

    def catch_up(self):
        pass

    def replug(self):
        pass


class SimulatedRig(Rig):
    def connect(self, **settings):
        self.unit.simulator = super().connect(**settings).driver
        return self.station

    def assert_reads(self, specimen, within=0.02):
        values = self.station.scan().spectrum.values[0]
        error = values - self.unit.simulator._returned() / PANEL_REFLECTANCE
        assert np.abs(error[self.station.references.quiet]).max() < within
        assert (np.nanmedian(values) > 0.95) == (specimen is white)

    def fail_with(self, fault):
        if fault == "silent":
            self.unit.simulator.rig.lag_s = np.inf
        else:
            self.unit.simulator.rig.readings_until_unplugged = {"unplug": 0}[fault]


@contextmanager
def rigged(name, monkeypatch):
    with ExitStack() as stack:
        if name in SIMULATED:
            rig = SimulatedRig(SimulatedUnit(name))
        else:
            rig = Rig(stack.enter_context(emulated(name, monkeypatch, HastyClock())))
        stack.callback(rig.close)
        yield rig
