"""What every page shares: signing in, keys, status, errors and examples."""

import re

import httpx
from playwright.sync_api import expect

from tests.journeys.browsing import (
    MARKUP,
    answer_dialogs,
    assert_usable,
    field,
    follow,
    press,
    sign_in,
    status,
    submit,
    visit,
)


def test_the_page_has_a_strict_policy_and_only_its_own_files_are_served(url):
    policy = httpx.get(url).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert httpx.get(f"{url}/console/%2e%2e/__init__.py").status_code in (400, 404)


def test_a_key_sees_only_its_pages_and_what_was_typed_outlives_it(page, client):
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("Quartet does not know this key.")
    key, spare = (client.keys.create("desk", scopes=["depression-text"]) for _ in range(2))
    sign_in(page, key["key"])
    expect(page.get_by_label("Pages").get_by_role("link")).to_have_text(["Posts", "Status"])
    expect(page.get_by_role("link", name="API reference")).to_have_attribute("target", "_blank")

    field(page, "Text").fill("What a fine morning for a walk.")
    asked = answer_dialogs(page, accept=False)
    press(page, "Try a made-up example")
    client.keys.revoke(key["id"])
    press(page, "Classify")
    expect(page.get_by_role("dialog")).to_contain_text("This key has been revoked.")
    sign_in(page, spare["key"])
    expect(page.get_by_role("group", name="Post")).to_have_text("What a fine morning for a walk.")
    assert len(asked) == 1

    press(page, "Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_link_shows_its_page_before_anything_else_can_be_pressed(page):
    visit(page, "PHQ-9")
    shown = """() => {
        document.querySelector("a[href='#battery']").click();
        return document.querySelector(".page:not([hidden]) h1").textContent;
    }"""
    assert page.evaluate(shown) == "Battery life"
    page.evaluate("history.back()")
    expect(page.get_by_role("heading", level=1)).to_have_text("PHQ-9")


def test_an_error_opens_its_section_and_stands_at_its_field(page):
    visit(page, "Summarizer")
    field(page, "Text").fill("The ferry runs until June. It leaves at nine.")
    section = page.get_by_text("Length and language")
    section.click()
    field(page, "Most words").fill("9999")
    section.click()
    submit(page, "Summarise", "Failed")
    expect(field(page, "Most words")).to_be_focused()
    error = page.locator(".field", has=field(page, "Most words")).get_by_role("alert")
    expect(error).to_have_text("It should be less than or equal to 5000")
    field(page, "Most words").fill("20")
    expect(error).to_have_count(0)
    expect(status(page)).to_have_text("The input has changed")


def test_a_key_is_made_once_revoked_and_found_in_the_audit_log(page, client, browser):
    result = visit(page, "Keys")
    name = f"{browser.browser_type.name} {MARKUP}"
    field(page, "Name").fill(name)
    page.get_by_label("Battery", exact=True).uncheck()
    page.get_by_role("button", name="Create the key").dblclick()
    expect(result.locator(".secret")).to_be_visible()
    row = page.get_by_role("row").filter(has_text=name)
    expect(row).to_contain_text("PHQ-9, Posts, Summarizer")
    [key] = [key for key in client.keys.list()["keys"] if key["name"] == name]
    assert_usable(page)

    answer_dialogs(page)
    press(row, f"Revoke {name}")
    expect(row).to_contain_text("Revoked")
    follow(page, "Audit log")
    page.get_by_role("searchbox").fill(key["id"])
    expect(page.get_by_role("table").locator("tbody tr")).to_have_text(
        [re.compile("revoke"), re.compile("create")]
    )


def test_status_shows_live_models_what_is_missing_and_a_server_that_is_gone(page, client, relay):
    visit(page, "Status")
    battery = page.get_by_role("region", name="Battery")
    expect(battery).to_contain_text(client.models.get("battery/life")["live"])
    missing = page.get_by_role("row").filter(has_text="summarizer/bart-en")
    expect(missing).to_contain_text("has no live version")
    assert_usable(page)
    relay.go_down()
    follow(page, "Status")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    relay.is_down = False
    follow(page, "Status")
    expect(page.get_by_role("alert")).to_have_count(0)
