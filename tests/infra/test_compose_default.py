"""`docker compose up` as it ships. BACKBONES may name a folder of them, in place of the hub."""

import json
import os

import httpx
import pytest

from benchmarks.harness.samples import EXAMPLES
from core.catalog import SERVICES
from tests.infra.answers import assert_every_route_answers
from tests.infra.compose import PROJECT, docker, project
from tests.launch.calls import assert_all_four_answer
from tests.support import training
from tests.support.processes import free_port, wait_for

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    settings, overrides = {"QUARTET_PORT": free_port()}, {}
    if backbones := os.environ.get("BACKBONES"):
        settings["QUARTET_BACKBONE_DIR"] = "/backbones"
        overrides["prepare"] = {"volumes": [f"{backbones}:/backbones:ro"]}
    with project(tmp_path_factory.mktemp("default"), settings, overrides) as compose:
        compose("up", "--detach", "--build")
        assert docker("wait", compose.containers("prepare")[0]["Id"]) == "0"
        yield compose


@pytest.fixture(scope="module")
def key(compose):
    return compose.new_key()


def test_every_route_answers_and_no_log_holds_a_key(compose, key):
    with compose.client(key) as client:
        assert assert_every_route_answers(client, downloaded=True) == set(SERVICES)
        assert_all_four_answer(client)
    assert "qk_" not in compose("logs")


def test_every_container_passes_its_health_check(compose):
    def is_healthy(service):
        return compose.containers(service)[0]["State"]["Health"]["Status"] == "healthy"

    for service in (*SERVICES, "gateway", "trainer", "worker", "redis"):
        wait_for(lambda service=service: is_healthy(service), what=service)


def test_redis_and_the_services_refuse_strangers(compose):
    assert "NOAUTH" in compose("exec", "-T", "redis", "redis-cli", "ping")
    script = "import httpx; print(httpx.post('http://phq9:8000/v1/phq9/score').status_code)"
    assert compose("exec", "-T", "battery", "python", "-c", script) == "401"


def test_the_gateway_finds_a_new_replica(compose, key):
    compose("up", "--detach", "--no-deps", "--scale", "battery=2", "battery")
    with compose.client(key) as client:
        wait_for(lambda: client.get("/readyz/battery").json()["ready_replicas"] == 2)


def test_a_workers_model_and_the_keys_outlast_the_containers(compose, key):
    with compose.client(key) as client:
        dataset = training.upload(client, EXAMPLES / "labelled_posts.csv")
        job = training.start(client, dataset, recipe="depression-text/tfidf", max_trials=2)
        version = training.finish(client, job)["model_version"]
    compose("down")
    compose("up", "--detach")
    with compose.client(key) as client:
        assert client.get(f"/v1/training/jobs/{job}").json()["model_version"] == version
        body = {"texts": ["We had a lovely day at the beach."], "model_version": version}
        assert client.post("/v1/depression-text/classify", json=body).is_success


def test_prometheus_gets_a_key_for_metrics_alone(compose, key):
    compose("run", "--rm", "-T", "metrics-key")
    lesser = {"X-API-Key": compose("run", "--rm", "-T", "metrics-key", "cat", "/secrets/key")}
    with compose.client(key) as client:
        assert "quartet_model_info" in client.get("/metrics", headers=lesser).text
        refused = client.post("/v1/phq9/score", headers=lesser)
        assert refused.status_code == httpx.codes.FORBIDDEN


def test_a_change_of_source_replaces_one_layer_of_the_one_training_image(compose):
    def layers():
        template = "{{json .RootFS.Layers}}"
        return json.loads(docker("image", "inspect", "-f", template, f"{PROJECT}-trainer"))

    def images():
        return {compose.containers(name)[0]["Image"] for name in ("prepare", "trainer", "worker")}

    old_layers, [old_image] = layers(), images()
    with (compose.folder / "core" / "names.py").open("a") as file:
        file.write("# A change.\n")
    compose("up", "--detach", "--build", "prepare", "trainer", "worker")
    new_layers, [new_image] = layers(), images()
    assert new_image != old_image
    assert new_layers[:-1] == old_layers[:-1] and new_layers != old_layers
