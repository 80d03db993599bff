import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import UserError
from projects.records import Result, SavedModel
from projects.samples import columns, editing
from projects.samples.cells import ID_COLUMN, SCANS_COLUMN, Column, Kind, cell, write_cells
from projects.samples.spiking import Basis, Weighing, plan_series, set_nominal, weighing_sheet
from tests.samples.building import named, scanned

CARBON, SITE = Column(Kind.PROPERTY, "carbon"), Column(Kind.FIELD, "site")


def predicted(project, sample):
    model = SavedModel(name="c", version=1, property="carbon", unit="%", time="")
    scans = tuple(scan.uuid for scan in project.scans.by(sample.uuid))
    result = Result(
        model=model.uuid, sample=sample.uuid, scans=scans, value=1, lower=0, upper=2, verdict="ok"
    )
    with project.edit("Predict") as edit:
        edit.add_model(model, ({}, {}))
        edit.put(result)
    return result


def test_renaming_needs_a_reason_and_keeps_the_scans(project):
    sample = scanned(project, "0475", 3)
    scanned(project, "0001")
    with pytest.raises(UserError, match="reason"):
        editing.rename_sample(project, sample.uuid, "0457", " ")
    with pytest.raises(UserError, match="already in use"):
        editing.rename_sample(project, sample.uuid, "0001", "typo")
    editing.rename_sample(project, sample.uuid, " 0457\n", "typo")
    assert len(project.scans.by(named(project, "0457").uuid)) == 3
    assert (project.history[-1].action, project.history[-1].reason) == ("Rename 0475 to 0457", "typo")


def test_renaming_to_a_waiting_sample_leaves_each_its_own_lab_value(project):
    columns.add_property(project, "carbon", "%")
    write_cells(project, [], [ID_COLUMN, CARBON], [["0457", "1"], ["0475", "9"]])
    wrong = scanned(project, "0475", 2)
    result = predicted(project, wrong)
    right = editing.rename_sample(project, wrong.uuid, "0457", "wrong dish")
    assert (right.values, len(project.scans.by(right.uuid))) == ({"carbon": 1}, 2)
    assert (named(project, "0475").values, project.scans.by(wrong.uuid)) == ({"carbon": 9}, ())
    assert project.results[result.uuid].sample == right.uuid


def test_moving_one_replicate_away_withdraws_the_result_that_mixed_two_soils(project):
    sample = scanned(project, "a", 3)
    predicted(project, sample)
    moved = editing.move_scans(project, [project.scans.by(sample.uuid)[2].uuid], "b", "next dish")
    assert [len(project.scans.by(each.uuid)) for each in (sample, moved)] == [2, 1]
    assert not project.results


def test_excluding_and_deleting_can_be_undone(project):
    sample = scanned(project, "a", 2)
    predicted(project, sample)
    before = [list(table) for table in (project.samples, project.scans, project.results)]
    first = project.scans.by(sample.uuid)[0].uuid
    editing.exclude_scans(project, [first], "stone")
    editing.exclude_samples(project, [sample.uuid], "spilt")
    assert (project.scans[first].excluded, named(project, "a").excluded) == ("stone", "spilt")
    editing.delete_scans(project, [first])
    assert (len(project.scans), len(project.results)) == (1, 0)
    editing.delete_samples(project, [sample.uuid])
    assert not project.samples and not project.scans
    for _ in range(4):
        project.revert(project.next_undo())
    assert [list(table) for table in (project.samples, project.scans, project.results)] == before


def test_a_pasted_block_goes_in_whole_or_not_at_all(project):
    columns.add_property(project, "carbon", "g/kg")
    uuids = [sample.uuid for sample in editing.add_samples(project, ["007", "7", "8", "9"])]
    write_cells(project, uuids, [CARBON, SITE], [["1.234,0", "Süd"], ["0,5 ± 0,1"], ["<0,05", "N"], ["NA"]])
    assert [cell(project, sample, CARBON) for sample in project.samples] == ["1234", "0.5", "<0,05", ""]
    assert named(project, "7").uncertainties == {"carbon": 0.1}
    revision = project.revision
    for rows, message in [
        ([["1"], ["1o.5"]], "'1o.5' is not a value for carbon of 7"),
        ([["1,234"], ["987"]], "a thousand times"),
        ([["1"]] * 5, "5 rows"),
        ([["1", "x"]], "wider"),
        ([["inf"]], "not a value"),
    ]:
        with pytest.raises(UserError, match=message):
            write_cells(project, uuids, [CARBON], rows)
    assert project.revision == revision


def test_a_block_with_ids_goes_to_the_samples_that_it_names(project):
    columns.add_property(project, "carbon", "g/kg")
    uuids = [scanned(project, sample_id).uuid for sample_id in "ab"]
    write_cells(project, uuids, [ID_COLUMN, SCANS_COLUMN, CARBON], [["b", "", "2"], [""], ["new", "", "3"]])
    assert {s.sample_id: s.values.get("carbon") for s in project.samples} == {"a": None, "b": 2, "new": 3}
    with pytest.raises(UserError, match="two rows"):
        write_cells(project, uuids, [ID_COLUMN, CARBON], [["a", "1"], ["a", "2"]])


def test_a_renamed_property_takes_its_values_and_models_along(project):
    columns.add_property(project, "carbon", "%")
    predicted(project, scanned(project, "a", values={"carbon": 2.0}, fields={"site": "N"}))
    for name in ("Site", "sample_id", "1450", " "):
        with pytest.raises(UserError):
            columns.change_property(project, "carbon", name, "%", "")
    columns.change_property(project, "carbon", "SOC", "%", "dry combustion")
    columns.rename_field(project, "site", "farm")
    columns.add_field(project, "depth")
    assert (named(project, "a").values, named(project, "a").fields) == ({"SOC": 2}, {"farm": "N"})
    assert [model.property for model in project.models] == ["SOC"]
    assert columns.field_names(project) == ["farm", "depth"]
    columns.delete_property(project, "SOC")
    columns.delete_field(project, "depth")
    assert (named(project, "a").values, columns.field_names(project)) == ({}, ["farm"])


def test_nominal_concentration_gives_the_published_check_value():
    assert Weighing().nominal(6, 30) == pytest.approx((20.00, 0.17), abs=0.0005)
    assert Weighing().nominal(0, 30) == pytest.approx((0, 100 * 0.05 / 30))
    assert Weighing(basis=Basis.NITROGEN).nominal(6, 30)[0] == pytest.approx(9.32)
    with pytest.raises(UserError, match="more than 0 g"):
        Weighing().nominal(1, 0)


@given(st.floats(0.01, 50), st.floats(1, 500), st.floats(0, 1))
def test_the_uncertainty_equals_the_textbook_form(urea, soil, balance):
    value, uncertainty = Weighing(balance_g=balance).nominal(urea, soil)
    assert uncertainty == pytest.approx(value * math.hypot(balance / urea, balance / soil))


def test_a_series_is_planned_in_order_and_follows_the_masses_actually_weighed(project):
    samples = plan_series(project, ["A", "B"], [20, 0, 2.5], 30, Weighing())
    assert [s.sample_id for s in project.samples] == ["A-0", "A-2.5", "A-20", "B-0", "B-2.5", "B-20"]
    assert [row[2] for row in weighing_sheet(samples, Weighing()).rows[:3]] == [0, 0.75, 6]
    assert (samples[4].fields["soil"], samples[4].values) == ("B", {"urea": 2.5})
    write_cells(project, [samples[2].uuid], [Column(Kind.FIELD, "urea_mass_g")], [["6,3"]])
    assert named(project, "A-20").values == {"urea": 21}


def test_one_property_never_mixes_the_two_bases(project):
    uuids = [scanned(project, "a").uuid]
    set_nominal(project, uuids, 6, 30, Weighing())
    with pytest.raises(UserError, match="property of their own"):
        set_nominal(project, uuids, 6, 30, Weighing(basis=Basis.NITROGEN))
    set_nominal(project, uuids, 3, 30, Weighing("urea-N", Basis.NITROGEN))
    assert named(project, "a").values == {"urea": 10, "urea-N": 4.66}
    assert "nitrogen" in project.properties.by("urea-N")[0].basis
