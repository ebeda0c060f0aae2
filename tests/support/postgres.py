"""A real PostgreSQL, with a password and a self-signed certificate for `localhost`."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.processes import free_port, running, wait_for

PASSWORD = "made-up-password"
_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.


class Postgres:
    def __init__(self, programs, folder, host):
        self._programs, self._folder, self._host, self._port = programs, folder, host, free_port()
        self._running = contextlib.ExitStack()
        self.certificate = folder / "cert"
        self.url = f"postgresql://quartet:{PASSWORD}@{host}:{self._port}/postgres"

    def create(self):
        (self._folder / "password").write_text(PASSWORD)
        for command in (
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost",
            f"{self._programs}/initdb -D data -U quartet --pwfile password -E UTF8 --locale C -N",
        ):
            subprocess.run(
                command.split(), cwd=self._folder, user=_USER, check=True, capture_output=True
            )
        (self._folder / "data" / "pg_hba.conf").write_text("host all all all scram-sha-256\n")

    def start(self):
        address = ["-h", self._host, "-p", str(self._port)]
        tls = ["--ssl=on", "--ssl_cert_file=../cert", "--ssl_key_file=../key"]
        command = [self._programs / "postgres", "-D", "data", "-k", "", *address, *tls]
        self._process = self._running.enter_context(
            running(command, cwd=self._folder, user=_USER, stderr=subprocess.DEVNULL)
        )
        is_ready = [self._programs / "pg_isready", "-q", *address]
        wait_for(lambda: subprocess.run(is_ready).returncode == 0, what="PostgreSQL")

    def kill(self):
        """Its connections too, each of which is a process in a group of its own."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        for process in [*server.children(), server]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._running.close()


@contextlib.contextmanager
def postgres_server(host="127.0.0.1"):
    debians = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debians]))
    if not (initdb and shutil.which("openssl")):
        pytest.skip("needs PostgreSQL's server and openssl")
    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        server = Postgres(Path(initdb).resolve().parent, Path(folder), host)
        server.create()
        try:
            server.start()
            yield server
        finally:
            server.kill()
