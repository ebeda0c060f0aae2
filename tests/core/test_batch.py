import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient
from pydantic import Field

from core.batch import MAX_BATCHES_AT_ONCE, Answerer, BatchForm, Item, add_batch_route
from core.errors import Problem
from core.schemas import Reply, Request
from tests.support.processes import wait_for


class Form(BatchForm):
    factor: float = 2


class Ask(Request):
    value: float = Field(ge=0)


class Product(Reply):
    value: float


def read_values(upload):
    def bind(table):
        column = table.require("value")
        return lambda row: Ask(value=table.number(row, column)).value

    return upload.rows(bind, expect=["value"])


def serve(answer_one=lambda value: value, read=read_values):
    async def begin(form):
        async def answer(values):
            outcomes = [answer_one(value) for value in values]
            return [
                one if isinstance(one, Exception) else Product(value=one * form.factor)
                for one in outcomes
            ]

        return Answerer(form.model_version or "v2", answer)

    app = FastAPI()
    app.add_exception_handler(
        Problem, lambda _, problem: JSONResponse(problem.document().model_dump(), problem.status)
    )
    add_batch_route(
        app,
        "/v1/x/batch",
        form=Form,
        read=read,
        begin=begin,
        result=Product,
        chunk=2,
        description="",
    )
    return TestClient(app)


def send(client, text, **fields):
    return client.post("/v1/x/batch", files={"file": ("any.name", text.encode())}, data=fields)


def lines(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def test_results_keep_order_and_ids_and_a_bad_row_fails_alone():
    response = send(serve(), "ID,value\n007,1\nb,secret\n\nc,1,2\nd,-4\ne,2.5\n", factor="10")
    *items, end = lines(response)
    assert [(item["index"], item["id"], item["row"]) for item in items] == [
        (0, "007", 2),
        (1, "b", 3),
        (2, None, None),
        (3, "d", 6),
        (4, "e", 7),
    ]
    assert [item["result"]["value"] for item in items if "result" in item] == [10, 25]
    assert [item["error"]["detail"][:24] for item in items if "error" in item] == [
        "Row 3, column 'value': t",
        "Row 5 has 3 cells but th",
        "value: Input should be g",
    ]
    assert "secret" not in response.text
    assert end == {"done": True, "count": 5, "model_version": "v2", "warnings": []}
    assert (response.headers["x-total-count"], response.headers["x-model-version"]) == ("5", "v2")


def test_a_resumed_batch_skips_finished_items_and_keeps_its_version():
    seen = []
    client = serve(lambda value: seen.append(value) or value)
    *items, end = lines(send(client, "value\n1\n2\n3\n", start="2", model_version="v1"))
    assert [item["index"] for item in items] == [2]
    assert seen == [3]
    assert end["model_version"] == "v1"
    assert lines(send(client, "value\n1\n", start="1"))[0]["done"]


@pytest.mark.parametrize(
    ("text", "fields", "code"),
    [
        ("other\n1\n", {}, "missing_column"),
        ("value\n", {}, "empty_file"),
        ("", {}, "unreadable_file"),
        ("value\n1\n", {"id_column": "name"}, "missing_column"),
    ],
)
def test_a_fault_of_the_whole_file_refuses_the_request_and_frees_its_place(text, fields, code):
    client = serve()
    for _ in range(MAX_BATCHES_AT_ONCE + 1):
        response = send(client, text, **fields)
        assert (response.status_code, response.json()["code"]) == (422, code)


def test_a_busy_service_delays_items_and_fails_none():
    refusals = [Problem(503, "overloaded", "Busy.")]
    client = serve(lambda value: refusals.pop() if value == 2 and refusals else value)
    *items, _ = lines(send(client, "value\n1\n2\n3\n"))
    assert [item["result"]["value"] for item in items] == [2, 4, 6]


def test_a_crash_fails_one_item_and_a_missing_model_stops_the_batch():
    outcomes = {1: KeyError("secret"), 4: Problem(503, "model_unavailable", "Preparing.")}
    response = send(serve(lambda value: outcomes.get(value, value)), "value\n1\n2\n3\n4\n5\n")
    *items, end = lines(response)
    assert items[0]["error"]["code"] == "internal_error"
    assert "secret" not in response.text
    assert (end["done"], end["count"], end["error"]["code"]) == (False, 3, "model_unavailable")


def test_items_before_a_late_fault_are_answered_and_the_reader_thread_ends():
    def read(_):
        yield from (Item(None, value) for value in (1, 2, 3))
        raise Problem(422, "unreadable_file", "Broken.")

    *items, end = lines(send(serve(read=read), "x"))
    assert (len(items), end["done"]) == (3, False)
    deadline = time.monotonic() + 20
    while any(thread.name.startswith("batch_") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_route_documents_its_form_and_lines():
    operation = serve().get("/openapi.json").json()["paths"]["/v1/x/batch"]["post"]
    assert list(operation["requestBody"]["content"]) == ["multipart/form-data"]
    assert "ProductLine" in str(operation["responses"]["200"]["content"]["application/x-ndjson"])


def test_more_batches_than_run_at_once_wait_their_turn():
    reading, release = [], threading.Event()

    def read(upload):
        reading.append(upload)
        release.wait(60)
        yield from read_values(upload)

    callers = MAX_BATCHES_AT_ONCE + 3
    with serve(read=read) as client, ThreadPoolExecutor(callers) as threads:
        replies = [threads.submit(send, client, "value\n1\n") for _ in range(callers)]
        wait_for(lambda: len(reading) >= MAX_BATCHES_AT_ONCE)
        assert len(reading) == MAX_BATCHES_AT_ONCE
        release.set()
        assert [lines(reply.result())[-1]["count"] for reply in replies] == [1] * callers
