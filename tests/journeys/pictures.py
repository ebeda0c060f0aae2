"""Takes the manual's pictures in Chromium: `python -m tests.journeys.pictures [NAME]...`."""

import shutil
import sys

from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import running_stack
from benchmarks.harness.options import CHECKOUT
from benchmarks.harness.samples import EXAMPLES
from tests.journeys.browsing import drop, field, follow, names_in, sign_in, submit, try_example

WINDOW = {"width": 1280, "height": 760}
# A result beside its form needs no scrolling.
_SHOW = """(result) => {
    const top = result.getBoundingClientRect().top + scrollY;
    scrollTo(0, top < 300 ? 0 : top - 16);
    for (const box of document.querySelectorAll("textarea")) box.scrollTop = 0;
}"""


def run_on(page, name, links, action):
    result = follow(page, *links)
    drop(page, {name: (EXAMPLES / name).read_bytes()})
    submit(page, action)
    return result


def console(page):
    follow(page, "PHQ-9")
    try_example(page)


def phq9(page):
    run_on(page, "survey.csv", ["PHQ-9", "Score files"], "Score")


def phq9_outcomes(page):
    run_on(page, "visits.csv", ["PHQ-9", "Outcomes"], "Follow the patients")


def phq9_cohorts(page):
    run_on(page, "survey.csv", ["PHQ-9", "Survey report"], "Analyse")
    expect(page.frame_locator("iframe").locator("table").first).to_be_visible()


def depression_text(page):
    run_on(page, "posts.csv", ["Posts", "Queue from files"], "Make the queue")


def summarizer(page):
    follow(page, "Summarizer")
    field(page, "Text").fill((EXAMPLES / "article.txt").read_text())
    submit(page, "Summarise")


def battery(page):
    names_in(run_on(page, "fleet.csv", ["Battery"], "Predict")).first.click()


SCENES = {
    scene.__name__.replace("_", "-"): scene
    for scene in (console, phq9, phq9_outcomes, phq9_cohorts, depression_text, summarizer, battery)
}

if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with running_stack() as stack, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or SCENES:
            page = browser.new_page(viewport=WINDOW)
            page.goto(stack.url)
            sign_in(page, stack.env["QUARTET_API_KEY"])
            SCENES[name](page)
            page.mouse.move(0, 0)
            page.get_by_role("region", name="Result").evaluate(_SHOW)
            page.screenshot(path=CHECKOUT / "docs" / "images" / f"{name}.png")
