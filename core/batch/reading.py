"""Runs a service's `read` off the event loop, a chunk at a time."""

import asyncio
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, Generic, ParamSpec, TypeVar

from starlette.datastructures import UploadFile

from core.batch.form import BatchForm
from core.batch.items import Item, Items
from core.batch.lines import BlockMaker, Count, as_problem
from core.batch.sources import list_sources
from core.batch.upload import Upload
from core.departure import CallerLeft, context_for_thread
from core.errors import Problem
from core.results.blocks import ResultBlock

Form = TypeVar("Form", bound=BatchForm)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Entries = Generator[Item[Any] | Items, None, None]
# Items yet to be answered, or lines that are ready.
Chunk = list[Item[Any]] | ResultBlock


def empty_file() -> Problem:
    return Problem(422, "empty_file", "The file has no rows below its header.", "/file")


def file_by_file(read: Callable[[Upload[Form]], Entries], upload: Upload[Form]) -> Entries:
    """Among several files, one that fails gets a line that says why, and the rest go on."""
    if upload.file_count == 1:
        yield from read(upload)
        return
    with closing(upload.parts()) as parts:
        for part in parts:
            fault: Problem | None = empty_file()
            try:
                with closing(read(part)) as entries:
                    for entry in entries:
                        fault = None
                        yield entry._replace(file=part.name)
            except CallerLeft:
                raise
            except Exception as error:
                fault = as_problem(error)
            if fault:
                yield Item(None, fault, file=part.name)


def _chunks(entries: Entries, start: int, size: int, count: Count) -> Iterator[Chunk]:
    maker, index = BlockMaker(count), 0
    waiting: list[Item[Any]] = []
    try:
        for entry in entries:
            if isinstance(entry, Item):
                waiting += [entry] if index >= start else []
                index += 1
            if waiting and (len(waiting) == size or isinstance(entry, Items)):
                yield waiting
                waiting = []
            if isinstance(entry, Items):
                first, index = index, index + len(entry.codes) + len(entry.labels.problems)
                if index > (shown := max(first, start)):
                    yield maker.make(shown, entry, shown - first)
    except Problem:
        if waiting:  # The items before a failure still count.
            yield waiting
        raise
    if waiting:
        yield waiting


class Reader(Generic[Form]):
    """It has one thread of its own. Closing it tells that thread that the caller has left."""

    upload: Upload[Form]

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="batch")
        self._context, self._left = context_for_thread()
        self._stack = ExitStack()

    async def open(
        self,
        form: Form,
        files: Sequence[UploadFile],
        read: Callable[[Upload[Form]], Entries],
        size: int,
        count: Count,
    ) -> None:
        def prepare() -> Iterator[Chunk]:
            self.upload = Upload(form, list_sources(files, self._stack), self._stack)
            entries = self._stack.enter_context(closing(read(self.upload)))
            return _chunks(entries, form.start, size, count)

        self._chunks = await self.run(prepare)

    async def take(self) -> Chunk | None:
        return await self.run(lambda: next(self._chunks, None))

    async def run(
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        work = self._thread.submit(lambda: self._context.run(function, *args, **kwargs))
        return await asyncio.wrap_future(work)

    def close(self) -> None:
        self._left.set()
        self._thread.submit(self._stack.close)
        self._thread.shutdown(wait=False)
