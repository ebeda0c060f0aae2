"""Trained models on their way to a real service."""

import json
import os
import shutil
import subprocess
import threading

import httpx
import pytest

from core.manifest import Manifest
from core.storage import Storage
from core.store import ModelStore
from tests.support import AUTH
from tests.support.posts import write_posts
from tests.support.processes import (
    QUARTET,
    serving,
    wait_for,
)
from tests.support.s3 import BUCKET, s3_server
from tests.support.stack import prepare_starters, publish
from trainer.publishing import versions

pytestmark = pytest.mark.hub

MODEL = "depression-text/classifier"
POST = {"texts": ["We painted the fence at the weekend and then had lunch in the garden."]}

# What a serving machine lacks: the trainer's libraries, and any network but loopback.
SERVING_MACHINE = """
import sys
for name in "torch transformers sklearn onnx huggingface_hub celery sqlalchemy s3fs".split():
    sys.modules[name] = None

def refuse_the_network(event, arguments):
    if event == "socket.connect" and arguments[1][0] != "127.0.0.1":
        raise OSError("no network")

sys.addaudithook(refuse_the_network)
"""


def quartet(env, *arguments):
    command = [*QUARTET, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, check=True, stdout=subprocess.PIPE).stdout


def classify(service):
    return httpx.post(
        f"{service.url}/v1/depression-text/classify", json=POST, headers=AUTH, timeout=120
    )


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The settings of a store on an S3-compatible server."""
    for access in s3_server():
        yield access | {
            "QUARTET_HOME": str(tmp_path_factory.mktemp("s3-home")),
            "QUARTET_STORE_URL": f"s3://{BUCKET}/store",
            "QUARTET_TRIAL_PROCESSES": "1",
        }


@pytest.fixture(scope="module")
def trained(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crisis")  # The service needs that model too.
    local = ModelStore(Storage(str(folder / "store"), folder / "cache"))
    prepare_starters(local, "depression-text", only=["crisis"])
    quartet({"QUARTET_HOME": str(folder)}, "models", "export", "-o", folder / "crisis.zip")
    quartet(s3, "models", "import", folder / "crisis.zip", "--promote")

    posts = write_posts(tmp_path_factory.mktemp("data") / "posts.csv")
    flags = ["--option", "classifier=logistic", "--max-trials", 3, "--promote", "--json"]
    job = json.loads(quartet(s3, "train", "depression-text/tfidf", "--data", posts, *flags))
    assert job["promoted"], job["message"]
    return job["model_version"]


@pytest.fixture(scope="module")
def offline(s3, trained, tmp_path_factory):
    """A service on a machine that got its model by export and import, and that machine's store."""
    folder = tmp_path_factory.mktemp("offline")
    quartet(s3, "models", "export", "-o", folder / "models.zip")
    (folder / "sitecustomize.py").write_text(SERVING_MACHINE)
    env = {"QUARTET_HOME": str(folder / "home"), "PYTHONPATH": str(folder)}
    quartet(env, "models", "import", folder / "models.zip", "--promote")
    with serving("depression-text", env, until="/readyz") as service:
        yield service, ModelStore(Storage(str(folder / "home/store"), folder / "cache"))


@pytest.fixture(scope="module")
def reply_through_s3(s3, trained, tmp_path_factory):
    env = s3 | {"QUARTET_HOME": str(tmp_path_factory.mktemp("service"))}
    with serving("depression-text", env, until="/readyz") as service:
        return classify(service).json()


def test_a_model_is_published_and_served_through_s3(s3, trained, reply_through_s3):
    assert reply_through_s3["model_version"] == trained
    listing = httpx.get(f"{s3['AWS_ENDPOINT_URL']}/quartet", timeout=120).text
    assert f"store/models/{MODEL}/versions/{trained}/manifest.json" in listing
    assert "store/jobs/" not in listing


def test_an_exported_model_serves_with_no_torch_and_no_network(offline, reply_through_s3):
    assert classify(offline[0]).json() == reply_through_s3


def copy_of(store, version, folder, **changes):
    shutil.copytree(store.fetch(MODEL, version)[0], folder)
    manifest = Manifest.read(folder).model_copy(update=changes)
    return publish(store, folder, manifest, promote=False)


@pytest.fixture
def replies(offline):
    """The status and version of each request that two threads keep sending."""
    seen, stop = [], threading.Event()

    def ask():
        with httpx.Client(base_url=offline[0].url, headers=AUTH, timeout=120) as client:
            while not stop.wait(0.02):
                try:
                    reply = client.post("/v1/depression-text/classify", json=POST)
                    seen.append((reply.status_code, reply.json().get("model_version")))
                except httpx.HTTPError as error:
                    seen.append((repr(error), None))

    threads = [threading.Thread(target=ask) for _ in range(2)]
    for thread in threads:
        thread.start()
    wait_for(lambda: seen)
    yield seen
    stop.set()
    for thread in threads:
        thread.join()


def test_twenty_promotions_and_rollbacks_under_load_fail_no_request(
    offline, trained, replies, tmp_path
):
    _, store = offline
    other = copy_of(store, trained, tmp_path / "other", seed=1)
    for _ in range(10):
        store.promote(MODEL, other)
        wait_for(lambda: replies[-1][1] == other)
        versions.rollback(store, MODEL)
        wait_for(lambda: replies[-1][1] == trained)
    assert set(replies) == {(200, trained), (200, other)}


def test_broken_versions_are_never_served_and_a_later_good_one_is(
    offline, trained, replies, tmp_path
):
    service, store = offline
    half, corrupt, good = (copy_of(store, trained, tmp_path / str(n), seed=n) for n in (2, 3, 4))
    (store.fetch(MODEL, half)[0] / "manifest.json").unlink()
    next(store.fetch(MODEL, corrupt)[0].glob("*.onnx")).write_bytes(b"damaged")

    def problem():
        return httpx.get(f"{service.url}/readyz").json()["models"][MODEL]["problem"] or ""

    for broken, symptom in ((half, "no such version"), (corrupt, "damaged")):
        # `promote` refuses these, so the pointer is written as a faulty copy would leave it.
        store.storage.write(f"models/{MODEL}/live.json", json.dumps({"version": broken}).encode())
        wait_for(lambda symptom=symptom: symptom in problem())
    versions.promote(store, MODEL, good, force=True)
    wait_for(lambda: replies[-1][1] == good)
    assert set(replies) == {(200, trained), (200, good)}
