"""What the bench is ready for, as a snapshot that another thread may keep."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from analysis.settings import Settings
from analysis.spectra import Quantity
from projects.acquiring.bench import Bench, Request
from projects.acquiring.measurement import Measurement
from projects.acquiring.raw import instrument_name


class Next(Enum):
    CONNECT = auto()
    EXPOSE = auto()
    DARK = auto()
    WHITE = auto()
    MEASURE = auto()
    WATCH = auto()


@dataclass(frozen=True)
class Status:
    next: Next = Next.CONNECT
    settings: Settings | None = None
    instrument: str = ""
    quantity: Quantity = Quantity.REFLECTANCE
    can_auto_expose: bool = False
    white_age_s: int | None = None
    white_is_old: bool = False
    white_was_dim: bool = False
    is_new_core: bool = False
    warming_s: int | None = None  # For how long the lamp has been on, until it is warm.
    certificate: str | None = None
    open_id: str = ""  # The sample that is being measured.
    open_state: str = ""
    kept: int = 0
    set_aside: int = 0
    last_id: str = ""

    @property
    def wants_white(self) -> bool:
        return self.next is Next.MEASURE and (self.white_is_old or self.is_new_core)

    def is_open(self, request: Request) -> bool:
        return bool(self.open_id) and (self.open_id, self.open_state) == (request.sample_id, request.state)


def status_of(bench: Bench) -> Status:
    def sample_id(*measurements: Measurement | None) -> str:
        samples = (measurement.sample for measurement in measurements if measurement)
        return next((sample.sample_id for sample in samples if sample), "")

    station, measurement = bench.station, bench.measurement
    kept = len(measurement.kept) if measurement else 0
    work = Status(
        Next.WATCH if bench.feed else Next.CONNECT,
        open_id=sample_id(measurement),
        open_state=measurement.state if measurement else "",
        kept=kept,
        set_aside=len(measurement.scans) - kept if measurement else 0,
        last_id=sample_id(measurement, bench.last_finished),
    )
    if station is None:
        return work
    step = Next.MEASURE if station.references else Next.WHITE
    if station.needs_dark:
        step = Next.EXPOSE if station.can_auto_expose and not bench.exposure_is_set else Next.DARK
    age_s, lit_s = bench.white_age_s, bench.host.clock.now_s() - station.connected_s
    certificate = station.certificate
    return replace(
        work,
        next=step,
        settings=station.settings,
        instrument=instrument_name(station),
        quantity=station.description.quantity,
        can_auto_expose=station.can_auto_expose,
        white_age_s=None if age_s is None else int(age_s),
        white_is_old=bench.white_is_old,
        white_was_dim=bench.white_was_dim,
        is_new_core=bench.is_new_core,
        warming_s=None if station.is_stable or lit_s >= station.driver.warm_up_s else int(lit_s),
        certificate=f"{certificate.serial} {certificate.date}".strip() if certificate else None,
    )
