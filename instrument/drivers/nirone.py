"""Spectral Engines NIRONE sensors, on their USB serial port. Their error replies are not known."""

from contextlib import suppress
from functools import partial

import numpy as np
from pydantic import Field

from analysis.errors import UserError
from analysis.spectra import Axis, Floats
from instrument.host import Host
from instrument.interface import (
    Dark,
    Description,
    Disconnected,
    Port,
    PortKind,
    Reading,
    ScanSettings,
    Spectrometer,
)
from instrument.protocols import Garbled, float_counts
from instrument.protocols.guards import LightSwitch, RepeatGuard
from instrument.protocols.nirone_replies import line_with, number_in, value_of
from instrument.transports.link import REPLUG, Reply
from instrument.transports.serial_port import SerialLink, serial_ports

POINT_COUNT = 512
SPECTRUM_BYTES = 4 * POINT_COUNT
LINE_LIMIT_BYTES = 1024
LONGEST_MEASUREMENT_S = 60.0
LAMP_SETTLING_S = 1.0
QUIET_S = 0.02
FETCH_TRIES = 3
ANY_LINE = Reply(partial(line_with, b""), 2.0, LINE_LIMIT_BYTES)
SPECTRUM = Reply(lambda data: data if len(data) >= SPECTRUM_BYTES else None, 3.0, 2 * SPECTRUM_BYTES)


class NironeSettings(ScanSettings):
    lamp_percent: int = Field(100, ge=1, le=100, title="Lamp (%)", description="The power of its own lamp.")

    @property
    def optics(self) -> str:
        return f"lamp {self.lamp_percent} %"


class Nirone(Spectrometer[NironeSettings]):
    name = "nirone"
    title = "NIRONE"
    settings_class = NironeSettings
    port_kind = PortKind.DEVICE
    experimental = True
    dark = Dark.AUTOMATIC

    _link: SerialLink
    _description: Description
    _measurement_s: float

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        self._lamp: LightSwitch | None = None
        self._lamp_percent = 100
        self._lamp_steady_s = 0.0
        self._repeats = RepeatGuard()

    @classmethod
    def list_ports(cls) -> list[Port]:
        return serial_ports()

    def open(self) -> None:
        self._link = SerialLink(self.port, self.host)
        self._link.wake(lambda: self._number("h3", deadline_s=1.0))
        # A question that was asked twice may be answered twice.
        self._link.leftovers(5 * QUIET_S)
        self._lamp = LightSwitch(self._link, self._switch_lamp)
        low_nm, high_nm = self._number("h3"), self._number("h4")
        if not (low_nm > 0 and low_nm + POINT_COUNT / 10 < high_nm < 10_000):
            raise UserError(f"The device on {self.port} is no NIRONE: it reports {low_nm:g}-{high_nm:g} nm.")
        wavelengths_nm = np.linspace(low_nm, high_nm, POINT_COUNT).round(1)
        for place, nm in enumerate(wavelengths_nm):
            self._line(f"W{place},{nm:.1f}")
        with suppress(Garbled):  # The wording of this reply is not known.
            if (count := number_in(self._line("m"))) != POINT_COUNT:
                raise UserError(f"The sensor holds {count:g} points, not {POINT_COUNT}. {REPLUG}")
        self._line("V100,1")
        self._measurement_s = min(max(self._number("E0") / 1000, 0.0), LONGEST_MEASUREMENT_S)
        self._description = Description("NIRONE", value_of(self._line("h2")), Axis(wavelengths_nm))

    def configure(self, settings: NironeSettings) -> None:
        assert self._lamp
        if settings.lamp_percent != self._lamp_percent:
            self._lamp_percent, self._lamp.is_on = settings.lamp_percent, None
        self._lamp.ensure()

    def describe(self) -> Description:
        return self._description

    def set_light(self, on: bool) -> None:
        assert self._lamp
        self._lamp.set(on)

    def read(self) -> Reading:
        assert self._lamp
        self._lamp.ensure()
        self.host.wait(max(self._lamp_steady_s - self.host.clock.now_s(), 0.0))
        temperature_c = self._number("St")
        start_s = self.host.clock.now_s()
        self._line("XM", b"ready", self._measurement_s + 5)
        too_soon = self.host.clock.now_s() - start_s < self._measurement_s / 4
        if too_soon or self._repeats.is_repeat(counts := self._fetch()):
            raise Disconnected(f"The sensor gave an old spectrum in place of a new one. {REPLUG}")
        return Reading(counts, temperature_c=temperature_c)

    def close(self) -> None:
        if self._lamp:
            self._lamp = None
            # A sensor that was still measuring may have missed the first.
            _ = self._link.last_word(b"LI0\n", ANY_LINE) or self._link.last_word(b"LI0\n", ANY_LINE)
        if hasattr(self, "_link"):
            self._link.close()

    def _switch_lamp(self, on: bool) -> None:
        self._line(f"LI{self._lamp_percent if on else 0}")
        self._lamp_steady_s = self.host.clock.now_s() + LAMP_SETTLING_S

    def _fetch(self) -> Floats:
        """The values have no frame. With stray bytes around them, they count only when they come twice."""
        earlier = b""
        for _ in range(FETCH_TRIES):
            self._link.leftovers(QUIET_S)  # Such as the LF after the last line's CR.
            data = self._link.ask(f"Xm0,{POINT_COUNT}\n".encode(), SPECTRUM) + self._link.leftovers(QUIET_S)
            if len(data) == SPECTRUM_BYTES or data == earlier:
                with suppress(Garbled):
                    return float_counts(data[:SPECTRUM_BYTES], "<f4")
            earlier = data
        raise Garbled("stray bytes in the spectrum")

    def _line(self, command: str, part: bytes = b"", deadline_s: float = 2.0) -> str:
        reply = Reply(partial(line_with, part), deadline_s, LINE_LIMIT_BYTES)
        return self._link.ask(f"{command}\n".encode(), reply)

    def _number(self, command: str, deadline_s: float = 2.0) -> float:
        return number_in(self._line(command, b":", deadline_s))
