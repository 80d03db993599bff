import numpy as np
import pytest
import xlsxwriter

from analysis.errors import UserError
from analysis.spectra import AxisUnit, Quantity
from projects.formats import ReadOptions, read_spectra
from tests.files.made import X, Y, wide

REFLECTANCE = ReadOptions(Quantity.REFLECTANCE)
CLEAN = wide([("007,1.5", Y), ("Süd/07 土,<0.05", Y / 2)], "sample_id,C (g/kg)")
GRID = [line.split(",") for line in CLEAN.splitlines()]
TURNED = [["Wavelength", *row[1:]] if not at else list(row) for at, row in enumerate(zip(*GRID, strict=True))]


def _text(grid, separator=","):
    return "\n".join(separator.join(row) for row in grid)


@pytest.fixture
def read(tmp_path):
    def read(text, options=REFLECTANCE):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_spectra(tmp_path / "t.csv", options)[0]

    return read


def _check(batch):
    assert [label.sample_id for label in batch.labels] == ["007", "Süd/07 土"]
    assert batch.spectra.values == pytest.approx(np.array([Y, Y / 2]))
    assert list(batch.spectra.axis.positions) == list(X)
    assert (batch.units, batch.labels[0].values, batch.labels[1].values) == ({"C": "g/kg"}, {"C": 1.5}, {})
    assert batch.labels[1].remarks["C"] in ("<0.05", "<0,05")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        _text(GRID, ";").replace(".", ","),
        _text(GRID, "\t"),
        _text(GRID, ", "),
        _text([f'"{row[0]}"', *row[1:]] for row in GRID),
        _text([f'"{cell}"' for cell in row] for row in GRID),
        _text([row[0], *row[2:], row[1]] for row in GRID),
        _text([str(at or ""), *row] for at, row in enumerate(GRID)),
        _text([[*GRID[0][:2], *(f"X{band}" for band in GRID[0][2:])], *GRID[1:]]),
        _text([[*GRID[0][:2], *(f"{band} nm" for band in GRID[0][2:])], *GRID[1:]]),
        _text([GRID[0][1:], *GRID[1:]]),
        _text([*GRID, ["Total", *GRID[1][1:]]]),
        "Spectra of March\n\n" + CLEAN.replace("\n", ",\n\n").replace(",0.", ",."),
        _text(TURNED),
        _text(zip(*GRID, strict=True)),
        _text([str(at or ""), *row[1:], row[0], "ok" if at else "note"] for at, row in enumerate(TURNED)),
        _text([TURNED[0], "---", *TURNED[1:]]),
        _text([[*GRID[0][:2], *(f'"{int(band):,}"' for band in GRID[0][2:])], *GRID[1:]]),
        CLEAN.replace("(g/kg)", "（g/kg）"),
        _text(TURNED, ";").replace(".", ","),
    ],
    ids=range(20),
)
def test_resaved_spectra_read_the_same(read, text):
    _check(read(text))


@pytest.mark.parametrize("grid", [GRID, TURNED])
def test_spectra_in_a_workbook(tmp_path, grid):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"strings_to_numbers": True}) as book:
        book.add_worksheet("About").write(0, 0, "Soils")
        sheet = book.add_worksheet()
        for at, row in enumerate(grid):
            sheet.write_row(at, 0, row)
        sheet.write_string(*((1, 0) if grid is GRID else (0, 1)), "007")
    _check(read_spectra(tmp_path / "t.xlsx", REFLECTANCE)[0])


def _with_axis(positions, level=0.3):
    return f"id,{','.join(f'{x:g}' for x in positions)}\na,{','.join([str(level)] * len(positions))}\n"


@pytest.mark.parametrize(
    ("ends", "unit"),
    [
        ((350, 2500), "nm"),
        ((2500, 350), "nm"),
        ((900, 1700), "nm"),
        ((600, 4000), "cm-1"),
        ((10000, 4000), "cm-1"),
    ],
)
def test_the_axis_is_inferred_where_one_unit_fits(read, ends, unit):
    batch = read(_with_axis(np.linspace(*ends, 20)))
    assert batch.spectra.axis.unit == unit and "not stated" in batch.notes[0]


@pytest.mark.parametrize("ends", [(600, 1800), (1800, 900), (2500, 5000), (2800, 3000)])
def test_the_axis_is_asked_where_both_fit(read, ends):
    with pytest.raises(UserError, match="--axis"):
        read(text := _with_axis(np.linspace(*ends, 20)))
    assert read(text, ReadOptions(Quantity.REFLECTANCE, AxisUnit.WAVENUMBER)).spectra.axis.unit == "cm-1"


@pytest.mark.parametrize(
    "text", [_with_axis(range(1, 701)), _with_axis(range(2151)), "id,V1,V2,V3\na,.1,.2,.3"]
)
def test_column_numbers_are_never_an_axis(read, text):
    with pytest.raises(UserError, match="column numbers"):
        read(text, ReadOptions(Quantity.REFLECTANCE, AxisUnit.NM))


def test_the_quantity_is_asked_and_the_scale_is_checked(read):
    with pytest.raises(UserError, match="--quantity"):
        read(CLEAN, ReadOptions())
    assert read(_with_axis(X, 30)).spectra.values[0, 0] == pytest.approx(0.3)
    for text in (_with_axis(X, 2), wide([("a", Y), ("b", 100 * Y)])):
        with pytest.raises(UserError, match="--scale"):
            read(text)
    assert read(_with_axis(X, 2), ReadOptions(Quantity.REFLECTANCE, scale="percent")).spectra.values[
        0, 0
    ] == pytest.approx(0.02)
    with pytest.raises(UserError, match="raw counts"):
        read(_with_axis(X, 30_000))
    with pytest.raises(UserError, match="too high for absorbance"):
        read(_with_axis(X, 30), ReadOptions(Quantity.ABSORBANCE))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(f",{Y[5]},", ",oops,"), "Line 2 has 'oops' at band 1200"),
        (CLEAN.replace(f",{Y[5]},", f",{Y[5]},1,"), "Line 2 has 43 cells"),
        (CLEAN.replace(f",{Y[5]},", ","), "Line 2 has only 41"),
        (CLEAN.replace(",1200,", ",1180,"), "repeated at 1180"),
        (CLEAN.replace(",1200,", ",,"), "interrupted by column 8"),
        (CLEAN.replace("007", ""), "Line 2 has a spectrum but no sample ID"),
        (CLEAN.partition("\n")[0], "no spectra"),
    ],
    ids=range(7),
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_a_gap_stays_a_gap(read):
    batch = read(CLEAN.replace(f",{Y[5]},", ",NA,"))
    assert np.isnan(batch.spectra.values).sum() == 1 and np.isnan(batch.spectra.values[0, 5])


def test_columns_become_properties_and_fields(read):
    header = "sample_id,train,instrument,state,Depth (cm),lat,plot_no,pH (CaCl2),clay %,Field capacity,site"
    rows = [
        "a,1,m5,dry,10,51.5,3,6.5,20,31,N",
        "a,1,mp5,wet,10,51.5,3,,20.0,31,N",
        "b,0,m5,dry,20,51,4,n.d.,1,28,S",
    ]
    batch = read(wide([(row, Y) for row in rows], header))
    assert batch.units == {"pH (CaCl2)": "", "clay": "%", "Field capacity": ""}
    assert list(batch.labels[0].fields) == ["train", "Depth (cm)", "lat", "plot_no", "site"]
    assert (batch.labels[1].instrument, batch.labels[1].scan_fields) == ("mp5", {"state": "wet"})
    assert batch.labels[2].remarks == {"pH (CaCl2)": "n.d."}


def test_a_number_is_a_property_unless_its_name_plainly_describes_the_sample(read):
    batch = read(wide([("a,2,3,4,5,6", Y)], "id,y,P index,C_top,NO3,core no"))
    assert list(batch.units) == ["y", "P index", "C_top", "NO3"]
    assert read(wide([("a,2,3", Y)], "id,X,Y")).labels[0].fields == {"X": "2", "Y": "3"}


def test_a_lab_table_with_numbered_samples_is_not_taken_for_spectra(read):
    with pytest.raises(UserError, match="--lab"):
        read("sample_id,C,N\n" + "".join(f"{number},0.5,0.1\n" for number in range(350, 900)))


def test_the_real_tables_need_only_their_quantity(shared):
    [batch] = read_spectra(shared / "data/yamsys_mir.csv.gz", ReadOptions(Quantity.ABSORBANCE))
    assert (len(batch.spectra), batch.spectra.axis.unit, len(batch.units)) == (284, "cm-1", 30)
    assert (list(batch.labels[0].scan_fields), list(batch.labels[0].fields)) == (
        ["file_id"],
        ["train", "country", "site"],
    )


@pytest.mark.parametrize("grid", [GRID, TURNED])
def test_a_table_cut_in_its_last_cell_is_refused(read, grid):
    text = _text([*grid[:-1], [*grid[-1][:-1], "0.4567"]])
    assert read(text).spectra.values[-1, -1] == pytest.approx(0.4567)
    for cut in (4, 5, 6):
        with pytest.raises(UserError, match="cut short"):
            read(text[:-cut])
    assert read(text[:-5] + "\n").spectra.values[-1, -1] == 0


def test_percentages_read_as_the_spreadsheet_shows_them(read, tmp_path):
    headers = ["sample_id", "clay (%)", "sand", "silt (%)", "C (g/kg)"]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        built_in, own, sign = (book.add_format({"num_format": code}) for code in (9, "0.000 %", '0" %"'))
        book.add_worksheet("About").write(0, 0, "Soils")
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, [*headers, *X])
        sheet.write_row(2, 1, ["a", 0.25, 0.401], built_in)
        sheet.write(2, 4, 34.9, sign)
        sheet.write_row(2, 5, [0.02, *Y], own)
    saved = read(wide([("a,25%,40.1 %,34.9,2%", Y)], ",".join(headers)))
    for batch in (saved, read_spectra(tmp_path / "t.xlsx", REFLECTANCE)[0]):
        assert batch.labels[0].values == {"clay": 25, "sand": 40.1, "silt": 34.9}
        assert (batch.units["sand"], batch.labels[0].fields) == ("%", {"C (g/kg)": "2%"})
        assert batch.spectra.values[0] == pytest.approx(Y)


@pytest.mark.parametrize("code", ["-99", "-999", "-9999.0"])
def test_a_code_for_no_value_beside_the_spectra_never_calibrates(read, code):
    (label,) = read(wide([(f"007,{code},-26.1", Y)], "sample_id,C (g/kg),d13C")).labels
    assert (label.values, label.remarks) == ({"d13C": -26.1}, {"C": code})
