import contextlib
import json
import os
import re
import signal
import socket
import subprocess

import psutil
import pytest

from tests.launch.calls import ARTICLE, post, predict_life
from tests.support.processes import QUARTET, free_port, wait_for
from tests.support.stack import running_stack


@pytest.fixture
def start(tmp_path):
    """`quartet up` on a machine that has never reached the hub, and cannot now."""
    no_hub = {"HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    printed = tmp_path / "printed"

    @contextlib.contextmanager
    def started(services, **env):
        with (
            printed.open("wb") as output,
            running_stack(tmp_path / "home", services, no_hub | env, stdout=output) as stack,
        ):
            stack.printed = printed.read_text
            stack.prints = lambda pattern: wait_for(
                lambda: re.search(pattern, stack.printed(), re.MULTILINE), what=pattern
            )[0]
            yield stack

    return started


def assert_signal_leaves_no_process(stack, stop_signal):
    children = psutil.Process(stack.pid).children(recursive=True)
    assert len(children) >= 3
    stack.send_signal(stop_signal)
    stack.wait(60)

    def have_ended():
        with contextlib.suppress(psutil.NoSuchProcess):
            return all(not one.is_running() or one.status() == "zombie" for one in children)

    wait_for(have_ended, what="every child to end")


def test_the_first_start_prints_a_key_and_the_second_prepares_nothing(start):
    with start("battery", QUARTET_API_KEY="") as stack:
        key = stack.prints(r"qk_\S+")
        called = subprocess.run(stack.prints(r"^curl .*"), shell=True, capture_output=True)
        assert json.loads(called.stdout)["status"] == "ok"
        stack.prints("All models are prepared")
        assert f"{stack.url}/docs" in stack.printed()
        assert list(stack.client.get("/readyz").json()["services"]) == ["battery", "trainer"]
        assert_signal_leaves_no_process(stack, signal.SIGINT)
        assert stack.returncode == 0

    with start("battery", QUARTET_API_KEY="") as stack:
        stack.prints("All models are prepared")
        assert "Preparing" not in stack.printed()
        assert "qk_" not in stack.printed()
        stack.client.headers["Authorization"] = f"Bearer {key}"
        assert predict_life(stack.client)["status"] == "ok"
        assert_signal_leaves_no_process(stack, signal.SIGKILL)


def test_without_the_hub_all_but_bart_answers(start):
    with start("summarizer") as stack:
        stack.prints("bart-en is not prepared.*hub is unreachable")
        assert post(stack.client, "/v1/summarizer/summarize", text=ARTICLE)["summary"]
        body = {"text": ARTICLE, "method": "abstractive"}
        refusal = stack.client.post("/v1/summarizer/summarize", json=body)
        assert refusal.status_code == 503
        assert int(refusal.headers["Retry-After"]) > 0
        assert "hub is unreachable" in refusal.json()["detail"]


def test_a_second_start_on_the_same_home_is_refused_and_changes_no_key(start, tmp_path):
    with start("battery") as stack:
        other = {"QUARTET_PORT": str(free_port()), "QUARTET_API_KEY": "b" * 30}
        env = os.environ | other | {"QUARTET_HOME": str(tmp_path / "home")}
        done = subprocess.run([*QUARTET, "up"], env=env, capture_output=True, timeout=120)
        assert (done.returncode, b"already running" in done.stderr) == (1, True)
        [key] = stack.client.get("/v1/keys").json()["keys"]
        assert key["revoked_at"] is None


def test_a_taken_port_is_named_before_a_key_is_made(home, monkeypatch):
    monkeypatch.delenv("QUARTET_API_KEY")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("QUARTET_PORT", str(taken.getsockname()[1]))
        done = subprocess.run([*QUARTET, "up"], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (1, "")
    assert "QUARTET_PORT" in done.stderr
