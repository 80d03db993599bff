import errno
import json
import shutil
import sqlite3
import threading

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import UserError
from analysis.spectra import Axis, AxisUnit, Quantity, Spectra
from projects.records import Sample, Scan, replace
from projects.store import Project, hdf5
from projects.store import project as project_module

AXIS = Axis(np.arange(1100.0, 1120))


def measure(project, sample_id, axis=AXIS, count=2, undoable=False):
    values = np.random.default_rng(len(project.scans)).random((count, len(axis)))
    sample = Sample(sample_id=sample_id)
    scans = [Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE) for _ in range(count)]
    with project.edit("Measure", undoable=undoable) as edit:
        edit.put(sample)
        edit.add_scans(scans, Spectra(values, axis, Quantity.REFLECTANCE), counts=values * 1000)
    return values.astype(np.float32)


def set_clay(project, sample_id, clay):
    with project.edit("Edit", "typo") as edit:
        edit.put(replace(project.samples.by(sample_id)[0], values={"clay": clay}))


def everything(project):
    return [
        (sample, [(scan, project.spectra([scan]).values.tobytes()) for scan in project.scans.by(sample.uuid)])
        for sample in project.samples
    ]


def reread(path):
    return everything(Project.open(path, read_only=True))


def test_several_axes_and_odd_text_survive_in_the_journal_and_in_the_file(project):
    falling = Axis(np.linspace(4000, 400, 7), AxisUnit.WAVENUMBER, joins=(2000,))
    first, second = measure(project, "007"), measure(project, "Süd/07 土\0", falling)
    assert not project.is_folded
    assert reread(project.path) == everything(project)
    project.close()
    assert not project.path.with_name("soils.h5.journal").exists()
    again = Project.open(project.path, read_only=True)
    for sample_id, values, axis in (("007", first, AXIS), ("Süd/07 土\0", second, falling)):
        scans = again.scans.by(again.samples.by(sample_id)[0].uuid)
        assert np.array_equal(again.spectra(scans).values, values)
        assert again.spectra(scans).axis == axis
        assert again.counts(scans[1]) == pytest.approx(values[1] * 1000)


def test_plain_h5py_reads_the_documented_layout(project):
    values = measure(project, "A")
    project.fold()
    with h5py.File(project.path) as file:
        scan = json.loads(file["tables/scans"][()].tobytes())[1]
        assert np.array_equal(file["spectra"][scan["axis"]]["values"][scan["row"]], values[1])
        assert file.attrs["format_version"] == 1


def test_a_large_change_goes_straight_into_the_file(project, monkeypatch):
    measure(project, "small")
    monkeypatch.setattr(project_module, "LARGEST_JOURNAL_CHANGE_BYTES", 1000)
    values = measure(project, "large", count=300)
    assert project.is_folded
    measure(project, "after")
    assert reread(project.path) == everything(project)
    assert np.array_equal(project.spectra(list(project.scans)).values[2:302], values)


@given(st.lists(st.sampled_from(["A", "B", "undo", "undo", "redo"]), max_size=14))
def test_undo_and_redo_behave_like_two_stacks(tmp_path_factory, moves):
    with Project.open(tmp_path_factory.mktemp("undo") / "p.h5", create=True) as project:
        measure(project, "A"), measure(project, "B")
        past, future = [everything(project)], []
        for number, move in enumerate(moves):
            if move == "undo":
                assert bool(project.next_undo()) == (len(past) > 1)
                if len(past) > 1:
                    project.revert(project.next_undo())
                    future.append(past.pop())
            elif move == "redo":
                assert bool(project.next_redo()) == bool(future)
                if future:
                    project.revert(project.next_redo())
                    past.append(future.pop())
            else:
                set_clay(project, move, number)
                past, future = [*past, everything(project)], []
            assert everything(project) == past[-1]


def test_a_deletion_is_undone_after_reopening_and_the_history_says_who_and_why(project):
    measure(project, "A")
    before = everything(project)
    project.operator = "night shift"
    with project.edit("Delete", "wrong dish") as edit:
        edit.delete(*project.samples, *project.scans)
    project.close()
    with Project.open(project.path) as again:
        assert (again.history[-1].operator, again.history[-1].reason) == ("night shift", "wrong dish")
        again.revert(again.history[-1])
        assert everything(again) == before


def test_an_undo_never_overwrites_a_later_edit_or_orphans_a_scan(project):
    with project.edit("Plan") as edit:
        edit.put(sample := Sample(sample_id="A"))
    with project.edit("Measure", undoable=False) as edit:
        scan = Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE)
        edit.add_scans([scan], Spectra(np.ones(20), AXIS, Quantity.REFLECTANCE))
    with pytest.raises(UserError, match="scans without their sample"):
        project.revert(project.history[0])
    set_clay(project, "A", 1), set_clay(project, "A", 2)
    with pytest.raises(UserError, match="changed the same things later"):
        project.revert(project.history[-2])


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample(sample_id="A"), "already in use"),
        (Sample(sample_id=" "), "cannot be empty"),
        (Sample(sample_id="B", values={"clay": float("nan")}), "cannot be stored"),
        (Sample(sample_id="\ud800"), "cannot be stored"),
    ],
)
def test_a_bad_record_is_refused_whole(project, sample, message):
    measure(project, "A")
    with pytest.raises(UserError, match=message), project.edit("Add") as edit:
        edit.put(Sample(sample_id="fine"), sample)
    assert len(project.samples) == len(reread(project.path)) == 1


def test_edits_made_during_folds_are_kept(project):
    bench = threading.Thread(target=lambda: [measure(project, f"S{number}") for number in range(40)])
    bench.start()
    while bench.is_alive():
        project.fold()
    assert len(reread(project.path)) == 40


def test_a_second_writer_is_refused_and_a_copy_is_whole(project, tmp_path):
    measure(project, "A")
    for attempt in (Project.open, project.save_copy):
        with pytest.raises(UserError, match="open in another"):
            attempt(project.path)
    project.save_copy(tmp_path / "a copy é.h5")
    assert reread(tmp_path / "a copy é.h5") == everything(project)


def test_a_full_disk_confirms_nothing_and_loses_nothing(project, monkeypatch):
    measure(project, "A")
    project._journal._connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UserError, match="disk is full"):
        measure(project, "B", count=500)
    assert not project.samples.by("B")

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="disk is full"):
        patch.setattr(hdf5, "_write_block", full)
        project.close()
    with Project.open(project.path) as again:
        assert everything(again) == everything(project)
    assert not list(project.path.parent.glob("*.draft"))


def test_a_read_only_project_can_be_read_but_not_opened_for_writing(project, monkeypatch):
    measure(project, "A")
    project.close()
    monkeypatch.setattr("os.access", lambda path, mode: False)
    with pytest.raises(UserError, match="read-only"):
        Project.open(project.path)
    assert len(reread(project.path)) == 1


def test_newer_and_foreign_files_are_named_and_left_alone(project, tmp_path):
    project.close()
    with h5py.File(project.path, "r+") as file:
        file.attrs["format_version"] = 99
    h5py.File(tmp_path / "other.h5", "w").close()
    (tmp_path / "text.h5").write_text("sample_id,clay")
    for name, message in (("soils", "newer Loamlight"), ("other", "not a Loam"), ("text", "not a Loam")):
        before = (tmp_path / f"{name}.h5").read_bytes()
        with pytest.raises(UserError, match=message):
            Project.open(tmp_path / f"{name}.h5", create=True)
        assert (tmp_path / f"{name}.h5").read_bytes() == before


def test_damage_anywhere_is_reported_or_harmless(project, tmp_path):
    measure(project, "A"), set_clay(project, "A", 3)
    project.close()
    whole, random = project.path.read_bytes(), np.random.default_rng(0)
    refused = 0
    for place in random.integers(len(whole), size=300):
        flipped = whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :]
        (tmp_path / "hurt.h5").write_bytes(flipped if place % 5 else whole[:place])
        try:
            assert reread(tmp_path / "hurt.h5") == everything(project)
        except UserError:
            refused += 1
    assert refused > 100


def test_a_journal_is_never_replayed_onto_another_copy(project, tmp_path):
    shutil.copy(project.path, tmp_path / "old.h5")
    measure(project, "A"), project.fold(), measure(project, "B")
    shutil.copy(tmp_path / "soils.h5.journal", tmp_path / "old.h5.journal")
    with pytest.raises(UserError, match="another copy"):
        Project.open(tmp_path / "old.h5")
    with sqlite3.connect(tmp_path / "old.h5.journal") as journal:
        journal.execute("UPDATE changes SET change = substr(change, 1, 200)")
    with pytest.raises(UserError, match="cannot be read"):
        Project.open(tmp_path / "old.h5")
