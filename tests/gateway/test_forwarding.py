import contextlib
import hashlib
import random
import socket
import socketserver
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from core.settings import MIB
from gateway.forwarding import exchange, replica, upstream
from tests.gateway.servers import gateway, new_key, refusal, stub
from tests.support.processes import free_port, wait_for

ECHO, WAIT, STREAM = "/v1/phq9/echo", "/v1/phq9/wait", "/v1/phq9/stream"
UPLOAD = {"Content-Type": "multipart/form-data; boundary=x"}


@contextlib.contextmanager
def broken_service(reply=b""):
    """Says that it is ready, then answers each POST with `reply` and hangs up."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            if self.request.recv(65536).startswith(b"POST"):
                server.calls += 1
                self.request.sendall(reply)
            else:
                self.request.sendall(
                    b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
                )

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = 0, f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.mark.parametrize("size", [0, 1, MIB, MIB + 1, 3 * MIB])
@pytest.mark.parametrize("headers", [{}, UPLOAD])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_arrives_unchanged(client, size, headers, is_chunked):
    body = random.Random(size).randbytes(size)
    content = (body[at : at + 70_000] for at in range(0, size, 70_000)) if is_chunked else body
    seen = client.post(ECHO + "?a=%20b&a=c", content=content, headers=headers).json()
    assert (seen["sha256"], seen["query"]) == (hashlib.sha256(body).hexdigest(), "a=%20b&a=c")


@pytest.mark.parametrize(("parts", "size"), [(0, 1), (300, 1), (5, MIB)])
def test_a_streamed_reply_arrives_unchanged(client, parts, size):
    response = client.get(STREAM, params={"parts": parts, "size": size})
    assert response.content == b"".join(bytes([index % 256]) * size for index in range(parts))
    assert response.headers["x-model-version"] == "7"
    assert "set-cookie" not in response.headers


def test_no_caller_gets_anothers_reply(client):
    def call(number):
        if number % 5 == 0:  # These leave a reply behind on their connection.
            with contextlib.suppress(httpx.TimeoutException):
                client.post(WAIT, json={"seconds": 0.03}, timeout=0.025)
        return client.post(ECHO, params={"n": number}).json()["query"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(call, range(200))) == [f"n={number}" for number in range(200)]


def test_trace_context_and_the_request_id_pass_through(client):
    trace = {"traceparent": f"00-{'a1' * 16}-{'b2' * 8}-01", "tracestate": "vendor=1"}
    response = client.post(ECHO, headers=trace)
    seen = response.json()["headers"]
    assert trace.items() <= seen.items()
    assert response.headers.get_list("x-request-id") == [seen["x-request-id"]]


def test_an_upload_reaches_the_service_before_it_ends(client, stubs):
    before = stubs["phq9"].received

    def body():
        yield bytes(2 * MIB)
        wait_for(lambda: stubs["phq9"].received >= before + 2 * MIB)
        yield b"end"

    assert client.post(ECHO, content=body(), headers=UPLOAD).status_code == 200


def test_an_early_refusal_of_an_upload_reaches_the_caller(client):
    response = client.post("/v1/phq9/nothing", content=bytes(20 * MIB), headers=UPLOAD)
    assert refusal(response) == (404, "not_found")


def test_a_reply_streams_and_stops_when_its_caller_leaves(client, stubs):
    with client.stream("GET", STREAM, params={"parts": 2, "pause": 500}) as response:
        assert next(response.iter_raw()) == b"\0"
    wait_for(lambda: stubs["phq9"].streaming == 0)


def test_a_caller_that_does_not_read_holds_back_the_service(client, stubs):
    before = stubs["phq9"].streamed
    with client.stream("GET", STREAM, params={"parts": 1000, "size": MIB}):
        time.sleep(1)
        assert stubs["phq9"].streamed - before < 50 * MIB


def test_work_is_dropped_when_its_caller_leaves(client, stubs):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as caller:
        head = f"POST {WAIT} HTTP/1.1\r\nauthorization: {client.headers['authorization']}\r\n"
        caller.sendall(head.encode() + b'content-length: 15\r\n\r\n{"seconds":500}')
        wait_for(lambda: stubs["phq9"].waiting == 1)
    wait_for(lambda: stubs["phq9"].waiting == 0)


def test_a_reply_that_breaks_off_does_not_look_complete(client):
    with pytest.raises(httpx.RemoteProtocolError):
        client.get(STREAM, params={"parts": 2, "pause": 0.05, "fail": True})


def test_a_silent_service_times_out_but_a_long_stream_does_not(tmp_path, upstreams, stubs):
    with gateway(tmp_path, upstreams, timeouts={"*/wait": 0.2, "*/stream": 2}) as client:
        assert refusal(client.post(WAIT, json={"seconds": 500})) == (504, "service_timeout")
        wait_for(lambda: stubs["phq9"].waiting == 0)
        assert len(client.get(STREAM, params={"parts": 25, "pause": 0.1}).content) == 25


def test_a_stalled_service_or_key_fills_only_its_own_share(client, stubs, monkeypatch):
    monkeypatch.setattr(exchange, "MOST_IN_FLIGHT", 3)
    monkeypatch.setattr(exchange, "FEW_IN_FLIGHT", 1)
    _, other_key = new_key(client)
    with contextlib.ExitStack() as stalled:
        for _ in range(3):
            params = {"parts": 2, "pause": 500}
            stalled.enter_context(client.stream("GET", "/v1/summarizer/stream", params=params))
        assert refusal(client.post("/v1/summarizer/echo")) == (503, "overloaded")
        assert client.post("/v1/summarizer/echo", headers=other_key).status_code == 200
        assert client.post(ECHO).status_code == 200
    wait_for(lambda: client.post("/v1/summarizer/echo").status_code == 200)


def test_replicas_share_the_load_and_cover_for_each_other(tmp_path):
    dead = f"http://127.0.0.1:{free_port()}"
    with (
        stub("phq9") as one,
        stub("phq9") as other,
        gateway(tmp_path, {"phq9": [one.url, dead, other.url]}) as client,
    ):
        assert all(client.post(ECHO).is_success for _ in range(12))
        assert min(one.calls, other.calls) >= 4
        one.is_full = True
        assert all(client.post(ECHO).is_success for _ in range(6))
        other.is_full = True
        assert client.post(ECHO).status_code == 503
        report = client.get("/readyz/phq9").json()
        assert (report["ready"], report["replicas"], report["ready_replicas"]) == (True, 3, 2)


def test_each_address_of_a_name_is_a_replica(tmp_path, monkeypatch):
    addresses = {"127.0.0.1"}

    async def look_up(host):
        return addresses

    monkeypatch.setattr(upstream, "_addresses", look_up)
    with (
        stub("phq9") as one,
        stub("phq9", host="127.0.0.2", port=one.port) as added,
        gateway(tmp_path, {"phq9": [f"http://localhost:{one.port}"]}) as client,
    ):
        assert client.post(ECHO).is_success
        addresses.add("127.0.0.2")
        wait_for(lambda: client.post(ECHO).is_success and added.calls)


@pytest.mark.parametrize(
    "reply", [b"", b"nonsense", b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"]
)
def test_inference_is_retried_when_a_replica_hangs_up(tmp_path, stubs, reply):
    with (
        broken_service(reply) as broken,
        gateway(tmp_path, {"phq9": [broken.url, stubs["phq9"].url]}) as client,
    ):
        assert all(client.post(ECHO, content=b"x").json()["sha256"] for _ in range(6))
        assert broken.calls


def test_a_request_that_kills_replicas_reaches_two_at_most(tmp_path):
    with contextlib.ExitStack() as running:
        replicas = [running.enter_context(broken_service()) for _ in range(3)]
        client = running.enter_context(gateway(tmp_path, {"phq9": [one.url for one in replicas]}))
        assert refusal(client.post(ECHO)) == (503, "service_unavailable")
        assert sum(one.calls for one in replicas) == 2


def test_a_change_is_never_sent_twice(tmp_path):
    with (
        broken_service() as one,
        broken_service() as other,
        gateway(tmp_path, {"trainer": [one.url, other.url]}) as client,
    ):
        assert refusal(client.post("/v1/training/jobs", json={})) == (502, "outcome_unknown")
        assert one.calls + other.calls == 1


def test_an_https_replica_must_prove_its_name(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    command = [*request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    replica._tls_context.cache_clear()
    with stub("phq9", ssl_keyfile=key, ssl_certfile=certificate) as secure:
        for host, status in {"localhost": 200, "127.0.0.1": 503}.items():
            with gateway(tmp_path, {"phq9": [f"https://{host}:{secure.port}"]}) as client:
                assert client.post(ECHO).status_code == status


def test_only_enabled_services_are_routed(tmp_path, upstreams):
    with gateway(tmp_path, upstreams, services="summarizer") as client:
        assert refusal(client.post(ECHO)) == (404, "service_not_enabled")
        assert set(client.get("/readyz").json()["services"]) == {"summarizer", "trainer"}
