import contextlib
import json
import random
import resource
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from benchmarks.harness import Call
from benchmarks.harness.samples import samples
from tests.faults.traffic import head, scored_form, send_all
from tests.support import AUTH
from tests.support.processes import serving, wait_for

pytestmark = pytest.mark.hub


def test_replicas_and_the_gateway_stop_without_failing_a_request(prepared_store, tmp_path):
    env = {
        "QUARTET_HOME": str(tmp_path),
        "QUARTET_STORE_URL": str(prepared_store),
        "QUARTET_INTERNAL_SECRET": "secret",
        "QUARTET_LOG_LEVEL": "WARNING",
    }
    with contextlib.ExitStack() as started:
        replicas = [started.enter_context(serving("phq9", env)) for _ in range(3)]
        env["QUARTET_UPSTREAMS"] = json.dumps({"phq9": [one.url for one in replicas]})
        gateway = started.enter_context(serving("gateway", env))

        def kill_the_second():
            replicas[0].wait(60)  # One fault at a time: a request is repeated only once.
            replicas[1].kill()

        stops = {500: replicas[0].terminate, 1500: kill_the_second}

        def stop_replicas(statuses):
            if stop := stops.get(statuses.total()):
                stop()

        chance = random.Random(2)
        forms = (scored_form(chance) for _ in range(3000))
        assert send_all(gateway.url, forms, 32, stop_replicas) == {200: 3000}
        assert replicas[1].wait() == -signal.SIGKILL

        def body_that_outlasts_sigterm():
            yield b'{"answers": '
            httpx.get(f"{gateway.url}/healthz")  # By now the gateway has seen the first part.
            gateway.terminate()
            wait_for(lambda: not is_listening(gateway.url))
            yield b"[1, 1, 1, 1, 1, 1, 1, 1, 1]}"

        url = f"{gateway.url}/v1/phq9/score"
        drained = httpx.post(url, content=body_that_outlasts_sigterm(), headers=AUTH, timeout=60)
        assert drained.json()["total"] == 9
        gateway.wait(60)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


def first_call(stack, path):
    return next(one.call for one in samples(stack.document) if one.call.path == path)


def test_the_only_replica_dies_and_comes_back(stack):
    call = first_call(stack, "/v1/battery/predict")
    before = call.send(stack.client).json()
    stack.find("battery").kill()
    refused = call.send(stack.client)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert "/v1/battery/predict" in stack.client.get("/openapi.json").json()["paths"]
    wait_for(lambda: call.send(stack.client).json() == before)


def test_a_frozen_summarizer_holds_up_nothing_else(stack):
    call = Call.json("/v1/summarizer/summarize", {"text": "It waits."})
    summarizer = stack.find("summarizer")
    with contextlib.ExitStack() as held:
        summarizer.suspend()
        held.callback(summarizer.resume)
        for _ in range(100):
            caller = socket.create_connection(("127.0.0.1", stack.client.base_url.port))
            held.enter_context(caller).sendall(head(call, len(call.body)) + call.body)
        chance = random.Random(3)
        assert send_all(stack.url, (scored_form(chance) for _ in range(500)), 8) == {200: 500}
        assert stack.client.get("/readyz/battery").status_code == 200
        # The gateway reuses a readiness report for a quarter of a second.
        wait_for(lambda: stack.client.get("/readyz/summarizer").status_code == 503)


PUBLISH_AGAIN = """
import sys
from pathlib import Path
from core.store import ModelStore
store = ModelStore.from_settings()
store.promote("battery/life", store.publish(Path(sys.argv[1])).version)
"""


def test_a_publish_that_runs_out_of_space_leaves_the_live_model_whole(stack):
    call = first_call(stack, "/v1/battery/predict")
    before = call.send(stack.client).json()
    home = stack.folder / "home"
    live = home / "store" / "models" / "battery" / "life" / "versions" / before["model_version"]
    room = max(path.stat().st_size for path in live.iterdir()) // 2
    failed = subprocess.run(
        [sys.executable, "-c", PUBLISH_AGAIN, live],
        env={"QUARTET_HOME": str(home)},
        # A write fails midway, as on a full disk, and no privilege is needed to arrange it.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
    )
    assert b"File too large" in failed.stderr
    versions = stack.client.get("/v1/models/battery/life").json()["versions"]
    assert [one["version"] for one in versions] == [before["model_version"]]
    stack.find("battery").kill()  # Its next start reads everything from the store again.
    wait_for(lambda: call.send(stack.client).json() == before)
