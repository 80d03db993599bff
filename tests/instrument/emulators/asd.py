"""The network server of a full-range ASD FieldSpec."""

import re
import struct

import numpy as np

from tests.instrument.emulators.emulator import Emulator
from tests.instrument.emulators.wires import SocketWire

NM = np.arange(350.0, 2501.0)
TABLE = {"SerialNumber": 18240, "VEndingWavelength": 1000, "S1EndingWavelength": 1800}
OPTIMUM = {(2, 0): 1, (0, 1): 300, (1, 1): 400, (0, 2): 2050, (1, 2): 2070}


class AsdEmulator(Emulator):
    driver = "asd"

    def __init__(self, clock):
        super().__init__(SocketWire(), clock)
        self.greeting = b"Welcome to the emulated server\r\nConnected\r\n"
        self.kind, self.has_shutter = 13, True
        self.controls = {(2, 0): 0, (0, 1): 500, (1, 1): 500, (0, 2): 2048, (1, 2): 2048}
        self.in_effect = dict(self.controls)
        self.restored = False
        self.next_failure = None
        self.saturation_word = None
        self.frame = b""

    def greet(self):
        self.send(self.greeting)

    def handle(self):
        # Commands have no terminator: what comes in one piece is one command.
        command, self.received = self.received.decode(), b""
        self.requests.append(command)
        if found := re.fullmatch(r"A,1,(\d+)", command):
            self.send_spectrum(self.acquire(int(found[1])))
        elif (body := self.answer(command)) is not None:
            self.send(struct.pack(">2i", 100, 0) + body)
        else:
            self.refuse(command)

    def answer(self, command):
        if command == "V":
            return struct.pack(">30sdi", b"Emulated server\0rubbish", 3.0, self.kind)
        if command == "RESTORE,1":
            self.restored = True
            names = b"".join(name.encode().ljust(30, b"\0") for name in TABLE)
            return struct.pack(">6000s200d2i", names, *TABLE.values(), *[0] * 197, len(TABLE), 0)
        if found := re.fullmatch(r"INIT,0,(\w+)", command):
            return struct.pack(">30sdi", found[1].encode(), TABLE[found[1]], len(TABLE))
        if command == "OPT,7":
            self.controls = dict(OPTIMUM)
            return struct.pack(">5i", *OPTIMUM.values())
        if found := re.fullmatch(r"IC,([012]),([0-3]),(-?\d+)", command):
            detector, kind, value = map(int, found.groups())
            if (detector, kind) == (2, 3):
                self.shutter_closed = self.has_shutter and bool(value)
            else:
                assert (detector, kind) in self.controls
                self.controls[detector, kind] = value
            return struct.pack(">3i", detector, kind, value)
        return None

    def acquire(self, count):
        if self.fault == "frozen":
            return self.frame
        # The first spectrum after a change is at the old setting.
        used, self.in_effect = self.in_effect, dict(self.controls)
        self.spend(count * 0.017 * 2.0 ** used[2, 0] / 2)
        vnir = TABLE["VEndingWavelength"] >= NM
        swir_gains = np.where(TABLE["S1EndingWavelength"] >= NM, used[0, 1], used[1, 1])
        light = np.where(
            vnir,
            14000
            * 2.0 ** used[2, 0]
            * (0.05 + np.exp(-(((NM - 720) / 230) ** 2)))
            * (not self.shutter_closed),
            8e6 / swir_gains * (0.1 + np.exp(-(((NM - 1600) / 600) ** 2))),
        )
        counts = np.minimum(self.noisy(light * self.specimen(NM) + 1400 * vnir, 1.0), 65535)
        words = np.zeros(64, ">i4")
        words[:3] = *(self.next_failure or (100 if self.restored else 300, 0)), count
        words[[16, 22, 40, 41, 56, 57]] = used[2, 0], 512, used[0, 1], used[0, 2], used[1, 1], used[1, 2]
        if self.saturation_word:
            words[self.saturation_word] = 1
        self.next_failure = None
        self.frame = words.tobytes() + counts.astype(">f4").tobytes()
        return self.frame
