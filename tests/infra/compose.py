"""docker-compose.yml on a real engine, as a project of its own in a copy of the source."""

import contextlib
import json
import os
import re
import shutil
import subprocess

import httpx

from benchmarks.harness.options import CHECKOUT
from tests.infra.source import copy_source
from tests.support.processes import wait_for

PROJECT = "quartet-test"


def docker(*arguments, **options):
    # The suite's own QUARTET_* variables would override the project's .env.
    env = {name: value for name, value in os.environ.items() if not name.startswith("QUARTET_")}
    command = ["docker", *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


class Project:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments):
        return docker("compose", "--project-name", PROJECT, *arguments, cwd=self.folder)

    def containers(self, service):
        return json.loads(docker("inspect", *self("ps", "--all", "--quiet", service).split()))

    def new_key(self):
        create = ["quartet", "keys", "create", "admin", "--scope", "admin"]
        shown = self("exec", "-T", "gateway", *create)
        return re.search(r"qk_\S+", shown)[0]

    def client(self, key, gateway=0):
        """Once the whole stack is ready. A gateway's port may change when it starts again."""
        [published] = self.containers("gateway")[gateway]["NetworkSettings"]["Ports"]["8000/tcp"]
        url = f"http://{published['HostIp']}:{published['HostPort']}"
        wait_for(lambda: httpx.get(f"{url}/readyz", timeout=30).is_success, 400, "the stack")
        return httpx.Client(base_url=url, headers={"X-API-Key": key}, timeout=300)


@contextlib.contextmanager
def project(folder, settings, overrides):
    """`settings` go in .env, and `overrides` in the override file, by service."""
    copy_source(folder, "infra", "docker-compose.yml")
    shutil.copy(CHECKOUT / ".dockerignore", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    (folder / "docker-compose.override.yml").write_text(json.dumps({"services": overrides}))
    compose = Project(folder)
    try:
        yield compose
    finally:
        (folder / "containers.log").write_text(compose("--profile", "*", "logs"))
        compose("--profile", "*", "down", "--volumes", "--timeout", 2)
