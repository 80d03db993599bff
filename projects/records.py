"""What a project holds. The field names are the file format: see docs/project-format.md.

Records never change. To edit one, put `replace(record, ...)` in a transaction.
"""

import uuid
from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace as replace

from analysis.spectra import Quantity


def new_uuid() -> str:
    return uuid.uuid4().hex


def now() -> str:
    """ISO 8601, in local time with its offset."""
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def short_time(time: str) -> str:
    """A stored time for reading, as the clock showed it where it was taken."""
    return time[:16].replace("T", " ")


class Record(Struct, frozen=True, kw_only=True, gc=False):
    uuid: str = field(default_factory=new_uuid)


class Property(Record, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    unit: str = ""
    basis: str = ""  # How the values came about, such as "nominal, mass of urea over mass of soil".


class Sample(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One soil. `values`, `uncertainties` and `remarks` are keyed by the name of a property."""

    sample_id: str
    values: dict[str, float] = {}
    uncertainties: dict[str, float] = {}
    remarks: dict[str, str] = {}  # What the lab wrote in place of a number, such as "<0.05".
    fields: dict[str, str] = {}
    excluded: str = ""  # The reason, when it is left out of calibrations.


class Scan(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One spectrum. `Transaction.add_scans` fills in `axis`, `row` and `counts_row`."""

    sample: str
    quantity: Quantity
    axis: str = ""
    row: int = -1
    counts_row: int | None = None
    time: str = ""
    instrument: str = ""
    operator: str = ""
    fields: dict[str, str] = {}  # The condition, such as moisture state.
    excluded: str = ""
    settings: dict[str, Any] = {}  # The instrument's settings, and whatever else recomputes the spectrum.
    dark: str | None = None
    white: str | None = None
    source: str = ""  # The file that it was imported from.
    digest: str = ""  # Recognises a spectrum that is imported a second time.


class Reference(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A dark's or white's raw counts, or a panel's certificate. `add_reference` fills in the place."""

    kind: str
    axis: str = ""
    counts_row: int = -1
    time: str = ""
    instrument: str = ""
    operator: str = ""
    settings: dict[str, Any] = {}


class SavedModel(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A frozen model's label. Saving under a name that is in use makes the next version."""

    name: str
    version: int
    property: str
    unit: str
    time: str
    operator: str = ""
    note: str = ""
    parent: str | None = None  # The model that this one corrects or carries to another instrument.


class Result(Record, frozen=True, kw_only=True, omit_defaults=True):
    """`value`, `lower` and `upper` are None where the spectrum gave no number."""

    model: str
    sample: str
    scans: tuple[str, ...]
    value: float | None
    lower: float | None
    upper: float | None
    verdict: str
    reason: str = ""
    uncorrected: float | None = None  # Before the model's bias or slope correction, if it has one.
    time: str = ""
    operator: str = ""


class Entry(Record, frozen=True, kw_only=True):
    """A small thing that one feature keeps in the project, such as a worklist or an export layout."""

    kind: str
    name: str
    value: Any


TABLES: dict[str, type[Record]] = {
    "properties": Property,
    "samples": Sample,
    "scans": Scan,
    "references": Reference,
    "models": SavedModel,
    "results": Result,
    "entries": Entry,
}
