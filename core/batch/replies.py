"""A batch's blocks as a stream of lines, or as one table."""

import json
import tempfile
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import AsyncExitStack
from typing import Any, BinaryIO

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from core.batch.answering import Answerer
from core.batch.lines import BatchEnd, as_problem
from core.batch.reading import Reader
from core.departure import CallerLeft, is_caller_waiting
from core.errors import Problem
from core.refusal import Refusal
from core.results.blocks import ResultBlock, as_json, as_json_lines
from core.results.writers import WRITERS
from core.schemas import Notice

LINES_TYPE = "application/x-ndjson"
# What `quartet predict` accepts: a line is a whole `ResultBlock`.
BLOCKS_TYPE = "application/vnd.quartet.blocks+ndjson"
TABLE_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_PIECE_BYTES = 256 * 1024


class BatchResponse(StreamingResponse):
    """Releases what the batch holds, even if the caller left before the first line."""

    media_type = LINES_TYPE
    held: AsyncExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self.held:
            await super().__call__(scope, receive, send)


class Replier:
    """What it opens goes on `held`."""

    def __init__(
        self,
        reader: Reader[Any],
        answerer: Answerer[Any],
        blocks: AsyncGenerator[ResultBlock, None],
        held: AsyncExitStack,
    ) -> None:
        self._reader = reader
        self._answerer = answerer
        self._blocks = blocks
        self._held = held
        self._count = 0
        self._has_kept = False

    def lines(self, accepted: str) -> BatchResponse:
        is_blocks = BLOCKS_TYPE in accepted
        body = self._stream(as_json if is_blocks else as_json_lines)
        self._held.push_async_callback(body.aclose)
        headers = self._headers(self._reader.upload.total)
        return BatchResponse(body, 200, headers, BLOCKS_TYPE if is_blocks else LINES_TYPE)

    async def table(self, kind: str) -> BatchResponse:
        """Nothing is sent until all is written, so a failure is a refusal and no shorter table."""
        saved = _Saved(self._held.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        async for block in self._blocks:
            self._note(block)
            await self._reader.run(saved.add, block)
        table = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        messages = [notice.message for notice in self._warnings()]
        try:
            await self._reader.run(WRITERS[kind], saved, messages, table)
        except Refusal as refusal:
            raise Problem(413, "file_too_large", str(refusal), "/format") from None
        headers = self._headers(self._count) | {
            "Content-Length": str(table.tell()),
            "Content-Disposition": f'attachment; filename="results.{kind}"',
        }
        table.seek(0)
        pieces = iter(lambda: table.read(_PIECE_BYTES), b"")
        return BatchResponse(pieces, 200, headers, TABLE_TYPES[kind])

    async def _stream(self, encode: Callable[[ResultBlock], bytes]) -> AsyncGenerator[bytes, None]:
        end = BatchEnd(done=True, count=0, model_version=self._answerer.model_version)
        try:
            async for block in self._blocks:
                yield await self._reader.run(encode, block)
                self._note(block)
        except Exception as error:
            end.done, end.error = False, as_problem(error).document()
        end.count, end.warnings = self._count, self._warnings()
        yield end.model_dump_json(exclude={"error"} if end.done else None).encode() + b"\n"

    def _note(self, block: ResultBlock) -> None:
        self._count += len(block["codes"])
        self._has_kept |= bool(block["kept"])

    def _warnings(self) -> list[Notice]:
        upload = self._reader.upload
        warnings = [*self._answerer.warnings, *upload.all_warnings()]
        if upload.form.keep and self._count and not self._has_kept:
            message = "`keep` copied nothing, as no result stands for a row of a table."
            warnings.append(Notice(code="nothing_kept", message=message))
        return warnings

    def _headers(self, total: int | None) -> dict[str, str]:
        known = {"X-Model-Version": self._answerer.model_version, "X-Total-Count": total}
        return {name: str(value) for name, value in known.items() if value is not None}


class _Saved:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def add(self, block: ResultBlock) -> None:
        self._file.write(as_json(block))

    def __iter__(self) -> Iterator[ResultBlock]:
        self._file.seek(0)
        for line in self._file:
            if not is_caller_waiting():
                raise CallerLeft
            yield json.loads(line)
