"""Ocean Flame-NIR and NIRQuest spectrometers, through the seabreeze package."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from analysis.errors import UserError
from analysis.spectra import Axis, Floats
from instrument.host import Host
from instrument.interface import (
    USB,
    Description,
    Disconnected,
    Port,
    PortKind,
    Reading,
    ScanSettings,
    Spectrometer,
)
from instrument.protocols import ocean_worker
from instrument.protocols.guards import RepeatGuard
from instrument.transports.link import REPLUG, Reply
from instrument.transports.process import ProcessLink

LONGEST_TIME_MS = 60_000
OPENING_DEADLINE_S = 30.0
CALL_DEADLINE_S = 3.0
REPLY_LIMIT_BYTES = 1_000_000
# After each request the detector goes on exposing, and keeps up to two spectra.
STALE_SPECTRA = 2
TRIES = 3


class OceanSettings(ScanSettings):
    integration_time_ms: int = Field(
        10, ge=1, le=LONGEST_TIME_MS, title="Integration time (ms)", description="Of each reading."
    )


class CallFailed(Disconnected):
    """seabreeze raised an exception."""


def _message(received: bytes) -> dict[str, Any] | None:
    return dict(json.loads(received)) if received.endswith(b"\n") else None


def _usable(coefficients: list[float], full_scale: float) -> tuple[float, ...]:
    """A unit that was never linearised holds zeros or rubbish, where a real polynomial stays near 1."""
    with np.errstate(all="ignore"):
        response = np.polyval(coefficients[::-1], np.linspace(0, 0.8 * full_scale, 50))
    return tuple(coefficients) if ((response > 0.5) & (response < 1.5)).all() else ()


class Ocean(Spectrometer[OceanSettings]):
    name = "ocean"
    title = "Ocean Flame-NIR, NIRQuest"
    settings_class = OceanSettings
    port_kind = PortKind.DEVICE

    _description: Description

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        self._link: ProcessLink | None = None
        self._time_s = 0.0
        self._longest_time_s = 0.0  # Of any exposure that may still be running.
        self._flushed = False
        self._arrived_s = 0.0
        self._repeats = RepeatGuard()

    @classmethod
    def list_ports(cls) -> list[Port]:
        # seabreeze opens every spectrometer in order to list it, so it is not asked before Connect.
        return [Port(USB, "the one that is plugged in")]

    def open(self) -> None:
        self._link = ProcessLink(Path(ocean_worker.__file__), self.host)
        serial = "" if self.port.upper() == USB else self.port
        unit = self._call("open", serial, deadline_s=OPENING_DEADLINE_S)
        if not unit["attached"]:
            raise UserError(
                "No Ocean spectrometer was found. Check its cable, close any other program that uses it, "
                "and see that its driver (Windows) or Loamlight's udev rules (Linux) are installed."
            )
        if "model" not in unit:
            attached = ", ".join(unit["attached"])
            raise UserError(f"Type the spectrometer's serial number as the port. Plugged in: {attached}.")
        shortest_ms, longest_ms = (time_us / 1000 for time_us in unit["time_limits_us"])
        self._description = Description(
            unit["model"],
            unit["serial"],
            Axis(np.array(unit["wavelengths_nm"])),
            unit["full_scale"],
            nonlinearity=_usable(unit["nonlinearity"], unit["full_scale"]),
            time_limits_ms=(max(np.ceil(shortest_ms), 1), min(longest_ms // 1 - 1, LONGEST_TIME_MS)),
        )
        self._set_time(int(max(np.ceil(shortest_ms), 10)))
        # Some units fail their first two reads.
        for _ in range(TRIES - 1):
            with suppress(CallFailed):
                self._counts()
                return
        self._counts()

    def configure(self, settings: OceanSettings) -> None:
        assert self._description.time_limits_ms
        shortest_ms, longest_ms = self._description.time_limits_ms
        if not shortest_ms <= settings.integration_time_ms <= longest_ms:
            raise UserError(f"This spectrometer takes times from {shortest_ms:g} to {longest_ms:g} ms.")
        self._set_time(settings.integration_time_ms)

    def describe(self) -> Description:
        return self._description

    def flush(self) -> None:
        for _ in range(STALE_SPECTRA):
            self._new_counts(least_gap_s=0.0)
        self._longest_time_s = self._time_s
        self._flushed = True

    def read(self) -> Reading:
        if not self._flushed:
            self.flush()
        counts = self._new_counts(least_gap_s=self._time_s / 2)
        return Reading(counts, temperature_c=self._temperature_c())

    def close(self) -> None:
        link, self._link = self._link, None
        if link:
            if link.settle(0.0):
                link.last_word(b'["close"]\n', Reply(_message, CALL_DEADLINE_S, REPLY_LIMIT_BYTES))
            link.close()

    def _set_time(self, time_ms: int) -> None:
        self._flushed = False
        self._time_s = time_ms / 1000
        self._longest_time_s = max(self._longest_time_s, self._time_s)
        self._call("set_time", 1000 * time_ms, deadline_s=self._deadline_s())

    def _deadline_s(self) -> float:
        return CALL_DEADLINE_S + 2 * self._longest_time_s

    def _new_counts(self, least_gap_s: float) -> Floats:
        """Neither a repeat of the last spectrum, nor one that follows it too soon to have been exposed."""
        for _ in range(TRIES):
            earlier_s = self._arrived_s
            counts = self._counts()
            is_repeat = self._repeats.is_repeat(counts, self._description.full_scale or np.inf)
            if not is_repeat and self._arrived_s - earlier_s >= least_gap_s:
                return counts
        raise Disconnected(f"The spectrometer gives old spectra in place of new ones. {REPLUG}")

    def _counts(self) -> Floats:
        counts = np.array(self._call("read", deadline_s=self._deadline_s())["counts"], dtype=np.float64)
        self._arrived_s = self.host.clock.now_s()
        return counts

    def _temperature_c(self) -> float | None:
        with suppress(CallFailed):
            return self._call("temperature", deadline_s=self._deadline_s())["celsius"]
        return None

    def _call(self, *request: Any, deadline_s: float) -> dict[str, Any]:
        assert self._link
        reply = self._link.ask(
            f"{json.dumps(request)}\n".encode(), Reply(_message, deadline_s, REPLY_LIMIT_BYTES)
        )
        if "error" in reply:
            raise CallFailed(f"The spectrometer is disconnected or at fault ({reply['error']}). {REPLUG}")
        return reply
