"""A TCP connection to an address that the user typed."""

import select
import socket
import threading
from concurrent.futures import Future, wait
from urllib.parse import urlsplit

from analysis.errors import UserError
from instrument.host import Host
from instrument.transports.link import POLL_S, Link

WRITE_DEADLINE_S = 0.5


def parse_address(text: str, default_port: int) -> tuple[str, int]:
    """`HOST` or `HOST:PORT`."""
    text = text.strip()
    if not text:
        raise UserError("Type the instrument's network address, as HOST or HOST:PORT.")
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.netloc == text and "@" not in text and parts.port != 0:
            return parts.hostname, parts.port or default_port
    except ValueError:
        pass
    raise UserError(f"{text!r} is not a network address. Type it as HOST or HOST:PORT.")


class TcpLink(Link):
    def __init__(self, address: tuple[str, int], host: Host, deadline_s: float = 5.0) -> None:
        super().__init__(host)
        # Neither looking a name up nor connecting can be interrupted, so they get a thread to abandon.
        attempt: Future[socket.socket] = Future()
        threading.Thread(target=_connect, args=(address, deadline_s, attempt), daemon=True).start()
        due_s = host.clock.now_s() + deadline_s
        while not wait([attempt], POLL_S).done and host.clock.now_s() < due_s:
            host.check()
        try:
            self._socket = attempt.result(0)
        except (OSError, ValueError) as error:
            host.log("!", str(error))
            raise UserError(
                f"Nothing answers at {address[0]}, port {address[1]}. Check the address, the instrument's "
                "power, and that this computer is on its network."
            ) from error
        self._socket.settimeout(WRITE_DEADLINE_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def _read(self, wait_s: float) -> bytes:
        if not select.select([self._socket], [], [], wait_s)[0]:
            return b""
        if data := self._socket.recv(65536):
            return data
        raise ConnectionError("closed by the instrument")

    def _release(self) -> None:
        self._socket.close()


def _connect(address: tuple[str, int], deadline_s: float, attempt: Future[socket.socket]) -> None:
    try:
        attempt.set_result(socket.create_connection(address, deadline_s))
    except (OSError, ValueError) as error:
        attempt.set_exception(error)
