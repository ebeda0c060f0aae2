"""Two gateways, a trainer and two workers on PostgreSQL, Redis and S3, each killed in turn.

PostgreSQL and S3 (SeaweedFS) are processes of this machine, which must run the engine itself.
"""

import contextlib
import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import boto3
import httpx
import pytest

from benchmarks.harness.options import CHECKOUT
from tests.infra.compose import docker, project
from tests.launch.calls import predict_life
from tests.support import training
from tests.support.postgres import postgres_server
from tests.support.processes import free_port, running, wait_for
from tests.support.toy_recipe import logged, write_line_data

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1800)]

TRIALS = 6
MADE_UP = "made-up-for-tests"


class S3:
    def __init__(self, folder, host):
        if not shutil.which("weed"):
            pytest.skip("needs SeaweedFS, such as conda-forge's")
        identity = {"name": "quartet", "actions": ["Admin"]}
        identity["credentials"] = [{"accessKey": MADE_UP, "secretKey": MADE_UP}]
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.url = f"http://{host}:{ports['s3.port']}"
        self._command = [
            *(
                "weed",
                "server",
                "-ip=127.0.0.1",
                "-master.telemetry=false",
                "-volume.max=32",
                "-s3",
            ),
            *(f"-dir={folder}", f"-s3.config={folder}/s3.json", f"-s3.ip.bind={host}"),
            *(f"-{name}={port}" for name, port in (ports | {"s3.port.iceberg": 0}).items()),
        ]
        self._running = contextlib.ExitStack()

    def start(self):
        self._process = self._running.enter_context(
            running(self._command, stderr=subprocess.DEVNULL)
        )
        wait_for(lambda: httpx.get(self.url), what="S3")

    def kill(self):
        self._process.kill()
        self._running.close()

    def client(self):
        keys = {"aws_access_key_id": MADE_UP, "aws_secret_access_key": MADE_UP}
        return boto3.client("s3", "us-east-1", endpoint_url=self.url, **keys)


class Container:
    def __init__(self, compose, service, number=0):
        self._id = compose.containers(service)[number]["Id"]

    def kill(self):
        docker("kill", self._id)

    def start(self):
        docker("start", self._id)


def toy_recipe(folder):
    """Overrides that add a recipe whose trials wait for as long as the file `hold` exists."""
    folder.chmod(0o777)
    shutil.copy(CHECKOUT / "tests" / "support" / "toy_recipe.py", folder)
    environment = {"PYTHONPATH": "/toy", "QUARTET_RECIPE_MODULES": "toy_recipe"}
    environment |= {"TOY_LOG": "/toy/log", "TOY_HOLD": "/toy/hold", "TOY_HOLD_AFTER": "2"}
    one = {"volumes": [f"{folder}:/toy"], "environment": environment}
    return {"trainer": one, "worker": one}


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    host = docker("network", "inspect", "bridge", "-f", "{{(index .IPAM.Config 0).Gateway}}")
    toy, port = tmp_path_factory.mktemp("toy"), free_port()
    with contextlib.ExitStack() as held:
        postgres = held.enter_context(postgres_server(host))
        s3 = S3(tmp_path_factory.mktemp("s3"), host)
        s3.start()
        held.callback(s3.kill)
        s3.client().create_bucket(Bucket="quartet")
        settings = {
            "QUARTET_DATABASE_URL": f"{postgres.url}?sslmode=require",
            "QUARTET_STORE_URL": "s3://quartet/store",
            "AWS_ENDPOINT_URL": s3.url,
            "AWS_ACCESS_KEY_ID": MADE_UP,
            "AWS_SECRET_ACCESS_KEY": MADE_UP,
            "AWS_EC2_METADATA_DISABLED": "true",
            "QUARTET_GATEWAYS": 2,
            "QUARTET_PORTS": f"{port}-{port + 9}",
            "QUARTET_WORKERS": 2,
            "QUARTET_SERVICES": "battery",
            "QUARTET_TRIAL_PROCESSES": 1,
            "QUARTET_TRAINING_NICE": 0,
        }
        folder = tmp_path_factory.mktemp("grown")
        compose = held.enter_context(project(folder, settings, toy_recipe(toy)))
        compose("up", "--detach", "--build", "prepare", "gateway", "battery", "trainer", "worker")
        key = compose.new_key()
        with compose.client(key) as client:
            dataset = training.upload(client, write_line_data(toy / "line.csv"))
        yield SimpleNamespace(
            compose=compose, key=key, dataset=dataset, toy=toy, postgres=postgres, s3=s3
        )


def test_nothing_is_kept_in_a_volume(grown):
    listing = ["sh", "-c", "find /data /store -name '*.db' -o -name live.json"]
    assert [grown.compose("exec", "-T", name, *listing) for name in ("gateway", "trainer")] == [
        ""
    ] * 2
    stored = grown.s3.client().list_objects_v2(Bucket="quartet")["Contents"]
    assert any(one["Key"].endswith("battery/life/live.json") for one in stored)


def test_the_gateways_share_keys_and_limits(grown):
    with grown.compose.client(grown.key, 0) as one, grown.compose.client(grown.key, 1) as other:
        assert one.base_url != other.base_url
        body = {"name": "few", "scopes": ["battery"], "rate_limit_per_minute": 4}
        made = one.post("/v1/keys", json=body).json()

        def status(client):
            return client.get("/v1/keys/me", headers={"X-API-Key": made["key"]}).status_code

        wait_for(lambda: status(other) == 200, 5)
        assert [status(client) for client in (one, other) * 2] == [200, 200, 200, 429]
        one.delete(f"/v1/keys/{made['id']}").raise_for_status()
        wait_for(lambda: status(other) == 401, 5)


@contextlib.contextmanager
def job_under_way(grown, client):
    """Two trials are done, and each worker is in the middle of another until the block ends."""
    (log := grown.toy / "log").unlink(missing_ok=True)
    (hold := grown.toy / "hold").touch()
    seed = int.from_bytes(os.urandom(2))  # Or it would publish the version of an earlier job.
    job = training.start(client, grown.dataset, optimizer="random", max_trials=TRIALS, seed=seed)
    try:
        wait_for(lambda: len(logged(log, "held")) == 2, what="both workers")
        yield job
    finally:
        hold.unlink()


def assert_finishes(client, job):
    assert training.finish(client, job)["model_version"]
    assert [trial["state"] for trial in training.trials(client, job)].count("failed") == 0
    assert len(training.trials(client, job)) == TRIALS


@pytest.mark.parametrize("number", [0, 1])
def test_the_other_gateway_and_the_other_worker_carry_on(grown, number):
    victims = [Container(grown.compose, service, number) for service in ("gateway", "worker")]
    with grown.compose.client(grown.key, 1 - number) as client:
        with job_under_way(grown, client) as job:
            for victim in victims:
                victim.kill()
                assert predict_life(client)["status"] == "ok"
        assert_finishes(client, job)
    for victim in victims:
        victim.start()


@pytest.mark.parametrize("name", ["trainer", "redis", "s3", "postgres"])
def test_a_job_outlasts_the_death_of(grown, name):
    victim = getattr(grown, name, None) or Container(grown.compose, name)
    with grown.compose.client(grown.key) as client:
        with job_under_way(grown, client) as job:
            victim.kill()
            if name == "postgres":  # A key that cannot be checked may have been revoked.
                wait_for(lambda: client.get("/v1/keys/me").status_code == 503, 15)
            else:
                assert predict_life(client)["status"] == "ok"
            victim.start()
        wait_for(lambda: client.get(f"/v1/training/jobs/{job}").is_success)
        assert_finishes(client, job)
        assert predict_life(client)["status"] == "ok"
