"""Files in a folder or an object store, written so that a reader never sees half of one."""

import contextlib
import fcntl
import io
import os
import posixpath
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from core.disk import disk_full
from core.refusal import Refusal
from core.settings import Settings


class Storage:
    """Paths are relative to the root and separated by `/`."""

    def __init__(self, url: str, cache: Path) -> None:
        try:
            # Other processes write here too, so a cached listing would be stale.
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError):
            raise Refusal(
                "QUARTET_STORE_URL takes a folder or, with Quartet's `s3` extra installed, "
                "s3://BUCKET/PREFIX."
            ) from None
        self._is_local = isinstance(self._files, LocalFileSystem)
        self._cache = cache

    @classmethod
    def from_settings(cls, settings: Settings) -> "Storage":
        return cls(settings.store_url or str(settings.home / "store"), settings.home / "cache")

    def read(self, path: str) -> bytes | None:
        try:
            return bytes(self._files.cat_file(self._locate(path)))
        except FileNotFoundError:
            return None

    def write(self, path: str, content: bytes | BinaryIO) -> None:
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        target = self._locate(path)
        if self._is_local:
            with _naming_a_full_disk(f"{path} in the store"):
                _replace(Path(target), source)
        else:
            # An object appears whole or not at all, provided a failed upload is not committed.
            with self._files.open(target, "wb", autocommit=False) as file:
                shutil.copyfileobj(source, file)
            file.commit()

    def update(self, path: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Replace a small file by `change` of its content, losing no other process's update.

        `change` may be called again with newer content. It gives None to leave the file as it is.
        """
        if not self._is_local:
            while not self._swap_object(path, change):
                continue
            return
        target = Path(self._locate(path))
        with _naming_a_full_disk(f"{path} in the store"):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.with_name(f".{target.name}.lock").open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if (content := change(self.read(path))) is not None:
                    self.write(path, content)

    def _swap_object(self, path: str, change: Callable[[bytes | None], bytes | None]) -> bool:
        """S3's conditional write. False if another writer came first."""
        tag = self._tag(path)
        if (content := change(self.read(path))) is not None:
            condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
            try:
                self._files.pipe_file(self._locate(path), content, **condition)
            except OSError:
                if self._tag(path) == tag:
                    raise
                return self.read(path) == content  # Only the answer may have been lost.
        return True

    def _tag(self, path: str) -> str | None:
        try:
            return str(self._files.info(self._locate(path), refresh=True)["ETag"])
        except FileNotFoundError:
            return None

    def size(self, folder: str) -> int:
        return int(self._files.du(self._locate(folder)))

    def fetch(self, folder: str, names: list[str]) -> Path:
        """A local folder that holds these files, which must never change once written."""
        if self._is_local:
            return Path(self._locate(folder))
        for name in names:
            if not (copy := self._cache / folder / name).exists():
                with (
                    self._files.open(self._locate(f"{folder}/{name}"), "rb") as source,
                    _naming_a_full_disk(f"the copy of {folder}/{name} in QUARTET_HOME"),
                ):
                    _replace(copy, source)
        with contextlib.suppress(FileNotFoundError):
            os.utime(self._cache / folder)
        return self._cache / folder

    def copies(self, folder: str) -> list[str]:
        """The folders in this one that `fetch` has downloaded, the last fetched first."""
        fetched_at = {}
        for copy in (self._cache / folder).glob("*"):
            with contextlib.suppress(FileNotFoundError):
                fetched_at[copy.name] = copy.stat().st_mtime_ns
        return sorted(fetched_at, key=fetched_at.__getitem__, reverse=True)

    def forget_copy(self, folder: str) -> None:
        """Drop what `fetch` downloaded."""
        shutil.rmtree(self._cache / folder, ignore_errors=True)

    def children(self, folder: str) -> list[str]:
        try:
            found = self._files.ls(self._locate(folder), detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        names = (posixpath.basename(path.rstrip("/")) for path in found)
        return sorted(name for name in names if not name.startswith("."))

    def remove(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._files.rm(self._locate(path), recursive=True)
        self.forget_copy(path)

    def _locate(self, path: str) -> str:
        return posixpath.join(self._root, path)


@contextlib.contextmanager
def _naming_a_full_disk(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if problem := disk_full(error, what):
            raise problem from error
        raise


def _replace(target: Path, source: BinaryIO) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
