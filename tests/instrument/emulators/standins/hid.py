"""Stands in for hidapi. Its one device is the emulator on the loopback port that EMULATED_HID names."""

import os
import select
import socket

PATH = b"1-2:1.0"


def enumerate(vendor_id=0, product_id=0):
    is_there = (vendor_id, product_id) == (0x0451, 0x4200) and "EMULATED_HID" in os.environ
    return [{"path": PATH, "vendor_id": vendor_id, "product_id": product_id}] if is_there else []


class device:
    def open_path(self, path):
        if path != PATH:
            raise OSError("open failed")
        port = int(os.environ["EMULATED_HID"].rpartition(":")[2])
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._blocking, self._received = True, b""

    def set_nonblocking(self, v):
        self._blocking = not v

    def write(self, buff):
        assert buff[0] == 0 and len(buff) <= 65
        try:
            self._socket.sendall(bytes(buff[1:]).ljust(64, b"\0"))
        except OSError:
            return -1
        return len(buff)

    def read(self, max_length, timeout_ms=0):
        wait_s = None if self._blocking and not timeout_ms else timeout_ms / 1000
        while len(self._received) < 64:
            if not select.select([self._socket], [], [], wait_s)[0]:
                return []
            if not (data := self._socket.recv(64 - len(self._received))):
                raise OSError("read error")
            self._received += data
        report, self._received = self._received, b""
        return list(report[:max_length])

    def close(self):
        self._socket.close()
