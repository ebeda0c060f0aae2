"""The routes and commands that analyse a file, and their reports."""

import io
import json
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from python_calamine import CalamineWorkbook

from quartet.cli import main
from tests.support.surveys import ITEM_NAMES, made_up_answers, write_csv, write_survey

VISITS = Path(__file__).parents[3] / "examples" / "visits.csv"
rng = np.random.default_rng(0)
ANSWERS = made_up_answers(rng.normal(size=80), rng)
POSITIVE = (ANSWERS.sum(axis=1) >= 10).sum()
MARKUP = "=<script>alert($1$)</script>\x01"


@pytest.fixture
def survey(tmp_path):
    return write_survey(tmp_path / "wave 1.csv", ANSWERS, gender=["woman", MARKUP] * 40)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_refusal_names_the_items_in_a_way_that_is_accepted(upload, tmp_path):
    names = [f"D{item}" for item in range(1, 10)]
    file = write_csv(tmp_path / "s.csv", names, ANSWERS)
    refusal = upload("cohort", file).json()
    assert (refusal["status"], refusal["errors"][0]["pointer"]) == (422, "/items")
    assert "D1 to D9" in refusal["detail"]
    cohort = upload("cohort", file, items="D1 to D9", weight="").json()
    assert (cohort["prevalence"]["count"], cohort["columns"]["items"]) == (POSITIVE, names)


def test_the_page_is_self_contained_and_text_stays_text(survey, tmp_path):
    result = run("cohort", survey, "-o", tmp_path / "report.html", "--subset", "phq9_1>=0")
    assert "Item 9 (thoughts of death or self-harm)" in result.stderr
    page = (tmp_path / "report.html").read_text()
    assert page.count('src="data:image/svg') == page.count("src=") == 5
    assert "<script" not in page
    parts = (f"{POSITIVE} of 80", "wave 1.csv", "phq9_1&gt;=0", 'class="alert"', "Table 1.")
    parts += ("Adjusted OR", "Appendix: MANOVA", "Made with Quartet", "Kroenke")
    assert sorted(parts, key=page.index) == list(parts)


def test_a_word_document_has_real_tables_and_figures(upload, survey):
    reply = upload("cohort", survey, format="docx")
    assert reply.headers["content-type"].endswith("wordprocessingml.document")
    document = docx.Document(io.BytesIO(reply.content))
    table_1 = [[cell.text for cell in row.cells] for row in document.tables[1].rows]
    assert [row[:2] for row in table_1[2:]] == [
        [f"{MARKUP[:-1]} ", "40 (50.0)"],
        ["woman", "40 (50.0)"],
    ]
    assert len(document.inline_shapes) == 5


def test_a_workbook_has_figures_as_numbers_and_no_formula(survey, tmp_path):
    assert run("cohort", survey, "-o", tmp_path / "out.XLSX").exit_code == 0
    book = CalamineWorkbook.from_filelike(io.BytesIO((tmp_path / "out.XLSX").read_bytes()))
    rows = book.get_sheet_by_name("Prevalence", load_merged_cells=False).to_python()
    everyone = next(row for row in rows if row[0] == "Everyone")
    assert everyone[1:4] == [80, POSITIVE, pytest.approx(POSITIVE / 0.8)]
    assert everyone[4] < everyone[3] < everyone[5]
    with zipfile.ZipFile(tmp_path / "out.XLSX") as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist() if ".xml" in name)


def test_the_command_prints_json_and_writes_nothing_under_a_wrong_name(survey, tmp_path):
    assert json.loads(run("cohort", survey, "--items", ",".join(ITEM_NAMES)).stdout)["n"] == 80
    for wrong in ([survey], [tmp_path / "a.pdf"], [tmp_path / "a.xlsx", "--format", "json"]):
        assert run("cohort", survey, "-o", *wrong).exit_code == 2
    assert list(tmp_path.iterdir()) == [survey]


def test_outcomes_by_route_and_by_command(upload, tmp_path):
    reply = upload("outcomes", VISITS, patient="patient", date="date").json()
    assert reply == json.loads(run("outcomes", VISITS).stdout)
    assert run("outcomes", VISITS, "-o", tmp_path / "out.html").exit_code == 0
    page = (tmp_path / "out.html").read_text()
    for part in ("From screened to remitted", "Trajectories", "not a certified", "Team A"):
        assert part in page
    workbook = upload("outcomes", VISITS, format="xlsx").content
    rows = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_name(
        "Patients", load_merged_cells=False
    )
    assert [row[0] for row in rows.to_python()[-80:]] == [p["id"] for p in reply["patients"]]


def test_inspection_lists_what_a_form_could_offer(upload, tmp_path):
    frame = pd.DataFrame(ANSWERS + 1, columns=ITEM_NAMES).astype(object)
    frame.loc[0, "phq9_2"] = "Often"
    frame = frame.assign(mrn=range(80), seen="2026-03-02", site=["North", "north", "East", ""] * 20)
    with pd.ExcelWriter(tmp_path / "s.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"Notes": ["Made up"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", index=False)
    found = upload("inspect", tmp_path / "s.xlsx").json()
    assert (found["sheets"], found["source"]["sheet"], found["rows"]) == (
        ["Notes", "Data"],
        "Data",
        80,
    )
    assert (found["items"], found["coding"]) == (ITEM_NAMES, None)
    assert found["unknown_answers"] == [{"value": "Often", "count": 1}]
    mrn, seen, site = found["columns"][9:]
    assert (mrn["kind"], mrn["levels"], seen["kind"]) == ("number", None, "date")
    assert site["levels"] == [{"value": "East", "count": 20}, {"value": "North", "count": 40}]
    assert [found["suggested"][name] for name in ("patient", "date")] == [["mrn"], ["seen"]]
    unknown = upload("inspect", write_csv(tmp_path / "s.csv", list("abcdefghi"), ANSWERS)).json()
    assert (len(unknown["columns"]), unknown["warnings"][0]["code"]) == (9, "items_not_found")
