"""Each deployable's extra, installed alone, runs its Compose command in its Compose environment."""

import contextlib
import os
import re
import shutil

import httpx
import pytest
import redis

from benchmarks.harness.samples import EXAMPLES, samples
from core.catalog import DEPLOYABLES
from tests.infra.containers import Containers, build_wheel, install
from tests.support import training
from tests.support.processes import wait_for, wait_until_answering

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    wheel = build_wheel(folder)
    yield {extra: install(wheel, extra, folder / extra) for extra in DEPLOYABLES}
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def containers(compose, images, prepared_store, tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    containers = Containers(compose, images, tmp_path_factory.mktemp("compose"))
    # Exporting BART again takes minutes, so `prepare` is left only the smaller models to make.
    skip = shutil.ignore_patterns("battery", "phq9", "forest-en")
    store = containers.volume("store")
    shutil.copytree(prepared_store, store, ignore=skip, copy_function=os.link, dirs_exist_ok=True)
    containers.run("secrets")
    containers.run("prepare")
    with contextlib.ExitStack() as started:
        processes = {
            name: started.enter_context(containers.start(name))
            for name in ("redis", "worker", *DEPLOYABLES)
        }
        for name in DEPLOYABLES:
            wait_until_answering(
                processes[name], f"http://127.0.0.1:{containers.ports[name]}/readyz"
            )
        yield containers


@pytest.fixture(scope="module")
def client(containers):
    assert "qk_" not in containers.log("gateway").read_text()
    containers.run("gateway", ["quartet", "keys", "create", "admin", "--scope", "admin"])
    [key] = re.findall(r"qk_\S+", containers.log("gateway").read_text())
    url = f"http://127.0.0.1:{containers.ports['gateway']}"
    with httpx.Client(base_url=url, headers={"X-API-Key": key}, timeout=300) as client:
        yield client


@pytest.mark.parametrize("library", ["torch", "transformers", "sklearn"])
def test_only_the_trainer_holds_training_libraries(images, library):
    holders = [name for name, image in images.items() if list(image.glob(f"lib/*/*/{library}"))]
    assert holders == ([] if library == "torch" else ["trainer"])  # Its torch is borrowed.


def test_every_route_answers(client):
    every = samples(client.get("/openapi.json").json())
    assert len({sample.call.path.split("/")[2] for sample in every}) == 4
    for sample in every:
        if not (sample.is_large or sample.generates):
            response = sample.call.send(client)
            assert response.is_success and '"error"' not in response.text, sample.call.path
    text = (EXAMPLES / "article.txt").read_text()
    body = {"text": text, "method": "abstractive", "max_words": 20}
    assert wait_for(
        lambda: client.post("/v1/summarizer/summarize", json=body).json().get("summary")
    )
    assert client.get("/").is_success and client.get("/docs/assets/swagger-ui.css").is_success


def test_the_worker_runs_a_search(client, containers, compose):
    containers.run("worker", compose["worker"]["healthcheck"]["test"][1:])
    dataset = training.upload(client, EXAMPLES / "labelled_posts.csv")
    job = training.start(client, dataset, recipe="depression-text/tfidf", max_trials=2)
    assert training.finish(client, job)["model_version"]


def test_redis_and_the_services_refuse_strangers(containers):
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", containers.ports["redis"]).ping()
    response = httpx.post(f"http://127.0.0.1:{containers.ports['phq9']}/v1/phq9/score")
    assert response.status_code == 401


def test_prometheus_gets_a_key_for_metrics_alone(client, containers):
    containers.run("metrics-key")
    headers = {"X-API-Key": (containers.volume("metrics-key") / "key").read_text().strip()}
    assert "quartet_model_info" in client.get("/metrics", headers=headers).text
    assert client.post("/v1/phq9/score", headers=headers).status_code == 403
