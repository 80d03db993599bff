import pytest

from analysis.errors import UserError
from projects.importing import known_ids
from projects.lab_tables import LabOptions, import_lab, lab_table, plan_lab
from projects.records import Property, Sample
from projects.tables import read_table

IDS = ("007", "8", "Süd/07 土", "01", "001", "9")


@pytest.fixture
def lab(project, tmp_path):
    with project.edit("Fill") as edit:
        edit.put(Property(name="C", unit="g/kg"))
        edit.put(*(Sample(sample_id=one, values={"C": 10.0} if one == "9" else {}) for one in IDS))

    def lab(text, **choices):
        (tmp_path / "lab.csv").write_text(text, encoding="utf-8")
        return lab_table(
            tmp_path / "lab.csv", read_table(tmp_path / "lab.csv"), known_ids(project), **choices
        )

    return lab


def values(project):
    return {one.sample_id: one.values | one.remarks for one in project.samples if one.values or one.remarks}


TABLE = """Report 12;;
;;
Probe;C [%];N (g/kg)
7;1,5;<0,05
süd/7 土;2;n.d.
8;1;0,1
8;1,2;0,1
9;1,1;
1;3;3
55;3;3
;3;3
"""


def test_every_doubtful_row_is_shown_before_anything_changes(project, lab):
    revision = project.revision
    plan = plan_lab(project, lab(TABLE), LabOptions())
    assert project.revision == revision
    assert plan.problems == [
        ("Line 9", "1", "It could be 001 or 01, so the row is left out."),
        ("Line 10", "55", "No sample has this ID, so the row is left out."),
        ("Line 11", "", "It has no ID, so the row is left out."),
        ("Lines 6, 7", "8", "C: duplicates 1 and 1.2 disagree, and are left out."),
        ("Line 8", "9", "C: 11 is left out, and does not replace 10."),
        ("Line 4", "7", "Matched to 007."),
        ("Line 5", "süd/7 土", "Matched to Süd/07 土."),
        ("Line 4", "007", "N: <0,05 is kept as a remark, not a number."),
        ("Line 5", "Süd/07 土", "N: n.d. is kept as a remark, not a number."),
    ]
    import_lab(project, lab(TABLE), LabOptions())
    assert values(project) == {
        "007": {"C": 15, "N": "<0,05"},
        "8": {"N": 0.1},
        "Süd/07 土": {"C": 20, "N": "n.d."},
        "9": {"C": 10},
    }


def test_the_user_may_overwrite_average_and_add(project, lab):
    import_lab(project, lab(TABLE), LabOptions(overwrite=True, average_duplicates=True, add_unmatched=True))
    found = values(project)
    assert (found["8"]["C"], found["9"]["C"], found["55"]["C"]) == (11, 11, 30) and "1" not in found


@pytest.mark.parametrize("headers", ["Sample ID,Client's", "Row,Kennzahl"])
def test_a_labs_running_numbers_are_not_taken_for_the_ids(project, lab, headers):
    with project.edit("Fill") as edit:
        edit.put(*(Sample(sample_id=str(number)) for number in range(20, 25)))
    first = 21 if "ID" in headers else 20
    text = f"{headers},C\n" + "".join(f"{first + at},{24 - at},1.{at}\n" for at in range(5))
    with pytest.raises(UserError, match="could be in"):
        lab(text)
    import_lab(project, lab(text, id_column=headers.split(",")[1]), LabOptions())
    assert values(project)["24"]["C"] == 1.0


def test_duplicates_give_the_labs_own_error_and_conflicts_are_counted(project, lab):
    plan = plan_lab(project, lab("id,N (%)\n007,1\n007,1.2\n8,2\n8,2.4\n9,3\n9,3\n"), LabOptions())
    assert (
        f"N: by 3 samples' duplicates, the lab's own error is {((0.04 + 0.16) / 6) ** 0.5:.3g} %."
        in plan.notes
    )
    assert plan.summary() == "1 value for 3 samples; 2 conflicts left out."


def test_a_row_for_each_result_gives_the_same_as_a_column_for_each(project, lab):
    rows = "007,C,1.2,%,Dumas,0.1\n007,K,100,mg/kg,AL,5\n007,pH,6.5,-,,\n"
    rows += "8,C,14,g/kg,Dumas,1\n8,K,<5,mg/kg,AL,5\n"
    plan = import_lab(project, lab(f"id,Analyte,Result,Unit,Method,LOQ\n{rows}"), LabOptions())
    found = values(project)
    assert (found["007"], found["8"]) == ({"C": 12, "K": 100, "pH": 6.5}, {"C": 14, "K": "<5"})
    assert not plan.conflicts and project.properties.by("K")[0].unit == "mg/kg"


def test_a_column_of_units_is_used_or_asked_about(project, lab):
    import_lab(project, lab("id,C,Unit\n007,1.2,%\n8,14,g/kg\n"), LabOptions())
    assert [values(project)[name]["C"] for name in ("007", "8")] == [12, 14]
    with pytest.raises(UserError, match="which values its column Unit is for"):
        lab("id,C,pH,Unit\n007,1.2,6,%\n8,1.4,7,%\n")


def test_other_methods_and_depths_are_never_averaged_as_duplicates(project, lab):
    averaging = LabOptions(average_duplicates=True)
    import_lab(project, lab("id,N,Method\n007,1.2,Kjeldahl\n007,1.5,Dumas\n007,1.7,Dumas\n"), averaging)
    assert values(project)["007"] == {"N Kjeldahl": 1.2, "N Dumas": 1.6}
    assert import_lab(project, lab("id,depth,C\n8,0-10,12\n8,10-30,5\n"), averaging).values_set == 0


def test_codes_for_no_value_and_for_below_the_limit_never_calibrate(project, lab):
    import_lab(project, lab("id,C (g/kg),pH,d13C (‰)\n007,-0.5,-9999,-26.1\n8,12,6.5,-25\n"), LabOptions())
    assert values(project)["007"] == {"C": "-0.5", "pH": "-9999", "d13C": -26.1}


def test_an_exact_row_keeps_its_sample_from_a_loose_one(project, lab):
    plan = import_lab(project, lab("id,C\n007,2\n7,3\n"), LabOptions())
    assert plan.unmatched == 1 and values(project)["007"] == {"C": 2}


def test_units_in_a_row_two_methods_and_an_id_column_of_any_name(project, lab):
    table = lab("Order,Kennung,C,C,K\n,,%,g/kg,cmolc/kg\nA,007,1,12,0.5\nA,8,2,22,0.6\nTotal,,3,34,1.1\n")
    assert not import_lab(project, table, LabOptions()).unmatched
    assert values(project)["8"] == {"C": 20, "C (2)": 22, "K": 0.6}
    assert project.samples.by("8")[0].fields == {"Order": "A"}


def test_a_unit_that_cannot_be_converted_is_never_mixed_in(project, lab):
    import_lab(project, lab("id,C (t/ha)\n8,40\n"), LabOptions())
    assert values(project)["8"] == {"C in t/ha": 40}


def test_a_table_that_matches_nothing_is_refused(project, lab):
    with pytest.raises(UserError, match="No row matches"):
        import_lab(project, lab("id,clay\nx,8\ny,9\n"), LabOptions())
    with pytest.raises(UserError, match=r"lab\.csv: It has no column 'Lab'"):
        lab(TABLE, id_column="Lab")
