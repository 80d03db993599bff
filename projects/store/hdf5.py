"""The .h5 file's layout, as docs/project-format.md describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from analysis.errors import UserError
from analysis.spectra import Axis, AxisUnit
from projects.durable import replacing
from projects.records import TABLES
from projects.store.contents import Block, Contents, HistoryEntry, Records

FORMAT = b"loamlight-project"
FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 20
RECORDS_PER_SLICE = 2000


def write(path: Path, contents: Contents) -> None:
    # A Python file reports a full disk as one plain OSError. The 1.10 layout has checksums on its own
    # structure, and fixed-length text keeps clear of the one part that has none.
    with (
        replacing(path) as draft,
        draft.open("w+b") as stream,
        h5py.File(stream, "w", libver=("v110", "v110")) as file,
    ):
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
        for name, block in contents.blocks.items():
            _write_block(spectra, name, block)
        for uuid, (structure, arrays) in contents.bodies.items():
            group = models.create_group(uuid)
            _write_json(group, "structure", msgspec.json.encode(structure))
            for name, array in arrays.items():
                _write_array(group, name, array)


def _json_list(records: Sequence[Any]) -> bytes:
    # In slices, so that the window gets the interpreter back in between.
    starts = range(0, len(records), RECORDS_PER_SLICE)
    return b"[%b]" % b",".join(msgspec.json.encode(records[i : i + RECORDS_PER_SLICE])[1:-1] for i in starts)


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    group.create_dataset(name, data=array, fletcher32=bool(array.size and array.ndim))


def _write_json(group: h5py.Group, name: str, text: bytes) -> None:
    _write_array(group, name, np.frombuffer(text, np.uint8))


def _write_block(group: h5py.Group, name: str, block: Block) -> None:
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


def is_project(path: Path) -> bool:
    return path.is_file() and bool(h5py.is_hdf5(path))


def read(path: Path) -> Contents:
    with path.open("rb") as stream:
        if not is_project(path):
            raise UserError(
                f"{path} is not a Loamlight project, or its start is damaged. It was not changed."
            )
        try:
            with h5py.File(stream, "r") as file:
                return _read(file, path)
        except (OSError, LookupError, ValueError, TypeError, RuntimeError, msgspec.MsgspecError) as error:
            raise UserError(
                f"{path} is damaged ({error}). It was not changed; open a backup copy."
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
