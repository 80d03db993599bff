"""A USB HID device with unnumbered 64-byte reports, through hidapi."""

from analysis.errors import UserError
from instrument.host import Host
from instrument.transports.link import Link

REPORT_BYTES = 64


def hid_paths(vendor: int, product: int) -> list[str]:
    import hid

    return [device["path"].decode() for device in hid.enumerate(vendor, product)]


class HidLink(Link):
    """Every report is handed on at its full length, so a reader can count report boundaries."""

    def __init__(self, path: str, host: Host) -> None:
        import hid

        super().__init__(host)
        self._device = hid.device()
        try:
            self._device.open_path(path.encode())
        except OSError as error:
            raise UserError(
                "The USB device cannot be opened. Close any other program that uses it. "
                "On Linux, install Loamlight's udev rules and plug it in again."
            ) from error
        # To hidapi a timeout of zero means "wait for ever", unless the device is non-blocking.
        self._device.set_nonblocking(True)

    def _write(self, data: bytes) -> None:
        for start in range(0, len(data), REPORT_BYTES):
            # Some InnoSpectra units ignore a short request that is padded to 65 bytes with its report number.
            report = (b"\0" + data[start : start + REPORT_BYTES]).ljust(REPORT_BYTES, b"\0")
            if self._device.write(report) < 0:
                raise OSError("HID write failed")

    def _read(self, wait_s: float) -> bytes:
        report = bytes(self._device.read(REPORT_BYTES, round(wait_s * 1000)))
        return report and report.ljust(REPORT_BYTES, b"\0")

    def _release(self) -> None:
        self._device.close()
