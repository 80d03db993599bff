"""Emulated instruments for the real drivers to talk to.

with emulated("asd", monkeypatch) as unit:
    ...  # Connect the driver named `unit.driver` to `unit.port`.
    unit.show(soil)
"""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from instrument.host import Clock
from tests.instrument.emulators.asd import AsdEmulator
from tests.instrument.emulators.folder import FolderEmulator
from tests.instrument.emulators.nirone import NironeEmulator
from tests.instrument.emulators.nirscan import NirscanUart, NirscanUsb
from tests.instrument.emulators.ocean import OceanEmulator
from tests.instrument.emulators.standins import hid

SPECTROMETERS = {
    "nirscan-uart": NirscanUart,
    "nirscan-usb": NirscanUsb,
    "nirone": NironeEmulator,
    "ocean": OceanEmulator,
    "asd": AsdEmulator,
}
EMULATORS = SPECTROMETERS | {"folder": FolderEmulator}


@contextmanager
def emulated(name, monkeypatch, clock=None):
    """Commands that a test starts meanwhile reach it too. Give it the driver's clock, if that is not real."""
    if name in ("nirscan-uart", "nirone") and not hasattr(os, "openpty"):
        pytest.skip("This system has no pseudo-terminals")
    with EMULATORS[name](clock or Clock()) as unit:
        monkeypatch.setattr("instrument.station.REFERENCE_SCANS", 2)  # Six more would only repeat the second.
        monkeypatch.setitem(sys.modules, "hid", hid)
        monkeypatch.setenv("PYTHONPATH", str(Path(hid.__file__).parent), prepend=os.pathsep)
        for variable, value in unit.environment.items():
            monkeypatch.setenv(variable, value)
        yield unit
