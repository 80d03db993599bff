"""The messages of the DLP NIRscan Nano, over USB and over its UART. All numbers are little-endian."""

import struct
from dataclasses import dataclass
from enum import Enum, IntEnum

from instrument.protocols import Garbled
from instrument.transports.usb_hid import REPORT_BYTES

READ, WRITE = 0xC0, 0x40
RESULT_BITS = 0x30
MOST_DATA_BYTES = 512
HEADER = struct.Struct("<BBH")
UART_START, UART_END = b"ABCD", b"DCBA"


class Command(Enum):
    """Flags, command byte and group byte. Add nothing lightly: near neighbours erase the calibration."""

    VERSIONS = READ, 0x16, 0x02
    SERIAL_NUMBER = READ, 0x33, 0x02
    APPLY_CONFIGURATION = WRITE, 0x1E, 0x02
    SET_REPEATS = WRITE, 0x2E, 0x02
    SET_GAIN = WRITE, 0x0C, 0x04
    SCAN_TIME = READ, 0x37, 0x02
    START_SCAN = WRITE, 0x18, 0x02
    SCAN_FINISHED = READ, 0x19, 0x02
    ERROR_STATUS = READ, 0x04, 0x04
    CLEAR_ERRORS = WRITE, 0x05, 0x04
    OPEN_FILE = READ, 0x2D, 0x00
    NEXT_PIECE = READ, 0x2E, 0x00
    ALLOW_SLEEP = WRITE, 0x0E, 0x03


class Outcome(IntEnum):
    GOOD = 0x00
    ERROR = 0x10
    BUSY = 0x20


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    data: bytes


@dataclass(frozen=True)
class UsbRequest:
    command: Command
    sequence: int
    arguments: bytes = b""

    def encode(self) -> bytes:
        flags, *code = self.command.value
        return HEADER.pack(flags, self.sequence, 2 + len(self.arguments)) + bytes(code) + self.arguments

    def answer_in(self, received: bytes) -> Answer | None:
        """The reply to this request, once it is whole. Other reports are passed over."""
        for start in range(0, len(received) - HEADER.size + 1, REPORT_BYTES):
            flags, sequence, count = HEADER.unpack_from(received, start)
            if self._is_answered_by(flags, sequence) and count <= MOST_DATA_BYTES:
                data = received[start + HEADER.size :][:count]
                return Answer(Outcome(flags & RESULT_BITS), data) if len(data) == count else None
        return None

    def _is_answered_by(self, flags: int, sequence: int) -> bool:
        return sequence == self.sequence and any(flags == self.command.value[0] | bits for bits in Outcome)


class UartRequest(UsbRequest):
    """The same message between markers, with a checksum. Its reply repeats command and group."""

    def encode(self) -> bytes:
        message = super().encode()
        return UART_START + struct.pack("<I", sum(message)) + message + UART_END

    def answer_in(self, received: bytes) -> Answer | None:
        start = -1
        while 0 <= (start := received.find(UART_START, start + 1)) <= len(received) - 12:
            checksum, flags, sequence, count = struct.unpack_from("<IBBH", received, start + 4)
            if not self._is_answered_by(flags, sequence) or count > MOST_DATA_BYTES:
                continue
            # The count says where the frame ends, since the markers can occur inside data.
            end = start + 12 + count
            if len(received) < end + len(UART_END):
                return None
            if not received.startswith(UART_END, end) or sum(received[start + 8 : end]) != checksum:
                raise Garbled("bad checksum")
            outcome, body = Outcome(flags & RESULT_BITS), received[start + 12 : end]
            if outcome is not Outcome.GOOD or body[:2] == bytes(self.command.value[1:]):
                return Answer(outcome, body[2:])
        return None
