from datetime import date

import pytest

from analysis.errors import UserError
from projects import lims
from tests.files.results import add_results


def layout(*sources):
    return lims.Layout(tuple(lims.LayoutColumn(source, source) for source in sources))


def test_a_row_has_the_newest_results_of_a_sample_that_is_not_excluded(project):
    add_results(project)
    chosen = layout("sample_id", "date", "value:carbon", "verdict:carbon", "upper:clay")
    rows = (("8", "2025-03-02", 99, "outside", None), ("007", "2025-03-03", 18.26, "ok", 34))
    assert set(lims.results_table(project, chosen).rows) == set(rows)
    assert lims.results_table(project, chosen, date(2025, 3, 3)).rows == rows[1:]


def test_a_value_outside_the_calibration_never_stands_without_its_verdict(project):
    add_results(project)
    table = lims.results_table(project, layout("sample_id", "value:carbon"))
    assert dict(table.rows) == {"007": 18.26, "8": None} and "Outside the calibration: 1" in table.caption
    with pytest.raises(UserError, match="no column 'value:pH'"):
        lims.results_table(project, layout("value:pH"))


def test_a_saved_layout_gives_the_same_file_again(project, loamlight, tmp_path):
    add_results(project)
    project.close()
    columns = [
        "--column=LabNo=sample_id",
        "--column=TOC=value:carbon",
        "--column=field:site",
        "--column=M=text:NIR",
    ]
    loamlight(
        "export-results", project.path, "a.csv", *columns, "--decimal=,", "--decimals=1", "--save-layout=LIMS"
    )
    loamlight("export-results", project.path, "b.csv", "--layout=LIMS", "--since=2025-03-03")
    assert (tmp_path / "b.csv").read_bytes() == b"LabNo;TOC;site;M\r\n007;18,3;'=N;NIR\r\n"
