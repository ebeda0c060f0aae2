import json
import os
import re
import statistics

import psutil
import pytest

from tests.support.processes import wait_for
from tests.support.toy_recipe import logged
from tests.support.training import finish, start, trials, upload
from tests.trainer.api.conftest import ANA, BEN

JOBS = "/v1/training/jobs"


def read_events(lines):
    for line in lines:
        if line.startswith("event: "):
            yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))


def test_the_best_complete_trial_is_published_but_not_made_live(client, job):
    history = trials(client, job["id"])
    assert [trial["number"] for trial in history] == list(range(1, 31))
    assert history[0]["params"] == {"ridge": 10, "gain": 1, "fault": "none"}
    best = min((each for each in history if each["state"] == "complete"), key=lambda t: t["loss"])
    assert (job["trials_done"], job["best_params"]) == (30, best["params"])
    assert job["best_loss"] == statistics.fmean(best["losses"]) < history[0]["loss"]

    model = client.get("/v1/models/toy/line").json()
    [version] = [each for each in model["versions"] if each["version"] == job["model_version"]]
    assert version["parameters"] == best["params"]
    assert version["metrics"] == job["metrics"]
    assert not job["promoted"]
    assert "not asked" in job["message"]


def test_hopeless_trials_stop_early_but_never_in_the_first_phase(client, job):
    pruned = [trial for trial in trials(client, job["id"]) if trial["state"] == "pruned"]
    assert pruned
    assert all(trial["phase"] > 1 and len(trial["losses"]) < 3 for trial in pruned)


def test_training_runs_at_a_lower_priority(job, folder):
    assert {entry["nice"] for entry in logged(folder / "log", "start")} == {min(os.nice(0) + 1, 19)}


def test_the_report_is_self_contained(client, job):
    reply = client.get(f"{JOBS}/{job['id']}/report", headers=ANA)
    assert "Convergence" in reply.text
    assert "Baseline (the mean)" in reply.text
    assert set(re.findall(r'(?:src|href)="(\w+):', reply.text)) == {"data"}
    assert "sandbox" in reply.headers["content-security-policy"]


def test_events_follow_a_job_to_its_end(client, dataset, hold):
    job = start(client, dataset, max_trials=4)
    events = []
    with client.stream("GET", f"{JOBS}/{job}/events") as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        for name, data in read_events(reply.iter_lines()):
            events.append((name, data))
            if data.get("state") == "running":
                hold.unlink(missing_ok=True)
    assert sorted(data["number"] for name, data in events if name == "trial") == [1, 2, 3, 4]
    assert (events[0][0], events[0][1]["trials_done"]) == ("progress", 0)
    assert (events[-1][0], events[-1][1]["state"]) == ("done", "succeeded")


def test_cancelling_stops_the_trial_and_frees_the_data(client, folder, hold):
    dataset = upload(client, folder / "line.csv", BEN)
    held_before = len(logged(folder / "log", "held"))
    running, queued = (start(client, dataset, BEN) for _ in range(2))
    [held] = wait_for(lambda: logged(folder / "log", "held")[held_before:])

    third = client.post(JOBS, json={"recipe": "toy/line", "dataset": dataset}, headers=BEN)
    assert (third.status_code, third.json()["code"]) == (429, "too_many_jobs")
    assert client.delete(f"/v1/training/datasets/{dataset}").json()["code"] == "dataset_in_use"
    assert client.delete(f"{JOBS}/{running}").json()["code"] == "job_is_open"
    assert [each["id"] for each in client.get(f"{JOBS}?state=queued").json()["jobs"]] == [queued]

    for job in (queued, running):
        assert client.post(f"{JOBS}/{job}/cancel", headers=BEN).json()["state"] == "cancelled"
    wait_for(lambda: not psutil.pid_exists(held["pid"]))
    assert finish(client, running, "cancelled")["model_version"] is None
    assert client.delete(f"{JOBS}/{running}", headers=BEN).status_code == 204
    assert client.get(f"{JOBS}/{running}").status_code == 404
    assert client.delete(f"/v1/training/datasets/{dataset}", headers=BEN).status_code == 204
    wait_for(lambda: not [p for p in folder.rglob("*") if p.name in (dataset, running, queued)])


def test_a_job_reports_its_rows_from_the_start(client, tmp_path):
    (tmp_path / "gaps.csv").write_text("x,y\n" + "1,3\n" * 5 + "-1,-3\n" * 4 + "2,\n")
    body = {"recipe": "toy/line", "dataset": upload(client, tmp_path / "gaps.csv"), "max_trials": 0}
    job = client.post(JOBS, json=body).json()
    rows = {
        "warnings": [],
        "read": 10,
        "dropped": {"an empty cell": 1},
        "labels": {"rising": 5, "falling": 4},
    }
    assert job["rows"] == finish(client, job["id"])["rows"] == rows
    assert "dropped 1 (an empty cell: 1)" in client.get(f"{JOBS}/{job['id']}/report").text


def test_deleted_data_leaves_the_database_and_its_log(client, folder, tmp_path):
    def traces():
        files = [path for path in (folder / "home").rglob("*") if path.is_file()]
        return [path.name for path in files if b"zanzibar" in path.read_bytes()]

    (tmp_path / "zanzibar.csv").write_text("x,y,ward\n1,2,zanzibar\n")
    dataset = upload(client, tmp_path / "zanzibar.csv")
    assert any(name.startswith("trainer.db") for name in traces())
    client.delete(f"/v1/training/datasets/{dataset}").raise_for_status()
    assert traces() == []

    dataset = upload(client, folder / "line.csv")
    job = start(client, dataset, options={"flaw": "export"}, credits=["zanzibar"], max_trials=2)
    finish(client, job, "failed")
    assert traces()
    client.delete(f"{JOBS}/{job}").raise_for_status()
    assert traces() == []


def test_the_time_limit_ends_a_search_in_mid_trial(client, dataset, hold):
    job = finish(client, start(client, dataset, max_seconds=0.5))
    assert job["trials_done"] == 0
    assert job["best_params"] == {"ridge": 10, "gain": 1, "fault": "none"}


def test_a_key_sees_only_its_own_data_and_jobs(client, dataset, job):
    paths = [f"{JOBS}/{job['id']}{end}" for end in ("", "/trials", "/events", "/report")]
    for path in [*paths, f"/v1/training/datasets/{dataset}"]:
        assert client.get(path, headers=BEN).status_code == 404
        assert client.get(path, headers=ANA).status_code == client.get(path).status_code == 200
    assert client.post(f"{paths[0]}/cancel", headers=BEN).status_code == 404
    assert client.delete(paths[0], headers=BEN).status_code == 404
    assert client.delete(f"/v1/training/datasets/{dataset}", headers=BEN).status_code == 404
    assert job["id"] not in client.get(JOBS, headers=BEN).text
    assert dataset not in client.get("/v1/training/datasets", headers=BEN).text
    borrowed = client.post(JOBS, json={"recipe": "toy/line", "dataset": dataset}, headers=BEN)
    assert borrowed.json()["code"] == "unknown_dataset"


@pytest.mark.parametrize(
    ("fields", "status", "pointer"),
    [
        ({"recipe": "toy/unknown"}, 422, "/recipe"),
        ({"dataset": "../line.csv"}, 422, "/dataset"),
        ({"dataset": "0123456789abcdef"}, 404, "/dataset"),
        ({"optimizer": "annealing"}, 422, "/optimizer"),
        ({"max_trials": -1}, 422, "/max_trials"),
        ({"max_trials": 10**9}, 422, "/max_trials"),
        ({"max_trials": True}, 422, "/max_trials"),
        ({"trial_seconds": 7201}, 422, "/trial_seconds"),
        ({"seed": 2**64}, 422, "/seed"),
        ({"starter": "somewhere"}, 422, "/starter"),
        ({"options": {"colour": 1}}, 422, "/options/colour"),
        ({"options": {"flaw": "private"}}, 422, "/options/flaw"),
        ({"options": {"backbone": "private/model"}}, 422, "/options/backbone"),
        ({"options": {"checkpoint": "private.bin"}}, 422, "/options/checkpoint"),
        ({"promote": True}, 403, "/promote"),
    ],
)
def test_a_bad_request_names_its_field(client, dataset, fields, status, pointer):
    body = {"recipe": "toy/line", "dataset": dataset} | fields
    reply = client.post(JOBS, json=body, headers=ANA)
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (status, pointer)
    assert "private" not in reply.text


def test_bad_data_is_refused_before_a_job_exists(client, tmp_path):
    (tmp_path / "bad.csv").write_text("x,y\n1,2\n3,private\n")
    body = {
        "recipe": "toy/line",
        "dataset": upload(client, tmp_path / "bad.csv"),
        "options": {"backbone": "toy/other"},
    }
    before = client.get(JOBS).json()
    reply = client.post(JOBS, json=body)
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, "/dataset")
    assert re.search(r"[Rr]ow 3\b.*\by\b", reply.json()["detail"])
    assert "private" not in reply.text
    assert client.get(JOBS).json() == before


def test_the_catalogue_describes_every_recipe_without_training_libraries(client, trainer, job):
    recipes = {each["name"]: each for each in client.get("/v1/training/recipes").json()["recipes"]}
    assert {"text", "label"} <= recipes["depression-text/tfidf"]["columns"].keys()
    toy = recipes["toy/line"]
    assert toy["parameters"]["ridge"] == {"type": "float", "low": 1e-3, "high": 1e3, "log": True}
    assert toy["options"]["properties"]["faults"]["default"] is False
    assert client.get("/openapi.json").is_success
    libraries = " ".join(each.path for each in psutil.Process(trainer.pid).memory_maps())
    assert "/numpy/" in libraries
    assert not re.search("/(torch|sklearn)/", libraries)
