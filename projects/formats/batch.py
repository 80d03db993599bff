"""What a format's reader finds in a file, and what that becomes once its meaning is settled."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from analysis.errors import UserError
from analysis.spectra import AxisUnit, Floats, Quantity, Spectra

Scale = Literal["fraction", "percent"]
MIN_BANDS, MAX_BANDS = 3, 100_000
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what files leave open. What a file states always comes first."""

    quantity: Quantity | None = None
    axis_unit: AxisUnit | None = None
    scale: Scale | None = None
    replicates: str | None = None  # A pattern such as "{id}_{n}". None chooses one from the names.


class OpenQuestion(UserError):
    """The file can be read once this field of `ReadOptions` is given."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


@dataclass
class Label:
    """All but the spectrum. `name` is as the file has it, and `sample_id` as replicates are grouped."""

    name: str = ""
    sample_id: str = ""
    time: str = ""
    instrument: str = ""
    operator: str = ""
    scan_excluded: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    scan_fields: dict[str, str] = field(default_factory=dict)
    excluded: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    uncertainties: dict[str, float] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)


@dataclass
class Found:
    """Spectra on one axis, as the file has them. None marks what it does not state."""

    positions: Floats
    values: Floats
    labels: list[Label]
    unit: str | None = None  # "nm", "cm-1", "µm", or the name of an axis that is none of these.
    quantity: str | None = None  # A `Quantity`, "Kubelka-Munk", or the name of something else.
    scale: Scale | None = None
    usual_quantity: Quantity | None = None  # What such files hold, unless the user says otherwise.
    is_ratio: bool = False  # Made here from counts, so it is a fraction whatever the user calls it.
    joins: tuple[float, ...] = ()
    units: dict[str, str] = field(default_factory=dict)  # Of each property.
    states_ids: bool = False  # Otherwise the names are of files, and may hold a replicate's number.
    notes: list[str] = field(default_factory=list)


@dataclass
class Batch:
    """One file's scans of one axis and quantity. `notes` say what was inferred or converted."""

    path: Path
    format: str
    spectra: Spectra
    labels: list[Label]
    scale: str
    units: dict[str, str]
    states_ids: bool
    notes: list[str]


def check_shape(spectrum_count: int, band_count: int) -> None:
    """Readers call this before they allocate what a header asks for."""
    if spectrum_count < 1:
        raise UserError("It holds no spectra.")
    if not MIN_BANDS <= band_count <= MAX_BANDS:
        raise UserError(f"It has {band_count:,} bands; a spectrum must have {MIN_BANDS} to {MAX_BANDS:,}.")
    if spectrum_count * band_count > MAX_VALUES:
        raise UserError(f"It holds more than {MAX_VALUES:,} values, the limit for one file. Split it.")
