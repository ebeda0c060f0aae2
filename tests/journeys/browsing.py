"""What a person does in the console. Each step waits for its own effect, never for a time."""

import base64
import csv
import io
import os
import subprocess

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.journeys.stack import EXAMPLES
from tests.support import KEY
from tests.support.processes import wait_for

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 740}

_DROP = """(box, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of Object.entries(files)) {
        dataTransfer.items.add(new File([Uint8Array.fromBase64(content)], name));
    }
    const event = new DragEvent("drop", { bubbles: true, cancelable: true });
    box.dispatchEvent(Object.defineProperty(event, "dataTransfer", { value: dataTransfer }));
}"""
_VIOLATIONS = """async () => {
    const found = await axe.run({ iframes: false, preload: false, resultTypes: ["violations"] });
    return found.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""
_CUT_OFF = """() => [...document.querySelectorAll("button, a, input, select, td, .badge")]
    .filter((one) => one.checkVisibility() && one.getBoundingClientRect().right >
        Math.min(innerWidth, one.closest(".card")?.getBoundingClientRect().right ?? Infinity) + 1)
    .map((one) => one.outerHTML.slice(0, 100))"""


def sign_in(page, key=KEY):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def follow(page, *links):
    """Gives the result of the view that the links lead to."""
    for name in links:
        page.get_by_role("navigation").get_by_role("link", name=name, exact=True).last.click()
    return page.get_by_role("region", name="Result")


def visit(page, *links):
    sign_in(page)
    return follow(page, *links)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def status(page):
    return page.locator(".output:visible > header").get_by_role("status")


def submit(page, action, outcome="Done"):
    """The status changes with the press itself, so an earlier "Done" can't pass for this one."""
    press(page, action)
    expect(status(page)).not_to_have_text("Working…")
    assert status(page).inner_text() == outcome, page.get_by_role("alert").all_inner_texts()


def try_example(page):
    submit(page, "Try a made-up example")
    expect(page.get_by_role("region", name="Result")).to_contain_text("This is a made-up example")


def drop(page, files):
    content = {name: base64.b64encode(data).decode() for name, data in files.items()}
    page.locator(".drop:visible input").evaluate(_DROP, content)
    expect(page.get_by_text("Reading the columns…")).to_have_count(0)


def answer_dialogs(page, accept=True):
    """Gives the list that their questions go to."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        dialog.accept() if accept else dialog.dismiss()

    page.on("dialog", answer)
    return asked


def save(page, button):
    """The download's name and content."""
    browser = page.context.browser
    if browser.browser_type.name == "chromium":
        with page.expect_download() as saved:
            press(page, button)
        return saved.value.suggested_filename, saved.value.path().read_bytes()

    # Firefox announces no download of a blob. It writes a .part, and renames it over an empty file.
    def finished():
        files = list(browser.downloads.iterdir())
        return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size and files

    press(page, button)
    [file] = wait_for(finished, what="the download")
    content = file.read_bytes()
    file.unlink()
    return file.name, content


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")))


def names_in(result):
    return result.locator(".opener")


def run_shown_curl(page, folder=EXAMPLES):
    line = page.locator("pre:visible").inner_text()
    assert KEY not in line
    env = {"PATH": os.environ["PATH"], "QUARTET_API_KEY": KEY}
    return subprocess.check_output(["sh", "-c", line], env=env, cwd=folder)


def assert_usable(page):
    """Nothing is cut off, here or on a phone, and axe finds no fault."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    assert page.evaluate(_VIOLATIONS) == []
    for size in (PHONE, page.viewport_size):
        page.set_viewport_size(size)
        assert page.evaluate(_CUT_OFF) == [], size
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
