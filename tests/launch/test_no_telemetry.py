import re
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.launch.calls import predict_life
from tests.support.processes import QUARTET
from tests.support.stack import running_stack

WANTED = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}


def test_serving_opens_no_outside_connection_and_leaves_no_file_in_the_users_home(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    (user := tmp_path / "user").mkdir()
    env = WANTED | {"HOME": str(user), "XDG_CACHE_HOME": str(user / ".cache")}
    calls = tmp_path / "calls"
    traced = ["strace", "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-s", "0"]
    quartet = [*traced, "-o", calls, *QUARTET]
    with running_stack(tmp_path / "home", "battery", env, quartet=quartet) as stack:
        assert predict_life(stack.client)["status"] == "ok"
        psutil.Process(stack.pid).children()[0].terminate()  # strace ignores the signal itself.
        stack.wait(60)
    addresses = re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls.read_text())
    assert set(addresses) == {"127.0.0.1"}
    assert [path for path in user.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("package", ["quartet.cli", "services", "trainer"])
def test_every_way_in_turns_telemetry_off_before_the_libraries_load(package, monkeypatch):
    for name, value in WANTED.items():
        monkeypatch.setenv(name, value)
    script = f"""
import os, sys, {package}
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY
assert HF_HUB_DISABLE_TELEMETRY
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True)
