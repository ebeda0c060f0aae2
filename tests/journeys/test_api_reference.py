from playwright.sync_api import expect

from tests.support import KEY


def test_authorize_then_execute_runs_an_example_with_no_outside_request(page, url):
    page.goto(f"{url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    form = page.locator(".auth-container", has_text="Bearer").first
    form.get_by_role("textbox").fill(KEY)
    form.get_by_role("button", name="Apply credentials").click()
    form.get_by_role("button", name="Close").click()

    page.get_by_text("Score a form", exact=True).click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"severity": "moderate"')
