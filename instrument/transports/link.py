"""Request and reply over any link: one deadline and one size limit for each reply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from analysis.errors import UserError
from instrument.host import Host
from instrument.interface import Disconnected

R = TypeVar("R")

POLL_S = 0.05
WAKE_TRIES = 4
MOST_LEFTOVER_BYTES = 65536
REPLUG = "Check its power and cable, unplug it and plug it in again, then reconnect."


class NoReply(Disconnected):
    """The link is there, but no whole reply came within the deadline and the size limit."""


@dataclass(frozen=True)
class Reply(Generic[R]):
    """What to wait for. `parse` gets all the bytes so far, and returns None until they hold the reply."""

    parse: Callable[[bytes], R | None]
    deadline_s: float
    limit_bytes: int


@dataclass
class _Owed:
    reply: Reply[Any]
    due_s: float
    received: bytes = b""


class Link(ABC):
    """A reply that the user stopped waiting for is still owed, and is read away before the next request."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._owed: _Owed | None = None

    @abstractmethod
    def _write(self, data: bytes) -> None:
        """Raises `OSError` when the link is gone."""

    @abstractmethod
    def _read(self, wait_s: float) -> bytes:
        """What has arrived, after at most this wait for a first byte. Raises `OSError` likewise."""

    @abstractmethod
    def _release(self) -> None: ...

    def close(self) -> None:
        with suppress(OSError):
            self._release()

    def ask(self, request: bytes, reply: Reply[R]) -> R:
        self.settle()
        self.leftovers()
        self.host.check()
        self.send(request)
        return self.expect(reply)

    def send(self, request: bytes) -> None:
        self.host.log(">", request)
        try:
            self._write(request)
        except OSError as error:
            raise self._lost(error) from error

    def expect(self, reply: Reply[R]) -> R:
        self._owed = _Owed(reply, self.host.clock.now_s() + reply.deadline_s)
        return self._collect(self._owed)

    def settle(self, patience_s: float = float("inf")) -> bool:
        """Read away a reply that is owed. False if patience ran out first."""
        if self._owed:
            self._collect(self._owed, self.host.clock.now_s() + patience_s)
        return self._owed is None

    def leftovers(self, quiet_s: float = 0.0) -> bytes:
        """Take the bytes that nobody asked for, until the link has been quiet for this long."""
        found = b""
        due_s = self.host.clock.now_s() + 1.0
        while data := self._receive(quiet_s):
            found += data
            self.host.check()
            if len(found) > MOST_LEFTOVER_BYTES or self.host.clock.now_s() > due_s:
                raise NoReply(f"The instrument keeps sending data that was not asked for. {REPLUG}")
        return found

    def wake(self, question: Callable[[], R]) -> R:
        """Ask a first, harmless question. Opening a port can restart a device, leaving it deaf or noisy."""
        for _ in range(WAKE_TRIES - 1):
            with suppress(UserError):
                return question()
        return question()

    def last_word(self, request: bytes, reply: Reply[Any]) -> bool:
        """Send a request on the way out, whatever went before. Whether its reply came, within a second."""
        with suppress(UserError):
            self.settle(0.6)
        with suppress(UserError):
            in_step = self._owed is None
            self.send(request)
            self.expect(Reply(reply.parse, 0.3, reply.limit_bytes))
            return in_step
        return False

    def _collect(self, owed: _Owed, until_s: float = float("inf")) -> Any:
        while self.host.clock.now_s() < until_s:
            self.host.check()
            # The time is read first, so that a busy computer does not blame the instrument.
            overdue = self.host.clock.now_s() > owed.due_s
            owed.received += self._receive(POLL_S)
            self._owed = None
            if len(owed.received) > owed.reply.limit_bytes:
                raise NoReply(f"The instrument sent more data than its reply can hold. {REPLUG}")
            if (value := owed.reply.parse(owed.received)) is not None:
                return value
            if overdue:
                fault = "sent no whole reply" if owed.received else "did not answer"
                raise NoReply(f"The instrument {fault} within {owed.reply.deadline_s:.3g} s. {REPLUG}")
            self._owed = owed
        return None

    def _receive(self, wait_s: float) -> bytes:
        try:
            data = self._read(wait_s)
        except OSError as error:
            raise self._lost(error) from error
        if data:
            self.host.log("<", data)
        return data

    def _lost(self, error: OSError) -> Disconnected:
        self.host.log("!", str(error))
        return Disconnected("The instrument is disconnected. Check its power and cable, then reconnect.")
