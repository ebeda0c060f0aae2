"""The one way to work with files, whichever page it is on."""

import io
import re

import xlsxwriter
from playwright.sync_api import expect

from core.tables import open_table
from tests.journeys.browsing import (
    assert_usable,
    drop,
    field,
    names_in,
    press,
    rows_of,
    run_shown_curl,
    save,
    status,
    submit,
    visit,
)

ITEMS = ",".join(f"phq9_{item}" for item in range(1, 10))


def forms(count):
    """Only the last has thoughts of self-harm."""
    rows = (
        f"p{at},ward {at % 7},{at % 4},1,1,1,0,0,0,0,{int(at == count)}"
        for at in range(1, count + 1)
    )
    return "\n".join([f"id,ward,{ITEMS}", *rows]).encode()


def test_100000_rows_are_counted_ranked_searched_sorted_and_paged(page):
    result = visit(page, "PHQ-9", "Score files")
    drop(page, {"clinic.csv": forms(100_000)})
    submit(page, "Score")
    expect(result.get_by_label("Filter").get_by_role("button")).to_have_text(
        ["1 Self-harm", "100,000 All"]
    )
    expect(names_in(result).first).to_contain_text("p100000")
    assert names_in(result).count() == 25
    press(result, "Form")
    press(result, "Last")
    expect(names_in(result).last).to_contain_text("p100000")
    result.get_by_role("searchbox").fill("ward 3")
    expect(result).to_contain_text("1–25 of 14,286")
    press(result, "Next")
    names_in(result).nth(2).focus()
    page.keyboard.press("Enter")
    expect(result.locator(".detail:visible")).to_contain_text("Total")
    expect(names_in(result).nth(2)).to_be_focused()
    expect(result).to_contain_text("26–50 of 14,286")
    assert_usable(page)
    press(result, "1 Self-harm")
    expect(result).to_contain_text("Nothing matches")


def test_a_table_cut_short_says_so_and_can_be_continued_to_the_whole(page, relay, tmp_path):
    result = visit(page, "PHQ-9", "Score files")
    (tmp_path / "clinic.csv").write_bytes(forms(60))
    drop(page, {"clinic.csv": forms(60)})
    relay.stall_at = b'{"index":20,'
    press(page, "Score")
    expect(result).to_contain_text("of 60 forms")
    expect(page.get_by_role("button", name="Score", exact=True)).to_be_disabled()
    submit(page, "Cancel", "Cancelled")
    expect(result).to_contain_text("Incomplete: only 20 of 60 forms")
    expect(result.get_by_role("button", name="Download")).to_have_count(0)

    relay.stall_at = b'{"index":40,'
    press(result, "Continue")
    expect(result.locator(".bar")).to_be_visible()
    relay.go_down()
    expect(result).to_contain_text("Incomplete: only 40 of 60 forms")
    expect(result.get_by_role("alert")).to_contain_text("broke before the answer was complete")
    relay.is_down = False
    submit(page, "Continue")
    expect(result).to_contain_text("60 All")

    name, table = save(page, "Download CSV")
    assert (name, table) == ("clinic-results.csv", run_shown_curl(page, tmp_path))
    assert [row["ward"] for row in rows_of(table)] == [f"ward {at % 7}" for at in range(1, 61)]
    field(page, "With my own columns").uncheck()
    with open_table(io.BytesIO(save(page, "Download Excel")[1])) as sheet:
        assert (sheet.find("ward"), sheet.count()) == (None, 60)


def test_sheets_and_columns_are_chosen_from_lists_and_go_with_their_file(page):
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as writer:
        for name, answer in (("Spring", "Never"), ("Autumn", "Oodles")):
            sheet = writer.add_worksheet(name)
            sheet.write_row(0, 0, ["who", *"ABCDEFGHJ"])
            sheet.write_row(1, 0, ["ann", *["Several days"] * 8, answer])
    result = visit(page, "PHQ-9", "Score files")
    drop(page, {"book.xlsx": book.getvalue()})
    expect(field(page, "Sheet").locator("option")).to_have_text(
        ["Spring (our guess)", "Spring", "Autumn"]
    )
    field(page, "Sheet").select_option("Autumn")
    submit(page, "Score", "Failed")
    expect(page.get_by_role("alert")).to_contain_text("“Item columns”")
    for number, column in enumerate("ABCDEFGHJ", 1):
        field(page, f"Question {number}").select_option(column)
    field(page, "“Oodles” (1)").select_option("Nearly every day")
    field(page, "Name each form by").select_option("who")
    assert_usable(page)
    submit(page, "Score")
    expect(result).to_contain_text(re.compile("ann.*Total11"))

    drop(page, {"alt.csv": "Frühjahr\n".encode("cp1252") + forms(3)})
    expect(status(page)).to_have_text("The input has changed")
    expect(result.get_by_role("button", name="Download")).to_have_count(0)
    submit(page, "Score")
    expect(result).to_contain_text(re.compile("Windows-1252.*“Encoding”", re.IGNORECASE))
    expect(result).to_contain_text("1 row above the header was skipped")


def test_a_file_corrected_on_disk_is_never_answered_as_it_was(page, browser, tmp_path):
    result = visit(page, "PHQ-9", "Score files")
    path = tmp_path / "clinic.csv"
    path.write_bytes(forms(2))
    field(page, "Files of forms").set_input_files(path)
    field(page, "Name each form by").select_option("ward")
    submit(page, "Score")
    path.write_bytes(forms(5))
    if browser.browser_type.name == "chromium":  # Firefox reads the file anew by itself.
        submit(page, "Score", "Failed")
        expect(page.get_by_role("alert")).to_contain_text("has changed since it was chosen")
        field(page, "Files of forms").set_input_files(path)
    submit(page, "Score")
    expect(names_in(result).first).to_contain_text("ward 5")
