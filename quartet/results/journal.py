"""The results received so far, on disk, so that an interrupted run goes on where it stopped."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from core.results.blocks import ResultBlock

FORMAT = 2


class Versioned(Protocol):
    model_version: str | None


class Journal:
    """JSON Lines. The first says which job and model version the blocks below belong to."""

    def __init__(self, path: Path, job: Mapping[str, Any]) -> None:
        self.path = path
        self._job = {"format": FORMAT, **job}
        self.model_version: str | None = None
        self.count = 0
        self._size = 0

    def recover(self) -> None:
        """Take up the whole blocks of an earlier run, if it was of the same job."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file):
                try:
                    content = json.loads(line) if line.endswith(b"\n") else None
                except ValueError:
                    return
                if not isinstance(content, dict):
                    return
                if number:
                    self.count += len(content["codes"])
                elif content.get("job") == self._job:
                    self.model_version = content["model_version"]
                else:
                    return
                self._size += len(line)

    def record(
        self, blocks: Iterable[tuple[ResultBlock, str]], batch: Versioned
    ) -> Iterator[ResultBlock]:
        """The blocks, each once it is saved. A refused batch leaves the disk as it was."""
        rest = iter(blocks)
        first = list(islice(rest, 1))
        with self.path.open("ab") as file:
            file.truncate(self._size if self.count else 0)
            if not self.count:
                head = {"job": self._job, "model_version": batch.model_version}
                file.write(json.dumps(head).encode() + b"\n")
            for block, text in chain(first, rest):
                file.write(text.encode() + b"\n")
                file.flush()
                self.count += len(block["codes"])
                yield block

    def __iter__(self) -> Iterator[ResultBlock]:
        with self.path.open("rb") as file:
            file.readline()
            yield from map(json.loads, file)
