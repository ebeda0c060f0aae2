import datetime
import gzip
import io
import json
import zipfile

import pandas as pd
import pyreadstat
import pytest

from core.errors import Problem
from core.tables import archives, open_table, statistical
from tests.core.tables.support import opened, read, refusal, workbook

ROWS = [["id", "size"], ["a", "1"], ["b", "2.5"]]
CSV = b"id,size\na,1\nb,2.5\n"
SHEET = [["id", "size"], ["a", 1], ["b", 2.5]]


def zipped(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return saved.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(CSV),
        zipped({"export.csv": CSV, "__MACOSX/._export.csv": b"\0"}),
        workbook(data=SHEET),
        gzip.compress(workbook(notes=[["Read me"]], data=[["Title"], [], *SHEET])),
        '{"id": "a", "size": 1.0}\n\n{"size": 2.5, "id": "b"}\n',
        '[\n {"id": "a", "size": 1},\n {"id": "b", "size": 2.5}\n]',
    ],
    ids=["gzip", "zip", "xlsx", "xlsx-later-sheet", "json-lines", "json-array"],
)
def test_the_format_is_found_from_the_content(data):
    assert read(data) == ROWS


def test_json_lines_keep_lists_find_late_keys_and_fail_line_by_line():
    deep = '{"a": ' + "[" * 10_000 + "]" * 10_000 + "}"
    with opened('{"a": [1, null]}\n' * 500 + f'{{oops\n{deep}\n{{"late": NaN}}') as table:
        *good, broken, nested, last = table.rows_or_problems()
        assert table.columns == ["a", "late"]
        assert table.json(good[0], 0) == [1, None]
        assert (str(broken)[:7], str(nested)[:7]) == ("Row 501", "Row 502")
        assert last.cells == ["", ""]


def test_expect_picks_the_sheet_and_others_like_it_are_reported():
    data = workbook(big=[["x", "y"], *[[1, 2]] * 9], first=SHEET, second=[*SHEET, ["c", 3]])
    with opened(data, expect=["size"]) as table:
        assert (table.sheet, table.unread_sheets) == ("first", ["second"])
        assert table.sheets == ["big", "first", "second"]
    assert len(read(data, sheet="Second")) == 4
    assert refusal(data, sheet="third").code == "missing_sheet"


def test_workbook_cells_keep_their_row_numbers_dates_and_errors():
    def write(sheet, book):
        sheet.write_row(3, 2, ["day", "time", "ratio"])
        sheet.write(4, 2, datetime.date(2024, 3, 1), book.add_format({"num_format": "d/m/yy"}))
        sheet.write(4, 3, 1.5, book.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_formula(4, 4, "=1/0", None, "#DIV/0!")
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))

    with opened(workbook(data=write)) as table:
        assert list(table) == [(5, ["2024-03-01", "129600", "#DIV/0!"])]


def test_an_id_merged_down_its_rows_is_in_each_of_them():
    def write(sheet, _):
        sheet.write_row("B2", ["cell", "cycle"])
        sheet.merge_range("B3:B4", "a")
        sheet.write_column("C3", [1, 2, 3])

    assert read(workbook(data=write))[1:] == [["a", "1"], ["a", "2"], ["", "3"]]


def test_a_far_corner_is_refused_before_the_sheet_is_allocated():
    def write(sheet, _):
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)

    assert refusal(workbook(data=write)).status == 413


def test_one_long_string_in_many_cells_counts_each_time(monkeypatch):
    monkeypatch.setattr("core.tables.apart._MEMORY_MIB", 30)
    assert len(read(workbook(data=[["x" * 30_000]] * 90))) == 90
    assert "30 MiB" in refusal(workbook(data=[["x" * 30_000] * 10] * 2_000)).detail


def test_a_large_json_array_is_read_by_a_child_with_the_same_result():
    rows = [{"id": f"p{number}", "size": 1.5, "list": [1, True]} for number in range(9_000)]
    with opened(json.dumps([*rows, 7])) as table:
        *good, bad = table.rows_or_problems()
        assert good[-1] == (9_000, ["p8999", "1.5", "[1,true]"])
        assert bad.code == "invalid_row"


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_a_file_that_inflates_past_the_limit_is_refused(pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_INFLATED_BYTES", 10_000)
    assert refusal(pack(b"a,b\n" * 2_501)).status == 413


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_a_file_that_inflates_beyond_reason_is_refused_early(pack, monkeypatch):
    monkeypatch.setattr(archives, "UNCHECKED_INFLATED_BYTES", 1_000)
    assert "300 times" in refusal(pack(b"a,b\n" * 500_000)).detail
    assert len(read(pack(b"a,b\n" + b"".join(b"%d,1\n" % n for n in range(999))))) == 1_000


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "unreadable_file"),
        (gzip.compress(CSV)[:-9], "unreadable_file"),
        (workbook(data=SHEET)[:900], "unreadable_file"),
        (zipped({"xl/workbook.xml": "<", "other": "x"}), "unreadable_file"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "unreadable_file"),
        (b"$FL2" + bytes(200), "unreadable_file"),
        (b"%PDF-1.7\n", "unsupported_file"),
        (bytes(100), "unsupported_file"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "unsupported_file"),
    ],
    ids=range(9),
)
def test_a_damaged_or_foreign_file_gets_a_clear_refusal(data, code):
    assert refusal(data).code == code


def test_spss_labels_and_missing_codes(tmp_path, monkeypatch):
    monkeypatch.setattr(statistical, "_CHUNK_CELLS", 2)
    pyreadstat.write_sav(
        pd.DataFrame({"q1": [1, 2, 99, 1]}),
        tmp_path / "survey",
        column_labels=["Feeling tired"],
        variable_value_labels={"q1": {1: "Not at all"}},
        missing_ranges={"q1": [99]},
        row_compress=True,
    )
    with open_table(tmp_path / "survey") as table:
        column = table.require("feeling tired")
        found = [(table.text(row, column), table.number(row, column)) for row in table]
    assert found == [("Not at all", 1), ("2", 2), ("", None), ("Not at all", 1)]


def test_sas_transport_in_windows_1252_is_read_and_says_so(tmp_path):
    frame = pd.DataFrame({"NAME": ["Ren#e"]})
    pyreadstat.write_xport(frame, tmp_path / "survey", column_labels=["Doctor~s note"])
    data = (tmp_path / "survey").read_bytes().replace(b"n#e", b"n\xe9e").replace(b"r~s", b"r\x92s")
    with opened(data) as table:
        assert (table.descriptions, table.sample[0].cells) == (["Doctor’s note"], ["Renée"])
        assert [notice.code for notice in table.notices] == ["encoding_assumed"]
    assert read(data, encoding="windows-1251")[1] == ["Renйe"]


def test_sas_transport_zeros_are_zeros(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"ID": [1, 2], "Q": [0, None]}), tmp_path / "survey")
    assert read((tmp_path / "survey").read_bytes()) == [["ID", "Q"], ["1", "0"], ["2", ""]]


@pytest.mark.parametrize(
    ("name", "column", "rows"),
    [
        ("battery/exports/arbin/CS2_35_11_01_10.xlsx", "Cycle_Index", 3248),
        ("battery/exports/arbin/sample_data_arbin.csv", "Data Point", 13),
        ("battery/exports/biologic/Sample_data_biologic_CA1.txt", "time/s", 1397),
        ("battery/exports/maccor/xTESLADIAG_000038con.078", "Amp-hr", 3873),
        ("phq9/exports/DPQ_I.xpt", "DPQ010", 5735),
        ("phq9/exports/malaysia_ukm_students.csv", "D1", 223),
    ],
)
def test_real_exports(shared_data, name, column, rows):
    with open_table(shared_data / name) as table:
        found = table.require(column)
        assert len([table.number(row, found) for row in table]) == rows
        with pytest.raises(Problem):
            table.require("no such column")
