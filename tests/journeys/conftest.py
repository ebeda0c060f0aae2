import shutil

import pytest

from quartet import Client
from tests.journeys.stack import small_stack
from tests.support import KEY


@pytest.fixture(scope="package")
def url(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("stack")) as address:
        yield address


@pytest.fixture
def client(url):
    with Client(url, KEY) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, url):
    """The console, not signed in. A script error, a policy breach or an outside request fails."""
    faults = []
    page = browser.new_page(viewport={"width": 1360, "height": 900})
    page.set_default_timeout(120_000)

    def on_message(message):
        # The browser also logs each refusal by the API, which some tests ask for.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((url, "data:", "blob:")):
            faults.append(request.url)

    page.on("console", on_message)
    page.on("request", on_request)
    page.on("pageerror", faults.append)
    page.goto(url)
    yield page
    page.close()
    assert not faults
