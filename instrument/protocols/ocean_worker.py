"""Runs seabreeze in a process of its own. A request and its reply are each one line of JSON.

Most of its calls hold the interpreter's lock and any can hang, which in a thread would freeze the window.
This file is run as a script, and imports nothing from Loamlight.
"""

import json
import os
import queue
import sys
import threading
from contextlib import suppress
from typing import Any


class Unit:
    """Its methods are the only requests. None of them writes to the spectrometer's memory."""

    def open(self, serial: str) -> dict[str, Any]:
        from seabreeze.spectrometers import Spectrometer, list_devices

        devices = list_devices()
        attached = [str(device.serial_number) for device in devices]
        chosen = [device for device in devices if serial in ("", device.serial_number)]
        if len(chosen) != 1:
            return {"attached": attached}
        self.device = device = Spectrometer(chosen[0])
        nonlinearity = []
        with suppress(Exception):
            nonlinearity = list(device.f.nonlinearity_coefficients.get_nonlinearity_coefficients())
        return {
            "attached": attached,
            "model": device.model,
            "serial": device.serial_number,
            "wavelengths_nm": list(device.wavelengths()),
            "full_scale": float(device.max_intensity),
            "time_limits_us": device.integration_time_micros_limits,
            "nonlinearity": nonlinearity,
        }

    def set_time(self, time_us: int) -> dict[str, Any]:
        self.device.integration_time_micros(time_us)
        return {}

    def read(self) -> dict[str, Any]:
        # These models have no covered pixels, so both corrections wait until a measured dark is subtracted.
        return {
            "counts": list(self.device.intensities(correct_dark_counts=False, correct_nonlinearity=False))
        }

    def temperature(self) -> dict[str, Any]:
        cooler = self.device.f.thermo_electric
        return {"celsius": cooler.read_temperature_degrees_celsius() if cooler else None}

    def close(self) -> dict[str, Any]:
        self.device.close()
        return {}


def _listen(requests: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    # Loamlight has gone. Leave even in mid-call, so that the spectrometer is free for its next start.
    os._exit(0)


def serve() -> None:
    # On Windows, loading NumPy's libraries blocks while another thread reads standard input. So load first.
    with suppress(ImportError):
        import seabreeze.spectrometers  # noqa: F401
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The C library prints its complaints.
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    unit = Unit()
    while True:
        name, *arguments = json.loads(requests.get())
        try:
            reply = getattr(unit, name)(*arguments)
        except Exception as error:  # The backends raise many kinds.
            reply = {"error": str(error).removeprefix("Error: ") or type(error).__name__}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
