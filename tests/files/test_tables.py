import csv
import gzip

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from analysis.charts import Table
from analysis.errors import UserError
from projects.tables import parse_number, parse_table, pasted_cells, read_table, source, write_table

CLEAN = "sample_id,site,C (g/kg)\n007,Süd,1.5\n8,Taë Dîdü-Deçbönâ,1234.5\n"
ROWS = [["007", "Süd"], ["8", "Taë Dîdü-Deçbönâ"]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.5", 1.5), (" 1,5 ", 1.5), ("−2e-3", -0.002), (".5", 0.5), ("1 234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5), ("1\u00a0234", 1234), ("1,234,567", 1234567), ("１２", 12), ("1,234", 1.234),
        ("<0.05", None), ("n.d.", None), ("", None), ("nan", None), ("inf", None), ("1e999", None),
        ("1_0", None), ("31.01.2024", None), ("10²", None), ("1 2", None), ("5 %", None),
    ],
)  # fmt: skip
def test_numbers_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1234", "1.234"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n") + ",,,\n",
        CLEAN.replace("\n", "\n \n"),
        "sep=;\n" + GERMAN,
        "Results, March 2024\nLab:;North\n;;\n" + GERMAN,
        "Results,,\nPrinted by,Ann,\n\n" + CLEAN,
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    ],
)
def test_resaved_tables_read_the_same(tmp_path, text, encoding):
    (tmp_path / "lab.csv").write_bytes(text.encode(encoding))
    table = read_table(tmp_path / "lab.csv")
    assert table.headers == ["sample_id", "site", "C (g/kg)"]
    assert [row[:2] for row in table.rows] == ROWS
    assert table.numbers([row[2] for row in table.rows]) == [1.5, 1234.5]


def test_a_mark_before_three_digits_follows_the_other_numbers():
    german = parse_table("id;Ca;C\na;1.234;1,5\n")
    assert german.numbers(["1.234", "950"]) == [1234, 950]
    assert german.numbers(["1.234", "0.5"]) == [1.234, 0.5]
    assert german.numbers(["1,234", "<0.05"]) == [1.234, None]
    for cells in (["1.234"], ["1,234", "0.5"]):
        with pytest.raises(UserError, match="a thousand times"):
            german.numbers(cells)
    assert parse_table("id,Ca\na,1.234\n").numbers(["1.234"]) == [1.234]
    with pytest.raises(UserError, match="1,234 may be"):
        parse_table('id,Ca\na,"1,234"\n').numbers(["1,234"])


def test_quotes_spaces_and_single_columns():
    assert parse_table('id,note\na,"x\ny, ""z"""\nb,5" core\n').rows == [["a", 'x\ny, "z"'], ["b", '5" core']]
    assert parse_table("nm R\n350   0,98\n351 0,99\n").rows == [["350", "0,98"], ["351", "0,99"]]
    assert parse_table("id\nplot 1\nplot 2\n").rows == [["plot 1"], ["plot 2"]]
    assert pasted_cells("1,5\ta\r\n\r\n2\t\r\n") == [["1,5", "a"], [""], ["2", ""]]


def test_a_stray_cell_far_out_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    with pytest.raises(UserError, match="XFD1048576"):
        read_table(tmp_path / "lab.xlsx")


def test_a_workbook_is_read_from_the_sheet_with_the_ids(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Report")
        sheet = book.add_worksheet("Data")
        for at, row in enumerate([["Results"], [], ["Sample ID", "C"], ["007", 1.234], [8, "2,5"]]):
            sheet.write_row(at + 1, 1, row)
    table = read_table(tmp_path / "lab.xlsx")
    assert [row[0] for row in table.rows] == ["007", "8"]
    assert table.numbers([row[1] for row in table.rows]) == [1.234, 2.5]
    assert table.lines == [5, 6]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (bytes(range(256)) * 4, "not a kind of file"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"id,C\na,1,5\n", "Line 2 has 3 cells"),
        (b"1," * 120_000, "more than 110,000 columns"),
        (b'id,C\n"a,1\nb,2\n', "line 2 is never closed"),
        (gzip.compress(b"sample,1234\n" * 500_000), "more than 5 MB"),
        (gzip.compress(b"a,1\n" * 1_100_000), "more than 1,000,000 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tables_are_refused_by_name(tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(source, "MAX_TABLE_BYTES", 5_000_000)
    (tmp_path / "bad.csv").write_bytes(data)
    with pytest.raises(UserError, match=f"bad.csv: .*{message}"):
        read_table(tmp_path / "bad.csv")


@pytest.mark.parametrize(
    ("name", "decimal"), [("t.csv", "."), ("t.csv", ","), ("t.csv.gz", "."), ("t.xlsx", ".")]
)
def test_formulas_stay_text_and_come_back(tmp_path, name, decimal):
    texts = ["=1+1", "'=A1", "@x", "-5", "+a", "007", 'Süd/07 土; "a",\nb']
    rows = tuple((text, -0.25) for text in texts)
    write_table(tmp_path / name, Table("A [b]", ("id", "=C"), rows), decimal=decimal)
    table = read_table(tmp_path / name)
    assert table.headers == ["id", "=C"]
    assert [(text, parse_number(number)) for text, number in table.rows] == list(rows)
    if name == "t.csv":
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=table.separator) for cell in row]
        assert not [cell for cell in cells if cell[0] in "=@+"]


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_single_precision_values_are_written_exactly(tmp_path_factory, numbers):
    path = tmp_path_factory.getbasetemp() / "values.csv"
    values = np.array([[0.1, np.nan, *numbers]], dtype=np.float32)
    write_table(path, Table("", ("id",), (("a",),)), values=values)
    cells = path.read_text().splitlines()[1].split(",")
    assert cells[:3] == ["a", "0.1", ""]
    assert np.array_equal(np.array(cells[3:], dtype=float).astype(np.float32), values[0, 2:])


def test_a_project_is_never_overwritten_and_a_failure_leaves_the_old_file(tmp_path):
    table = Table("", ("id",), (("a" * 40_000,),))
    for name, data, message in [("p.csv", b"\x89HDF\r\n", "project"), ("old.xlsx", b"old", "too long")]:
        (tmp_path / name).write_bytes(data)
        with pytest.raises(UserError, match=message):
            write_table(tmp_path / name, table)
        assert (tmp_path / name).read_bytes() == data
    assert len(list(tmp_path.iterdir())) == 2


@given(st.text('ab1.,;\t"\n =<', max_size=60))
def test_any_text_gives_a_table_or_a_message(text):
    try:
        table = parse_table(text)
        assert all(len(row) == len(table.headers) for row in table.rows)
    except UserError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize("word", ["°C", "Ñ", "±", "ÄÖÜ", "€", "µg/kg", "43 ℃, 96 µm", "土", "Łódź"])
def test_short_texts_are_decoded_rightly(word):
    for text in (f"{word}\n", f"id;C ({word})\n" + f"{word};1,5\n" * 300):
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            if text.encode(encoding, "ignore").decode(encoding) == text:
                assert source.decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_of_any_size_give_the_same_lines(tmp_path, monkeypatch, encoding, end):
    (tmp_path / "t.csv").write_bytes(CLEAN.replace("\n", end).encode(encoding))
    for size in range(1, 30):
        monkeypatch.setattr(source, "BLOCK_BYTES", size)
        assert source.read_lines(tmp_path / "t.csv") == CLEAN.split("\n")


def test_a_hard_space_in_an_id_is_a_space():
    assert parse_table("id,Ca\nSüd\u00a007,1\u00a0234\n").rows == [["Süd 07", "1\u00a0234"]]
