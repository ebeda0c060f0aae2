import json

from playwright.sync_api import expect

from services.depression_phq9.instrument import ANSWER_WORDS, QUESTIONS
from tests.journeys.browsing import (
    assert_usable,
    drop,
    field,
    names_in,
    press,
    run_shown_curl,
    save,
    status,
    submit,
    try_example,
    visit,
)
from tests.journeys.stack import EXAMPLES, HELP_TEXT


def test_a_form_is_filled_in_by_keyboard_and_nothing_of_it_reaches_the_next_patient(page):
    result = visit(page, "PHQ-9")
    questions = [f"{number}{text}" for number, text in enumerate(QUESTIONS, 1)]
    expect(page.locator(".question legend")).to_have_text(questions)
    expect(page.locator(".question").first.locator("label")).to_have_text(list(ANSWER_WORDS))
    page.get_by_role("radio").first.focus()
    for key in ["ArrowRight", "Tab"] * 8 + ["ArrowRight"]:
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text(HELP_TEXT)  # Before anything is sent.
    page.keyboard.press("Enter")
    expect(result.locator(".headline")).to_have_text("Total9 of 27Mild")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(result.get_by_role("alert")).to_contain_text(HELP_TEXT)
    expect(page.get_by_role("radio").first).to_be_disabled()
    assert json.loads(run_shown_curl(page))["total"] == 9
    assert_usable(page)

    press(page, "Correct the answers")
    page.keyboard.press("Delete")
    press(page, "Clear answer 2")
    expect(status(page)).to_have_text("The input has changed")
    expect(result.get_by_text("Total", exact=True)).to_be_hidden()
    submit(page, "Score")
    expect(result).to_contain_text("it would be 7 to 13")
    expect(result).not_to_contain_text("under the usual cut-off")

    press(page, "New patient")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    submit(page, "Score")
    expect(result).to_contain_text("estimate, not a score")
    expect(result).to_contain_text("That is not a no")


def test_a_printout_has_the_name_the_answers_and_the_result(page, browser):
    result = visit(page, "PHQ-9")
    try_example(page)
    press(page, "Correct the answers")
    page.get_by_text("Name, last total and difficulty").click()
    field(page, "Name or number").fill("Bed 4")
    field(page, "Total at the last visit").fill("24")
    submit(page, "Score")
    expect(result).to_contain_text("-13 points, improved, a response")
    assert "Bed 4" not in page.locator("pre").inner_text()
    if browser.browser_type.name == "chromium":  # Firefox can't be told to lay out for paper.
        page.emulate_media(media="print")
        printed = page.locator("body").inner_text()
        assert all(part in printed for part in ("Bed 4", QUESTIONS[8], "Moderate"))
        assert "curl" not in printed


def test_the_short_screen_asks_until_it_is_settled_and_always_asks_item_9(page):
    visit(page, "PHQ-9", "Short screen")
    screen = page.get_by_role("region", name="Short screen")
    press(screen, "Rather not say")
    press(screen, "Back")
    step = screen.locator(".asked, .headline")
    while "Chance of 10 or more" not in step.inner_text():
        press(screen, "Nearly every day")
    expect(screen).to_contain_text("Positive")
    expect(screen).to_contain_text("not a validated instrument")
    expect(screen.get_by_role("alert")).to_contain_text(HELP_TEXT)
    assert_usable(page)
    press(screen, "New patient")
    expect(screen.locator(".help, table")).to_have_count(0)


def test_a_survey_is_narrowed_by_a_listed_value_and_its_report_is_saved(page):
    visit(page, "PHQ-9", "Survey report")
    survey = (EXAMPLES / "survey.csv").read_bytes()
    drop(page, {"a.csv": survey, "b.csv": survey})
    expect(page.get_by_role("alert")).to_have_text("This takes one file at a time.")
    drop(page, {"spring.csv": survey})
    press(page, "Add a condition")
    field(page, "Column").select_option("sex")
    women = survey.count(b",female,")
    expect(page.locator(".condition")).to_contain_text(f"female ({women})")
    field(page, "Value").fill("female")
    submit(page, "Analyse")
    report = page.frame_locator("iframe")
    expect(report.locator("table").first).to_have_css("border-collapse", "collapse")
    expect(report.locator("body")).to_contain_text("Subset: sex=female")
    name, content = save(page, "Download the page")
    assert (name, b"spring.csv" in content) == ("spring-report.html", True)
    assert_usable(page)


def test_outcomes_put_who_needs_attention_first(page, client):
    result = visit(page, "PHQ-9", "Outcomes")
    try_example(page)
    reply = client.phq9.outcomes(EXAMPLES / "visits.csv")
    expect(result.locator(".stat", has_text="Remission")).to_contain_text(
        f"{reply['remission']} of {reply['eligible']}"
    )
    expect(names_in(result)).to_have_text([patient["id"] for patient in reply["patients"][:25]])
    names_in(result).first.click()
    visits = result.get_by_role("table", name="Visits").locator("tbody tr")
    expect(visits).to_have_count(len(reply["patients"][0]["series"]))
    assert_usable(page)
    name, content = save(page, "Download Word")
    assert (name, content[:2]) == ("made-up-visits-outcomes.docx", b"PK")
