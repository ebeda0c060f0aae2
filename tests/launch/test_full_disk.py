"""A small file system, mounted in a namespace of this test's own and really filled."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.launch.calls import predict_life
from tests.support.processes import QUARTET
from tests.support.stack import running_stack
from tests.support.toy_recipe import write_line_data
from tests.support.training import TOY, finish, start, upload

MOUNT = 'mount -t tmpfs -o size=96m none "$0" && exec "$@"'


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("needs to mount a file system")
    command = [*mounted, sys.executable, "-m", __name__, disk]
    env = os.environ | TOY | {"QUARTET_HOME": str(disk / "home"), "QUARTET_SERVICES": "battery"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr


@contextlib.contextmanager
def filled(disk, leaving=0):
    with (disk / "filler").open("wb", buffering=0) as filler:
        with contextlib.suppress(OSError):
            while True:
                filler.write(bytes(4096))
        filler.truncate(filler.tell() - leaving)
    yield
    (disk / "filler").unlink()


def quartet(*arguments):
    return subprocess.run([*QUARTET, *map(str, arguments)], capture_output=True, text=True)


def assert_command_names(file, *arguments):
    done = quartet(*arguments)
    output = done.stdout + done.stderr
    assert done.returncode == 1 and "Traceback" not in output, output
    assert "disk is full" in output and file in output, output


def assert_reply_names(file, reply):
    assert (reply.status_code, reply.json()["code"]) == (507, "disk_full"), reply.text
    assert file in reply.json()["detail"], reply.text


def while_stopped(disk, data):
    with filled(disk):
        assert_command_names("gateway.db", "keys", "create")
        assert_command_names("gateway.db", "up")
        assert_command_names("trainer.db", "train", "toy/line", "--data", data)
        assert_command_names("battery/life", "prepare")
    with filled(disk, leaving=1024**2):
        assert_command_names("battery/life", "prepare")


def while_running(disk, data):
    with running_stack(disk / "home") as stack:
        client = stack.client
        dataset = upload(client, data)
        job = finish(client, start(client, dataset, max_trials=0))
        promotion = {"version": job["model_version"]}
        with filled(disk):
            assert predict_life(client)["status"] == "ok"
            assert_reply_names("gateway.db", client.post("/v1/keys", json={"name": "new"}))
            files = {"file": ("line.csv", data.read_bytes())}
            assert_reply_names("trainer.db", client.post("/v1/training/datasets", files=files))
            body = {"recipe": "toy/line", "dataset": dataset}
            assert_reply_names("jobs/", client.post("/v1/training/jobs", json=body))
            promote = client.post("/v1/models/toy/line/promote", json=promotion)
            assert_reply_names("live.json", promote)
            assert_command_names("live.json", "models", "promote", "toy/line", promotion["version"])
        with filled(disk, leaving=400 * 1024):
            files = {"file": ("large.csv", bytes(800 * 1024))}
            assert_reply_names("large.csv", client.post("/v1/training/datasets", files=files))

        assert [each["id"] for each in client.get("/v1/training/datasets").json()["datasets"]] == [
            dataset
        ]
        client.post("/v1/models/toy/line/promote", json=promotion).raise_for_status()
        finish(client, start(client, dataset, max_trials=2))


if __name__ == "__main__":
    mount = Path(sys.argv[1])
    line = write_line_data(mount.with_name("line.csv"))
    while_stopped(mount, line)
    while_running(mount, line)
