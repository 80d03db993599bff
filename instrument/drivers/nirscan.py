"""TI DLP NIRscan Nano and InnoSpectra modules, over USB or their UART."""

import random
import struct
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from analysis.errors import UserError
from analysis.spectra import Axis
from instrument.host import Host
from instrument.interface import USB, Dark, Description, Port, PortKind, Reading, ScanSettings, Spectrometer
from instrument.protocols import Garbled, text_field
from instrument.protocols.nirscan_frames import Answer, Command, Outcome, UartRequest, UsbRequest
from instrument.protocols.nirscan_scan import GAINS, ScanFile, Section, decode_scan
from instrument.transports.link import REPLUG, Link, NoReply, Reply
from instrument.transports.serial_port import SerialLink, serial_ports
from instrument.transports.usb_hid import HidLink, hid_paths

VENDOR, PRODUCT = 0x0451, 0x4200
FULL_SCALE = 2**23
HIGHEST_WHITE = 0.85 * FULL_SCALE
REPLY_LIMIT_BYTES = 4096
FILE_LIMIT_BYTES = 8192
FILE_TRIES = 3
POLL_S = 0.1
# The errors that spoil a scan. Those of the SD card, Bluetooth, sensors and UART do not.
SCAN_ERRORS = {
    0x001: "the scan failed",
    0x002: "converter error",
    0x008: "EEPROM error",
    0x020: "spectrum library error",
    0x040: "hardware error",
    0x200: "the battery is empty",
    0x400: "out of memory",
}


class NirscanSettings(ScanSettings):
    # The firmware sums 24-bit readings in 32 bits.
    averages: int = Field(6, ge=1, le=255, title="Averaging", description="Repeats averaged in a scan.")
    gain: Literal["automatic", "1x", "2x", "4x", "8x", "16x", "32x", "64x"] = Field(
        "automatic", title="Gain", description="Each scan is divided by the gain that it was taken at."
    )
    start_nm: int = Field(900, ge=900, le=1700, title="From (nm)", description="The first wavelength.")
    end_nm: int = Field(1700, ge=900, le=1700, title="To (nm)", description="The last wavelength.")
    points: int = Field(228, ge=3, le=624, title="Points", description="Bands in the spectrum.")
    width: int = Field(
        6, ge=2, le=52, title="Width (columns)", description="Mirror columns in a band, each about 1.2 nm."
    )

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.end_nm <= self.start_nm:
            raise ValueError("The last wavelength must be above the first")
        return self

    @property
    def optics(self) -> str:
        return f"{self.start_nm}-{self.end_nm} nm, width {self.width}"


class Nirscan(Spectrometer[NirscanSettings]):
    name = "nirscan"
    title = "NIRscan Nano, InnoSpectra"
    settings_class = NirscanSettings
    port_kind = PortKind.DEVICE
    dark = Dark.BUILT_IN
    averages_itself = True
    optimises_itself = True
    warm_up_s = 0.0

    _link: Link
    _request_class: type[UsbRequest]
    _last_scan: ScanFile

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        # A reply left over from another connection is then unlikely to pass for one of ours.
        self._sequence = random.randrange(256)
        self._serial = ""
        self._kept_awake = False
        self._section: Section | None = None
        self._longest_scan_s = 0.0
        self._counter: int | None = None

    @classmethod
    def list_ports(cls) -> list[Port]:
        paths = hid_paths(VENDOR, PRODUCT)
        # A path can change when the cable is plugged in again, so a lone unit goes without one.
        usb = [Port(USB if len(paths) == 1 else f"{USB}:{path}", "NIRscan on USB") for path in paths]
        return usb + serial_ports()

    def open(self) -> None:
        kind, _, path = (self.port or USB).partition(":")
        if kind.upper() == USB:
            self._link, self._request_class = HidLink(path or _only_usb_path(), self.host), UsbRequest
        else:
            self._link, self._request_class = SerialLink(self.port, self.host), UartRequest
        self._link.wake(lambda: self._ask(Command.VERSIONS, deadline_s=1.0))
        self._serial = text_field(self._ask(Command.SERIAL_NUMBER))
        self._kept_awake = True
        # Not being able to stop its sleep is no reason to refuse a unit.
        self._link.ask(*self._exchange(Command.ALLOW_SLEEP, b"\0"))

    def configure(self, settings: NirscanSettings) -> None:
        self._await_idle(self._longest_scan_s or 30.0)
        section = Section(settings.start_nm, settings.end_nm, settings.width, settings.points)
        # Applying a configuration writes its name to EEPROM, so it is done only when it changes.
        if section != self._section:
            self._apply(section)
        self._set_exposure(settings.averages, settings.gain, section)

    def _apply(self, section: Section) -> None:
        self._section = None
        self._ask(Command.APPLY_CONFIGURATION, section.configuration(), deadline_s=10.0)
        # The wavelength calibration comes with each scan.
        self._set_exposure(1, "1x", section)
        scan = self._scan(section)
        if (np.diff(scan.wavelengths_nm) <= 0).any():
            raise UserError(
                f"{section.points} points do not fit between {section.start_nm} and {section.end_nm} nm. "
                "Ask for at most one in every 1.4 nm."
            )
        self._section = section

    def _set_exposure(self, repeats: int, gain: str, section: Section) -> None:
        self._ask(Command.SET_REPEATS, struct.pack("<H", repeats))
        self._ask(Command.SET_GAIN, bytes([0, 1] if gain == "automatic" else [1, int(gain[:-1])]))
        self._longest_scan_s = 5.0 + 0.005 * repeats * section.points

    def describe(self) -> Description:
        return Description("NIRscan", self._serial, Axis(self._last_scan.wavelengths_nm), FULL_SCALE)

    def read(self) -> Reading:
        assert self._section
        scan = self._scan(self._section)
        return Reading(
            scan.intensities,
            gain=scan.gain,
            saturated=bool(scan.intensities.max() + scan.black_level >= 0.98 * FULL_SCALE),
            temperature_c=scan.detector_temperature_c,
            notes={"black_level": scan.black_level},
        )

    def optimise(self, settings: NirscanSettings) -> NirscanSettings:
        self.configure(settings.changed(averages=1, gain="1x"))
        white = self.read()
        if white.saturated:
            raise UserError("Too much light, even at the lowest gain. Use a smaller width.")
        peak = (white.counts.max() + white.notes["black_level"]) / white.gain
        gain = max((gain for gain in GAINS if gain * peak <= HIGHEST_WHITE), default=1)
        return settings.changed(gain=f"{gain}x")

    def close(self) -> None:
        # The firmware puts its own lamps out at the end of each scan.
        if self._kept_awake:
            self._kept_awake = False
            self._link.last_word(*self._exchange(Command.ALLOW_SLEEP, b"\1"))
        if hasattr(self, "_link"):
            self._link.close()

    def _scan(self, section: Section) -> ScanFile:
        # A cancelled scan runs to its end, and so does one started with the unit's button.
        self._await_idle(self._longest_scan_s)
        self._ask(Command.CLEAR_ERRORS)
        expected_s = min(self._number(Command.SCAN_TIME) / 1000, self._longest_scan_s)
        self._ask(Command.START_SCAN, b"\0")
        self._await_idle(expected_s, earliest_s=0.8 * expected_s)
        flags = self._number(Command.ERROR_STATUS)
        if faults := [fault for flag, fault in SCAN_ERRORS.items() if flags & flag]:
            raise UserError(f"The instrument reports: {', '.join(faults)}. Check its power, and try again.")
        scan = self._fetch_scan()
        counter, self._counter = self._counter, scan.counter
        if scan.counter == counter or scan.sections != (section,):
            raise UserError("The instrument gave an old scan in place of a new one. Measure again.")
        self._last_scan = scan
        return scan

    def _await_idle(self, expected_s: float, earliest_s: float = 0.0) -> None:
        """It also says "not running" before a scan has begun, so that is not believed too early."""
        start_s = self.host.clock.now_s()
        while True:
            waited_s = self.host.clock.now_s() - start_s
            if self._ask(Command.SCAN_FINISHED)[:1] == b"\1" and waited_s >= earliest_s:
                return
            if waited_s > 2 * expected_s + 5:
                raise NoReply(f"The instrument's scan did not end within {waited_s:.0f} s. {REPLUG}")
            self.host.wait(POLL_S)

    def _fetch_scan(self) -> ScanFile:
        for _ in range(FILE_TRIES - 1):
            with suppress(Garbled):
                return self._checked_scan()
        return self._checked_scan()

    def _checked_scan(self) -> ScanFile:
        scan = decode_scan(self._file())
        # USB messages have no checksum, and reading the file again takes little time.
        if self._request_class is UsbRequest:
            again = decode_scan(self._file())
            if not all(np.array_equal(value, vars(again)[name]) for name, value in vars(scan).items()):
                raise Garbled("two readings of one scan differ")
        return scan

    def _file(self) -> bytes:
        size = self._number(Command.OPEN_FILE, b"\0")
        if size > FILE_LIMIT_BYTES:
            raise Garbled(f"a scan file of {size} bytes")
        file = b""
        while len(file) < size:
            if not (piece := self._ask(Command.NEXT_PIECE)):
                raise Garbled("the scan file ends early")
            file += piece
        return file

    def _exchange(
        self, command: Command, arguments: bytes, deadline_s: float = 2.0
    ) -> tuple[bytes, Reply[Any]]:
        self._sequence = (self._sequence + 1) % 256
        request = self._request_class(command, self._sequence, arguments)
        return request.encode(), Reply(request.answer_in, deadline_s, REPLY_LIMIT_BYTES)

    def _ask(self, command: Command, arguments: bytes = b"", deadline_s: float = 2.0) -> bytes:
        answer: Answer = self._link.ask(*self._exchange(command, arguments, deadline_s))
        if answer.outcome is Outcome.BUSY:
            raise UserError("The instrument is busy on another link. End its Bluetooth or serial connection.")
        if answer.outcome is Outcome.ERROR:
            task = command.name.lower().replace("_", " ")
            raise UserError(f"The instrument refused a command ({task}). Check the settings, and try again.")
        return answer.data

    def _number(self, command: Command, arguments: bytes = b"") -> int:
        data = self._ask(command, arguments)
        if len(data) < 4:
            raise Garbled("too short")
        return int.from_bytes(data[:4], "little")


def _only_usb_path() -> str:
    paths = hid_paths(VENDOR, PRODUCT)
    if not paths:
        raise UserError("No NIRscan is plugged in to USB. Check the cable, or choose its serial port.")
    if len(paths) > 1:
        ports = ", ".join(f"{USB}:{path}" for path in paths)
        raise UserError(f"Several NIRscans are plugged in. Choose one as the port: {ports}.")
    return paths[0]
