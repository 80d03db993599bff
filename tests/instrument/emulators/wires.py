"""The instrument's end of a pseudo-terminal or a loopback socket."""

import os
import select
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

WAIT_S = 0.004


class PtyWire:
    """The port is a symbolic link, so that it keeps its name when it is plugged in again."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.port = str(Path(self._folder.name) / "ttyEmulated")
        self._ends = ()

    def plug(self):
        import tty

        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        Path(self.port).symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        Path(self.port).unlink(missing_ok=True)
        ends, self._ends = self._ends, ()
        for end in ends:
            os.close(end)

    def read(self, on_connection):
        return os.read(self._ends[0], 4096) if select.select(self._ends[:1], [], [], WAIT_S)[0] else b""

    def write(self, data):
        # As on a real line, what nobody reads is lost.
        while data and select.select([], self._ends[:1], [], 0.2)[1]:
            data = data[os.write(self._ends[0], data) :]

    def close(self):
        self.unplug()
        self._folder.cleanup()


class SocketWire:
    """Serves one connection at a time. The port stays bound throughout, so nothing else can take it."""

    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._peer = None

    def plug(self):
        pass

    def unplug(self):
        if self._peer:
            self._peer.close()
        self._peer = None

    def read(self, on_connection):
        if not select.select([self._peer or self._listener], [], [], WAIT_S)[0]:
            return b""
        if not self._peer:
            self._peer = self._listener.accept()[0]
            self._peer.settimeout(1)
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            on_connection()
            return b""
        with suppress(OSError):
            if data := self._peer.recv(4096):
                return data
        self.unplug()
        return b""

    def write(self, data):
        with suppress(OSError):
            if self._peer:
                self._peer.sendall(data)

    def close(self):
        self.unplug()
        self._listener.close()
