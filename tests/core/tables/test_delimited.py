import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Problem
from core.tables.limits import MAX_COLUMNS, MAX_ROW_CHARACTERS
from tests.core.tables.support import opened, read, refusal

CLEAN = 'id,note,size\na,"café, noir",1\nb,µAh,2\n'
ROWS = [["id", "note", "size"], ["a", "café, noir", "1"], ["b", "µAh", "2"]]


@pytest.mark.parametrize("expect", [(), ["note"]])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "id;note;size\na;café, noir;1\nb;µAh;2",
        "id\tnote\tsize\na\tcafé, noir\t1\nb\tµAh\t2\n",
        "sep=|\nid|note|size\na|café, noir|1\nb|µAh|2\n",
        'id, note, size\na, "café, noir" , 1\nb, µAh, 2\n',
        "Spring study\n\n" + CLEAN,
        pytest.param("\n" * 2000 + CLEAN, id="many empty lines"),
        "Spring study,,\n,,\n" + CLEAN + ",,\n \n",
        "# Exported: Monday, noon, by hand\n" + CLEAN,
        "Site:,North\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        'id,note,size\n---,---,---\na,"café, noir",1,\nid,note,size\nb,µAh,2,\nTotal,,3\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, expect):
    assert read(saved, expect=expect) == ROWS


@given(
    st.lists(st.tuples(st.text("ab ,;\t|\"\n'é😀", max_size=12), st.integers()), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_comes_back(rows, separator):
    table = [["text", "count"], *([f"{text}x", str(count)] for text, count in rows)]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows(table)
    assert read(saved.getvalue(), expect=["text"]) == table


def test_a_cell_keeps_its_leading_spaces_unless_they_come_before_a_quote():
    rows = read('id,text\n1,  Indented.\n 2," Quoted, too."\n3, "Padded, by hand."\n')[1:]
    assert rows == [["1", "  Indented."], [" 2", " Quoted, too."], ["3", "Padded, by hand."]]


def test_an_encoding_that_shows_only_far_down_is_found():
    assert read(("a,b\n" + "x,1\n" * 30_000 + "é,2\n").encode("cp1252"))[-1] == ["é", "2"]


def test_one_column_keeps_its_commas_and_stray_quotes():
    posts = ["Well, fine", '"Hi" she said, twice', "Yes, no"]
    assert read("\n".join(["text", *posts]), expect=["text"]) == [["text"], *([p] for p in posts)]


def test_a_value_that_looks_like_a_column_name_is_not_the_header():
    assert read("id,kind\n" + "x,other\n" * 9 + "y,post\nz,other\n", expect=["post"])[0][0] == "id"


def test_a_long_preamble_is_kept_apart_and_rows_keep_their_numbers():
    preamble = "".join(f"Setting {number} : on, off\n" for number in range(100))
    data = f"{preamble}\ntime/s\tI/mA\tEcell/V\n0\t1,5\t3,5\n1\t1,5\t3,6\n"
    with opened(data, expect=lambda names: "I/mA" in names) as table:
        assert len(table.preamble) == 100
        assert [(row.number, table.number(row, 2)) for row in table] == [(103, 3.5), (104, 3.6)]


def test_a_units_row_joins_the_names():
    with opened("Cycle,Capacity,Voltage\n,mAh,[V]\n1,1100,3.3\n") as table:
        assert table.columns == ["Cycle", "Capacity (mAh)", "Voltage (V)"]
        assert table.find("capacity") == table.find("capacity_mah") == 1
        assert len(list(table)) == 1


@pytest.mark.parametrize("first", ["p1,-,-,-", "F,,,", "Total,1,2,3"])
def test_an_odd_first_row_is_still_data(first):
    assert len(read(f"id,a,b,c\n{first}\np2,1,2,3\n")) == 3


@pytest.mark.parametrize("third", ['"{""ImportId"":""a""}","{""ImportId"":""b""}",x\n', ""])
def test_qualtrics_header_rows_describe_the_columns(third):
    data = f"StartDate,ResponseId,Q1_1\nStart Date,Response ID,Feeling tired\n{third}Mon,R1,2\n"
    with opened(data) as table:
        assert table.find("q1 1") == table.find("feeling tired") == 2
        assert [row.cells[1] for row in table] == ["R1"]


def test_a_question_that_spans_columns_takes_its_names_from_the_row_below():
    data = "Respondent ID,How often?,\n,Tired,Sad\n1,0,1\n"
    with opened(data) as table:
        assert (table.find("tired"), table.find("sad"), len(list(table))) == (1, 2, 1)


def test_a_broken_quote_costs_one_row_and_swallows_no_other():
    with opened('id,text\n1,"never closed\n2,fine\n3,"also, fine"\n4,a,b\n') as table:
        rows = list(table.rows_or_problems())
    assert [row.cells[0] for row in rows if not isinstance(row, Problem)] == ["2", "3"]
    assert str(rows[0]).startswith("Row 2 has a quote that is not closed")
    assert str(rows[3]).startswith("Row 5 has 3 cells but the header has 2")


def test_a_missing_or_repeated_column_is_named_and_the_files_cells_are_not():
    with opened("secret,Text,text \nx,y,z\n") as table:
        with pytest.raises(Problem, match=r"^The file has no column named 'label'\.$"):
            table.require("label")
        with pytest.raises(Problem, match="Columns 2 and 3 are both named"):
            table.find("TEXT")


@pytest.mark.parametrize(
    "make",
    [
        lambda: "text\n" + "x" * (MAX_ROW_CHARACTERS + 1),
        lambda: 'a,b\n1,2\n3,"' + ("x" * 999 + "\n") * (MAX_ROW_CHARACTERS // 1000 + 1),
        lambda: ",".join(f"c{number}" for number in range(MAX_COLUMNS + 1)),
    ],
)
def test_limits_on_rows_and_columns(make):
    assert refusal(make()).status == 413


def test_limit_on_lines(monkeypatch):
    monkeypatch.setattr("core.tables.text.MAX_LINES", 10)
    assert refusal("a,b" + "\n" * 11).status == 413


@given(st.text('a1,;\t"\n\r{}[]:\0 é', max_size=40) | st.binary(max_size=40))
def test_any_bytes_give_rows_or_a_clear_refusal(data):
    try:
        header, *rows = read(data, expect=["a"])
    except Problem as problem:
        assert 400 <= problem.status < 500
    else:
        assert all(len(row) == len(header) for row in rows)


ODD_LINES = [
    "",
    " , ",
    "a,b",
    "Total,3",
    "```",
    '"x\ny",1',
    ' "q, r",1',
    "1, 2",
    "1,2,3",
    "1",
    '"open,1',
]


def everything(table):
    return [str(row) if isinstance(row, Problem) else row for row in table.rows_or_problems()]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["p,1", '"p ""q""",2'] * 6 + ODD_LINES), max_size=25),
    st.sampled_from(["a,b", "a, b"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 30),
)
def test_runs_and_blocks_give_what_reading_row_by_row_does(lines, header, ending, size):
    data = ending.join([header, *["p,1"] * 6, *lines])
    with opened(data, expect=["a", "b"]) as table:
        slowly = everything(table)
    with (
        mock.patch("core.tables.text.BLOCK_CHARACTERS", size),
        mock.patch("core.tables.delimited.HEAD_ROWS", 2),
        mock.patch("core.tables.header.HEAD_ROWS", 4),
        mock.patch("core.tables.table._BLOCK_ROWS", 5),
    ):
        with opened(data, expect=["a", "b"]) as table:
            assert everything(table) == slowly
        with opened(data, expect=["a", "b"]) as table:
            assert table.count() == len(slowly)
        joined = []
        with opened(data, expect=["a", "b"]) as table:
            for numbers, cells, problems in table.blocks([1, 0]):
                rows = list(
                    zip(numbers, map(list, zip(cells[0], cells[1], strict=True)), strict=True)
                )
                for place, problem in reversed(problems):
                    rows.insert(place, str(problem))
                joined += rows
    assert joined == slowly


def test_an_assumed_encoding_and_skipped_rows_are_reported():
    data = "Обзор\n\nSite:,North\nid,name\n1,Юлия\n".encode("cp1251")
    with opened(data) as table:
        assumed, skipped = table.notices
    assert "read as Windows-1252" in assumed.message
    assert skipped.message == "2 rows above the header were skipped."
    with opened(data, encoding="windows-1251") as table:
        assert (table.sample[0].cells, table.notices) == (["1", "Юлия"], [skipped])
    assert read(CLEAN.encode("utf-8-sig"), encoding="windows-1251") == ROWS


def test_a_name_or_a_number_of_a_million_combining_marks_is_read_promptly():
    marks = "a" + "\u0301" * 400_000 + "\u0316" * 400_000  # Hours, if normalised whole.
    with opened(f"{marks},b\n{marks},1\n") as table, pytest.raises(Problem, match="not a number"):
        table.number(table.sample[0], table.require("a"))
