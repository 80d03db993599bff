"""An Ocean NIRQuest, behind the stand-in for seabreeze, which passes each call on as a line of JSON."""

import json
from collections import deque

import numpy as np

from tests.instrument.emulators.emulator import Emulator
from tests.instrument.emulators.wires import SocketWire

NM = 900 + 6.2 * np.arange(128) + 0.0004 * np.arange(128) ** 2


class OceanEmulator(Emulator):
    """It runs freely: each spectrum that it gives was exposed two requests earlier."""

    driver = "ocean"

    def __init__(self, clock):
        super().__init__(SocketWire(), clock)
        self.port, self.environment = "USB", {"EMULATED_SEABREEZE": self.wire.port}
        self.serials = ["NQ51A0001"]
        self.time_us, self.counts_per_ms = 3000, 4000
        self.nonlinearity = self.stored_nonlinearity = [1.0, -1.5e-6]
        self.has_cooler = True
        self.failing_reads = 0
        self.is_open = False
        self.exposed = deque([self.expose(), self.expose()])
        self.last = None

    def expose(self):
        light = self.counts_per_ms * self.time_us / 1000 * (0.08 + 0.92 * np.exp(-(((NM - 1350) / 260) ** 2)))
        light *= self.specimen(NM)
        # The counts y for which y / p(y) is the light.
        bent = self.nonlinearity[0] * light / (1 - self.nonlinearity[1] * light)
        return np.minimum(self.noisy(bent + 1500 + self.time_us / 200, 4), 65535).round().tolist()

    def stray_bytes(self):
        return b"\xff\x00"

    def _is_deaf(self):
        """A USB device that is not ready fails a read for each second, rather than ignoring it."""
        if self.deaf_s:
            self.deaf_s, self.failing_reads = 0.0, int(self.deaf_s)
        return False

    def handle(self):
        *lines, self.received = self.received.split(b"\n")
        for name, *arguments in map(json.loads, lines):
            self.requests.append(name)
            if name == "intensities" and not self.failing_reads:
                self.read()
            else:
                self.send(json.dumps(self.answer(name, *arguments)).encode() + b"\n")

    def read(self):
        if self.fault == "stale":
            self.fault = None
        elif self.fault != "frozen":
            self.spend(self.time_us / 1e6)
            self.exposed.append(self.expose())
            self.last = self.exposed.popleft()
        self.send_spectrum(json.dumps({"value": self.last}).encode() + b"\n")

    def answer(self, name, argument=None, *_):
        if name == "intensities":
            self.failing_reads -= 1
            return {"error": "Error: Data transfer error"}
        if name == "integration_time_micros":
            assert 1000 <= argument < 1_600_000_000 and argument % 1000 == 0
            self.time_us = argument
        elif name in ("open", "close"):
            self.is_open = name == "open"
        elif name not in (values := self.values()):
            self.refuse(name)
        else:
            return {"value": values[name]}
        return {"value": None}

    def values(self):
        return {
            "list_devices": self.serials,
            "wavelengths": NM.tolist(),
            "get_nonlinearity_coefficients": self.stored_nonlinearity,
            "has_cooler": self.has_cooler,
            "read_temperature_degrees_celsius": -10.0,
        }
