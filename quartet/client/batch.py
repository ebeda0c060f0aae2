"""A file's results as they arrive, resumed by itself if the stream breaks."""

import json
import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, TypeVar

from quartet.client.errors import ApiError, QuartetError, Unreachable
from quartet.client.frames import batch_frame
from quartet.client.packing import Files, packed
from quartet.client.transport import Transport, backoff, form, lines_of

if TYPE_CHECKING:
    import pandas as pd

Line = TypeVar("Line")

_BLOCKS_TYPE = "application/vnd.quartet.blocks+ndjson"


class Batch(Generic[Line]):
    """Iterate it for a line for each item: `index`, `id`, `row`, and `result` or `error`.

    `model_version` and `total` are known from the first line on, and `warnings` after the last.
    """

    def __init__(
        self, transport: Transport, service: str, file: Files, options: Mapping[str, Any]
    ) -> None:
        self._transport = transport
        self._path = f"/v1/{service}/batch"
        self._file = file
        self._options = options
        self._next: int = int(options.get("start") or 0)
        self.model_version: str | None = options.get("model_version")
        self.total: int | None = None
        self.warnings: list[dict[str, str]] = []

    def __iter__(self) -> Iterator[Line]:
        with closing(self._resuming({})) as lines:
            yield from (line for line, _ in lines)

    def blocks(self) -> Iterator[tuple[Any, str]]:
        """The same lines by column, parsed and as sent, for `quartet predict`. This may change."""
        return self._resuming({"Accept": _BLOCKS_TYPE})

    def to_frame(self) -> "pd.DataFrame":
        """All the results as a pandas data frame, with a row for each line."""
        lines: list[Any] = list(self)
        return batch_frame(lines, self.warnings, self._file)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the results as a .csv or .xlsx table, which appears whole or not at all."""
        target = Path(path)
        if (kind := target.suffix[1:].lower()) not in ("csv", "xlsx"):
            raise QuartetError("A table's name must end with .csv or .xlsx.")
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
        try:
            with packed(self._file) as upload, draft.open("wb") as file:
                fields = form({**self._options, "format": kind})
                content: dict[str, Any] = {
                    "data": fields,
                    "files": {"file": upload},
                    "timeout": None,
                }
                with self._transport.open("POST", self._path, **content) as response:
                    self._take_headers(response.headers)
                    file.writelines(response.iter_bytes())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _resuming(self, headers: Mapping[str, str]) -> Generator[tuple[Any, str], None, None]:
        failures = 0
        with packed(self._file) as upload:
            while True:
                before = self._next
                failure = yield from self._run(upload, headers)
                if failure is None:
                    return
                failures = 1 if self._next > before else failures + 1
                is_final = isinstance(failure, ApiError) and failure.status != 503
                if is_final or failures > self._transport.retries:
                    raise failure
                time.sleep(backoff(failures))

    def _run(
        self, upload: tuple[str, BinaryIO], headers: Mapping[str, str]
    ) -> Generator[tuple[Any, str], None, QuartetError | None]:
        """Returns what cut the stream short, if anything. A refusal to start it is raised."""
        resumed = {"start": self._next, "model_version": self.model_version, "format": None}
        fields = form({**self._options, **resumed})
        response = None
        try:
            with self._transport.open(
                "POST", self._path, data=fields, files={"file": upload}, headers=headers
            ) as response:
                self._take_headers(response.headers)
                for text in lines_of(response):
                    line = json.loads(text)
                    if "done" in line:
                        self.warnings = line["warnings"]
                        return None if line["done"] else ApiError(line["error"])
                    self._next = line["index"] + (len(line["codes"]) if "codes" in line else 1)
                    yield line, text
        except Unreachable as failure:
            if response is None:
                raise
            return failure
        return Unreachable("The results were cut off.")

    def _take_headers(self, headers: Mapping[str, str]) -> None:
        self.model_version = headers.get("x-model-version")
        if total := headers.get("x-total-count"):
            self.total = int(total)
