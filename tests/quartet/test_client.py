import contextlib
import inspect
import io
import json
import re
import subprocess
import sys

import httpx
import numpy as np
import pytest

from core.catalog import SERVICES
from quartet import ApiError, Client, QuartetError, Unreachable
from quartet.commands import predict
from tests.quartet import client_types

PROBLEM = {"Content-Type": "application/problem+json"}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    recorded = []
    monkeypatch.setattr("time.sleep", recorded.append)
    return recorded


def refusal(status, retry_after=None, **extra):
    headers = PROBLEM | ({"Retry-After": retry_after} if retry_after else {})
    document = {"status": status, "code": "some_code", "detail": "The cause.", **extra}
    return httpx.Response(status, headers=headers, content=json.dumps(document))


def scripted(*replies, **options):
    """A client whose server gives these replies in turn, and the requests that it got."""
    remaining, requests = list(replies), []

    def answer(request):
        request.read()
        requests.append(request)
        if isinstance(reply := remaining.pop(0), Exception):
            raise reply
        return reply

    return Client(api_key="k", transport=httpx.MockTransport(answer), **options), requests


def fields_of(request):
    return dict(re.findall(r'name="(\w+)".*?\r\n\r\n(.*?)\r\n--', request.content.decode(), re.S))


def test_a_refusal_carries_the_servers_message_and_is_not_retried():
    client, _ = scripted(refusal(422, self_harm=True, errors=[{"pointer": "/answers"}]))
    with pytest.raises(ApiError, match=r"The cause\. \(422 some_code\)") as caught:
        client.phq9.score([1])
    assert caught.value.problem["self_harm"] is True
    assert caught.value.errors == [{"pointer": "/answers"}]


def test_retries_honour_retry_after(waits):
    done = httpx.Response(200, json={"total": 1})
    client, _ = scripted(refusal(429, "7"), httpx.ConnectError("no"), refusal(503, "9"), done)
    assert client.phq9.score(np.zeros(9, int)) == {"total": 1}
    assert (waits[0], waits[2]) == (7, 9)


def test_retries_end_and_a_long_wait_is_left_to_the_caller():
    client, requests = scripted(*[httpx.Response(502, text="<html>")] * 3, retries=2)
    with pytest.raises(ApiError, match="Bad Gateway"):
        client.phq9.score([])
    assert len(requests) == 3
    client, _ = scripted(refusal(429, "Fri, 01 Jan 2100 00:00:00 GMT"))
    with pytest.raises(ApiError) as caught:
        client.phq9.score([])
    assert caught.value.retry_after > 3600


@pytest.mark.parametrize("failure", [httpx.ReadError("reset"), refusal(503, "1")])
def test_what_may_have_taken_effect_is_not_sent_twice(failure):
    client, requests = scripted(failure)
    with pytest.raises(QuartetError):
        client.models.rollback("battery/life")
    assert len(requests) == 1


def test_a_broken_batch_resumes_at_the_next_item_with_the_same_version():
    def stream(*lines, tail=""):
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines) + tail
        return httpx.Response(200, headers={"X-Model-Version": "v1"}, text=text)

    stopped = {"done": False, "warnings": [], "error": refusal(503).json()}
    client, requests = scripted(
        stream({"index": 0, "id": "a\u2028b"}, tail='{"index": 1, "id'),
        stream({"index": 1}, stopped),
        stream({"index": 2}, {"done": True, "warnings": [{"code": "w"}]}),
    )
    batch = client.battery.batch(io.BytesIO(b"data"), history=True)
    assert [line["index"] for line in batch] == [0, 1, 2]
    assert batch.warnings == [{"code": "w"}]
    resumed = {"history": "true", "start": "2", "model_version": "v1", "file": "data"}
    assert fields_of(requests[2]) == resumed


def test_a_stream_that_is_cut_off_or_fails_never_passes_for_a_whole_one():
    first = 'event: sentence\ndata: {"text": "One."}\n\n'
    client, _ = scripted(
        httpx.Response(200, text=first),
        httpx.Response(200, text=f"{first}event: error\ndata: {refusal(500).text}\n\n"),
    )
    for expected in (Unreachable, ApiError):
        events = client.summarizer.stream("text")
        assert next(events) == ("sentence", {"text": "One."})
        with pytest.raises(expected):
            next(events)


@pytest.mark.parametrize("options", [{"url": "localhost:8000"}, {"api_key": "secret\nkey"}])
def test_bad_settings_are_refused_at_once(options):
    with pytest.raises(QuartetError) as caught:
        Client(**options)
    assert "secret" not in str(caught.value)


def test_the_client_and_the_command_load_none_of_the_servers_libraries():
    program = (
        "import sys; from quartet import Client; from quartet.cli import main;"
        "import quartet.results.run; main(['--help'], standalone_mode=False);"
        "print({'fastapi', 'numpy', 'pydantic'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert printed.stdout.endswith("set()\n"), printed.stderr


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        return client_types.openapi_document(patch.setenv, tmp_path_factory.mktemp("home"))


def test_the_types_are_those_of_the_openapi_document(document):
    remedy = "run python -m tests.quartet.client_types"
    assert client_types.TARGET.read_text() == client_types.source(document), remedy


def call_everything(client):
    """Each public method, with a stand-in for each argument that it requires."""
    stand_ins = {"file": io.BytesIO(b"x"), "name": "a/b", "response": {}}
    for group in (one for name, one in vars(client).items() if name not in ("url", "_transport")):
        for name, method in inspect.getmembers(group, inspect.ismethod):
            if name.startswith("_"):
                continue
            required = [
                stand_ins.get(one.name, "x")
                for one in inspect.signature(method).parameters.values()
                if one.kind is one.POSITIONAL_OR_KEYWORD
            ]
            with contextlib.suppress(ApiError):
                list(method(*required))
    with contextlib.suppress(ApiError):
        client.status()


def test_the_client_has_every_route_and_sends_only_what_each_takes(document):
    client, requests = scripted(*(refusal(400) for _ in range(99)))
    call_everything(client)
    reached = set()
    for request in requests:
        method = request.method.lower()
        [path] = [
            path
            for path, operations in document["paths"].items()
            if method in operations
            and re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), request.url.path)
        ]
        reached.add((method, path))
        operation = document["paths"][path][method]
        known = {one["name"] for one in operation.get("parameters", ())}
        assert set(request.url.params) <= known, path
        if "requestBody" in operation and path not in client_types.UNTYPED:
            media_type = request.headers["content-type"].partition(";")[0]
            body = client_types.body_of(operation["requestBody"]["content"][media_type])
            schema = document["components"]["schemas"][body]
            sent = json.loads(request.content) if "json" in media_type else fields_of(request)
            assert set(schema.get("required", ())) <= set(sent) <= set(schema["properties"]), path
    routes = {(method, path) for path, methods in document["paths"].items() for method in methods}
    assert routes - reached == {("get", "/healthz"), ("get", "/readyz/{service}")}


@pytest.mark.parametrize("service", SERVICES)
def test_the_help_of_predict_lists_each_batch_field(document, service):
    content = document["paths"][f"/v1/{service}/batch"]["post"]["requestBody"]["content"]
    form = document["components"]["schemas"][client_types.body_of(content["multipart/form-data"])]
    epilog = re.sub(r",\s+", ", ", predict.command.epilog)
    lines = re.findall(rf"^ +(?:all|{service}) +(.*)", epilog, re.MULTILINE)
    listed = {name.split()[0] for line in lines for name in line.split(", ")}
    assert listed == set(form["properties"]) - {"file", "format", "start"}
