"""Full-range ASD FieldSpec instruments, through their built-in network server."""

import struct
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from analysis.errors import UserError
from analysis.spectra import Axis
from instrument.host import Host
from instrument.interface import (
    Dark,
    Description,
    Disconnected,
    PortKind,
    Reading,
    ScanSettings,
    Spectrometer,
)
from instrument.protocols import Garbled, asd_replies, text_field
from instrument.protocols.asd_replies import BAND_COUNT, CONTROLLED, FIRST_NM, Spectrum
from instrument.protocols.guards import LightSwitch, RepeatGuard
from instrument.transports.link import NoReply, Reply
from instrument.transports.tcp import TcpLink, parse_address

TCP_PORT = 8080
FULL_RANGE_TYPE = 13
FULL_SCALE = 65535
SHORT_DEADLINE_S = 4.0
LONG_DEADLINE_S = 60.0
GREETING_LIMIT_BYTES = 1024
QUIET_S = 0.01
OPEN_SHUTTER, CLOSE_SHUTTER = "IC,2,3,0", "IC,2,3,1"
# Each setting's detector and kind, in the order in which optimising reports them.
CONTROLS = {
    "time_index": "2,0",
    "swir1_gain": "0,1",
    "swir2_gain": "1,1",
    "swir1_offset": "0,2",
    "swir2_offset": "1,2",
}


def _swir_setting(title: str) -> Any:
    return Field(
        None, ge=0, le=65535, title=title, description="Set by Auto exposure. Empty leaves it as it is."
    )


class AsdSettings(ScanSettings):
    averages: int = Field(10, ge=1, le=1000, title="Averaging", description="Scans averaged in a spectrum.")
    time_index: int = Field(
        0, ge=-1, le=15, title="VNIR time step", description="0 is 17 ms, and each step doubles it."
    )
    swir1_gain: int | None = _swir_setting("SWIR1 gain")
    swir2_gain: int | None = _swir_setting("SWIR2 gain")
    swir1_offset: int | None = _swir_setting("SWIR1 offset")
    swir2_offset: int | None = _swir_setting("SWIR2 offset")

    @property
    def exposure(self) -> float:
        """Of the VNIR detector, on which whites are judged."""
        return 2.0**self.time_index


def _reply(layout: struct.Struct, deadline_s: float = SHORT_DEADLINE_S) -> Reply[bytes]:
    return Reply(partial(asd_replies.whole_reply, layout), deadline_s, layout.size)


class Asd(Spectrometer[AsdSettings]):
    name = "asd"
    title = "ASD FieldSpec"
    settings_class = AsdSettings
    port_kind = PortKind.ADDRESS
    dark = Dark.AUTOMATIC
    averages_itself = True
    optimises_itself = True

    _address: tuple[str, int]
    _link: TcpLink
    _description: Description
    _settings: AsdSettings

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        self._shutter: LightSwitch | None = None
        self._repeats = RepeatGuard()

    def open(self) -> None:
        self._address = parse_address(self.port, TCP_PORT)
        self._link = TcpLink(self._address, self.host)
        self._greet(SHORT_DEADLINE_S, quiet_s=0.2)
        _, _, kind = self._link.wake(lambda: self._ask("V", asd_replies.VERSION))
        if kind != FULL_RANGE_TYPE:
            raise UserError(
                f"This ASD instrument is of type {kind}. Only full-range ones (13) can be driven."
            )
        names, *values, _, _ = self._ask("RESTORE,1", asd_replies.RESTORED, LONG_DEADLINE_S)
        table = {text_field(names[30 * place :][:30]): value for place, value in enumerate(values)}
        joins = [self._parameter(name) for name in ("VEndingWavelength", "S1EndingWavelength")]
        if not FIRST_NM < joins[0] < joins[1] < FIRST_NM + BAND_COUNT - 1:
            raise UserError(f"The instrument puts its detectors' joins at {joins[0]:g} and {joins[1]:g} nm.")
        self._description = Description(
            "ASD FieldSpec",
            f"{table['SerialNumber']:.0f}" if "SerialNumber" in table else "",
            Axis(np.arange(FIRST_NM, FIRST_NM + BAND_COUNT, dtype=float), joins=tuple(joins)),
            FULL_SCALE,
            dark_bands=int(joins[0]) - FIRST_NM + 1,
        )
        self._shutter = LightSwitch(self._link, self._work_shutter)
        self._shutter.set(True)

    def configure(self, settings: AsdSettings) -> None:
        for name, control in CONTROLS.items():
            value = getattr(settings, name)
            if value is not None and self._ask(f"IC,{control},{value}", CONTROLLED)[2] != value:
                raise UserError(f"The instrument refused {AsdSettings.model_fields[name].title} = {value}.")
        self._settings = settings
        # The first scan after a change can belong to the old settings.
        self._acquire(1)

    def describe(self) -> Description:
        return self._description

    def set_light(self, on: bool) -> None:
        assert self._shutter
        self._shutter.set(on)

    def read(self) -> Reading:
        assert self._shutter
        self._shutter.ensure()
        start_s = self.host.clock.now_s()
        spectrum = self._acquire(self._settings.averages)
        too_soon = self.host.clock.now_s() - start_s < self._settings.averages * self._vnir_time_s() / 4
        if too_soon or self._repeats.is_repeat(spectrum.counts, FULL_SCALE):
            raise Disconnected("The instrument gave an old spectrum in place of a new one. Reconnect.")
        return Reading(spectrum.counts, saturated=spectrum.saturated, notes=spectrum.state)

    def optimise(self, settings: AsdSettings) -> AsdSettings:
        assert self._shutter
        self._shutter.ensure()
        found = self._ask("OPT,7", asd_replies.OPTIMISED, LONG_DEADLINE_S)
        return settings.changed(**dict(zip(CONTROLS, found, strict=True)))

    def close(self) -> None:
        if not hasattr(self, "_link"):
            return
        shutter, self._shutter = self._shutter, None
        reopen = OPEN_SHUTTER.encode(), _reply(CONTROLLED)
        is_open = shutter is None or shutter.is_on or self._link.last_word(*reopen)
        self._link.close()
        if not is_open:
            # That connection is lost or out of step, but a new one may get through.
            with suppress(UserError):
                self._link = TcpLink(self._address, self.host, deadline_s=0.2)
                self._greet(0.2, quiet_s=QUIET_S)
                self._link.last_word(*reopen)
            self._link.close()

    def _greet(self, deadline_s: float, quiet_s: float) -> None:
        """The greeting is two lines of unknown wording. The first command shows whether it was real."""
        first_byte = Reply(lambda data: data or None, deadline_s, GREETING_LIMIT_BYTES)
        with suppress(NoReply):
            if self._link.expect(first_byte).count(b"\n") < 2:
                self._link.leftovers(quiet_s)

    def _work_shutter(self, on: bool) -> None:
        self._ask(OPEN_SHUTTER if on else CLOSE_SHUTTER, CONTROLLED)

    def _vnir_time_s(self) -> float:
        return 0.017 * 2.0**self._settings.time_index

    def _parameter(self, name: str) -> float:
        return float(self._ask(f"INIT,0,{name}", asd_replies.PARAMETER)[1])

    def _acquire(self, count: int) -> Spectrum:
        deadline_s = 5 + count * (1 + self._vnir_time_s())
        reply = self._exchange(f"A,1,{count}", asd_replies.SPECTRUM, deadline_s)
        # With no frame or checksum, bytes too many are the sign that some of these do not belong.
        if self._link.leftovers(QUIET_S):
            raise Disconnected("The instrument sent more than one spectrum's data. Reconnect.")
        return asd_replies.decode_spectrum(reply)

    def _ask(
        self, command: str, layout: struct.Struct, deadline_s: float = SHORT_DEADLINE_S
    ) -> tuple[Any, ...]:
        return layout.unpack(self._exchange(command, layout, deadline_s))

    def _exchange(self, command: str, layout: struct.Struct, deadline_s: float) -> bytes:
        try:
            reply = self._link.ask(command.encode(), _reply(layout, deadline_s))
        except Garbled as error:
            raise Disconnected(f"What answers at {self.port} is out of step, or is no FieldSpec.") from error
        asd_replies.check_status(reply)
        return reply
