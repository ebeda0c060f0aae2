import csv
import io
import json
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.refusal import Refusal
from core.results.blocks import as_json_lines, distinct_lines
from core.results.writers import WRITERS
from core.tables import open_table
from quartet.client.packing import packed
from quartet.results.journal import Journal
from quartet.results.output import Output
from quartet.results.overview import Overview

REFUSED = {"status": 422, "code": "too_few", "detail": "Too few.", "self_harm": True}
LINES = [
    {"index": 0, "id": "=1+1", "row": 2, "error": REFUSED},
    {"index": 1, "id": "007", "row": 3, "result": {"total": -3, "change": None, "self_harm": None}},
    {
        "index": 2,
        "id": "<r><t>markup</t></r>",
        "row": 4,
        "result": {"total": 5, "change": {"points": 2}, "warnings": [{"message": "Mind."}]},
    },
]
HEADER = [
    "index",
    "id",
    "row",
    "total",
    "self_harm",
    "change.points",
    "warnings",
    "error_code",
    "error",
]


BATCH = SimpleNamespace(model_version="v1")


def block_of(*lines):
    return {
        "index": lines[0]["index"],
        "labels": {name: [line[name] for line in lines] for name in ("id", "row")},
        "kept": {},
        "outcomes": [json.dumps(dict([list(line.items())[-1]])) for line in lines],
        "codes": list(range(len(lines))),
    }


BLOCKS = [block_of(LINES[0]), block_of(*LINES[1:])]


def write(blocks, path):
    with (output := Output(path)).claimed():
        output.write(blocks, [])


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_a_delimited_file_has_a_column_for_everything_and_no_formula(tmp_path, name, separator):
    write(BLOCKS, tmp_path / name)
    assert list(csv.reader((tmp_path / name).read_text().splitlines(), delimiter=separator)) == [
        HEADER,
        ["0", "'=1+1", "2", "", "True", "", "", "too_few", "Too few."],
        ["1", "007", "3", "-3", "", "", "", "", ""],
        ["2", "<r><t>markup</t></r>", "4", "5", "", "2", "Mind.", "", ""],
    ]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_workbook_keeps_text_as_text(tmp_path):
    write(BLOCKS, tmp_path / "out.xlsx")
    with open_table(tmp_path / "out.xlsx") as table:
        assert table.columns == HEADER
        assert [table.text(row, 1) for row in table] == [line["id"] for line in LINES]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text('a1 ,\t"\r\n=-\u2028', max_size=4), min_size=1, max_size=4))
def test_any_text_comes_back_from_csv_and_json_and_is_no_formula(texts):
    block = block_of(*[LINES[1]] * len(texts)) | {"kept": {'a,"b': texts}}
    WRITERS["csv"]([block], [], file := io.BytesIO())
    rows = csv.DictReader(io.StringIO(file.getvalue().decode(), newline=""))
    cells = [row['a,"b'] for row in rows]
    assert [cell.removeprefix("'") for cell in cells] == texts
    assert not any(cell.lstrip().startswith(("=", "-a", "-=")) for cell in cells)
    lines = map(json.loads, as_json_lines(block).splitlines())
    assert [line["kept"]['a,"b'] for line in lines] == texts


def test_a_recurring_outcome_is_counted_at_its_first_line():
    block = block_of(*LINES) | {"codes": [1, 0, 1]}
    assert [(line["id"], times) for line, times in distinct_lines(block)] == [
        ("=1+1", 2),
        ("007", 1),
    ]


def test_a_second_run_to_the_same_output_is_refused_until_the_first_ends(tmp_path):
    with Output(tmp_path / "out.csv").claimed(), pytest.raises(Refusal, match="Another"):
        write(BLOCKS, tmp_path / "out.csv")
    write(BLOCKS, tmp_path / "out.csv")


def test_a_folder_is_packed_the_same_each_time_and_without_the_output(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("b.txt", "more/a.txt", ".hidden", "out.csv"):
        (tmp_path / name).write_text(name)
    (tmp_path / "more" / "loop").symlink_to(tmp_path)

    def pack():
        with packed(tmp_path, {(tmp_path / "out.csv").resolve()}) as (_, stream):
            return stream.read()

    first = pack()
    (tmp_path / "b.txt").touch()
    assert pack() == first
    assert zipfile.ZipFile(io.BytesIO(first)).namelist() == ["b.txt", "more/a.txt"]


def sent(blocks):
    return [(block, json.dumps(block)) for block in blocks]


def journal_of(folder, **job):
    journal = Journal(folder / "out.partial", job)
    journal.recover()
    return journal


def test_a_journal_cut_at_any_byte_resumes_without_a_gap_or_a_repeat(tmp_path):
    list(journal_of(tmp_path).record(sent(BLOCKS), BATCH))
    whole = (tmp_path / "out.partial").read_bytes()
    for size in range(len(whole) + 1):
        (tmp_path / "out.partial").write_bytes(whole[:size])
        journal = journal_of(tmp_path)
        assert journal.count == [0, 0, 1, 3][whole[:size].count(b"\n")]
        list(journal.record(sent(one for one in BLOCKS if one["index"] >= journal.count), BATCH))
        assert list(journal) == BLOCKS


def test_another_job_starts_afresh(tmp_path):
    list(journal_of(tmp_path, file="a").record(sent(BLOCKS), BATCH))
    assert journal_of(tmp_path, file="a").model_version == "v1"
    assert journal_of(tmp_path, file="b").count == 0


def test_writing_takes_no_more_memory_for_ten_times_the_rows(tmp_path):
    def peak(blocks):
        journal = journal_of(tmp_path, blocks=blocks)
        sum(1 for _ in journal.record(sent([block_of(*[LINES[2]] * 100)] * blocks), BATCH))
        tracemalloc.start()
        write(journal, tmp_path / "out.csv")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(30) < 1.5 * peak(3)


def test_the_overview_counts_self_harm_in_refused_rows_too():
    overview = Overview("phq9")
    for line in LINES:
        overview.add(line)
    assert overview.describe().splitlines() == [
        "2 answered, 1 failed, 1 with warnings.",
        "  Row 2: Too few.",
        "Flagged for self-harm: 1. A person must follow these up.",
        "Item 9 is unanswered or could not be read in 2. That is not a no.",
    ]


def post(number):
    crisis = {"probability": number / 100, "kind": "own", "spans": [{"start": 12, "end": 40}] * 2}
    result = {"label": "signs", "priority": "urgent", "crisis": crisis}
    return {"index": number, "id": f"p{number}", "row": number + 2, "result": result}


def test_the_overview_starts_with_the_most_urgent_posts():
    overview = Overview("depression-text")
    for number in range(22):
        overview.add(post(number) | {"file": "a.csv"})
    lines = overview.describe().splitlines()
    assert lines[:2] == ["Urgent: 22. A person must read these now:", "  a.csv, Row 23 (p21): own"]
    assert lines[21:] == [
        "  and 2 more",
        "22 answered, 0 failed.",
        "signs 22",
        "Priority: urgent 22",
    ]


def test_a_table_has_the_priority_first_and_readable_spans(tmp_path):
    write([block_of(post(0))], tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (list(row)[3], row["crisis.spans"]) == ("priority", "12-40; 12-40")


def test_failed_cells_come_first_and_a_sudden_change_before_the_healthy():
    cells = {
        "well": {"status": "ok", "rul_cycles": 9, "interval": {"low": 1, "high": 20}},
        "odd": {"rul_cycles": None, "reason": {"code": "sudden_change", "message": "A step."}},
        "dead": {"rul_cycles": 0, "failed": True, "reason": {"message": "It collapsed."}},
    }
    overview = Overview("battery")
    for name, result in cells.items():
        overview.add({"id": name, "row": 2, "result": result})
    assert overview.describe().splitlines()[-3:] == [
        "  dead: FAILED. It collapsed.",
        "  odd: no estimate. A step.",
        "  well: 9 cycles left (1 to 20)",
    ]
