"""One visit of a sample to the probe: its replicates, and whether they are enough and agree."""

from dataclasses import dataclass, field

import numpy as np

from analysis.errors import UserError
from analysis.spectra import Floats, Mask
from instrument.replicates import distances_from_median, odd_one_out
from projects.acquiring.place import STATE_FIELD, last_measured
from projects.acquiring.rules import BenchRules
from projects.acquiring.worklist import find_sample
from projects.records import Entry, Sample, Scan, new_uuid, replace
from projects.samples.editing import delete_samples, move_scans, rename_sample
from projects.store import Project

ENDED_KIND = "measurement_ended"


@dataclass(frozen=True)
class Measurement:
    """Its scans are read from the project, so that a rename or an exclusion elsewhere is seen at once."""

    project: Project
    sample_uuid: str
    uuid: str = field(default_factory=new_uuid)
    made_sample: bool = False  # Its ID was on no worklist.

    @classmethod
    def unfinished(cls, project: Project) -> "Measurement | None":
        """The one that the last scan belongs to, if the program stopped before its last replicate."""
        last = last_measured(project)
        if last is None:
            return None
        measurement = cls(project, last.sample, last.settings["measurement"])
        ended = any(entry.name == measurement.uuid for entry in project.entries.by(ENDED_KIND))
        return measurement if 0 < len(measurement.kept) < last.settings["replicates"] and not ended else None

    @property
    def sample(self) -> Sample | None:
        return self.project.samples.get(self.sample_uuid)

    @property
    def scans(self) -> list[Scan]:
        scans = self.project.scans.by(self.sample_uuid)
        return [scan for scan in scans if scan.settings.get("measurement") == self.uuid]

    @property
    def kept(self) -> list[Scan]:
        return [scan for scan in self.scans if not scan.excluded]

    @property
    def state(self) -> str:
        return next((scan.fields.get(STATE_FIELD, "") for scan in self.scans), "")

    def end(self, keep_all: bool) -> None:
        """One that ends short is marked, so that it is not taken up again after a restart."""
        scans = self.scans
        with self.project.edit(
            "Keep every replicate" if keep_all else "Finish early", undoable=False
        ) as edit:
            if keep_all:
                edit.put(*(replace(scan, excluded="") for scan in scans))
            if scans and 0 < len(scans if keep_all else self.kept) < scans[-1].settings["replicates"]:
                edit.put(Entry(kind=ENDED_KIND, name=self.uuid, value=None))

    def review(self, rules: BenchRules, bands: Mask) -> tuple[bool, str]:
        """Whether it is complete, and any objection. Of three or more, the odd one out is excluded."""
        objection = ""
        while len(kept := self.kept) >= max(rules.replicates, 2):
            values = self._values(bands)
            odd = odd_one_out(values, rules.replicate_limit)
            if odd is None:
                break
            by = f"by {distances_from_median(values)[odd]:.3f} (limit {rules.replicate_limit:g})"
            if len(kept) == 2:
                return False, f"The two replicates disagree {by}."
            objection = f"Replicate {self.scans.index(kept[odd]) + 1} disagrees {by}"
            with self.project.edit("Set a replicate aside", objection, undoable=False) as edit:
                edit.put(replace(kept[odd], excluded=objection))
            objection += " and was set aside."
        return len(kept) >= rules.replicates, objection

    def renamed(self, sample_id: str, reason: str) -> "Measurement":
        """A sample of the worklist goes back to waiting. One that only a slip of the finger made is gone."""
        project, scans = self.project, self.scans
        target = find_sample(project, sample_id)
        if target and target.uuid == self.sample_uuid:
            raise UserError(f"The ID is {sample_id} already.")
        alone = self.made_sample and len(scans) == len(project.scans.by(self.sample_uuid))
        if alone and not (target and project.scans.by(target.uuid)):
            sample = rename_sample(project, self.sample_uuid, sample_id, reason)
        else:
            sample = move_scans(project, [scan.uuid for scan in scans], sample_id, reason)
        if alone and sample.uuid != self.sample_uuid and self.sample:
            delete_samples(project, [self.sample_uuid], reason)
        return Measurement(project, sample.uuid, self.uuid, made_sample=target is None)

    def spread(self, bands: Mask) -> list[float]:
        """Each kept replicate's RMS distance from their median."""
        return distances_from_median(self._values(bands)).tolist()

    def _values(self, bands: Mask) -> Floats:
        values = self.project.spectra(self.kept).values
        return values[:, bands & np.isfinite(values).all(axis=0)]
