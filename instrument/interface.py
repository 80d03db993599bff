"""The one interface behind which every instrument stands. The panel is built from its declarations.

One thread makes every call on a driver. A driver raises `Disconnected` when the link is gone or can no
longer be trusted, `UserError` when the call may simply be tried again, and `Cancelled` (through
`host.check` or `host.wait`) when the user stops it. The program always ends with `close`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import Field

from analysis.errors import UserError
from analysis.settings import Settings
from analysis.spectra import Axis, Floats, Quantity
from instrument.host import Arrival, Host

USB = "USB"  # As a port: the one unit of its make that is plugged in.


class Disconnected(UserError):
    """The link is lost. The program closes the driver, drops its references and offers to reconnect."""


class PortKind(Enum):
    """The value is the label of the panel's control."""

    NONE = ""
    DEVICE = "Port"  # Chosen from `list_ports`, or typed.
    ADDRESS = "Address"
    FOLDER = "Folder"


class Dark(Enum):
    BUILT_IN = auto()  # Every reading comes with its dark already subtracted.
    AUTOMATIC = auto()  # `set_light` works a shutter or the lamp.
    BY_HAND = auto()  # The user caps the probe.


@dataclass(frozen=True)
class Port:
    address: str
    description: str = ""


@dataclass(frozen=True)
class Description:
    """What a connected spectrometer is, with its present settings."""

    model: str
    serial: str
    axis: Axis  # With the detectors' joins.
    full_scale: float | None = None  # The counts at which it saturates, where that is known.
    quantity: Quantity = Quantity.REFLECTANCE
    nonlinearity: tuple[float, ...] = ()  # p, lowest order first: counts y above dark become y / p(y).
    dark_bands: int | None = None  # Only this many bands, from the first, need a dark. None is all.
    time_limits_ms: tuple[float, float] | None = None  # Of `integration_time_ms`, if that is a setting.


@dataclass(frozen=True, eq=False)
class Reading:
    """Raw counts. Where `gain` differs between readings, each is divided by its own."""

    counts: Floats
    gain: float = 1.0
    saturated: bool = False  # The instrument's own flag. The program also checks against full scale.
    temperature_c: float | None = None  # Of the detector.
    notes: dict[str, Any] = field(default_factory=dict)  # JSON values, stored with the scan.


class ScanSettings(Settings):
    """Every field needs a default. Any change makes the dark and white invalid."""

    averages: int = Field(4, ge=1, le=1000, title="Averaging", description="Readings averaged in a scan.")

    @property
    def exposure(self) -> float:
        """What the counts above dark are proportional to, so that whites at any exposure can be compared."""
        return dict(self).get("integration_time_ms", 1.0)

    @property
    def optics(self) -> str:
        """The settings that change the counts in other ways. Only whites that share them are compared."""
        return ""


S = TypeVar("S", bound=Settings)
T = TypeVar("T", bound=ScanSettings)


class Instrument(ABC, Generic[S]):
    """A subclass that has a `name`, in a module of `instrument.drivers`, is offered to the user."""

    name: ClassVar[str]
    title: ClassVar[str]
    settings_class: ClassVar[type[Settings]]
    port_kind: ClassVar[PortKind] = PortKind.NONE
    experimental: ClassVar[bool] = False

    def __init__(self, port: str, host: Host) -> None:
        """Touches no device. An empty `port` means that the user named none."""
        self.port = port
        self.host = host

    @classmethod
    def label(cls) -> str:
        return f"{cls.title} (experimental)" if cls.experimental else cls.title

    @classmethod
    def list_ports(cls) -> list[Port]:
        """What the system knows to be plugged in. Nothing is opened or probed."""
        return []

    @abstractmethod
    def open(self) -> None:
        """Connect. `configure` always follows."""

    @abstractmethod
    def configure(self, settings: S) -> None:
        """Apply all the settings, or refuse them with `UserError`. Nothing is clamped."""

    @abstractmethod
    def close(self) -> None:
        """Lamp off, shutter open, link released, within two seconds and without raising.

        It is also called after a failed `open`, a cancel or a lost link. `host.check` does not raise in it.
        """


class Spectrometer(Instrument[T]):
    """Gives raw counts when asked. The program does the averaging, referencing and checking."""

    dark: ClassVar[Dark] = Dark.BY_HAND
    averages_itself: ClassVar[bool] = False  # One `read` covers `settings.averages` readings.
    optimises_itself: ClassVar[bool] = False
    warm_up_s: ClassVar[float] = 1800.0  # Zero where the lamp is lit only for each scan.

    @abstractmethod
    def describe(self) -> Description:
        """Asked after each `configure`, since the axis may follow the settings."""

    @abstractmethod
    def read(self) -> Reading:
        """One reading at the present settings, never a repeat of the last."""

    def flush(self) -> None:
        """Called before each scan: drop readings that were exposed before now."""

    def set_light(self, on: bool) -> None:
        """For `Dark.AUTOMATIC`. The light is on after `open`, and the program always puts it back on."""
        raise NotImplementedError

    def optimise(self, settings: T) -> T:
        """For `optimises_itself`: the best settings for the white panel. `configure` follows.

        Otherwise the program searches `integration_time_ms`, if it has that setting and `time_limits_ms`.
        """
        raise NotImplementedError


class Feed(Instrument[S]):
    """Finished spectra that arrive by themselves, and need no dark or white."""

    poll_interval_s: ClassVar[float] = 0.5

    @abstractmethod
    def poll(self) -> list[Arrival]:
        """What is new since the last call. It does not wait."""
