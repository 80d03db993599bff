"""Passes each call to the emulator on the loopback port that EMULATED_SEABREEZE names.

A call that is not spelled out here is passed on by its name, so that the emulator can refuse it.
"""

import functools
import json
import os
import socket
from types import SimpleNamespace


class SeaBreezeError(Exception):
    pass


@functools.cache
def _emulator():
    port = int(os.environ["EMULATED_SEABREEZE"].rpartition(":")[2])
    return socket.create_connection(("127.0.0.1", port)).makefile("rwb")


def _call(*request):
    _emulator().write(json.dumps(request).encode() + b"\n")
    _emulator().flush()
    line = _emulator().readline()
    reply = json.loads(line) if line.endswith(b"\n") else {"error": "Error: No device found"}
    if "error" in reply:
        raise SeaBreezeError(reply["error"])
    return reply["value"]


class _Calls:
    def __getattr__(self, name):
        return functools.partial(_call, name)


class _Features:
    @property
    def thermo_electric(self):
        return _Calls() if _call("has_cooler") else None

    def __getattr__(self, name):
        return _Calls()


def list_devices():
    return [SimpleNamespace(model="NIRQUEST256", serial_number=serial) for serial in _call("list_devices")]


class Spectrometer(_Calls):
    max_intensity = 65535.0
    integration_time_micros_limits = (1000, 1_600_000_000)
    f = _Features()

    def __init__(self, device):
        self.model, self.serial_number = device.model, device.serial_number
        _call("open")

    def intensities(self, correct_dark_counts=False, correct_nonlinearity=False):
        if correct_dark_counts or correct_nonlinearity:
            raise SeaBreezeError("This device does not support dark count correction.")
        return _call("intensities")
