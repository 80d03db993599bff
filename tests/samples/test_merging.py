import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import UserError
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from projects.merging import Choice, merge, plan_merge
from projects.merging.applying import reasons_from_merges
from projects.records import Entry, Reference, Result, Sample, SavedModel, Scan
from projects.samples import columns, editing
from projects.samples.cells import ID_COLUMN, Column, Kind, write_cells
from projects.store import Project
from tests.samples.building import AXIS, named, scanned


@pytest.fixture
def laptop(tmp_path):
    """Opens a new project, or a copy of one."""
    with ExitStack() as stack:

        def opened(copy_of=None):
            if copy_of:
                copy_of.save_copy(tmp_path / "field.h5")
            return stack.enter_context(Project.open(tmp_path / "field.h5", create=True))

        yield opened


def type_in(project, sample_id, name, text):
    kind = Kind.PROPERTY if project.properties.by(name) else Kind.FIELD
    write_cells(project, [], [ID_COLUMN, Column(kind, name)], [[sample_id, text]])


def scan_counts(project):
    return {sample.sample_id: len(project.scans.by(sample.uuid)) for sample in project.samples}


def add_model(project, name, number, version=1):
    saved = SavedModel(name=name, version=version, property="carbon", unit="%", time="")
    with project.edit("Calibrate") as edit:
        edit.add_model(saved, ({"array": "0"}, {"0": np.array([number])}))
    return saved


def assert_settled(project, other, choices=None):
    revision = project.revision
    assert merge(project, other, choices or {}).is_empty
    assert project.revision == revision


def test_everything_comes_over_once(project, laptop):
    other = laptop()
    scanned(project, "a", 2, state="moist")
    sample = scanned(other, "a", 3, state="dry", fields={"site": "N"})
    scanned(other, "b", axis=Axis(np.arange(4000, 400, -100), AxisUnit.WAVENUMBER))
    model = add_model(other, "carbon", 1.0)
    with other.edit("Measure") as edit:
        white = edit.add_reference(Reference(kind="white"), AXIS, np.full(40, 900.0))
        scan = Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE, white=white.uuid)
        edit.add_scans([scan], Spectra(np.full(40, 0.5), AXIS, scan.quantity), np.full(40, 450.0))
        numbers = {"value": 1, "lower": 0, "upper": 2, "verdict": "ok"}
        edit.put(Result(model=model.uuid, sample=sample.uuid, scans=(scan.uuid,), **numbers))
        edit.put(Entry(kind="list", name="today", value=[sample.uuid]))

    assert (
        merge(project, other, {}).summary().startswith("New: 1 sample, 5 scans, 1 reference, 1 model, 1 res")
    )
    here = named(project, "a")
    assert (scan_counts(project), here.fields) == ({"a": 6, "b": 1}, {"site": "N"})
    for theirs in other.scans:
        assert (project.spectra([project.scans[theirs.uuid]]).values == other.spectra([theirs]).values).all()
    assert (
        project.counts(project.scans[scan.uuid])[0] / project.counts(project.references[white.uuid])[0] == 0.5
    )
    assert project.results.by(here.uuid)[0].scans == (scan.uuid,)
    assert project.entries.by("list")[0].value == [here.uuid]
    assert project.model_body(project.models[model.uuid])[1]["0"] == [1.0]
    assert_settled(project, other)

    editing.rename_sample(project, here.uuid, "c", "typo")
    editing.delete_samples(project, [named(project, "b").uuid])
    assert_settled(project, other)


def test_a_merge_can_be_undone_and_made_again(project, laptop):
    scanned(other := laptop(), "a", 2)
    merge(project, other, {})
    project.revert(project.next_undo())
    assert not project.samples
    merge(project, other, {})
    assert scan_counts(project) == {"a": 2}


@pytest.mark.parametrize("digest", ["", "renamed since"])
def test_a_file_that_both_imported_is_not_doubled(project, laptop, digest):
    for each in (project, other := laptop()):
        with each.edit("Import") as edit:
            edit.put(sample := Sample(sample_id="a"))
            spectra = Spectra(np.full(40, 0.5), AXIS, Quantity.REFLECTANCE)
            edit.add_scans([Scan(sample=sample.uuid, quantity=spectra.quantity, digest=digest)], spectra)
    if digest:
        editing.rename_sample(project, named(project, "a").uuid, "b", "typo")
    assert_settled(project, other)


@pytest.mark.parametrize(
    ("choice", "sites"),
    [(Choice.OURS, {"a": "N"}), (Choice.THEIRS, {"a": "S"}), (Choice.BOTH, {"a": "N", "a (field)": "S"})],
)
def test_a_conflict_stops_the_merge_until_it_is_settled(project, laptop, choice, sites):
    scanned(project, "a", fields={"site": "N"})
    scanned(other := laptop(), "a", fields={"site": "S"})
    plan = plan_merge(project, other)
    assert plan.conflict_table().rows == (("Sample a", "site", "N", "S"),)
    with pytest.raises(UserError, match="1 conflict"):
        merge(project, other, {})
    assert len(project.scans) == 1
    merge(project, other, choices := {plan.conflicts[0].key: choice})
    assert ({s.sample_id: s.fields["site"] for s in project.samples}, len(project.scans)) == (sites, 2)
    assert_settled(project, other, choices)


def test_between_copies_only_what_both_changed_is_a_conflict(project, laptop):
    columns.add_property(project, "carbon", "%")
    for sample_id in ("0475", "b", "c", "d"):
        scanned(project, sample_id, 2, values={"carbon": 1.0})
    other = laptop(copy_of=project)
    editing.rename_sample(other, named(other, "0475").uuid, "0457", "typo")
    scanned(other, "0475")
    editing.move_scans(other, [other.scans.by(named(other, "b").uuid)[0].uuid], "c", "next dish")
    for each, sample_id, text in [
        (project, "b", "2"),
        (other, "c", "3"),
        (project, "d", "4"),
        (other, "d", "5"),
    ]:
        type_in(each, sample_id, "carbon", text)
    columns.change_property(project, "carbon", "carbon", "%", "dry combustion")

    plan = plan_merge(project, other)
    assert plan.conflict_table().rows == (("Sample d", "carbon", "4", "5"),)
    assert ("Scan 3 of c", "Sample", "b", "c") in plan.update_table().rows
    merge(project, other, {plan.conflicts[0].key: Choice.OURS})
    assert scan_counts(project) == {"0457": 2, "b": 1, "c": 3, "d": 2, "0475": 1}
    assert [named(project, name).values["carbon"] for name in "bcd"] == [2, 3, 4]
    assert [row[3] for row in reasons_from_merges(project).values()] == ["typo", "next dish"]


def test_new_scans_of_a_sample_that_was_deleted_here_are_not_lost(project, laptop):
    sample = scanned(project, "a", 2)
    scanned(other := laptop(copy_of=project), "a")
    editing.delete_samples(project, [sample.uuid])
    assert "2 scans" in merge(project, other, {}).notes[0]
    assert scan_counts(project) == {"a": 1}


def test_values_in_another_unit_get_a_column_of_their_own(project, laptop):
    for each, unit, text in [(project, "%", "1.8"), (other := laptop(), "g/kg", "18")]:
        columns.add_property(each, "carbon", unit)
        type_in(each, "a", "carbon", text)
    merge(project, other, {})
    assert named(project, "a").values == {"carbon": 1.8, "carbon (g/kg)": 18}
    assert_settled(project, other)


def test_another_model_of_the_same_name_does_not_replace_ours(project, laptop):
    other = laptop()
    for each, number in ((project, 1.0), (other, 2.0)):
        add_model(each, "carbon", number)
        add_model(each, "clay", 7.0)
    add_model(other, "clay", 8.0, version=2)
    merge(project, other, {})
    labels = [(model.name, model.version) for model in project.models]
    assert labels == [("carbon", 1), ("clay", 1), ("carbon (field)", 1), ("clay", 2)]
    assert_settled(project, other)


STEPS = st.tuples(
    st.integers(0, 1), st.sampled_from(["scan", "type", "rename", "move"]), *[st.sampled_from("abc")] * 2
)


@settings(max_examples=25)
@given(st.lists(STEPS, max_size=8), st.sampled_from(Choice))
def test_no_scan_is_lost_or_doubled_whatever_the_two_laptops_did(steps, choice):
    with tempfile.TemporaryDirectory() as folder, Project.open(Path(folder, "x.h5"), create=True) as ours:
        scanned(ours, "a")
        ours.save_copy(Path(folder, "y.h5"))
        with Project.open(Path(folder, "y.h5")) as theirs:
            for side, action, first, second in steps:
                each = (ours, theirs)[side]
                sample = scanned(each, first)
                if action == "type":
                    type_in(each, first, "site", second)
                elif action == "rename" and not each.samples.by(second):
                    editing.rename_sample(each, sample.uuid, second, "typo")
                elif action == "move":
                    editing.move_scans(each, [each.scans.by(sample.uuid)[0].uuid], second, "typo")
            expected = {scan.uuid for each in (ours, theirs) for scan in each.scans}
            for _ in range(2):
                merge(ours, theirs, {conflict.key: choice for conflict in plan_merge(ours, theirs).conflicts})
                assert {scan.uuid for scan in ours.scans} == expected


def test_the_command_shows_conflicts_and_changes_nothing_until_told(project, laptop, loamlight):
    scanned(project, "a", fields={"site": "N"})
    scanned(other := laptop(), "a", fields={"site": "Süd"})
    project.close()
    refused = loamlight("merge", project.path, other.path, ok=False)
    assert "Süd" in refused.stdout and "--keep" in refused.stderr
    assert "New: 1 scan." in loamlight("merge", project.path, other.path, "--keep", "theirs").stdout
    assert "Nothing new" in loamlight("merge", project.path, other.path).stdout
