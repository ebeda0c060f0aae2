import shutil

import pytest

from quartet import Client
from tests.journeys.relay import Relay
from tests.journeys.stack import small_stack
from tests.support import KEY

pytest.register_assert_rewrite("tests.journeys.browsing")

PATIENCE_MS = 120_000
CANCELLED_DOWNLOAD = "status=2152398850"  # Firefox reports a font that a navigation cut off.


@pytest.fixture(scope="package")
def url(tmp_path_factory):
    with small_stack(tmp_path_factory.mktemp("stack")) as address:
        yield address


@pytest.fixture
def client(url):
    with Client(url, KEY) as connected:
        yield connected


@pytest.fixture
def relay(url):
    with Relay(url) as running:
        yield running


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def browser(request, url, tmp_path_factory):
    from playwright.sync_api import expect, sync_playwright

    name = request.param
    if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"needs {name}")
    expect.set_options(timeout=PATIENCE_MS)
    # This channel drives an unpatched Firefox, over WebDriver BiDi.
    channel = "moz-firefox" if name == "firefox" else None
    with sync_playwright() as playwright:
        downloads = tmp_path_factory.mktemp("downloads")
        launched = getattr(playwright, name).launch(
            executable_path=program, channel=channel, downloads_path=downloads
        )
        launched.downloads = downloads
        yield launched
        launched.close()


@pytest.fixture
def page(browser, url, relay):
    """The console, not signed in. A script error, a policy breach or an outside request fails."""
    faults = []
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE_MS)

    def on_message(message):
        # The browser also logs each refusal by the API, which some tests ask for.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((relay.url, "data:", "blob:")):
            faults.append(request.url)

    def on_error(error):
        if CANCELLED_DOWNLOAD not in str(error):
            faults.append(error)

    page.on("console", on_message)
    page.on("request", on_request)
    page.on("pageerror", on_error)
    page.goto(relay.url)
    # Its script still fetches after the load event, and leaving would cut that off with an error.
    page.get_by_label("API key").wait_for()
    yield page
    page.context.close()
    assert not faults
