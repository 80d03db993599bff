"""A NIRONE sensor. Its spectrum bytes are as the open drivers read them; its wording is a guess."""

import re

import numpy as np

from tests.instrument.emulators.emulator import Emulator
from tests.instrument.emulators.wires import PtyWire


class NironeEmulator(Emulator):
    driver = "nirone"

    def __init__(self, clock):
        super().__init__(PtyWire(), clock)
        self.line_end = b"\r\n"
        self.after_spectrum = b""
        self.range_nm = (1350.0, 1650.0)
        self.measurement_s = 0.004
        self.points = {}
        self.lamp_percent = 0
        self.spectrum = b""

    @property
    def light_on(self):
        return self.lamp_percent > 0

    def handle(self):
        *commands, self.received = self.received.split(b"\n")
        for command in map(bytes.decode, commands):
            self.requests.append(command)
            if command == "Xm0,512":
                self.send_spectrum(self.spectrum + self.after_spectrum)
            elif line := self.answer(command):
                self.send(line.encode() + self.line_end)
            else:
                self.refuse(command)

    def answer(self, command):
        if point := re.fullmatch(r"W(\d+),(\d+\.\d)", command):
            assert int(point[1]) < 512 and self.range_nm[0] <= float(point[2]) <= self.range_nm[1]
            self.points[int(point[1])] = float(point[2])
            return f"Wavelength {point[1]}: {point[2]}"
        if lamp := re.fullmatch(r"LI(\d\d?|100)", command):
            self.lamp_percent = int(lamp[1])
            return f"Lamp: {lamp[1]}"
        if command == "XM":
            return self.measure()
        return {
            "h2": "Serial number: 4711",
            "h3": f"Minimum: {self.range_nm[0]}",
            "h4": f"Maximum: {self.range_nm[1]:.4e}",
            "m": f"Points: {len(self.points)}",
            "V100,1": "Averaging: 100, 1",
            "E0": f"Time: {round(1000 * self.measurement_s)}",
            "St": "Temperature: 27.5",
        }.get(command)

    def measure(self):
        if self.fault != "frozen":
            self.spend(self.measurement_s)
            nm = np.array([self.points[place] for place in range(512)])
            light = 300 * self.lamp_percent * np.exp(-(((nm - np.mean(self.range_nm)) / 260) ** 2))
            self.spectrum = self.noisy(1200 + light * self.specimen(nm), 3).astype("<f4").tobytes()
        return "Measurement ready"
