"""The file that `quartet predict -o` writes, and the others that it needs on the way."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core.refusal import Refusal
from core.results.blocks import ResultBlock
from core.results.writers import WRITERS


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = path.with_name(f"{path.name}.partial")
        self._draft = path.with_name(f".{path.name}.writing")
        self._lock = path.with_name(f".{path.name}.lock")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """For this process alone. The system ends the claim if the process dies."""
        lock = FileLock(self._lock, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise Refusal(f"Another `quartet predict` is writing {self.path}.") from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file.
                self._lock.unlink()
            lock.release()

    def write(self, blocks: Iterable[ResultBlock], warnings: Sequence[str]) -> None:
        """The file appears whole or not at all."""
        try:
            with self._draft.open("wb") as file:
                WRITERS[self.path.suffix[1:].lower()](blocks, warnings, file)
            self._draft.replace(self.path)
        finally:
            self._draft.unlink(missing_ok=True)
