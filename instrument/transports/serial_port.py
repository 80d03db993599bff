"""A serial port at 115200 baud, 8N1, with no flow control."""

import errno
import math

from analysis.errors import UserError
from instrument.host import Host
from instrument.interface import Port
from instrument.transports.link import Link

BAUD = 115200
WRITE_DEADLINE_S = 0.5
# Fixed, since changing the timeout reconfigures the port.
READ_STEP_S = 0.01
ADVICE = {
    errno.ENOENT: "There is no such port. Check the cable, and choose the port again.",
    errno.EACCES: "You may not use it. Ask for your account to be added to the group dialout.",
    errno.EAGAIN: "Another program is using it. Close that program.",
}


def serial_ports() -> list[Port]:
    from serial.tools.list_ports import comports

    # USB adapters first: most computers also list built-in ports that lead nowhere.
    found = sorted(comports(), key=lambda port: (port.vid is None, port))
    return [Port(port.device, "" if port.description == "n/a" else port.description) for port in found]


class SerialLink(Link):
    def __init__(self, port: str, host: Host) -> None:
        import serial

        super().__init__(host)
        if not port:
            raise UserError("Choose the instrument's serial port. `loamlight instruments` lists the ports.")
        try:
            self._port = serial.Serial(
                port, BAUD, timeout=READ_STEP_S, write_timeout=WRITE_DEADLINE_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            host.log("!", str(error))
            advice = ADVICE.get(
                getattr(error, "errno", None) or 0,
                "Check that it is the instrument's serial port, and that no other program is using it.",
            )
            raise UserError(f"The port {port} cannot be opened. {advice}") from error

    def _write(self, data: bytes) -> None:
        self._port.write(data)

    def _read(self, wait_s: float) -> bytes:
        if waiting := self._port.in_waiting:
            return bytes(self._port.read(waiting))
        for _ in range(math.ceil(wait_s / READ_STEP_S)):
            if first := self._port.read(1):
                return bytes(first)
        return b""

    def _release(self) -> None:
        self._port.close()
