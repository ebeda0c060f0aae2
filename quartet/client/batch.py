"""A file's results as they arrive, resumed by itself if the stream breaks."""

import json
import time
from collections.abc import Generator, Iterator, Mapping
from typing import Any, Generic, TypeVar

from quartet.client.errors import ApiError, QuartetError, Unreachable
from quartet.client.transport import File, Transport, backoff, form, lines_of, opened

Line = TypeVar("Line")


class Batch(Generic[Line]):
    """Iterate it for a line for each item: `index`, `id`, `row`, and `result` or `error`.

    `model_version` and `total` are known from the first line on, and `warnings` after the last.
    """

    def __init__(
        self, transport: Transport, service: str, file: File, options: Mapping[str, Any]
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
        failures = 0
        while True:
            before = self._next
            failure = yield from self._run()
            if failure is None:
                return
            failures = 1 if self._next > before else failures + 1
            is_final = isinstance(failure, ApiError) and failure.status != 503
            if is_final or failures > self._transport.retries:
                raise failure
            time.sleep(backoff(failures))

    def _run(self) -> Generator[Line, None, QuartetError | None]:
        """Returns what cut the stream short, if anything. A refusal to start it is raised."""
        fields = form({**self._options, "start": self._next, "model_version": self.model_version})
        response = None
        try:
            with (
                opened(self._file) as file,
                self._transport.open(
                    "POST", self._path, data=fields, files={"file": file}
                ) as response,
            ):
                self.model_version = response.headers.get("x-model-version")
                if total := response.headers.get("x-total-count"):
                    self.total = int(total)
                for line in map(json.loads, lines_of(response)):
                    if "done" in line:
                        self.warnings = line["warnings"]
                        return None if line["done"] else ApiError(line["error"])
                    self._next = line["index"] + 1
                    yield line
        except Unreachable as failure:
            if response is None:
                raise
            return failure
        return Unreachable("The results were cut off.")
