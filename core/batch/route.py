"""The route itself."""

from collections.abc import Awaitable, Callable, Generator
from contextlib import AsyncExitStack, aclosing
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, FastAPI, File, Request
from pydantic import BaseModel, create_model
from starlette.datastructures import UploadFile

from core.batch.answering import Answerer, answered, inputs_are_results
from core.batch.form import BatchForm
from core.batch.items import Item, Items
from core.batch.lines import BatchEnd, BatchLine
from core.batch.reading import Reader, empty_file, file_by_file
from core.batch.replies import TABLE_TYPES, BatchResponse, Replier
from core.batch.upload import Upload
from core.metrics import count_answer
from core.turns import Slots
from core.web.docs import sample_link

Form = TypeVar("Form", bound=BatchForm)
Input = TypeVar("Input")

MAX_BATCHES_AT_ONCE = 8
SPARE_BATCHES = 8
MAX_BATCHES_WAITING = 56


def add_batch_route(
    app: FastAPI | APIRouter,
    path: str,
    *,
    form: type[Form],
    read: Callable[[Upload[Form]], Generator[Item[Input] | Items, None, None]],
    begin: Callable[[Form], Awaitable[Answerer[Input]]] | None = None,
    result: type[BaseModel],
    chunk: int | Callable[[Form], int] = 64,
    together: bool = False,
    description: str,
    sample: str | None = None,
) -> None:
    """Serve a service's `batch.py`.

    `read` runs off the event loop, once for each file or, with `together`, once for all. A Problem
    that it raises before its first item refuses the request, unless there are other files.
    `begin` chooses the model version; without it, each item's input is its result.
    """
    slots = Slots(MAX_BATCHES_AT_ONCE, spare=SPARE_BATCHES, waiting=MAX_BATCHES_WAITING)

    async def batch(request: Request, fields: Annotated[form, File()]) -> BatchResponse:  # type: ignore[valid-type]
        given: Form = fields
        sent = (await request.form()).getlist("file")
        files = [one for one in sent if isinstance(one, UploadFile)]
        async with AsyncExitStack() as held:
            await held.enter_async_context(slots.hold())
            reader: Reader[Form] = Reader()
            held.callback(reader.close)
            answerer = await begin(given) if begin else Answerer(None, inputs_are_results)
            size = chunk(given) if callable(chunk) else chunk
            count = partial(count_answer, path, version=answerer.model_version)
            read_all = read if together else partial(file_by_file, read)
            await reader.open(given, files, read_all, size, count)
            first = await reader.take()
            if first is None and not given.start:
                raise empty_file()
            blocks = answered(reader, first, answerer, count)
            await held.enter_async_context(aclosing(blocks))
            replier = Replier(reader, answerer, blocks, held)
            if given.format in TABLE_TYPES:
                response = await replier.table(given.format)
            else:
                response = replier.lines(request.headers.get("accept", ""))
            response.held = held.pop_all()
            return response

    optional: Any = result | None
    line = create_model(f"{result.__name__}Line", __base__=BatchLine, result=(optional, None))
    binary = {"schema": {"type": "string", "format": "binary"}}
    success = {
        "model": line | BatchEnd,
        "description": "JSON Lines in order, or the table that `format` asks for.",
        "content": dict.fromkeys(TABLE_TYPES.values(), binary),
    }
    app.add_api_route(
        path,
        batch,
        methods=["POST"],
        summary="Answer for every item of a file",
        description=f"{description}\n\n{sample_link(sample)}" if sample else description,
        operation_id=path.removeprefix("/v1/").replace("/", "_").replace("-", "_"),
        response_class=BatchResponse,
        status_code=200,
        responses={200: success},
    )
