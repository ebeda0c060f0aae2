import json
import os
import re
import subprocess

import httpx
from playwright.sync_api import expect

from services.depression_phq9.instrument import ANSWER_WORDS, QUESTIONS
from tests.journeys.stack import EXAMPLES, HELP_TEXT, TEXT_MODEL
from tests.support import KEY

MARKUP = "<img src=x onerror=alert(1)>"


def sign_in(page, key=KEY):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def visit(page, name):
    sign_in(page)
    page.get_by_role("link", name=name).click()
    return page.get_by_role("region", name="Result")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def try_example(page):
    press(page, "Try a made-up example")
    expect(page.get_by_role("status")).to_have_text("Done")


def run_shown_curl(page):
    line = page.locator("pre:visible").inner_text()
    assert KEY not in line
    env = {"PATH": os.environ["PATH"], "QUARTET_API_KEY": KEY}
    return subprocess.check_output(["sh", "-c", line], env=env, cwd=EXAMPLES, text=True)


def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served(url):
    policy = httpx.get(url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{url}/console/%2e%2e/__init__.py").status_code in (400, 404)


def test_a_wrong_key_is_refused_and_a_narrow_one_sees_only_its_pages(page, client):
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("key")
    sign_in(page, client.keys.create("lab", scopes=["battery"])["key"])
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Battery"])
    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_questionnaire_is_filled_in_by_keyboard_and_item_9_brings_help(page):
    result = visit(page, "PHQ-9")
    questions = [f"{number}{text}" for number, text in enumerate(QUESTIONS, 1)]
    expect(page.locator(".question legend")).to_have_text(questions)
    expect(page.locator(".question").first.locator("label")).to_have_text(list(ANSWER_WORDS))
    page.get_by_role("radio").first.focus()
    for _ in QUESTIONS:
        for key in ("ArrowRight", "Tab", "Tab"):
            page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text(HELP_TEXT)  # Before anything is sent.
    page.keyboard.press("Enter")
    expect(result.locator(".headline")).to_have_text("Total9 of 27Mild")
    expect(result.get_by_role("alert")).to_contain_text(HELP_TEXT)
    assert json.loads(run_shown_curl(page))["total"] == 9

    for number in (1, 2, 9):
        press(page, f"Clear answer {number}")
    expect(page.get_by_role("status")).to_have_text("The input has changed")
    press(page, "Score")
    expect(result).to_contain_text("estimate, not a score")
    expect(result).to_contain_text("That is not a no")


def test_a_survey_gives_a_styled_report_that_can_be_saved(page):
    visit(page, "PHQ-9")
    press(page, "Survey file")
    try_example(page)
    report = page.frame_locator("iframe")
    expect(report.locator("table").first).to_have_css("border-collapse", "collapse")
    expect(report.locator("img").first).to_be_visible()
    with page.expect_download() as saved:
        press(page, "Download the report")
    assert "Cronbach" in saved.value.path().read_text()


def test_a_post_shows_whole_sentences_as_text_whatever_it_holds(page):
    result = visit(page, "Posts")
    try_example(page)
    last = "I feel worthless and I want to die."
    post = f"It's been a long week 😀😀 with {MARKUP} and the rest of it. {last}"
    page.get_by_role("textbox").fill(post)
    press(page, "Classify")
    expect(result.locator(".passage")).to_have_text(post)
    assert last in result.locator(".passage mark").all_text_contents()
    expect(result.get_by_role("alert")).to_contain_text(HELP_TEXT)
    assert result.locator("img, b").count() == 0
    assert json.loads(run_shown_curl(page))["results"][0]["self_harm_language"] is True


def test_a_summary_streams_in_and_its_sources_are_marked(page):
    result = visit(page, "Summarizer")
    try_example(page)
    page.get_by_label("Text").fill("🚢🚢 " + (EXAMPLES / "article.txt").read_text())
    press(page, "Summarise")
    expect(page.get_by_role("status")).to_have_text("Done")
    sentences = result.locator(".summary span")
    assert sentences.all_text_contents() == result.locator("mark").all_text_contents() != []
    sentences.last.focus()
    expect(result.locator("mark.chosen")).to_have_text(sentences.last.inner_text())
    page.get_by_label("Abstractive").check()  # Its model is not in this stack.
    press(page, "Summarise")
    expect(result.get_by_role("alert")).to_contain_text("bart-en")


def test_a_fleet_is_ranked_and_a_cell_has_a_forecast_with_its_band(page):
    result = visit(page, "Battery")
    try_example(page)
    expect(result.locator("svg .band")).to_be_visible()
    *estimates, none = result.locator(".measure").all_inner_texts()
    cycles = [int(text.replace(",", "")) for text in estimates]
    assert (cycles, none) == (sorted(cycles), "–")
    press(result, "rack2-c")
    expect(result.locator(".headline").first).to_contain_text("Too little history")
    assert json.loads(run_shown_curl(page).splitlines()[-1])["count"] == 6

    upload = {"name": f"{MARKUP}.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
    page.get_by_label("Cycler file").set_input_files(upload)
    expect(page.locator(".drop:visible strong")).to_have_text(upload["name"])
    press(page, "Predict")
    expect(result.get_by_role("alert")).to_contain_text("capacity")


def test_a_search_converges_and_its_version_is_promoted_and_rolled_back(page, client):
    before = client.models.get(TEXT_MODEL)["live"]
    page.on("dialog", lambda dialog: dialog.accept())
    result = visit(page, "Training")
    page.get_by_label("Recipe", exact=False).first.select_option("depression-text/tfidf")
    page.get_by_label("Training file").set_input_files(EXAMPLES / "labelled_posts.csv")
    page.get_by_label("Trials").fill("3")
    press(page, "Start the search")
    expect(result.get_by_role("region", name="Comparison")).to_be_visible()
    expect(result.locator("circle").first).to_be_visible()
    press(result, "Promote")
    expect(result).to_contain_text(re.compile(r"Version \S+ is live"))
    assert client.models.get(TEXT_MODEL)["live"] != before

    press(page, "Versions")
    card = page.get_by_role("region", name=TEXT_MODEL, exact=True)
    press(card, "Roll back")
    expect(card.get_by_role("row").filter(has_text="Live")).to_contain_text(before)
    assert client.models.get(TEXT_MODEL)["live"] == before

    press(page, "Jobs and data")
    page.get_by_role("button", name="Open").first.click()
    press(page.get_by_role("region", name="Job", exact=True), "Report")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text(TEXT_MODEL)
    rows = page.get_by_role("region", name="Uploaded data").locator("tbody tr")
    count = len(client.training.datasets()["datasets"])
    expect(rows).to_have_count(count)
    press(rows.first, "Delete")
    expect(rows).to_have_count(count - 1)


def test_no_page_scrolls_sideways_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page)
    for name in ("PHQ-9", "Posts", "Summarizer", "Battery", "Training"):
        page.get_by_role("link", name=name).click()
        expect(page).to_have_title(f"{name} · Quartet")
        if name != "Training":
            try_example(page)
            expect(page.get_by_role("region", name="Result")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
