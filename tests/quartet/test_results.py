import csv
import tracemalloc

import pytest

from core.tables import open_table
from quartet.results.journal import Journal
from quartet.results.overview import Overview
from quartet.results.writers import write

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


class FakeBatch(list):
    model_version = "v1"


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_a_delimited_file_has_a_column_for_everything_and_no_formula(tmp_path, name, separator):
    write(LINES, tmp_path / name)
    assert list(csv.reader((tmp_path / name).read_text().splitlines(), delimiter=separator)) == [
        HEADER,
        ["0", "'=1+1", "2", "", "True", "", "", "too_few", "Too few."],
        ["1", "007", "3", "-3", "", "", "", "", ""],
        ["2", "<r><t>markup</t></r>", "4", "5", "", "2", "Mind.", "", ""],
    ]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_workbook_keeps_text_as_text(tmp_path):
    write(LINES, tmp_path / "out.xlsx")
    with open_table(tmp_path / "out.xlsx") as table:
        assert table.columns == HEADER
        assert [table.text(row, 1) for row in table] == [line["id"] for line in LINES]


def journal_of(folder, content="a", options=None):
    (folder / "in.csv").write_text(content)
    journal = Journal(folder / "out.partial", "phq9", folder / "in.csv", options or {})
    journal.recover()
    return journal


def test_a_journal_cut_at_any_byte_resumes_without_a_gap_or_a_repeat(tmp_path):
    list(journal_of(tmp_path).record(FakeBatch(LINES)))
    whole = (tmp_path / "out.partial").read_bytes()
    for size in range(len(whole) + 1):
        (tmp_path / "out.partial").write_bytes(whole[:size])
        journal = journal_of(tmp_path)
        assert journal.count == max(0, whole[:size].count(b"\n") - 1)
        list(journal.record(FakeBatch(LINES[journal.count :])))
        assert list(journal) == LINES


@pytest.mark.parametrize("change", [{"content": "b"}, {"options": {"coding": "1-4"}}])
def test_another_file_or_other_options_start_afresh(tmp_path, change):
    list(journal_of(tmp_path).record(FakeBatch(LINES)))
    assert journal_of(tmp_path).model_version == "v1"
    assert journal_of(tmp_path, **change).count == 0


def test_writing_takes_no_more_memory_for_ten_times_the_rows(tmp_path):
    def peak(rows):
        journal = journal_of(tmp_path, str(rows))
        sum(1 for _ in journal.record(FakeBatch([LINES[2]] * rows)))
        tracemalloc.start()
        write(journal, tmp_path / "out.csv")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.5 * peak(300)


def test_the_overview_counts_self_harm_in_refused_rows_too():
    overview = Overview()
    for line in LINES:
        overview.add(line)
    assert overview.describe().splitlines() == [
        "2 answered, 1 failed, 1 with warnings.",
        "  Row 2: Too few.",
        "Flagged for self-harm: 1. A person must follow these up.",
    ]
