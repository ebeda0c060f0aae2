from playwright.sync_api import expect

from tests.journeys.browsing import (
    answer_dialogs,
    assert_usable,
    drop,
    field,
    follow,
    press,
    visit,
)
from tests.journeys.stack import EXAMPLES, TEXT_MODEL


def test_a_job_outlives_a_restart_and_its_verdict_stays_true(page, client, relay):
    before = client.models.get(TEXT_MODEL)["live"]
    jobs, uploads = len(client.training.jobs()["jobs"]), len(client.training.datasets()["datasets"])
    asked = answer_dialogs(page)
    visit(page, "Training")
    posts = (EXAMPLES / "labelled_posts.csv").read_bytes().replace(b"text,label", b"said,mood", 1)
    expect(field(page, "Recipe")).to_have_value("depression-text/tfidf")
    drop(page, {"made-up-moods.csv": posts})
    field(page, "Text column").select_option("said")
    field(page, "Label column").select_option("mood")
    field(page, "Trials").fill("2")
    assert_usable(page)
    page.get_by_role("button", name="Start the search").dblclick()
    job = page.get_by_role("region", name="Job", exact=True)
    expect(job).to_contain_text("made-up-moods.csv")
    started, *earlier = client.training.jobs()["jobs"]
    assert started["optimizer"] == earlier[-1]["optimizer"]  # The recipe's own.
    assert (len(earlier), len(client.training.datasets()["datasets"])) == (jobs, uploads + 1)

    relay.go_down()
    expect(job.get_by_role("alert")).to_contain_text("did not answer")
    relay.is_down = False
    expect(job.get_by_role("table", name="Comparison")).to_be_visible()
    expect(job.get_by_role("alert")).to_have_count(0)
    expect(job.locator("circle").first).to_be_visible()
    page.reload()
    expect(job).to_contain_text("made-up sentences")
    version = client.training.job(started["id"])["model_version"]
    expect(page.get_by_role("table", name="jobs").get_by_role("row").nth(1)).to_contain_text(
        version
    )
    press(job, f"Promote {version}")
    expect(job).to_contain_text(f"Version {version} is live")
    assert_usable(page)
    press(job, f"Report of {version}")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text(TEXT_MODEL)
    press(page, "Close")

    follow(page, "Versions")
    card = page.get_by_role("region", name=TEXT_MODEL, exact=True)
    press(card, f"Model card of {version}")
    expect(page.get_by_role("dialog").get_by_role("table").first).to_contain_text("Metric")
    assert_usable(page)
    page.keyboard.press("Escape")
    press(card, f"Roll back to {before}")
    expect(card.get_by_role("row").filter(has_text=before).locator(".badge")).to_have_text("Live")
    assert before in asked[-1]
    battery = page.get_by_role("region", name="battery/life", exact=True)
    expect(battery.get_by_role("button", name="Roll back")).to_have_count(0)
    assert_usable(page)
    page.evaluate("history.back()")
    expect(job).not_to_contain_text(f"Version {version} is live")

    follow(page, "Data")
    page.get_by_role("link", name="Train on it").first.click()
    expect(field(page, "Data")).to_have_value(started["dataset"])
    expect(page.locator(".drop")).to_be_hidden()
    follow(page, "Data")
    press(page, f"Delete {started['dataset']}")
    expect(page.get_by_role("table", name="datasets").locator("tbody tr")).to_have_count(uploads)


def test_a_verdict_about_a_version_that_is_no_longer_live_is_withdrawn(page, client):
    *_, first = client.training.jobs()["jobs"]  # It was compared with no version at all.
    second = client.training.start(first["recipe"], first["dataset"], max_trials=0)
    second = client.training.wait(second["id"])
    client.models.promote(TEXT_MODEL, second["model_version"], force=True)
    asked = answer_dialogs(page, accept=False)
    visit(page, "Training", "Jobs")
    page.locator(f"a[href$='{first['id']}']").click()
    job = page.get_by_role("region", name="Job", exact=True)
    expect(job).to_contain_text("not compared with the one that is live now")
    with page.expect_event("dialog"):
        press(job, f"Promote {first['model_version']}")
    assert "not compared" in asked[0]
    assert client.models.rollback(TEXT_MODEL)["live"] == first["model_version"]
    expect(job).to_contain_text(f"Version {first['model_version']} is live")
