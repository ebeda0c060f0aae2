"""The lines received so far, on disk, so that an interrupted run goes on where it stopped."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from quartet.client.batch import Batch

FORMAT = 1


class Journal:
    """JSON Lines. The first says which job and model version the others belong to."""

    def __init__(self, path: Path, service: str, source: Path, options: Mapping[str, Any]) -> None:
        with source.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self.path = path
        self._job = {"format": FORMAT, "service": service, "file": digest, "options": options}
        self.model_version: str | None = None
        self.count = 0
        self._size = 0

    def recover(self) -> None:
        """Take up the whole lines of an earlier run, if it was of the same file and options."""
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
                if number == 0:
                    if content.get("job") != self._job:
                        return
                    self.model_version = content["model_version"]
                self.count = number
                self._size += len(line)

    def record(self, batch: Batch[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """The batch's lines, each once it is saved. A refused batch leaves the disk as it was."""
        lines = iter(batch)
        first = list(islice(lines, 1))
        with self.path.open("ab") as file:
            file.truncate(self._size if self.count else 0)
            if not self.count:
                file.write(encode({"job": self._job, "model_version": batch.model_version}))
            for line in chain(first, lines):
                file.write(encode(line))
                file.flush()
                self.count += 1
                yield line

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            file.readline()
            yield from map(json.loads, file)


def encode(line: Mapping[str, Any]) -> bytes:
    return json.dumps(line, ensure_ascii=False).encode() + b"\n"
