"""Works out what a merge would add and change. Nothing is written here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

import numpy as np

from analysis.errors import UserError
from analysis.progress import SILENT, Progress
from projects.acquiring import certificates
from projects.merging.differences import (
    Choice,
    Conflict,
    Difference,
    Past,
    compare,
    facts_of,
    shown,
    with_facts,
)
from projects.merging.plan import MergePlan
from projects.records import (
    Entry,
    Property,
    Record,
    Result,
    Sample,
    SavedModel,
    Scan,
    new_uuid,
    replace,
)
from projects.samples.columns import WEIGHING_ENTRY, field_names
from projects.store import Project
from projects.store.contents import Records
from projects.wording import counted

R = TypeVar("R", bound=Record)
Editable = TypeVar("Editable", Sample, Scan, Entry)
MERGE_ENTRY = "merge"


def other_uuids(*projects: Project) -> dict[str, list[str]]:
    """The further UUIDs that earlier merges found a record to have."""
    twins = defaultdict(list)
    for project in projects:
        for entry in project.entries.by(MERGE_ENTRY):
            for theirs, ours in entry.value["same"].items():
                twins[theirs].append(ours)
                twins[ours].append(theirs)
    return dict(twins)


def plan_merge(
    project: Project, other: Project, choices: Mapping[str, Choice] | None = None, progress: Progress = SILENT
) -> MergePlan:
    """`choices` settles conflicts by their keys. One that is not settled is planned as `Choice.OURS`."""
    if project.path == other.path:
        raise UserError(f"{other.path.name} is the project itself. Choose the other laptop's file.")
    planner = _Planner(project, other, choices or {})
    stages = (planner.properties, planner.samples, planner.scans, planner.models, planner.results)
    for done, stage in enumerate((*stages, planner.entries)):
        progress(done / 6, "Comparing the projects")
        stage()
    return planner.finished()


class _Planner:
    def __init__(self, ours: Project, theirs: Project, choices: Mapping[str, Choice]) -> None:
        self.ours, self.theirs, self.choices = ours, theirs, choices
        self.our_past, self.their_past = Past(ours), Past(theirs)
        self.twins = other_uuids(ours, theirs)
        self.plan = MergePlan()
        self.new: dict[str, Any] = {}
        self.property_names: dict[str, str] = {}
        self.left_out: Counter[str] = Counter()

    def finished(self) -> MergePlan:
        references = [each for each in self.theirs.references if each.uuid not in self.ours.references]
        self.plan.added = [*references, *self.new.values()]
        if self.left_out:
            what = ", ".join(counted(number, noun) for noun, number in self.left_out.items())
            self.plan.notes.append(f"Left out, because of deletions in this project: {what}.")
        return self.plan

    def _uuids(self, record: Record) -> tuple[str, ...]:
        return record.uuid, *self.twins.get(record.uuid, ())

    def _known(self, table: Records[R], their: R) -> R | None:
        return next(filter(None, map(table.get, self._uuids(their))), None)

    def _deleted_here(self, their: Record) -> bool:
        return any(uuid in self.our_past for uuid in self._uuids(their))

    def _pair(self, their: Record, our: Record) -> None:
        if their.uuid != our.uuid:
            self.plan.same[their.uuid] = our.uuid

    def _here(self, uuid: str) -> str:
        return self.plan.same.get(uuid, uuid)

    def _names(self, name: str, mark: str = "") -> Iterator[str]:
        """`name`, then what it may be called where that is taken."""
        mark = mark or self.theirs.path.stem.replace("@", " ")
        yield from (name, f"{name} ({mark})")
        yield from (f"{name} ({mark} {number})" for number in count(2))

    def _free(self, name: str, taken: Container[str]) -> str:
        return next(free for free in self._names(name) if free not in taken)

    def _reconcile(
        self, our: Editable, their: Editable, translated: Callable[[Editable], Editable], subject: str
    ) -> bool:
        """Bring what is newer in `their` into `our`. False if the user says that they are two things."""
        if (present := facts_of(our)) == (incoming := facts_of(translated(their))):
            self._pair(their, our)
            return True
        newer, disputed = compare(
            [present, *map(facts_of, self.our_past.versions(our))],
            [incoming, *(facts_of(translated(old)) for old in self.their_past.versions(their))],
        )

        def difference(key: tuple[str, str]) -> Difference:
            values = (present.get(key), incoming.get(key))
            return Difference(
                key[1], *(map(self._sample_id, values) if key[0] == "sample" else shown(*values))
            )

        choice = self.choices.get(their.uuid)
        if disputed:
            can_keep_both = isinstance(our, Sample) and our.uuid not in self._uuids(their)
            differences = tuple(map(difference, disputed))
            self.plan.conflicts.append(Conflict(their.uuid, subject, differences, can_keep_both))
            if choice is Choice.BOTH and can_keep_both:
                return False
        taken = newer | disputed if choice is Choice.THEIRS else newer
        self.plan.updates += [(subject, difference(key)) for key in newer if key in present]
        if taken:
            self.plan.changed[our.uuid] = with_facts(our, taken)
        self._pair(their, our)
        return True

    def _sample_id(self, uuid: Any) -> str:
        sample = self.ours.samples.get(uuid) or self.new.get(uuid) or self.theirs.samples[uuid]
        return sample.sample_id

    def properties(self) -> None:
        """Values in different units, or on different bases, never share a column."""
        taken = {*field_names(self.ours), *(our.name for our in self.ours.properties)}
        for their in self.theirs.properties:
            our = self._known(self.ours.properties, their)
            if our and _labels_agree(our, their):
                filled = replace(our, unit=our.unit or their.unit, basis=our.basis or their.basis)
                if filled != our:
                    self.plan.changed[our.uuid] = filled
                self.property_names[their.name] = our.name
            elif our or not self._deleted_here(their):
                self._place_property(their, taken)

    def _place_property(self, their: Property, taken: set[str]) -> None:
        same_unit = any(our.unit == their.unit for our in self.ours.properties.by(their.name))
        for name in self._names(their.name, "" if same_unit else their.unit or "no unit"):
            found = self.ours.properties.by(name)
            if name in self.property_names.values():
                continue
            if found and (found[0].unit, found[0].basis) == (their.unit, their.basis):
                self._pair(their, found[0])
                break
            if name not in taken:
                uuid = new_uuid() if their.uuid in self.ours.properties else their.uuid
                self.new[uuid] = replace(their, uuid=uuid, name=name)
                break
        self.property_names[their.name] = name
        if name != their.name:
            self.plan.notes.append(f"{their.name} has another unit or basis there, and comes in as {name}.")

    def _in_our_names(self, sample: Sample) -> Sample:
        names = self.property_names
        parts = {
            part: {names[name]: value for name, value in getattr(sample, part).items() if name in names}
            for part in ("values", "uncertainties", "remarks")
        }
        return replace(sample, **parts)

    def samples(self) -> None:
        """First by UUID, which follows renaming. Then by ID, for samples that each laptop made itself."""
        strangers, unpaired = [], {our.uuid: our for our in self.ours.samples}
        for their in self.theirs.samples:
            if our := self._known(self.ours.samples, their):
                unpaired.pop(our.uuid, None)
                if our.sample_id.startswith(f"{their.sample_id} ("):  # An earlier merge kept the two apart.
                    their = replace(their, sample_id=our.sample_id)
                self._reconcile(our, their, self._in_our_names, f"Sample {our.sample_id}")
            else:
                strangers.append(their)
        by_id = {our.sample_id: our for our in unpaired.values()}
        their_ids = {their.sample_id for their in strangers}
        # One file, imported on both laptops and then renamed on one.
        by_digest = {
            scan.digest: our
            for our in unpaired.values()
            if our.sample_id not in their_ids
            for scan in self.ours.scans.by(our.uuid)
            if scan.digest
        }
        newcomers = []
        for their in strangers:
            scans = self.theirs.scans.by(their.uuid)
            our = by_id.get(their.sample_id) or (by_digest.get(scans[0].digest) if scans else None)
            if self._deleted_here(their) and all(map(self._deleted_here, scans)):
                self.left_out["sample"] += 1
            elif not (our and self._reconcile(our, their, self._in_our_names, f"Sample {our.sample_id}")):
                newcomers.append(their)
        taken = self._settled_ids()
        for their in newcomers:
            taken.add(sample_id := self._free(their.sample_id, taken))
            self.new[their.uuid] = replace(self._in_our_names(their), sample_id=sample_id)
            if sample_id != their.sample_id:
                self.plan.notes.append(f"The other project's {their.sample_id} comes in as {sample_id}.")

    def _settled_ids(self) -> set[str]:
        """Our samples' IDs after the merge. A renaming that would give two samples one ID is dropped."""
        changed = self.plan.changed
        while True:
            pairs = [(our, changed.get(our.uuid, our)) for our in self.ours.samples]
            uses = Counter(new.sample_id for _, new in pairs)
            clashes = [(our, new) for our, new in pairs if uses[new.sample_id] > 1]
            if not clashes:
                return set(uses)
            for our, new in clashes:
                if new.sample_id != our.sample_id:
                    self.plan.notes.append(f"{our.sample_id} is not renamed: {new.sample_id} is in use.")
                    changed[our.uuid] = replace(new, sample_id=our.sample_id)
                    if changed[our.uuid] == our:
                        del changed[our.uuid]

    def _has(self, table: Records[Any], uuid: str) -> bool:
        return uuid in table or uuid in self.new

    def _with_our_sample(self, scan: Scan) -> Scan:
        return replace(scan, sample=self._here(scan.sample))

    def scans(self) -> None:
        """By UUID, or else by equal values within one sample: a file that both projects imported."""
        for sample in self.theirs.samples:
            here = self._here(sample.uuid)
            lookalikes: dict[bytes, list[Scan]] | None = None
            for number, their in enumerate(self.theirs.scans.by(sample.uuid), 1):
                our = self._known(self.ours.scans, their)
                if not self._has(self.ours.samples, here) or (not our and self._deleted_here(their)):
                    self.left_out["scan"] += 1
                    continue
                if not our:
                    lookalikes = self._only_ours(here) if lookalikes is None else lookalikes
                    if lookalikes and (equal := lookalikes.get(_content(self.theirs, their))):
                        our = equal.pop(0)
                if our:
                    self._reconcile(our, their, self._with_our_sample, f"Scan {number} of {sample.sample_id}")
                else:
                    self.new[their.uuid] = self._with_our_sample(their)

    def _only_ours(self, sample: str) -> dict[bytes, list[Scan]]:
        found = defaultdict(list)
        for our in self.ours.scans.by(sample):
            if not self._known(self.theirs.scans, our):
                found[_content(self.ours, our)].append(our)
        return found

    def models(self) -> None:
        """Another model never becomes the latest version of one of ours, unless it continues that one."""
        strangers = []
        for their in self.theirs.models:
            equal = (our for our in self.ours.models.by(their.name) if self._same_model(our, their))
            if our := self._known(self.ours.models, their) or next(equal, None):
                self._pair(their, our)
            elif self._deleted_here(their):
                self.left_out["model"] += 1
            else:
                strangers.append(their)
        shared = {self._here(their.uuid) for their in self.theirs.models}
        for their in strangers:
            taken = {
                our.name for our in self.ours.models if our.uuid not in shared or our.version == their.version
            }
            name = self._free(their.name, taken)
            self.new[their.uuid] = replace(
                their,
                name=name,
                property=self.property_names.get(their.property, their.property),
                parent=their.parent and self._here(their.parent),
            )
            if name != their.name:
                self.plan.notes.append(f"Model {their.name}, version {their.version}, comes in as {name}.")

    def _same_model(self, our: SavedModel, their: SavedModel) -> bool:
        (structure, arrays), (other, others) = self.ours.model_body(our), self.theirs.model_body(their)
        return structure == other and all(
            np.array_equal(arrays[n], others[n], equal_nan=True) for n in arrays
        )

    def results(self) -> None:
        def identity(result: Result) -> tuple[Any, ...]:
            return result.model, frozenset(result.scans), result.value

        known = set(map(identity, self.ours.results))
        for their in self.theirs.results:
            result = replace(their, model=self._here(their.model), scans=tuple(map(self._here, their.scans)))
            if their.uuid in self.ours.results or identity(result) in known:
                continue
            scans = [
                self.plan.changed.get(u) or self.new.get(u) or self.ours.scans.get(u) for u in result.scans
            ]
            samples = {scan.sample if isinstance(scan, Scan) else "" for scan in scans}
            sample = samples.pop() if samples else self._here(their.sample)
            is_whole = self._has(self.ours.samples, sample) and self._has(self.ours.models, result.model)
            if is_whole and not samples and not self._deleted_here(their):
                self.new[their.uuid] = replace(result, sample=sample)
            else:
                self.left_out["result"] += 1

    def _with_our_uuids(self, entry: Entry) -> Entry:
        def translated(value: Any) -> Any:
            if isinstance(value, dict):
                return {self._here(key): translated(item) for key, item in value.items()}
            if isinstance(value, list):
                return [translated(item) for item in value]
            return self._here(value) if isinstance(value, str) else value

        if entry.kind == MERGE_ENTRY:
            return entry
        name = self.property_names.get(entry.name, "") if entry.kind == WEIGHING_ENTRY else entry.name
        return replace(entry, name=" ".join(map(self._here, name.split(" "))), value=translated(entry.value))

    def _entry_subject(self, entry: Entry) -> str:
        words = (self._sample_id(word) if word in self.ours.samples else word for word in entry.name.split())
        return " ".join([entry.kind.replace("_", " ").capitalize(), *words])

    def entries(self) -> None:
        by_name = {(our.kind, our.name): our for our in self.ours.entries}
        for their in self.theirs.entries:
            entry = self._with_our_uuids(their)
            # Each laptop has a white panel of its own.
            if their.kind == certificates.ENTRY_KIND or (their.kind == WEIGHING_ENTRY and not entry.name):
                continue
            if our := self._known(self.ours.entries, their) or by_name.get((entry.kind, entry.name)):
                self._reconcile(our, their, self._with_our_uuids, self._entry_subject(our))
            elif not self._deleted_here(their):
                self.new[their.uuid] = entry


def _labels_agree(our: Property, their: Property) -> bool:
    return all(a == b or not a or not b for a, b in ((our.unit, their.unit), (our.basis, their.basis)))


def _content(project: Project, scan: Scan) -> bytes:
    return f"{scan.axis} {scan.quantity}".encode() + project.spectra([scan]).values.tobytes()
