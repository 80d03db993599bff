import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import UserError
from analysis.spectra import Axis, Quantity, Spectra
from analysis.steps.splice import Splice
from projects.datasets import sample_spectra
from projects.exporting import export_scans
from projects.formats import ReadOptions, read_files
from projects.importing import import_files, plan_import
from projects.records import Property, Sample, Scan, replace
from projects.store import Project
from projects.tables import read_table
from tests.files import made
from tests.files.made import X, Y, wide

REFLECTANCE = ReadOptions(Quantity.REFLECTANCE)


def content(project):
    scans = [
        (
            replace(project.samples[scan.sample], uuid=""),
            (scan.quantity, scan.time, scan.instrument, scan.operator, scan.fields, scan.excluded),
            project.axis(scan.axis),
            project.spectra([scan]).values.tobytes(),
        )
        for scan in project.scans
    ]
    return sorted(scans, key=lambda scan: scan[3]), {prop.name: prop.unit for prop in project.properties}


def fill(project):
    first = Sample(
        sample_id="007",
        values={"C": 1.234, "depth": 3, "urea": 0, "pH (m)": 6.5, "bulk": 1.1},
        uncertainties={"C": 0.01},
        fields={"slope": "12", "site": "=1+1", "2023": "x", "instrument": "spade", "C": "dark"},
        excluded="spilt; twice",
    )
    second = Sample(sample_id="Süd/07 土", values={"urea": 1}, remarks={"C": "<0.05"})
    units = {"C": "g/kg", "depth": "", "urea": "", "pH (m)": "", "bulk": "odd", "unused": ""}
    values = np.random.default_rng(0).random((4, len(X)))
    values[0, 3] = np.nan
    scans = [
        Scan(sample=sample.uuid, quantity=Quantity.REFLECTANCE, fields={"state": "dry"}, instrument="sim")
        for sample in (first, second, second, first)
    ]
    scans[1] = replace(scans[1], excluded="dusty", time="2024-01-02T03:04:05+01:00", operator="Ann")
    axis = Axis(X + 0.125, joins=(1300.125, 1700.125))
    with project.edit("Fill") as edit:
        edit.put(first, second, *(Property(name=name, unit=unit) for name, unit in units.items()))
        edit.add_scans(scans[:2], Spectra(values[:2], axis, Quantity.REFLECTANCE))
        edit.add_scans(scans[2:3], Spectra(values[2], axis, Quantity.ABSORBANCE))
        edit.add_scans(scans[3:], Spectra(values[3], Axis(1e7 / X, "cm-1"), Quantity.TRANSMITTANCE))


@pytest.mark.parametrize(
    ("name", "decimal"), [("o.csv", "."), ("o.csv", ","), ("o.tsv", ","), ("o.csv.gz", "."), ("o.xlsx", ".")]
)
def test_export_reads_back_unchanged(project, tmp_path, name, decimal):
    fill(project)
    paths = export_scans(project, tmp_path / name, decimal=decimal)
    assert [path.name for path in paths] == [
        name.replace("o", f"o_{span}") for span in ("1100-1880nm", "5319-9091cm-1")
    ]
    with Project.open(tmp_path / "again.h5", create=True) as again:
        assert not import_files(again, paths).reading.refused
        assert content(again) == content(project)
    revision = project.revision
    assert import_files(project, paths).duplicates == 4 and project.revision == revision


@given(
    st.lists(
        st.text("aC0 .=(%)/'\",;-", min_size=1, max_size=6).map(str.strip).filter(bool),
        min_size=4,
        max_size=4,
    )
)
def test_any_names_and_texts_read_back(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("trip")
    sample_id, name, field, text = texts
    with Project.open(folder / "a.h5", create=True) as project:
        with project.edit("Fill") as edit:
            edit.put(
                sample := Sample(sample_id=sample_id, values={name: 2.5}, fields={field: text}),
                Property(name=name),
            )
            edit.add_scans(
                [Scan(sample=sample.uuid, quantity="absorbance")], Spectra(Y, Axis(X), "absorbance")
            )
        [label] = read_files(export_scans(project, folder / "o.csv")).batches[0].labels
    assert (label.sample_id, label.values, label.fields) == (sample_id, {name: 2.5}, {field: text})


def test_a_choice_of_columns(project, tmp_path):
    fill(project)
    [path] = export_scans(project, tmp_path / "o.csv", ["site", "urea"])
    assert read_table(path).rows[0] == ["007", "=1+1", "0"]
    with pytest.raises(UserError, match="no column 'clay'"):
        export_scans(project, path, ["clay"])


def test_a_file_twice_adds_nothing_even_when_renamed(project, tmp_path):
    (tmp_path / "a.asd").write_bytes(made.asd())
    (tmp_path / "t.csv").write_text(wide([("x", Y / 2), ("x", Y / 3)]))
    paths = [tmp_path / "a.asd", tmp_path / "t.csv"]
    assert plan_import(project, read_files(paths, REFLECTANCE)).scans_added == 3 and not project.revision
    assert import_files(project, paths, REFLECTANCE).sample_ids == ["a", "x"]
    with project.edit("Rename") as edit:
        edit.put(*(replace(sample, sample_id=f"new {sample.sample_id}") for sample in project.samples))
    paths[0] = paths[0].rename(tmp_path / "copy of a.asd")
    assert import_files(project, paths, REFLECTANCE).duplicates == 3
    assert (len(project.scans), len(project.samples)) == (3, 2)


def test_values_are_converted_and_never_overwritten(project, tmp_path):
    (tmp_path / "a.csv").write_text(wide([("a,12", Y), ("b,", Y / 2)], "id,C (g/kg)"))
    (tmp_path / "b.csv").write_text(wide([("a,1.5", Y / 3), ("b,2.2", Y / 2)], "id,C (%)"))
    plan = import_files(project, [tmp_path / "a.csv", tmp_path / "b.csv"], REFLECTANCE)
    assert [sample.values for sample in project.samples] == [{"C": 12}, {"C": 22}]
    assert plan.problems == [("b.csv", "a", "C: 15 is left out, and does not replace 12.")]
    project.revert(project.history[-1])
    assert (
        not len(project.samples) and import_files(project, [tmp_path / "a.csv"], REFLECTANCE).scans_added == 2
    )


def test_replicates_with_labels_and_slightly_different_axes_are_modelled_together(project, tmp_path):
    (tmp_path / "a.csv").write_text(wide([("a,a.0", Y), ("a,a.1", Y / 2)], "id,file_id"))
    (tmp_path / "b.csv").write_text(wide([("b", Y)]).replace("0,1", "0.3,1"))
    import_files(project, [tmp_path / "a.csv", tmp_path / "b.csv"], REFLECTANCE)
    values = sample_spectra(project).spectra.values
    assert values[0] == pytest.approx(0.75 * values[1], rel=2e-3)


def test_the_commands(loamlight, tmp_path):
    (tmp_path / "in").mkdir()
    for at, name in enumerate(("a_1", "a_2", "b_1", "b_2")):
        (tmp_path / f"in/{name}.asd").write_bytes(made.asd(Y + at / 100))
    (tmp_path / "in/bad.asd").write_bytes(made.asd()[:600])
    (tmp_path / "lab.csv").write_text("id;C (%)\nA;1,5\nc;2\n")
    assert "bad.asd" in loamlight("import", "p.h5", "in/bad.asd", ok=False).stderr
    shown = loamlight("import", "p.h5", "in", "--lab", "lab.csv", "--preview", ok=False).stderr
    assert "{id}_{n}" in shown and "Line 3, c: No sample" in shown and not (tmp_path / "p.h5").exists()
    done = loamlight("import", "p.h5", "in", "--lab", "lab.csv", ok=False)
    assert "4 new scans of 2 samples" in done.stdout and "bad.asd" in done.stderr
    loamlight("export", "p.h5", "out.csv")
    table = read_table(tmp_path / "out.csv")
    assert table.headers[:3] == ["sample_id", "quantity", "axis_unit"] and table.headers[-41:-39] == [
        "C (%)",
        "1100",
    ]
    assert [(row[0], row[-41]) for row in table.rows] == [("a", "1.5"), ("a", "1.5"), ("b", ""), ("b", "")]
    assert "never overwritten" in loamlight("export", "p.h5", "p.h5", ok=False).stderr


@pytest.mark.parametrize("direction", [1, -1])
def test_the_splice_correction_removes_the_jumps_of_outer_detectors(direction):
    line = 0.2 + X / 5000
    jumped = line + 0.03 * (X <= 1300) - 0.02 * (X > 1700)
    spectra = Spectra(jumped[::direction], Axis(X[::direction], joins=(1300, 1700)), Quantity.REFLECTANCE)
    assert Splice().apply(spectra).values[0, ::direction] == pytest.approx(line)
    unknown = Spectra(jumped, Axis(X), Quantity.REFLECTANCE)
    assert Splice(first_join=1300, second_join=1700).apply(unknown).values[0] == pytest.approx(line)
    with pytest.raises(UserError, match="Type the joins"):
        Splice().apply(unknown)


def test_a_table_without_spectra_has_the_samples_that_have_no_scans(project, tmp_path):
    with project.edit("Plan") as edit:
        edit.put(Sample(sample_id="waiting", values={"urea": 4}, fields={"plot": "N"}))
    with pytest.raises(UserError, match="other than the spectra"):
        export_scans(project, tmp_path / "o.csv")
    fill(project)
    [path] = export_scans(project, tmp_path / "o.csv", ["plot", "urea"])
    assert read_table(path).rows[3:] == [["007", "", "0"], ["waiting", "N", "4"]]
