"""A link to a Python script in a process of its own, for a maker's library that can hang or crash."""

import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from instrument.host import Host
from instrument.transports.link import Link


class ProcessLink(Link):
    """The script reads requests from its standard input, and must end when that closes."""

    def __init__(self, script: Path, host: Host) -> None:
        super().__init__(host)
        self._process = subprocess.Popen(
            [sys.executable, "-I" if sys.flags.isolated else "-P", str(script)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        # Windows cannot wait on a pipe with a timeout, so a thread does the waiting.
        self._arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with self._output, suppress(OSError):
            while data := os.read(self._output.fileno(), 65536):
                self._arrived.put(data)
        self._arrived.put(b"")

    def _write(self, data: bytes) -> None:
        self._input.write(data)

    def _read(self, wait_s: float) -> bytes:
        try:
            data = self._arrived.get(timeout=wait_s)
        except queue.Empty:
            return b""
        if not data:
            self._arrived.put(b"")
            raise BrokenPipeError("the worker process has ended")
        return data

    def _release(self) -> None:
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
