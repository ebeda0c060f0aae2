"""`/v1/{service}/batch`: a file in, one JSON line out for each item, in order."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, FastAPI, File, Request
from pydantic import BaseModel, Field, create_model
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from core.errors import Problem, ProblemDocument, internal_error
from core.schemas import Notice, Reply
from core.uploads import BatchForm, Item, Upload
from core.web.disconnects import CancelOnDisconnect

__all__ = ["Answerer", "BatchForm", "Item", "Upload", "add_batch_route"]

Form = TypeVar("Form", bound=BatchForm)
Input = TypeVar("Input")

MEDIA_TYPE = "application/x-ndjson"
MAX_BATCHES_AT_ONCE = 8
MAX_BATCHES_WAITING = 56
_OVERLOAD_PAUSE_SECONDS = 0.2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answerer(Generic[Input]):
    """One model version, held for a whole batch. `answer` gives an outcome for each input."""

    model_version: str | None
    answer: Callable[[list[Input]], Awaitable[Sequence[BaseModel | Exception]]]
    warnings: Sequence[Notice] = ()


class BatchLine(BaseModel):
    index: int = Field(description="The item's place in the file, from 0.")
    id: str | None = Field(description="From the file's id column, if it has one.")
    row: int | None = Field(description="The item's row, as a spreadsheet shows it.")
    result: Any = None
    error: ProblemDocument | None = None


class BatchEnd(Reply):
    """The last line. A stream that ends without one was cut off."""

    done: bool = Field(description="False if `error` stopped the batch early.")
    count: int = Field(description="The number of lines before this one.")
    model_version: str | None
    error: ProblemDocument | None = None


class _Lines(StreamingResponse):
    """Releases what the batch holds, even if the caller left before the first line."""

    media_type = MEDIA_TYPE
    held: AsyncExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self.held:
            await super().__call__(scope, receive, send)


class _Reader(Generic[Input]):
    """Runs a service's `read` on one thread of its own, a chunk at a time."""

    def __init__(self, items: Generator[Item[Input], None, None], start: int, size: int) -> None:
        self._items = items
        self._remaining = islice(items, start, None)
        self._size = size
        self._failure: Problem | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batch")

    async def take(self) -> list[Item[Input]]:
        return await asyncio.wrap_future(self._thread.submit(self._take))

    def _take(self) -> list[Item[Input]]:
        chunk: list[Item[Input]] = []
        try:
            for item in islice(self._remaining, self._size):
                chunk.append(item)  # One by one, as the items before a failure still count.
        except Problem as problem:
            self._failure = problem
        if self._failure and not chunk:
            raise self._failure
        return chunk

    def close(self) -> None:
        self._thread.submit(self._items.close)
        self._thread.shutdown(wait=False)


async def _inputs_are_results(inputs: list[Any]) -> list[Any]:
    return inputs


async def _answer(answerer: Answerer[Input], chunk: list[Item[Input]]) -> list[Any]:
    """An outcome for each item. A busy service slows a batch down and doesn't fail it."""
    outcomes: list[Any] = [item.input for item in chunk]
    waiting = [at for at, given in enumerate(outcomes) if not isinstance(given, Problem)]
    while waiting:
        try:
            answers = await answerer.answer([outcomes[at] for at in waiting])
        except Problem as problem:
            if problem.code != "overloaded":
                raise
            answers = [problem] * len(waiting)
        refused = []
        for at, answer in zip(waiting, answers, strict=True):
            if isinstance(answer, Problem) and answer.code == "overloaded":
                refused.append(at)
            else:
                outcomes[at] = answer
        if waiting := refused:
            await asyncio.sleep(_OVERLOAD_PAUSE_SECONDS)
    return outcomes


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    log.error("A batch failed.", exc_info=error)
    return internal_error()


def _line(index: int, item: Item[Any], outcome: BaseModel | Exception) -> str:
    line = BatchLine(index=index, id=item.id, row=item.row)
    if not isinstance(outcome, Exception):
        line.result = outcome
        return line.model_dump_json(exclude={"error"}) + "\n"
    problem = _as_problem(outcome)
    if problem.status == 503:  # No fault of this item's: stop, so that it can be sent again.
        raise problem
    line.error = problem.document()
    return line.model_dump_json(exclude={"result"}) + "\n"


async def _stream(
    upload: Upload[Any], reader: _Reader[Input], chunk: list[Item[Input]], answerer: Answerer[Input]
) -> AsyncGenerator[str, None]:
    end = BatchEnd(done=True, count=0, model_version=answerer.model_version)
    lines: list[str] = []
    try:
        while chunk:
            for item, outcome in zip(chunk, await _answer(answerer, chunk), strict=True):
                lines.append(_line(upload.form.start + end.count, item, outcome))
                end.count += 1
            yield "".join(lines)
            lines.clear()
            chunk = await reader.take()
    except Exception as error:
        end.done, end.error = False, _as_problem(error).document()
    end.warnings = [*answerer.warnings, *upload.warnings]
    yield "".join(lines) + end.model_dump_json(exclude={"error"} if end.done else None) + "\n"


def add_batch_route(
    app: FastAPI | APIRouter,
    path: str,
    *,
    form: type[Form],
    read: Callable[[Upload[Form]], Generator[Item[Input], None, None]],
    begin: Callable[[Form], Awaitable[Answerer[Input]]] | None = None,
    result: type[BaseModel],
    chunk: int = 64,
    description: str,
) -> None:
    """Serve a service's `batch.py`.

    `read` runs off the event loop. A Problem that it raises before its first item refuses the
    request. `begin` chooses the model version; without it, each item's input is its result.
    """
    admitted: set[_Reader[Input]] = set()
    turns = asyncio.Semaphore(MAX_BATCHES_AT_ONCE)

    async def batch(request: Request, fields: Annotated[form, File()]) -> _Lines:  # type: ignore[valid-type]
        given: Form = fields
        if len(admitted) >= MAX_BATCHES_AT_ONCE + MAX_BATCHES_WAITING:
            raise Problem(503, "overloaded", "Too many batches are waiting.", retry_after=5)
        upload = Upload(given)
        reader = _Reader(read(upload), given.start, chunk)
        async with AsyncExitStack() as held:
            admitted.add(reader)
            held.callback(admitted.remove, reader)
            held.callback(reader.close)
            with CancelOnDisconnect(request.receive):
                await held.enter_async_context(turns)
            answerer = await begin(given) if begin else Answerer(None, _inputs_are_results)
            first = await reader.take()
            if not first and not given.start:
                raise Problem(422, "empty_file", "The file has no rows below its header.", "/file")
            lines = await held.enter_async_context(
                aclosing(_stream(upload, reader, first, answerer))
            )
            known = {"X-Model-Version": answerer.model_version, "X-Total-Count": upload.total}
            headers = {name: str(value) for name, value in known.items() if value is not None}
            response = _Lines(lines, headers=headers)
            response.held = held.pop_all()
            return response

    optional: Any = result | None
    line = create_model(f"{result.__name__}Line", __base__=BatchLine, result=(optional, None))
    app.add_api_route(
        path,
        batch,
        methods=["POST"],
        summary="Answer for every item of a file",
        description=description,
        operation_id=path.removeprefix("/v1/").replace("/", "_").replace("-", "_"),
        response_class=_Lines,
        status_code=200,
        responses={200: {"model": line | BatchEnd, "description": "JSON Lines, in order."}},
    )
