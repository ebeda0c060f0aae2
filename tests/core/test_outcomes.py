import pytest
from prometheus_client import REGISTRY
from pydantic import BaseModel
from starlette.testclient import TestClient

from core.batch import Answerer, BatchForm, Item, Items, add_batch_route
from core.errors import Problem
from core.schemas import ModelReply, Outcome, Request
from core.service import create_service
from tests.support import AUTH


class Number(Request):
    n: int


class Parity(BaseModel):
    even: bool

    def outcomes(self):
        yield Outcome("even", self.even)
        yield Outcome("helper", None, "helper-1")


class ParityReply(ModelReply, Parity):
    pass


def parity(n):
    return Problem(422, "negative", "Too low.") if n < 0 else Parity(even=n % 2 == 0)


def one_by_one(upload):
    with upload.table() as table:
        for block in table.blocks([0]):
            yield from (Item(None, int(cell)) for cell in block.cells[0])


def by_columns(upload):
    with upload.table() as table:
        labeller = upload.labeller(table, ())
        for block in table.blocks([0]):
            codes = [2 if int(cell) < 0 else int(cell) % 2 for cell in block.cells[0]]
            yield Items(labeller(block), [parity(0), parity(1), parity(-1)], codes)


@pytest.fixture
def client(home):
    app = create_service("phq9")

    @app.post("/parity")
    async def one(body: Number) -> ParityReply:
        if isinstance(answer := parity(body.n), Problem):
            raise answer
        return ParityReply(even=answer.even, model_version="v1")

    async def answer(numbers):
        return list(map(parity, numbers))

    async def begin(_):
        return Answerer("v2", answer)

    for read in (one_by_one, by_columns):
        options = {"form": BatchForm, "result": Parity, "description": ""}
        add_batch_route(app, f"/{read.__name__}", read=read, begin=begin, **options)
    with TestClient(app, headers=AUTH) as client:
        yield client


def counted(route, metric):
    return {
        tuple(value for name, value in sample.labels.items() if name != "route"): sample.value
        for family in REGISTRY.collect()
        for sample in family.samples
        if sample.name == f"quartet_{metric}_total" and sample.labels["route"] == route
    }


def test_replies_are_counted_by_outcome_and_version_and_refusals_by_code(client):
    for n in (2, 4, 5, -1, "private"):
        client.post("/parity", json={"n": n})
    assert counted("/parity", "outcomes") == {
        ("v1", "even", "true"): 2,
        ("v1", "even", "false"): 1,
        ("helper-1", "helper", "null"): 3,
    }
    assert counted("/parity", "refusals") == {("negative",): 1, ("invalid_request",): 1}


@pytest.mark.parametrize("route", ["/one_by_one", "/by_columns"])
def test_a_batch_counts_each_line_that_it_sends(client, route):
    file = {"file": ("n.csv", b"n\n1\n2\n4\n6\n-1\n7\n")}
    assert client.post(route, files=file, data={"start": 1}).status_code == 200
    assert counted(route, "outcomes") == {
        ("v2", "even", "true"): 3,
        ("v2", "even", "false"): 1,
        ("helper-1", "helper", "null"): 4,
    }
    assert counted(route, "refusals") == {("negative",): 1}
