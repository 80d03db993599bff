"""A DLP NIRscan Nano with TI's firmware 2.1.0, on its UART or on USB."""

import struct

import numpy as np

from tests.instrument.emulators.emulator import Emulator
from tests.instrument.emulators.wires import PtyWire, SocketWire

COEFFICIENTS = (1810.25, -0.915, -0.00023)
BLACK_AT_GAIN_1 = 330
HEADER_FORMAT = b"uc#cccccccjjvvu$(f#f#)c#vccc"


def block(layout, lengths, values):
    rest = layout + b"\0" + b"".join(struct.pack("<I", length) for length in lengths) + values
    return b"tpl\0" + struct.pack("<I", 8 + len(rest)) + rest


def wavelengths(start, end, width, points):
    c0, c1, c2 = COEFFICIENTS
    column, last = (max(np.roots([c2, c1, c0 - nm])) for nm in (start, end))
    step, found = (last - column) / (points - 1), []
    for _ in range(points):
        middle = int(column) - (0 if width % 2 else 0.5)
        found.append(c0 + c1 * middle + c2 * middle**2)
        column += step
    return np.array(found)


def scan_file(section, signal, black, gain=1, counter=1, sectioned=False, method=0):
    """`section` is start, end, width and points; `signal` is above black."""
    readings = []
    for value in signal:
        readings.append(int(value) + black)
        if len(readings) % 25 == 24:
            readings.append(black)
    if len(readings) < 25:
        raise ValueError("too few points for a black reading")
    header = struct.pack("<I20s7x2h2HI", 1, b"Soil", 2410, 2575, 4000, 2600, counter)
    header += struct.pack("<6d8sH3B", 0, 0, 0, *COEFFICIENTS, b"6100123", len(readings), 24, 25, gain)
    values = np.resize(np.array(readings, "<i4"), 864).tobytes()
    start, end, width, points = section
    if sectioned:
        sections = struct.pack("<2B4H", method, width, start, end, points, 0) + b"\xa5" * 40
        file = block(b"S(" + HEADER_FORMAT + b")", (20, 3, 3, 8), header)
        file += block(b"S(cvc#c#vc)", (8, 40), struct.pack("<BH48xHB", 2, 0, 6, 1))
        file += block(b"S(ccvvvv)#", (5,), sections) + block(b"i#", (864,), values)
    else:
        configuration = struct.pack("<BH48x2HB2H", method, 0, start, end, width, points, 6)
        layout = b"S(" + HEADER_FORMAT + b"cvc#c#vvcvvi#)"
        file = block(layout, (20, 3, 3, 8, 8, 40, 864), header + configuration + values)
    return file.ljust(3822, b"\xa5")


class NirscanEmulator(Emulator):
    driver = "nirscan"
    piece_limit = 512

    def __init__(self, wire, clock):
        super().__init__(wire, clock)
        self.section, self.repeats, self.fixed_gain = (950, 1650, 8, 100), 6, None
        self.may_sleep, self.busy = True, False
        self.white_counts = 700_000
        self.next_errors = self.errors = self.counter = 0
        self.scan_s = 0.0  # Besides the repeats. A real unit takes seconds.
        self.claimed_s = None
        self.gains_used = []
        self.file, self.place, self.ends_s = b"", 0, 0.0
        self.commands = {
            (0xC0, 0x16, 0x02): (0, lambda: struct.pack("<7I", 0x020100, 0, 0, 0, 0, 0, 0)),
            (0xC0, 0x33, 0x02): (0, lambda: b"6100123\0"),
            (0x40, 0x1E, 0x02): (91, self.apply),
            (0x40, 0x2E, 0x02): (2, lambda data: self.set(repeats=int.from_bytes(data, "little"))),
            (0x40, 0x0C, 0x04): (2, lambda data: self.set(fixed_gain=data[1] if data[0] else None)),
            (0xC0, 0x37, 0x02): (
                0,
                lambda: struct.pack("<I", int(1000 * (self.claimed_s or self.lasts_s()))),
            ),
            (0x40, 0x18, 0x02): (1, self.start),
            (0xC0, 0x19, 0x02): (0, lambda: bytes([not self.scanning()])),
            (0xC0, 0x04, 0x04): (0, lambda: struct.pack("<I16x", self.errors)),
            (0x40, 0x05, 0x04): (0, lambda: self.set(errors=0)),
            (0xC0, 0x2D, 0x00): (1, lambda data: self.set(place=0) + struct.pack("<I", len(self.file))),
            (0xC0, 0x2E, 0x00): (0, self.next_piece),
            (0x40, 0x0E, 0x03): (1, lambda data: self.set(may_sleep=bool(data[0]))),
        }

    def set(self, **values):
        vars(self).update(values)
        return b""

    def lasts_s(self):
        return self.scan_s + 0.002 * self.repeats

    def scanning(self):
        return self.clock.now_s() < self.ends_s

    def apply(self, data):
        assert data[:31] == block(b"S(cvc#c#vvcvv)", (8, 40), bytes(60))[:31] and data[31] == 0
        *section, repeats = struct.unpack("<2HB2H", data[82:])
        return self.set(section=section, repeats=repeats) + struct.pack("<I", section[3])

    def start(self, data):
        assert data == b"\0"
        if self.scanning():
            return None
        self.errors, self.next_errors = self.next_errors, 0
        if self.errors & 1 or self.fault == "frozen":
            return b""
        nm = wavelengths(*self.section)
        light = self.white_counts * (0.15 + 0.85 * np.exp(-(((nm - 1350) / 330) ** 2))) * self.specimen(nm)
        fitting = [gain for gain in 2 ** np.arange(7) if gain * light.max() < 7_549_747]
        gain = self.fixed_gain or int(max(fitting, default=1))
        black = BLACK_AT_GAIN_1 * gain
        signal = np.minimum(gain * self.noisy(light, 30), 2**23 - 1 - black)
        self.counter += 1
        self.gains_used.append(gain)
        self.file = scan_file(self.section, signal, black, gain, self.counter)
        self.ends_s = self.clock.now_s() + self.lasts_s()
        return b""

    def next_piece(self):
        self.place += self.piece_limit
        return self.file[self.place - self.piece_limit : self.place]

    def execute(self, message):
        flags, sequence, _, command, group = struct.unpack_from("<BBHBB", message)
        key, arguments = (flags, command, group), message[6:]
        self.requests.append(key)
        size, action = self.commands.get(key, (None, None))
        if len(arguments) != size:
            return self.refuse(message)
        data = None if self.busy else action(arguments) if size else action()
        flags |= 0x20 if self.busy else 0x10 if data is None else 0
        frame = self.frame(flags, sequence, message[4:6], data or b"")
        is_mid_spectrum = key == (0xC0, 0x2E, 0x00) and self.place == 2 * self.piece_limit
        return (self.send_spectrum if is_mid_spectrum else self.send)(frame)


class NirscanUart(NirscanEmulator):
    piece_limit = 510

    def __init__(self, clock):
        super().__init__(PtyWire(), clock)

    def frame(self, flags, sequence, code, data):
        message = struct.pack("<BBH", flags, sequence, 2 + len(data)) + code + data
        return b"ABCD" + struct.pack("<I", sum(message)) + message + b"DCBA"

    def handle(self):
        while len(self.received) >= 12:
            end = 12 + int.from_bytes(self.received[10:12], "little")
            if len(self.received) < end + 4:
                return
            frame, self.received = self.received[: end + 4], self.received[end + 4 :]
            assert frame[:4] + frame[end:] == b"ABCDDCBA", frame
            assert int.from_bytes(frame[4:8], "little") == sum(frame[8:end]), frame
            self.execute(frame[8:end])


class NirscanUsb(NirscanEmulator):
    """The stand-in for hidapi carries its reports over a loopback socket."""

    def __init__(self, clock):
        super().__init__(SocketWire(), clock)
        self.port, self.environment = "USB", {"EMULATED_HID": self.wire.port}

    def frame(self, flags, sequence, code, data):
        message = struct.pack("<BBH", flags, sequence, len(data)) + data
        return message + b"\xee" * (-len(message) % 64)

    def stray_bytes(self):
        return (super().stray_bytes() * 10)[:64]

    def handle(self):
        while len(self.received) >= 64:
            size = 4 + int.from_bytes(self.received[2:4], "little")
            padded = size + -size % 64
            if len(self.received) < padded:
                return
            message, self.received = self.received[:size], self.received[padded:]
            self.execute(message)
