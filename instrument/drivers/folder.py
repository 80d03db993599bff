"""A watched folder: each new file that any maker's software saves there is a scan. It is only ever read."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from analysis.errors import UserError
from analysis.settings import Settings
from analysis.spectra import AxisUnit, Quantity
from instrument.host import Arrival, Host
from instrument.interface import Disconnected, Feed, PortKind

FILE_LIMIT_BYTES = 100_000_000
FOLDER_LIMIT_FILES = 100_000
FILES_IN_A_POLL = 20
# A file that is locked or half written gets this long to become readable, before it is reported.
PATIENCE_S = 5.0
NOT_SPECTRA = (
    *(".tmp", ".part", ".crdownload", ".bak", ".log", ".ini", ".lnk", "thumbs.db", "~"),
    *(".h5", ".journal", ".lock", "-wal", "-shm", "-journal"),
)

Stamp = tuple[int, int]  # Size and time of change.


class FolderSettings(Settings):
    quantity: Literal[Quantity.REFLECTANCE, Quantity.TRANSMITTANCE, Quantity.ABSORBANCE] | None = Field(
        None, title="Quantity", description="For files that do not say what their values are."
    )
    axis_unit: Literal[AxisUnit.NM, AxisUnit.WAVENUMBER] | None = Field(
        None, title="Axis", description="For files that do not give their axis's unit."
    )
    steady_s: float = Field(
        1.0, ge=0, le=600, title="Wait (s)", description="How long a file must stay unchanged to be whole."
    )
    existing: bool = Field(
        False, title="Take old files too", description="Also take the files that were there at the start."
    )


@dataclass
class _Watched:
    stamp: Stamp
    since_s: float
    old: bool = False
    done: bool = False
    reported: bool = False


# What was known of each folder when it went out of reach. Files saved meanwhile are new on reconnecting.
_interrupted: dict[Path, dict[str, _Watched]] = {}


class Folder(Feed[FolderSettings]):
    name = "folder"
    title = "Watched folder"
    settings_class = FolderSettings
    port_kind = PortKind.FOLDER

    def __init__(self, port: str, host: Host) -> None:
        super().__init__(port, host)
        self._folder = Path(port)
        self._settings = FolderSettings()
        self._files: dict[str, _Watched] = {}
        self._taken: dict[bytes, str] = {}
        self._next_listing_s = 0.0

    def open(self) -> None:
        if not self.port:
            raise UserError("Choose the folder in which the instrument's software saves its files.")
        now_s = self.host.clock.now_s()
        present = {name: _Watched(stamp, now_s, old=True) for name, stamp in self._listing().items()}
        self._files = _interrupted.pop(self._folder, present)

    def configure(self, settings: FolderSettings) -> None:
        self._settings = settings
        # A newly named quantity or axis may be all that a refused file lacked.
        for watched in self._files.values():
            if watched.reported:
                watched.done = watched.reported = False

    def close(self) -> None:
        self._files = {}

    def poll(self) -> list[Arrival]:
        """It polls, because notices of change are unreliable on network shares."""
        self.host.check()
        now_s = self.host.clock.now_s()
        if now_s < self._next_listing_s:
            return []
        try:
            earlier, self._files = self._files, self._updated(self._listing(), now_s)
        except Disconnected:
            _interrupted[self._folder] = self._files
            raise
        # A crowded folder or a slow share is listed for at most a fifth of the time.
        self._next_listing_s = now_s + 5 * (self.host.clock.now_s() - now_s)
        steady = [
            (watched.stamp[1], name)
            for name, watched in self._files.items()
            if watched is earlier.get(name)
            and not watched.done
            and (self._settings.existing or not watched.old)
            and now_s - watched.since_s >= self._settings.steady_s
        ]
        arrivals: list[Arrival] = []
        # No check for a cancel from here on: a file that is marked as done must be handed over.
        for _, name in sorted(steady):
            arrivals += self._take(name, now_s)
            if len(arrivals) >= FILES_IN_A_POLL or self.host.stop.is_set():
                break
        return arrivals

    def _updated(self, listing: dict[str, Stamp], now_s: float) -> dict[str, _Watched]:
        return {
            name: known
            if (known := self._files.get(name)) and known.stamp == stamp
            else _Watched(stamp, now_s)
            for name, stamp in listing.items()
        }

    def _listing(self) -> dict[str, Stamp]:
        listing = {}
        try:
            with os.scandir(self._folder) as entries:
                for entry in entries:
                    if not entry.name.startswith((".", "~")) and not entry.name.lower().endswith(NOT_SPECTRA):
                        with suppress(OSError):  # It has just been moved away.
                            if entry.is_file():
                                listing[entry.name] = self._stamp_of(entry)
                    if len(listing) > FOLDER_LIMIT_FILES:
                        raise UserError(
                            f"{self._folder} holds over {FOLDER_LIMIT_FILES:,} files. Move old ones away."
                        )
        except OSError as error:
            raise Disconnected(f"The folder {self._folder} cannot be read: {error.strerror}.") from error
        return listing

    def _stamp_of(self, entry: os.DirEntry[str]) -> Stamp:
        # Windows lists an open file with its old size, so a file that is still awaited is asked itself.
        known = self._files.get(entry.name)
        awaited = known and not (known.done or known.old)
        return _stamp(Path(entry).stat() if awaited else entry.stat())

    def _take(self, name: str, now_s: float) -> list[Arrival]:
        watched, path = self._files[name], self._folder / name
        try:
            arrivals = self._read(path, watched.stamp)
        except (OSError, UserError) as error:
            if watched.reported or now_s - watched.since_s < self._settings.steady_s + PATIENCE_S:
                return []
            # A lock can lift with no sign on the file, so such a file is tried for as long as it is there.
            watched.reported, watched.done = True, isinstance(error, UserError)
            problem = f"{name}: {error.strerror}." if isinstance(error, OSError) else str(error)
            self.host.log("!", problem)
            return [Arrival(path, problem=problem)]
        if arrivals is None:
            return []
        watched.done, watched.reported = True, False
        self.host.log("<", name)
        return arrivals

    def _read(self, path: Path, stamp: Stamp) -> list[Arrival] | None:
        """None if the file changed meanwhile."""
        if stamp[0] > FILE_LIMIT_BYTES:
            raise UserError(f"{path.name} is larger than {FILE_LIMIT_BYTES // 10**6} MB. Import it instead.")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        if twin := self._taken.get(digest):
            copy = Arrival(path, problem=f"{path.name} is a copy of {twin}, and was not taken again.")
            return [] if twin == path.name else [copy]
        arrivals = self.host.read_file(path, self._settings.quantity, self._settings.axis_unit)
        if _stamp(path.stat()) != stamp:
            return None
        self._taken[digest] = path.name
        return arrivals


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns
