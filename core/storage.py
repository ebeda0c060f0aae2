"""Files in a folder or an object store, written so that a reader never sees half of one."""

import contextlib
import io
import os
import posixpath
import shutil
import uuid
from pathlib import Path
from typing import BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from core.settings import Settings


class Storage:
    """Paths are relative to the root and separated by `/`."""

    def __init__(self, url: str, cache: Path) -> None:
        # Other processes write here too, so a cached listing would be stale.
        self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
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
            _replace(Path(target), source)
        else:
            # An object appears whole or not at all, provided a failed upload is not committed.
            with self._files.open(target, "wb", autocommit=False) as file:
                shutil.copyfileobj(source, file)
            file.commit()

    def fetch(self, folder: str, names: list[str]) -> Path:
        """A local folder that holds these files, which must never change once written."""
        if self._is_local:
            return Path(self._locate(folder))
        for name in names:
            if not (copy := self._cache / folder / name).exists():
                with self._files.open(self._locate(f"{folder}/{name}"), "rb") as source:
                    _replace(copy, source)
        return self._cache / folder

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
