"""The .h5 file's layout, as docs/project-format.md describes it."""

import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from analysis.spectra import Axis, AxisUnit
from projects.durable import replacing
from projects.records import TABLES
from projects.store.contents import Block, Contents, HistoryEntry, Records

SIGNATURE = b"\x89HDF\r\n\x1a\n"
FORMAT = b"loamlight-project"
FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 20
RECORDS_PER_SLICE = 2000


class _Draft(io.FileIO):
    """HDF5 crashes the process if a write fails. So a failure is kept from it, and raised by `check`."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
        return size or 0

    def check(self) -> None:
        if self.failure:
            raise self.failure


def write(path: Path, contents: Contents, progress: Progress = SILENT) -> None:
    # Only the main thread gets Ctrl+C, which would crash HDF5 just as a failed write does.
    with replacing(path) as draft, _Draft(draft, "w+") as stream, ThreadPoolExecutor(1) as thread:
        thread.submit(_write, stream, contents, progress).result()


def _write(stream: _Draft, contents: Contents, progress: Progress) -> None:
    # The 1.10 layout has checksums on its own structure, and fixed-length text keeps clear of the one part
    # that has none.
    with h5py.File(stream, "w", libver=("v110", "v110")) as file:
        file.attrs.update(
            format=np.bytes_(FORMAT), format_version=FORMAT_VERSION, uuid=np.bytes_(contents.uuid)
        )
        for name, table in contents.tables.items():
            _write_json(file, f"tables/{name}", _json_list(list(table)))
        _write_json(file, "history", _json_list(contents.history))
        spectra, models = file.create_group("spectra"), file.create_group("models")
        for name, axis in contents.axes.items():
            group = spectra.create_group(name)
            _write_array(group, "axis", axis.positions)
            group.attrs.update(unit=np.bytes_(axis.unit.value), joins=np.array(axis.joins, dtype=float))
        for at, (name, block) in enumerate(contents.blocks.items()):
            for fraction in _write_block(spectra, name, block):
                stream.check()
                progress((at + fraction) / len(contents.blocks))
        for uuid, (structure, arrays) in contents.bodies.items():
            stream.check()
            group = models.create_group(uuid)
            _write_json(group, "structure", msgspec.json.encode(structure))
            for name, array in arrays.items():
                _write_array(group, name, array)
    stream.check()


def _json_list(records: Sequence[Any]) -> bytes:
    # In slices, so that the window gets the interpreter back in between.
    starts = range(0, len(records), RECORDS_PER_SLICE)
    return b"[%b]" % b",".join(msgspec.json.encode(records[i : i + RECORDS_PER_SLICE])[1:-1] for i in starts)


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    group.create_dataset(name, data=array, fletcher32=bool(array.size and array.ndim))


def _write_json(group: h5py.Group, name: str, text: bytes) -> None:
    _write_array(group, name, np.frombuffer(text, np.uint8))


def _write_block(group: h5py.Group, name: str, block: Block) -> Iterator[float]:
    """Yields the fraction that is written."""
    band_count = block.pieces[0].shape[1]
    chunk_rows = min(len(block), max(1, CHUNK_BYTES // (4 * band_count)))
    dataset = group.create_dataset(
        name, (len(block), band_count), np.float32, chunks=(chunk_rows, band_count), fletcher32=True
    )
    written = 0
    for piece in block.pieces:
        for start in range(0, len(piece), 4 * chunk_rows):
            rows = piece[start : start + 4 * chunk_rows]
            dataset[written : written + len(rows)] = rows
            written += len(rows)
            yield written / len(dataset)


def read(path: Path) -> Contents:
    with path.open("rb") as stream:
        if stream.read(len(SIGNATURE)) != SIGNATURE:
            raise UserError(
                f"{path} is not a Loamlight project, or its start is damaged. It was not changed."
            )
        try:
            with h5py.File(stream, "r") as file:
                return _read(file, path)
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, msgspec.MsgspecError) as error:
            cause = "cut short, as by a copy that did not finish" if "truncated" in str(error) else error
            raise UserError(
                f"{path} is damaged ({cause}). It was not changed; open a backup copy."
            ) from error


def _read(file: h5py.File, path: Path) -> Contents:
    if file.attrs.get("format") != FORMAT:
        raise UserError(f"{path} is an HDF5 file, but not a Loamlight project. It was not changed.")
    if (version := file.attrs["format_version"]) > FORMAT_VERSION:
        raise UserError(
            f"{path} comes from a newer Loamlight (format {version}; this one reads up to {FORMAT_VERSION}). "
            "Update Loamlight to open it. The file was not changed."
        )
    contents = Contents(file.attrs["uuid"].decode())
    for name, kind in TABLES.items():
        records = msgspec.json.decode(file["tables"][name][()], type=list[kind])  # type: ignore[valid-type]
        contents.tables[name] = Records(name, records)
    contents.history = msgspec.json.decode(file["history"][()], type=list[HistoryEntry])
    for name in file["spectra"]:
        group = file["spectra"][name]
        unit = AxisUnit(group.attrs["unit"].decode())
        contents.axes[name] = Axis(group["axis"][()], unit, group.attrs["joins"])
        for layer in set(group) - {"axis"}:
            contents.blocks[f"{name}/{layer}"] = Block((group[layer][()],))
    for uuid in file["models"]:
        group = file["models"][uuid]
        arrays = {name: np.asarray(group[name][()]) for name in group}
        contents.bodies[uuid] = msgspec.json.decode(arrays.pop("structure").tobytes()), arrays
    return contents
