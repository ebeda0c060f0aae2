"""`rediss://` against a real Redis, whose certificate names `localhost` and is self-signed."""

import shutil
import socket
import subprocess

import pytest
from kombu.exceptions import OperationalError
from redis import RedisError

from tests.support.processes import free_port, running, wait_for
from trainer.execution.broker import connect, create_celery
from trainer.settings import TrainerSettings


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not (shutil.which("redis-server") and shutil.which("openssl")):
        pytest.skip("needs redis-server and openssl")
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    serve = (
        f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} "
        "--tls-cert-file cert --tls-key-file key --tls-auth-clients no"
    )
    with running(serve.split(), cwd=folder, stdout=subprocess.DEVNULL):
        wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        yield port, folder / "cert"


def reach_with_celery(settings):
    with create_celery(settings).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


@pytest.mark.parametrize("reach", [reach_with_celery, lambda settings: connect(settings).ping()])
def test_only_a_trusted_certificate_for_the_right_name_is_accepted(server, reach):
    port, certificate = server
    trusting = f"?ssl_ca_certs={certificate}"
    reach(TrainerSettings(redis_url=f"rediss://localhost:{port}/0{trusting}"))
    for url in (f"rediss://localhost:{port}/0", f"rediss://127.0.0.1:{port}/0{trusting}"):
        with pytest.raises((RedisError, OperationalError), match="CERTIFICATE_VERIFY_FAILED"):
            reach(TrainerSettings(redis_url=url))
