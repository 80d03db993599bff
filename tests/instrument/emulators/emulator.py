"""What every emulator has: something under its probe, a wire, and faults to order."""

import threading
import time
import traceback

import numpy as np

from instrument.host import Clock

NOISE = bytes([0xFF, 0x00, 0x9C, 0x41, 0x0D, 0xE7, 0x13])


def white(nm):
    return np.ones_like(nm)


def cap(nm):
    return np.zeros_like(nm)


def soil(nm):
    return 0.2 + nm / 12000 - 0.07 * np.exp(-(((nm - 1430) / 50) ** 2))


class HastyClock(Clock):
    """Real time, but every wait is skipped, and `speed` can be raised to reach a deadline soon."""

    def __init__(self):
        self._lock = threading.Lock()
        self._real_s, self._now_s, self.speed = time.monotonic(), 0.0, 1.0

    def now_s(self, skip_s=0.0):
        with self._lock:
            last_s, self._real_s = self._real_s, time.monotonic()
            self._now_s += (self._real_s - last_s) * self.speed + skip_s
            return self._now_s

    def hurry(self, speed):
        self.now_s()
        self.speed = speed

    def sleep(self, seconds, stop):
        self.now_s(seconds)


class Emulator:
    """It shares no code with its driver. Any request that is not known to be harmless fails the test.

    `fault` strikes at the next spectrum:

    - silent: it answers nothing more, until it is plugged in again
    - cut: it sends half of the reply, and falls silent
    - unplug: it sends half of the reply, and the cable is pulled
    - babble: it sends bytes without end
    - late: the reply waits for `go_on`
    - noise: stray bytes come in the middle of the reply
    - stale: the frame of the last spectrum comes first
    - frozen: from now on it gives its last spectrum again, at once
    """

    driver = ""
    light_on = False  # A lamp that the driver has lit.
    shutter_closed = False

    def __init__(self, wire, clock):
        self.wire, self.clock, self.port = wire, clock, wire.port
        self.environment = {}
        self.specimen = white
        self.fault = None
        self.struck, self.go_on = threading.Event(), threading.Event()
        self.hurries = True  # Whether the clock speeds up once it has fallen silent.
        self.piece_bytes = 0  # Above zero, replies go out in pieces of this size.
        self.deaf_s = 0.0  # For this long after the first request it hears nothing; then it sends noise.
        self.requests = []
        self.violations = []
        self.rng = np.random.default_rng(7)
        self.received = b""
        self._deaf_until_s = self._last_frame = None
        self._mute = self._babbling = self._plugged = False
        self._wants_plug = True
        self._ended = threading.Event()
        self._turn = threading.Condition()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.catch_up()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
        self.wire.close()
        assert not self.violations, self.violations

    def show(self, specimen):
        """Put `white`, `cap` or any function from nm to reflectance under the probe."""
        self.specimen = specimen

    def unplug(self):
        self._wants_plug = False
        self.catch_up()

    def replug(self):
        self.unplug()
        self.fault, self._wants_plug = None, True
        self.catch_up()

    def catch_up(self):
        """Returns once it has dealt with all that was sent to it."""
        with self._turn:
            for _ in range(2):
                assert self._turn.wait(10), self.violations

    def greet(self):
        pass

    def handle(self):
        """Take whole requests off `received`, and answer them."""
        raise NotImplementedError

    def refuse(self, request):
        self.violations.append(f"{self.driver} was sent {request!r}, which could harm a real unit")

    def spend(self, seconds):
        self.clock.sleep(seconds, self._ended)

    def noisy(self, counts, deviation):
        return counts + self.rng.normal(0, deviation, len(counts))

    def send(self, data):
        if self._mute or not self._plugged:
            return
        size = self.piece_bytes or len(data) or 1
        for start in range(0, len(data), size):
            self.wire.write(data[start : start + size])
            if self.piece_bytes:
                time.sleep(1e-5)

    def send_spectrum(self, frame):
        last, self._last_frame = self._last_frame, frame
        if (fault := self.fault) in (None, "frozen"):
            return self.send(frame)
        self.fault = None
        half = len(frame) // 2
        if fault == "noise":
            self.send(frame[:half] + self.stray_bytes() + frame[half:])
        elif fault == "late":
            self.struck.set()
            self.go_on.wait(20)
            self.send(frame)
        elif fault == "stale":
            self.send(last + frame)
        else:
            self.send(frame[: 0 if fault == "silent" else half])
            self._mute, self._babbling, self._wants_plug = True, fault == "babble", fault != "unplug"
            self._hurry(40.0 if fault != "unplug" else 1.0)
        return self.struck.set()

    def stray_bytes(self):
        return NOISE

    def _hurry(self, speed):
        if self.hurries and isinstance(self.clock, HastyClock):
            self.clock.hurry(speed)

    def _on_connection(self):
        self.received = b""
        if self._plugged:
            self.greet()
        else:
            self.wire.unplug()

    def _is_deaf(self):
        if self.deaf_s and self._deaf_until_s is None:
            self._deaf_until_s = self.clock.now_s() + self.deaf_s
            self._hurry(4.0 if self.deaf_s < 60 else 40.0)
        return bool(self.deaf_s)

    def _serve(self):
        try:
            while not self._ended.is_set():
                if not self._step():
                    with self._turn:
                        self._turn.notify_all()
        except Exception:
            self.violations.append(traceback.format_exc())

    def _step(self):
        if self._plugged != self._wants_plug:
            self._plugged, self._mute, self._babbling = self._wants_plug, False, False
            self.received = b""
            self._hurry(1.0)
            (self.wire.plug if self._plugged else self.wire.unplug)()
        if self._babbling:
            self.wire.write(b"\x55" * 64)
        if self._deaf_until_s is not None and self.clock.now_s() > self._deaf_until_s:
            self._hurry(1.0)
            self.deaf_s, self._deaf_until_s = 0.0, None
            self.send(self.stray_bytes())
        data = self.wire.read(self._on_connection)
        if data and not self._is_deaf():
            self.received += data
            self.handle()
        return bool(data)
