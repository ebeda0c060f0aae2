import csv
import io
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient
from pydantic import Field

from core.batch import MAX_BATCHES_AT_ONCE, Answerer, BatchForm, Item, Items, add_batch_route
from core.errors import Problem
from core.schemas import Notice, Reply, Request
from tests.core.tables.support import read as read_table
from tests.core.tables.test_formats import zipped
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


def serve(answer_one=lambda value: value, read=read_values, warnings=(), **options):
    async def begin(form):
        async def answer(values):
            outcomes = [answer_one(value) for value in values]
            return [
                one if isinstance(one, Exception) else Product(value=one * form.factor)
                for one in outcomes
            ]

        return Answerer(form.model_version or "v2", answer, warnings)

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
        **options,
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
        ("value\n1\n", {"keep": "name"}, "missing_column"),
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


def read_columns(upload):
    """As `read_values` and `serve` together, but a block at a time."""
    outcomes = [Product(value=2 * value) for value in range(10)]
    with upload.table(["value"]) as table:
        label, column = upload.labeller(table), table.require("value")
        for block in table.blocks([column, *label.columns]):
            yield Items(label(block), outcomes, list(map(int, block.cells[column])))


@pytest.mark.parametrize("start", range(9))
def test_items_by_column_give_the_same_lines_as_one_by_one(start, monkeypatch):
    monkeypatch.setattr("core.tables.table._BLOCK_ROWS", 3)
    text = 'id,value,note\n1,2,3,4\na,1,x\n,1,"y, ""z"""\n1,2,3,4\n1,2,3,4\nd,3,\ne,1,é\n1,2,3,4\n'
    each, bulk = (
        lines(send(serve(read=read), text, keep="note", start=str(start)))
        for read in (read_values, read_columns)
    )
    for line in (*each, *bulk):  # A malformed row's are null or absent.
        if "error" in line:
            line.pop("kept", None)
    assert bulk[:-1] == each[:-1]
    assert bulk[-1]["count"] == 8 - start


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_table_has_the_kept_columns_and_every_warning(kind):
    client = serve(warnings=[Notice(code="confounded", message="Mind the model.")])
    text = "Title\nid,value,Site,delta\n007,1,=A1,-2.5\nb,x,North,01\n"
    response = send(client, text, format=kind, keep="*")
    assert int(response.headers["content-length"]) == len(response.content)
    header, first, second = read_table(response.content)
    assert header == [
        *("index", "id", "row", "input.id", "input.value", "Site", "delta", "value"),
        *("warnings", "error_code", "error", "batch_warnings"),
    ]
    assert first[1:7] == ["007", "3", "007", "1", "'=A1" if kind == "csv" else "=A1", "-2.5"]
    assert (second[6], second[9]) == ("01", "invalid_cell")
    assert first[-1] == second[-1] == "Mind the model. 1 row above the header was skipped."


def test_a_batch_that_stops_early_gives_no_table():
    stopping = serve(
        lambda value: Problem(503, "model_unavailable", "No.") if value == 4 else value
    )
    response = send(stopping, "value\n1\n2\n3\n4\n5\n", format="csv")
    assert (response.status_code, response.json()["code"]) == (503, "model_unavailable")


def test_an_encoding_can_be_named_but_not_a_cipher():
    def post(**fields):
        file = "id,value\nЮлия,1\n".encode("cp1251")
        return serve().post("/v1/x/batch", files={"file": file}, data=fields)

    assert lines(post())[-1]["warnings"][0]["code"] == "encoding_assumed"
    line, end = lines(post(encoding="Windows-1251"))
    assert (line["id"], end["warnings"]) == ("Юлия", [])
    assert {post(encoding=name).status_code for name in ("rot13", "punycode", "none")} == {422}


def test_each_of_several_files_is_answered_or_named_with_its_fault():
    inner = zipped({"d.csv": "value\n4\n"})
    members = {
        "b.csv": "Title,\nvalue,x\n2,0\n",
        "empty.csv": "",
        "in/c.zip": inner,
        ".DS_Store": "x",
    }
    files = {
        "a.csv": b"value\n1\n",
        "all.zip": zipped(members),
        "cut.zip": inner[:40],
        "e": b"value",
    }
    parts = [("file", file) for file in files.items()]
    *items, end = lines(serve().post("/v1/x/batch", files=parts))
    assert [(one["file"], one.get("error", {}).get("code")) for one in items] == [
        ("a.csv", None),
        ("all.zip/b.csv", None),
        ("all.zip/empty.csv", "unreadable_file"),
        ("all.zip/in/c.zip/d.csv", None),
        ("cut.zip", "unreadable_file"),
        ("e", "empty_file"),
    ]
    assert end["warnings"][0]["message"].startswith("all.zip/b.csv: 1 row above")
    table = serve().post("/v1/x/batch", files=parts, data={"format": "csv"}).text
    assert [row["value"] for row in csv.DictReader(io.StringIO(table))][:2] == ["2.0", "4.0"]


def test_a_service_can_read_several_files_together():
    def read(upload):
        yield Item("all", sum(len(part.file.read()) for part in upload.parts()))

    files = {"file": zipped({"a": "12", "b": "345"})}
    line, _ = lines(serve(read=read, together=True).post("/v1/x/batch", files=files))
    assert line["result"]["value"] == 10
