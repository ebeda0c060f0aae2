import httpx
import pytest
from playwright.sync_api import expect

from tests.support import KEY


@pytest.fixture
def docs(page, url):
    page.goto(f"{url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    form = page.locator(".auth-container", has_text="Bearer").first
    form.get_by_role("textbox").fill(KEY)
    form.get_by_role("button", name="Apply credentials").click()
    form.get_by_role("button", name="Close").click()
    return page


def test_authorize_then_execute_runs_an_example_with_no_outside_request(docs):
    docs.get_by_text("Score a form", exact=True).click()
    docs.get_by_role("button", name="Execute").click()
    expect(docs.locator(".live-responses-table")).to_contain_text('"severity": "moderate"')


def execute_with_its_sample(docs, url, path):
    """What went wrong, if anything."""
    route = docs.locator(".opblock-post", has=docs.locator(f'[data-path="{path}"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Execute").wait_for()
    link = route.locator('a[href*="console/examples/"]')
    if not link.count():
        return "It links no sample."
    address = link.first.get_attribute("href")
    if not (sample := httpx.get(f"{url}/{address}", trust_env=False)).is_success:
        return "Its sample is missing."
    if not route.locator("input[type=file]").count():  # A list of files starts empty.
        route.locator('[data-property-name="file"] .json-schema-form-item-add').click()
    file = {"name": address.rpartition("/")[2], "mimeType": "text/plain", "buffer": sample.content}
    route.locator("input[type=file]").first.set_input_files(file)
    with docs.expect_response(f"{url}{path}") as reply:
        route.get_by_role("button", name="Execute").click()
    shown = route.locator(".live-responses-table").inner_text()
    route.locator(".opblock-summary-control").click()
    return shown if not reply.value.ok or "can't parse" in shown else None


def test_every_file_route_runs_as_it_opens_given_its_sample(docs, url):
    paths = httpx.get(f"{url}/openapi.json", trust_env=False).json()["paths"]
    uploads = [
        path
        for path, methods in paths.items()
        if "multipart/form-data"
        in methods.get("post", {}).get("requestBody", {}).get("content", ())
    ]
    assert len(uploads) >= 7
    faults = {path: execute_with_its_sample(docs, url, path) for path in uploads}
    assert faults == dict.fromkeys(uploads)
