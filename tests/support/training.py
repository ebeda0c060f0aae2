"""Talking to the trainer as the gateway does."""

import contextlib
from pathlib import Path

import httpx

from tests.support.processes import serving, wait_for

SECRET = "secret-for-tests-only"
TOY = {
    "QUARTET_INTERNAL_SECRET": SECRET,
    "QUARTET_RECIPE_MODULES": "tests.support.toy_recipe",
    "PYTHONPATH": str(Path(__file__).parents[2]),
}


def key(name, *scopes):
    return {
        "X-Quartet-Secret": SECRET,
        "X-Quartet-Key-Id": name,
        "X-Quartet-Scopes": ",".join(scopes),
    }


ADMIN = key("root", "admin", "training")


@contextlib.contextmanager
def running_trainer(env, **options):
    """`quartet serve trainer`. Yields the process, with a `client` that is an admin."""
    with (
        serving("trainer", TOY | env, **options) as process,
        httpx.Client(base_url=process.url, headers=ADMIN, timeout=300) as process.client,
    ):
        yield process


def upload(client, path, headers=None):
    files = {"file": (path.name, path.read_bytes())}
    reply = client.post("/v1/training/datasets", files=files, headers=headers)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def start(client, dataset, headers=None, **fields):
    body = {"recipe": "toy/line", "dataset": dataset, **fields}
    reply = client.post("/v1/training/jobs", json=body, headers=headers)
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def finish(client, job, state="succeeded"):
    def ended():
        view = client.get(f"/v1/training/jobs/{job}").json()
        return view if view["state"] not in ("queued", "running") else None

    view = wait_for(ended, 400, "the job to end")
    assert view["state"] == state, view["message"]
    return view


def trials(client, job):
    return client.get(f"/v1/training/jobs/{job}/trials").json()["trials"]
