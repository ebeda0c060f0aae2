"""Gives each analysis its own process: it cannot stall `/score`, and no data outlives it."""

import gc
from collections.abc import Callable
from functools import partial
from typing import BinaryIO, TypeVar

from fastapi import Response, UploadFile
from pydantic import BaseModel

from core.children.files import Limits, run_in_child
from core.threads import Threads
from services.depression_phq9.documents.formats import MEDIA_TYPES, Format, Write, encode

Options = TypeVar("Options", bound=BaseModel)
Result = TypeVar("Result", bound=BaseModel)
Analyse = Callable[[BinaryIO, Options, str | None], Result]

_LIMITS = Limits(
    seconds=240,
    memory_bytes=3 * 1024**3,
    work="The analysis",
    advice="`quartet cohort` and `quartet outcomes` have no such limit.",
    preload=[
        f"{__package__}.{module}"
        for module in ("cohort.analysis", "cohort.report", "outcomes.analysis", "outcomes.report")
    ],
)
_LONGEST_NAME = 200


class Analyses:
    def __init__(self) -> None:
        self._pool = Threads("analyses", threads=2, spare_threads=2, capacity=32)

    async def run(
        self,
        analyse: Analyse[Options, Result],
        file: UploadFile,
        options: Options,
        write: Write[Result, Options] | None = None,
        format: Format = "json",
    ) -> Response:
        name = (file.filename or "").replace("\\", "/").rpartition("/")[2][:_LONGEST_NAME] or None
        job = partial(
            run_in_child, _LIMITS, _in_child, analyse, file.file, options, name, write, format
        )
        body: bytes = await self._pool.run(job)
        return Response(body, media_type=MEDIA_TYPES[format])


def _in_child(
    analyse: Analyse[Options, Result],
    file: BinaryIO,
    options: Options,
    name: str | None,
    write: Write[Result, Options] | None,
    format: Format,
) -> bytes:
    gc.disable()  # Rows form no cycles, and looking for some slows the reading.
    return encode(analyse(file, options, name), options, write, format)
