import json

import httpx
import pytest
from playwright.sync_api import expect

from tests.journeys.stack import TEXT_MODEL
from tests.support import KEY


@pytest.fixture
def docs(page, relay):
    page.goto(f"{relay.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    form = page.locator(".auth-container", has_text="Bearer").first
    form.get_by_role("textbox").press_sequentially(KEY)  # In Firefox, React misses a `fill`.
    form.get_by_role("button", name="Apply credentials").click()
    form.get_by_role("button", name="Remove authorization").wait_for(timeout=15_000)
    form.get_by_role("button", name="Close").click()
    return page


def attach_sample(route, url):
    address = route.locator('a[href*="console/examples/"]').first.get_attribute(
        "href", timeout=5000
    )
    sample = httpx.get(f"{url}/{address}", trust_env=False).raise_for_status()
    if not route.locator("input[type=file]").count():  # A list of files starts empty.
        route.locator('[data-property-name="file"] .json-schema-form-item-add').click()
    file = {"name": address.rpartition("/")[2], "mimeType": "text/plain", "buffer": sample.content}
    route.locator("input[type=file]").first.set_input_files(file)


def execute(docs, url, method, path, operation, ids):
    """As it opens, but for its sample file and the ids that only this server knows."""
    route = docs.locator(f".opblock-{method}", has=docs.locator(f'[data-path="{path}"]'))
    route.locator(".opblock-summary-control").click()
    route.locator(".execute").wait_for()
    content = operation.get("requestBody", {}).get("content", {})
    if "multipart/form-data" in content:
        attach_sample(route, url)
    for name in {one["name"] for one in operation.get("parameters", ())} & ids.keys():
        route.locator(f'[data-param-name="{name}"] input').fill(ids[name])
    if "body" in ids:
        body = route.locator("textarea")
        body.fill(json.dumps(json.loads(body.input_value()) | ids["body"]))
    route.locator(".execute").click()
    answer = route.locator(".live-responses-table tbody")
    expect(answer.or_(route.locator(".validation-errors"))).to_be_visible()
    shown = answer.inner_text(timeout=5000)
    route.locator(".opblock-summary-control").click()
    assert shown.lstrip().startswith("20"), (method, path, shown[:500])
    assert "can't parse" not in shown, path


@pytest.mark.timeout(1800)  # Swagger UI takes seconds to open each route.
def test_every_route_runs_as_it_opens(docs, url, client, browser):
    paths = httpx.get(f"{url}/openapi.json", trust_env=False).json()["paths"]
    waiting = {(method, path): one for path in paths for method, one in paths[path].items()}

    def run(wanted, **ids):
        for method, path in [route for route in waiting if wanted(*route)]:
            execute(docs, url, method, path, waiting.pop((method, path)), ids)

    def only(*route):
        return lambda *other: other == route

    run(lambda _, path: path in ("/v1/phq9/score", "/v1/phq9/batch", "/v1/training/datasets"))
    if browser.browser_type.name != "chromium":
        return  # One of each kind shows that Swagger UI works there.

    dataset = client.training.datasets()["datasets"][0]["id"]
    run(only("post", "/v1/training/jobs"), body={"dataset": dataset})
    started = client.training.jobs()["jobs"][0]["id"]
    run(only("post", "/v1/training/jobs/{id}/cancel"), id=started)
    run(only("delete", "/v1/training/jobs/{id}"), id=started)
    job = client.training.start("depression-text/tfidf", dataset, max_trials=0)
    run(lambda _, path: path.startswith("/v1/") and "{" not in path)
    job = client.training.wait(job["id"])
    run(lambda _, path: path.startswith("/v1/training/jobs/"), id=job["id"])
    run(lambda _, path: path.startswith("/v1/training/datasets/"), id=dataset)
    before = client.models.get(TEXT_MODEL)["live"]
    run(lambda _, path: path.endswith("/promote"), body={"version": job["model_version"]})
    run(lambda _, path: path.startswith("/v1/keys/"), key_id=client.keys.create("spare")["id"])
    run(lambda *_: True, version=before)
    assert client.models.get(TEXT_MODEL)["live"] == before
