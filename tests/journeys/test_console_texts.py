"""The Posts and Summarizer pages."""

import io
import json

import docx
from playwright.sync_api import expect

from tests.journeys.browsing import (
    MARKUP,
    assert_usable,
    drop,
    field,
    follow,
    names_in,
    press,
    rows_of,
    run_shown_curl,
    save,
    submit,
    try_example,
    visit,
)
from tests.journeys.stack import EXAMPLES, HELP_TEXT

ALARM = "I feel worthless and I want to die."
ARTICLE = (EXAMPLES / "article.txt").read_text()


def test_a_post_shows_as_text_whatever_it_holds_and_its_prompt_goes_with_it(page):
    result = visit(page, "Posts")
    try_example(page)
    post = f"It's been a long week 😀😀 with {MARKUP} and the rest of it. {ALARM}"
    field(page, "Text").fill(post)
    submit(page, "Classify")
    expect(result.locator(".passage")).to_have_text(post)
    expect(result.get_by_title("Alarming")).to_contain_text([ALARM])
    expect(result.get_by_role("alert")).to_contain_text(HELP_TEXT)
    expect(result).not_to_contain_text("made-up example")
    assert result.locator("img, b").count() == 0
    assert json.loads(run_shown_curl(page))["results"][0]["self_harm_language"] is True
    assert_usable(page)
    field(page, "Text").fill("Another post.")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_files_of_posts_become_one_queue_with_the_alarming_sentence_marked(page):
    result = visit(page, "Posts", "Queue from files")
    calm = "\n".join(
        ["id,text,forum", *(f"c{at},The soup was good today.,food" for at in range(30))]
    )
    grave = f"id,title,body,forum\ng1,🌧 Garden news,The roses are out. {ALARM},plants"
    drop(page, {"calm.csv": calm.encode(), "grave.csv": grave.encode()})
    expect(field(page, "Text column").locator(":checked")).to_have_text("text (our guess)")
    submit(page, "Make the queue")
    expect(result.get_by_role("button", name="1 Urgent")).to_be_visible()
    expect(names_in(result).first).to_have_text("g1grave.csv, row 2")
    expect(result.get_by_role("row").nth(1).locator("mark")).to_contain_text(ALARM)
    names_in(result).first.click()
    expect(result.get_by_role("alert")).to_contain_text(HELP_TEXT)
    assert_usable(page)
    name, table = save(page, "Download CSV")
    last = rows_of(table)[-1]
    assert (name, last["forum"], last["priority"]) == (
        "calm-and-1-more-results.csv",
        "plants",
        "urgent",
    )


def test_a_summary_shows_its_sources_is_copied_and_outlives_a_broken_line(page, relay):
    result = visit(page, "Summarizer")
    field(page, "Text").fill("🚢🚢 " + ARTICLE)
    submit(page, "Summarise")
    sentences = result.locator(".sentence").all_text_contents()
    assert sentences == result.locator("mark").all_text_contents() != []
    last = result.get_by_role("listitem").last
    expect(last).to_contain_text("Copied")
    press(last, "Its source")
    expect(last.locator("blockquote")).to_have_text(sentences[-1])
    expect(result.locator("mark.chosen")).to_have_text(sentences[-1])
    assert_usable(page)
    press(result, "Copy the summary")
    expect(result.get_by_role("button", name="Copied")).to_be_visible()
    field(page, "Focus").press("ControlOrMeta+v")
    assert sentences[-1] in field(page, "Focus").input_value()

    field(page, "Focus").fill("tickets")
    assert '"focus":"tickets"' in page.locator("pre:visible").inner_text()
    relay.stall_at = b"event: done"
    press(page, "Summarise")
    expect(result.locator(".sentence").first).to_be_visible()
    relay.go_down()
    expect(result).to_contain_text("Incomplete")
    expect(result.locator(".sentence").first).to_be_visible()
    relay.is_down = False
    page.get_by_label("Abstractive").check()  # Its model is not in this stack.
    submit(page, "Summarise", "Failed")
    expect(page.get_by_role("alert")).to_contain_text("bart-en")


def test_documents_are_summarised_and_one_that_cannot_be_read_comes_first(page):
    result = visit(page, "Summarizer", "Documents")
    document, saved = docx.Document(), io.BytesIO()
    for paragraph in ARTICLE.split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(saved)
    drop(page, {"story.docx": saved.getvalue(), "broken.pdf": b"not one"})
    submit(page, "Summarise")
    expect(names_in(result)).to_have_text(["broken.pdf", "story.docx"])
    names_in(result).last.click()
    first = result.locator(".sentence").first.inner_text()
    assert first in ARTICLE
    assert_usable(page)
    assert first in rows_of(save(page, "Download CSV")[1])[0]["summary"]

    follow(page, "Compare methods")
    try_example(page)
    expect(result.get_by_role("row")).to_contain_text(["rouge", "Extractive"])


def test_a_check_finds_the_sentence_that_the_text_does_not_support(page):
    result = visit(page, "Summarizer", "Check a summary")
    try_example(page)
    expect(result.get_by_role("listitem").locator(".badge")).to_contain_text(["Supported", "Not s"])
    assert_usable(page)
