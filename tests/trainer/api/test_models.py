import pytest

from tests.support.training import finish, start
from tests.trainer.api.conftest import ANA, BEN

MODEL = "/v1/models/toy/line"


def test_only_a_version_that_is_no_worse_goes_live_unless_an_admin_insists(client, dataset, job):
    client.post(f"{MODEL}/promote", json={"version": job["model_version"]}).raise_for_status()

    untuned = finish(client, start(client, dataset, max_trials=0, promote=True))
    assert not untuned["promoted"]
    assert "worse than" in untuned["message"]
    assert job["model_version"] in untuned["message"]
    assert untuned["assessment"]["live"]["metrics"] == job["metrics"]
    assert client.get(MODEL).json()["live"] == job["model_version"]

    def promote(job, **fields):
        return client.post(f"{MODEL}/promote", json={"version": job["model_version"], **fields})

    objections = {one["version"]: one["objection"] for one in client.get(MODEL).json()["versions"]}
    assert objections[untuned["model_version"]]["code"] == "failed_assessment"
    refused = promote(untuned)
    assert (refused.status_code, refused.json()["code"]) == (409, "failed_assessment")
    forced = promote(untuned, force=True).json()
    assert forced["live"] == untuned["model_version"]
    assert [warning["code"] for warning in forced["warnings"]] == ["failed_assessment"]
    assert promote(job).json()["code"] == "stale_assessment"

    tuned = finish(client, start(client, dataset, max_trials=30, optimizer="tuna", promote=True))
    assert tuned["promoted"]
    assert client.get(MODEL).json()["live"] == tuned["model_version"]
    assert client.get(MODEL).json()["rollback_to"] == untuned["model_version"]
    assert not any(one["objection"] for one in client.get(MODEL, headers=BEN).json()["versions"])
    assert client.post(f"{MODEL}/rollback").json()["live"] == untuned["model_version"]
    doomed = client.post(f"{MODEL}/prune", json={"keep": 0, "dry_run": True}).json()["deleted"]
    assert tuned["model_version"] in doomed
    assert not {job["model_version"], untuned["model_version"]} & set(doomed)


@pytest.mark.parametrize("action", ["promote", "rollback", "prune"])
def test_changing_what_is_live_needs_an_admin(client, job, action):
    body = {"version": job["model_version"]} if action == "promote" else None
    reply = client.post(f"{MODEL}/{action}", json=body, headers=ANA)
    assert (reply.status_code, reply.json()["code"]) == (403, "admin_required")
    assert client.post(f"/v1/models/toy/none/{action}", json=body).status_code == 404


def test_a_version_that_was_never_live_is_private_even_without_its_job(client, dataset):
    job = finish(client, start(client, dataset, ANA, max_trials=0, seed=77))
    client.delete(f"/v1/training/jobs/{job['id']}").raise_for_status()
    version = job["model_version"]
    card = f"{MODEL}/versions/{version}/card"
    for path in ("/v1/models", MODEL):
        assert version not in client.get(path, headers=BEN).text
        assert version in client.get(path, headers=ANA).text
        assert version in client.get(path).text
    assert [client.get(card, headers=key).status_code for key in (ANA, BEN)] == [200, 404]

    client.post(f"{MODEL}/promote", json={"version": version, "force": True}).raise_for_status()
    assert version in client.get(MODEL, headers=BEN).text
    assert client.get(card, headers=BEN).status_code == 403


def test_a_card_records_the_command_and_is_as_private_as_its_job(client, job):
    path = f"{MODEL}/versions/{job['model_version']}"
    card = client.get(f"{path}/card", headers=ANA).text
    assert (
        "quartet train toy/line --data line.csv --max-trials 30 --seed 0 --optimizer tuna" in card
    )
    assert "- Made-up points" in card
    for document in ("card", "report"):
        assert client.get(f"{path}/{document}", headers=BEN).status_code in (403, 404)
        assert client.get(f"{path}/{document}").status_code == 200
