import logging

import pytest
from fastapi import UploadFile
from fastapi.testclient import TestClient
from pydantic import Field

from core.errors import Problem
from core.events import event_response
from core.logs import JsonFormatter
from core.schemas import Reply, Request, WholeNumber
from core.service import create_service
from tests.support import AUTH, KEY

MARKER = "private-marker"


class Sum(Request):
    numbers: list[WholeNumber | None] = Field(min_length=1)
    scale: float = 1.0
    note: str = ""


class Total(Reply):
    total: float


def build(name="phq9"):
    app = create_service(name)

    @app.post("/v1/sum")
    async def add(body: Sum) -> Total:
        if body.note:
            raise ValueError(body.note)
        return Total(total=sum(filter(None, body.numbers)) * body.scale)

    @app.post("/v1/sum/{name}")
    async def add_named(name: str, body: Sum) -> Total:
        return await add(body)

    @app.post("/v1/upload")
    async def upload(file: UploadFile) -> Total:
        return Total(total=file.size)

    @app.get("/v1/events")
    async def events(before_failure: int):
        async def produce():
            for number in range(before_failure):
                yield "number", {"value": number}
            raise Problem(409, "ran_out", "No more.")

        return await event_response(produce())

    return app


@pytest.fixture
def client(home, monkeypatch):
    monkeypatch.setenv("QUARTET_MAX_JSON_BYTES", "30000")
    monkeypatch.setenv("QUARTET_MAX_UPLOAD_BYTES", "60000")
    with TestClient(build(), headers=AUTH) as client:
        yield client


@pytest.fixture(params=["/v1/sum", "/v1/sum/named"])
def post(request, client):
    """Both the direct path and FastAPI's own, under the content type that `curl -d` sends."""
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return lambda body: client.post(request.param, content=body, headers=headers)


def test_a_reply_has_warnings_and_a_request_id(post):
    reply = post('{"numbers": [1, 2.0, null]}')
    assert reply.json() == {"total": 3, "warnings": []}
    assert reply.headers["x-request-id"]


@pytest.mark.parametrize(
    ("body", "status", "pointer"),
    [
        (f'{{"numbers": [1, "{MARKER}"]}}', 422, "/numbers/1"),
        (f'{{"numbers": "{MARKER}"}}', 422, "/numbers"),
        ('{"numbers": [true]}', 422, "/numbers/0"),
        ('{"numbers": [1.5]}', 422, "/numbers/0"),
        ('{"numbers": []}', 422, "/numbers"),
        ("{}", 422, "/numbers"),
        ('{"numbers": [1], "scale": NaN}', 422, "/scale"),
        ('{"numbers": [1], "scale": 1e999}', 422, "/scale"),
        (f'{{"numbers": [1], "a/b": "{MARKER}"}}', 422, "/a~1b"),
        ("[]", 422, ""),
        (f'{{"numbers": [1], "note": "{MARKER}', 400, ""),
        ('{"numbers": [1], "note": "\\ud800"}', 400, ""),
        (b'{"numbers": [1], "note": "\xff"}', 400, ""),
        pytest.param("[" * 10_000 + "]" * 10_000, 400, "", id="deep"),
        pytest.param(f'{{"numbers": [{"1," * 10_000}1]}}', 413, "", id="many"),
        pytest.param(" " * 30_001, 413, "", id="large"),
    ],
)
def test_bad_input_names_the_field_and_not_the_value(post, body, status, pointer):
    reply = post(body)
    assert reply.status_code == status
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["errors"][0]["pointer"] == pointer
    assert MARKER not in reply.text


def test_a_chunked_body_is_counted_as_it_arrives(post):
    assert post(iter([b" " * 20_000] * 2)).json()["code"] == "body_too_large"


def test_uploads_have_their_own_limit(client):
    assert client.post("/v1/upload", files={"file": b"x" * 40_000}).json()["total"] == 40_000
    assert client.post("/v1/upload", files={"file": b"x" * 70_000}).status_code == 413
    assert client.post("/v1/sum", files={"file": b"x" * 40_000}).status_code == 415
    assert client.post("/v1/upload").json()["errors"][0]["pointer"] == "/file"


@pytest.mark.parametrize("name", ["phq9", "trainer"])
def test_a_forms_text_fields_are_bounded(home, name):
    client = TestClient(build(name), headers=AUTH)
    assert client.post("/v1/upload", files={"file": b"x"}, data={"note": "x" * 900}).is_success
    assert (
        client.post("/v1/upload", files={"file": b"x"}, data={"note": "x" * 40_000}).status_code
        == 400
    )


def test_a_crash_is_logged_without_its_message(client, caplog):
    caplog.handler.setFormatter(JsonFormatter("phq9"))
    with caplog.at_level(logging.ERROR):
        reply = client.post("/v1/sum", json={"numbers": [1], "note": MARKER})
    assert reply.json()["code"] == "internal_error"
    assert reply.headers["x-request-id"] in caplog.text
    assert "ValueError" in caplog.text
    assert MARKER not in caplog.text + reply.text


def test_a_stream_refuses_before_its_first_event_and_reports_after(client):
    assert client.get("/v1/events?before_failure=0").status_code == 409
    stream = client.get("/v1/events?before_failure=1").text
    assert stream.startswith('event: number\ndata: {"value":0}\n\nevent: error\n')


def test_alone_a_service_needs_its_key_but_for_docs_and_probes(home):
    client = TestClient(build())
    for path in ("/healthz", "/readyz", "/docs", "/openapi.json", "/docs/assets/swagger-ui.css"):
        assert client.get(path).status_code == 200
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"X-API-Key": "wrong"}).status_code == 401
    assert client.get("/metrics", headers={"X-API-Key": KEY}).status_code == 200


def test_a_generated_key_is_shown_once_and_stored_hashed(home, monkeypatch):
    monkeypatch.delenv("QUARTET_API_KEY")
    key = build().state.new_key
    again = build()
    assert again.state.new_key is None
    assert TestClient(again).get("/metrics", headers={"X-API-Key": key}).status_code == 200
    assert not any(key in path.read_text() for path in home.iterdir())


def test_behind_a_gateway_only_the_secret_opens(home, monkeypatch):
    monkeypatch.setenv("QUARTET_INTERNAL_SECRET", "between-us")
    client = TestClient(build())
    assert client.get("/openapi.json", headers=AUTH).status_code == 401
    assert client.get("/openapi.json", headers={"X-Quartet-Secret": "between-us"}).is_success


def test_the_document_describes_keys_and_problems(client):
    operation = client.get("/openapi.json").json()["paths"]["/v1/sum"]["post"]
    assert set(operation["responses"]) == {"200", "4XX", "5XX"}
    assert {"bearer": []} in operation["security"]
