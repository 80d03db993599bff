"""The bench: one instrument, one project, and the sample that is being measured."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from analysis.errors import UserError
from analysis.settings import Settings
from analysis.spectra import Mask
from instrument.host import Host
from instrument.interface import Dark, Feed, Instrument, ScanSettings, Spectrometer
from instrument.referencing import Certificate
from instrument.replicates import implausible
from instrument.simulator.soils import Prop, Specimen
from instrument.simulator.spectrometer import Rig, SimulatedSpectrometer
from instrument.station import LEAST_SHARE_OF_LAST_WHITE, DimWhite, Station
from projects import records
from projects.acquiring.certificates import certificate_in_use, set_certificate
from projects.acquiring.measurement import Measurement
from projects.acquiring.outcome import Outcome, checked, since_last_good
from projects.acquiring.place import STATE_FIELD, checked_place, place_id
from projects.acquiring.raw import TakenReferences, add_scan, instrument_name
from projects.acquiring.rules import BenchRules
from projects.acquiring.simulated import simulated_mixture
from projects.acquiring.worklist import find_sample, samples_of, tidy_id
from projects.records import Reference, Sample
from projects.store import Project
from projects.wording import counted

OLD_WHITE_TEMPERATURE_CHANGE_C = 2.0


@dataclass(frozen=True)
class Request:
    """`fields` go to the sample, and `state` to the scan."""

    sample_id: str
    fields: dict[str, str] = field(default_factory=dict)
    state: str = ""

    @property
    def core(self) -> str:
        return place_id(self.fields | {"depth": ""})


class Bench:
    """One thread makes every call. `rig` and `chosen_specimen` matter only to the simulators."""

    def __init__(self, host: Host, rules: BenchRules | None = None) -> None:
        self.host = host
        self.rules = rules or BenchRules()
        self.station: Station | None = None
        self.feed: Feed[Any] | None = None
        self.measurement: Measurement | None = None
        self.last_finished: Measurement | None = None
        self.exposure_is_set = False
        self.white_was_dim = False  # The last one was refused, which only the user can overrule.
        self.rig = Rig()
        self.chosen_specimen: Specimen | None = None  # With None, the right thing lies under the probe.
        self._expected = Request("")
        self._project: Project | None = None
        self._taken: TakenReferences | None = None
        self._measured_core = self._announced_core = ""  # Since the last white.

    @property
    def project(self) -> Project:
        if self._project is None:
            raise UserError("Open or create a project first, so that the scans have somewhere to go.")
        return self._project

    def work_in(self, project: Project | None) -> None:
        self._project = project
        self.measurement = Measurement.unfinished(project) if project else None
        self.last_finished = None
        if self.station:
            self._load_certificate(self.station)

    def _load_certificate(self, station: Station) -> None:
        station.use_certificate(None)
        station.use_certificate(certificate_in_use(self._project) if self._project else None)

    def use_certificate(self, certificate: Certificate | None) -> Outcome:
        project = self.project
        if self.station:
            self.station.use_certificate(certificate)
        set_certificate(project, certificate)
        return Outcome(
            f"New scans are {'corrected by the certificate' if certificate else 'relative to the panel'}."
        )

    def connect(self, driver_class: type[Instrument[Any]], port: str, settings: Settings) -> None:
        self.disconnect()
        driver = driver_class(port, self.host)
        if isinstance(driver, SimulatedSpectrometer):
            # A new seed for each visit, or a restart would repeat the last one's noise.
            self.rig.seed = self._project.revision if self._project else 0
            driver.rig = self.rig
            self._present_next()
        try:
            if isinstance(driver, Spectrometer) and isinstance(settings, ScanSettings):
                self.station = Station(driver, settings)
                self.station.connect()
                self._load_certificate(self.station)
                self.exposure_is_set = _sets_exposure(driver_class.settings_class(), settings)
            elif isinstance(driver, Feed):
                self.feed = driver
                driver.open()
                driver.configure(settings)
        except BaseException:
            self.disconnect()
            raise

    def disconnect(self) -> None:
        station, feed, self.station, self.feed = self.station, self.feed, None, None
        self.white_was_dim = False
        if station:
            station.close()
        if feed:
            with self.host.uninterrupted():
                feed.close()

    def connected_station(self) -> Station:
        if self.station is None:
            raise UserError("Connect a spectrometer first.")
        return self.station

    def apply(self, settings: Settings) -> None:
        if self.feed:
            self.feed.configure(settings)
        elif self.station and isinstance(settings, ScanSettings):
            before = self.station.settings
            self.station.apply(settings)
            self.exposure_is_set |= _sets_exposure(before, settings)

    def choose_specimen(self, specimen: Specimen | None) -> None:
        self.chosen_specimen = specimen
        self._present_next()

    def expect(self, request: Request) -> None:
        """Name the sample that comes next, so that the simulator's live view can show it."""
        self._expected = request
        if request.sample_id and not self.chosen_specimen:
            self._present_next()

    def _present(self, specimen: Specimen) -> None:
        self.rig.put(self.chosen_specimen or specimen)

    def _present_next(self) -> None:
        station, expected = self.station, self._expected
        if (
            station
            and station.references
            and isinstance(station.driver, SimulatedSpectrometer)
            and self._project
        ):
            self._present(simulated_mixture(self._project, expected.sample_id, expected.state))
        else:
            self._present(Prop.WHITE_PANEL)

    def auto_expose(self) -> Outcome:
        self._present(Prop.WHITE_PANEL)
        self.connected_station().auto_expose()
        self.exposure_is_set = True
        return Outcome("The exposure is set.")

    def take_dark(self) -> Outcome:
        self._present(Prop.DARK_CAP)
        self.connected_station().take_dark()
        self._present_next()
        return Outcome("The dark is taken.")

    def take_white(self, light_changed: bool = False) -> Outcome:
        station = self.connected_station()
        by_itself = station.driver.dark is not Dark.BY_HAND and station.dark is None
        if by_itself and station.can_auto_expose and not self.exposure_is_set:
            self.auto_expose()
        self._present(Prop.WHITE_PANEL)
        earlier = self._earlier_whites(station)
        station.last_level = earlier[-1].settings["level"] if earlier else None
        self.white_was_dim = False
        try:
            change = station.take_white(light_changed)
        except DimWhite:
            self.white_was_dim = True
            raise
        self._measured_core = self._announced_core = ""
        self._present_next()
        assert station.references
        self._taken = TakenReferences.of(
            station, station.references, self._project.operator if self._project else ""
        )
        if not earlier:
            return Outcome("The white is taken. There is no earlier one to check it by: was it the panel?")
        # The very first white had nothing to be checked by. One that is far brighter shows it up.
        share = earlier[-1].settings["level"] / self._taken.white.settings["level"]
        if change is None and len(earlier) == 1 and share < LEAST_SHARE_OF_LAST_WHITE:
            change = 1 / share - 1
        if self._project is None or change is None:
            return Outcome("The white is taken.")
        if 100 * change <= self.rules.white_drift_percent:
            return Outcome(f"The white is taken, and is within {change:.2%} of the last.")
        suspects = samples_of(self.project, (s for s in self.project.scans if s.white == earlier[-1].uuid))
        drift = Outcome(f"The white is taken, but has drifted by {change:.1%}.")
        outcome = drift + since_last_good("white", suspects)
        # Kept at once, so that the scans of the last white can be found in doubt later too.
        self._taken = self._taken.drifted_from(earlier[-1], change)
        with self.project.edit("Take a white", outcome.text, undoable=False) as edit:
            self._taken.add(edit, self.project)
        return outcome

    def _earlier_whites(self, station: Station) -> list[Reference]:
        """Those that the next can be compared with, oldest first. The last need not be stored yet."""
        stored = self._project.references.by("white") if self._project else ()
        last = [self._taken.white] if self._taken else []
        others = sorted(
            (one for one in stored if not last or one.uuid != last[0].uuid), key=lambda one: one.time
        )
        kind = instrument_name(station), station.settings.optics
        return [one for one in others + last if (one.instrument, one.settings.get("optics")) == kind]

    @property
    def white_age_s(self) -> float | None:
        if self.station is None or self.station.references is None or self._taken is None:
            return None
        # The steady clock may stand still while a laptop sleeps; the calendar does not.
        by_calendar = datetime.now().astimezone() - datetime.fromisoformat(self._taken.white.time)
        return max(
            self.host.clock.now_s() - self.station.references.white.time_s, by_calendar.total_seconds()
        )

    @property
    def white_is_old(self) -> bool:
        if (age_s := self.white_age_s) is None or not self.station or not self.station.references:
            return False
        then_c, now_c = self.station.references.white.temperature_c, self.station.temperature_c
        warmed = (
            then_c is not None and now_c is not None and abs(now_c - then_c) > OLD_WHITE_TEMPERATURE_CHANGE_C
        )
        return warmed or age_s > 60 * self.rules.white_old_min

    @property
    def is_new_core(self) -> bool:
        """Whether the next sample is from another core than the last, with no white between the two."""
        cores = self._measured_core, self._expected.core
        return self.rules.white_for_each_core and all(cores) and cores[0] != cores[1]

    def continues(self, request: Request) -> bool:
        """Whether this asks for one more replicate of the open measurement."""
        measurement = self.measurement
        if measurement is None or not (sample := measurement.sample) or sample.sample_id != request.sample_id:
            return False
        return self.station is None or all(
            scan.fields.get(STATE_FIELD, "") == request.state
            and scan.instrument == instrument_name(self.station)
            and self.project.axis(scan.axis) == self.station.description.axis
            for scan in measurement.scans
        )

    def measure(self, request: Request) -> Outcome:
        """Take one replicate. It is on the disk when this returns."""
        project, station = self.project, self.connected_station()
        request = replace(request, sample_id=tidy_id(request.sample_id), fields=checked_place(request.fields))
        self._expected = request
        if station.references and self.is_new_core and self._announced_core != request.core:
            self._announced_core = request.core
            return Outcome("This is a new core. Take a white, or measure again to go on without.", True)
        self._present_next()
        was_open, frame = project.is_open, station.scan()
        self.host.check()  # A driver that hung may answer long after the user gave up and moved on.
        if was_open and not project.is_open:
            raise UserError("The project was closed during the scan, which was not saved. Measure it again.")
        assert station.references and frame.spectrum and self._taken
        bands = station.references.quiet
        doubt = implausible((frame.spectrum.values[0] / station.references.panel)[bands])
        continues = self.continues(request)
        with project.edit(f"Measure {request.sample_id}", undoable=False) as edit:
            known = find_sample(project, request.sample_id)
            sample = known or Sample(sample_id=request.sample_id)
            fresh = Measurement(project, sample.uuid, made_sample=known is None)
            measurement = self.measurement if continues and self.measurement else fresh
            edit.put(records.replace(sample, fields=sample.fields | request.fields))
            self._taken.add(edit, project)
            settings = {
                "measurement": measurement.uuid,
                "replicates": self.rules.replicates,
                "white_age_s": round(self.white_age_s or 0.0, 1),
                "white_is_old": self.white_is_old,
            }
            condition = {STATE_FIELD: request.state} if request.state else {}
            reason = doubt.partition(". ")[0]
            add_scan(
                edit, project, station, frame, sample, settings=settings, fields=condition, excluded=reason
            )
        outcome = Outcome() if continues else self.finish()
        self.measurement, self._measured_core = measurement, request.core or self._measured_core
        outcome += (
            Outcome(f"{doubt} The scan was set aside.", True) if doubt else self._review(measurement, bands)
        )
        return outcome + Outcome("The white is old: take a new one.", True) if self.white_is_old else outcome

    def _review(self, measurement: Measurement, bands: Mask) -> Outcome:
        complete, objection = measurement.review(self.rules, bands)
        if complete:
            distances = measurement.spread(bands)
            spread = f"They agree within {max(distances):.3f}." if distances[1:] else ""
            return self.finish(remark=f"{spread} {objection}")
        if objection:
            return Outcome(f"{objection} Repack the sample and measure again.", warning=True)
        return Outcome(
            f"Replicate {len(measurement.kept)} of {self.rules.replicates} saved. Repack or turn the sample."
        )

    def finish(self, keep_all: bool = False, remark: str = "") -> Outcome:
        """End the open measurement with the replicates that it has. `keep_all` overrules the objections."""
        measurement = self.measurement
        if measurement is None or (sample := measurement.sample) is None:
            self.measurement = None
            return Outcome()
        measurement.end(keep_all)
        self.measurement, self.last_finished = None, measurement
        kept = measurement.kept
        if not kept:
            return Outcome(f"{sample.sample_id} has no usable scan.", warning=True)
        outcome = Outcome(f"Saved {sample.sample_id}: {counted(len(kept), 'scan')}.", finished=(kept,))
        return outcome + Outcome(remark) + checked(self.project, kept)

    def rename_last(self, sample_id: str, reason: str) -> Outcome:
        """Give the open or the last measurement its right ID. Older scans under the wrong one stay there."""
        measurement = self.measurement or self.last_finished
        if measurement is None or (wrong := measurement.sample) is None:
            raise UserError("Nothing has been measured yet. Rename older samples in the Samples tab.")
        renamed = measurement.renamed(tidy_id(sample_id), reason)
        if self.measurement:
            self.measurement = renamed
        else:
            self.last_finished = renamed
        return Outcome(f"What was measured as {wrong.sample_id} is now {tidy_id(sample_id)}.")


def _sets_exposure(before: Settings, after: Settings) -> bool:
    return dict(before) | {"averages": 0} != dict(after) | {"averages": 0}
