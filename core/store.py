"""The model store: immutable versions, and one live pointer for each named model.

models/SERVICE/MODEL/versions/VERSION/   the files, then manifest.json
models/SERVICE/MODEL/writing/VERSION     when a publish under way last began a file
models/SERVICE/MODEL/live.json           the live version, and those live before it
models/SERVICE/MODEL/note.txt            why there is no live version yet
"""

import contextlib
import re
import threading
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from core.errors import Problem
from core.manifest import MANIFEST_FILE, MODEL_NAME_PATTERN, BrokenModel, Manifest
from core.schemas import VERSION_PATTERN
from core.settings import Settings
from core.storage import Storage

HISTORY_LENGTH = 100
ABANDONED_AFTER_SECONDS = 24 * 3600


class Pointer(BaseModel):
    format_version: Literal[1] = 1
    version: str
    previous: list[str] = []  # Newest first.


class ModelStore:
    _pointer_lock = threading.Lock()

    def __init__(self, storage: Storage) -> None:
        self.storage = storage

    @classmethod
    def from_settings(cls, settings: Settings | None = None) -> "ModelStore":
        return cls(Storage.from_settings(settings or Settings()))

    def names(self) -> list[str]:
        return [
            f"{service}/{model}"
            for service in self.storage.children("models")
            for model in self.storage.children(f"models/{service}")
        ]

    def versions(self, name: str) -> list[Manifest]:
        """The versions whose writing finished, oldest first."""
        found = []
        for version in self.storage.children(f"{_model_path(name)}/versions"):
            with contextlib.suppress(Problem):
                found.append(self.manifest(name, version))
        return found

    def manifest(self, name: str, version: str) -> Manifest:
        text = self.storage.read(f"{_version_path(name, version)}/{MANIFEST_FILE}")
        if text is None:
            raise _unknown_version(name)
        return Manifest.parse(text)

    def fetch(self, name: str, version: str) -> tuple[Path, Manifest]:
        """A version as a local folder, with its checksums verified."""
        manifest = self.manifest(name, version)
        path = _version_path(name, version)
        try:
            folder = self.storage.fetch(path, [*manifest.files, MANIFEST_FILE])
            manifest.verify(folder)
        except (BrokenModel, FileNotFoundError) as error:
            self.storage.forget_copy(path)
            if isinstance(error, BrokenModel):
                raise
            raise BrokenModel(detail=f"Version {version} of {name} lacks a file.") from error
        return folder, manifest

    def publish(self, folder: Path) -> Manifest:
        """Add a sealed folder as a version. It is not live until promoted."""
        manifest = Manifest.read(folder)
        manifest.verify(folder)
        path = _version_path(manifest.name, manifest.version)
        is_new = self.storage.read(f"{path}/{MANIFEST_FILE}") is None
        mark = _writing_path(manifest.name, manifest.version)
        try:
            # The manifest goes last: without it, a version does not exist.
            for name in [*manifest.files, MANIFEST_FILE]:
                self.storage.write(mark, str(time.time()).encode())
                with (folder / name).open("rb") as file:
                    self.storage.write(f"{path}/{name}", file)
        except BaseException:
            if is_new:
                self.storage.remove(path)
            raise
        finally:
            self.storage.remove(mark)
        return manifest

    def abandoned(self, name: str) -> list[str]:
        """The folders that a killed publish or deletion left without a manifest."""
        found = []
        for version in self.storage.children(f"{_model_path(name)}/versions"):
            with contextlib.suppress(Problem):
                # In this order, as a publish removes its mark only after writing the manifest.
                written_at = float(self.storage.read(_writing_path(name, version)) or 0)
                manifest = self.storage.read(f"{_version_path(name, version)}/{MANIFEST_FILE}")
                if manifest is None and time.time() > written_at + ABANDONED_AFTER_SECONDS:
                    found.append(version)
        return found

    def pointer(self, name: str) -> Pointer | None:
        text = self.storage.read(f"{_model_path(name)}/live.json")
        return None if text is None else Pointer.model_validate_json(text)

    def live_version(self, name: str) -> str | None:
        pointer = self.pointer(name)
        return pointer.version if pointer else None

    def promote(self, name: str, version: str) -> None:
        self.fetch(name, version)
        with self._pointer_lock:
            old = self.pointer(name)
            if old is None or old.version != version:
                previous = [old.version, *old.previous][:HISTORY_LENGTH] if old else []
                self._point(name, Pointer(version=version, previous=previous))

    def rollback(self, name: str) -> str:
        """Make the last whole version that was live before this one live again."""
        with self._pointer_lock:
            pointer = self.pointer(name)
            previous = pointer.previous if pointer else []
            for age, version in enumerate(previous, start=1):
                with contextlib.suppress(Problem):
                    self.fetch(name, version)
                    self._point(name, Pointer(version=version, previous=previous[age:]))
                    return version
        raise Problem(409, "no_earlier_version", f"{name} has no earlier live version.")

    def delete(self, name: str, version: str) -> None:
        with self._pointer_lock:
            if version == self.live_version(name):
                raise Problem(409, "version_is_live", "The live version cannot be deleted.")
            path = _version_path(name, version)
            self.storage.remove(f"{path}/{MANIFEST_FILE}")
            self.storage.remove(path)
            self.storage.remove(_writing_path(name, version))

    def note(self, name: str) -> str | None:
        text = self.storage.read(f"{_model_path(name)}/note.txt")
        return text.decode() if text else None

    def set_note(self, name: str, note: str | None) -> None:
        path = f"{_model_path(name)}/note.txt"
        if note is None:
            self.storage.remove(path)
        else:
            self.storage.write(path, note.encode())

    def _point(self, name: str, pointer: Pointer) -> None:
        self.storage.write(f"{_model_path(name)}/live.json", pointer.model_dump_json().encode())


def _model_path(name: str) -> str:
    if not re.fullmatch(MODEL_NAME_PATTERN, name):
        raise Problem(404, "unknown_model", "A model's name has the form service/model.")
    return f"models/{name}"


def _version_path(name: str, version: str) -> str:
    folder = _model_path(name)
    if not re.fullmatch(VERSION_PATTERN, version):
        raise _unknown_version(name)
    return f"{folder}/versions/{version}"


def _writing_path(name: str, version: str) -> str:
    return f"{_model_path(name)}/writing/{version}"


def _unknown_version(name: str) -> Problem:
    return Problem(404, "unknown_model_version", f"{name} has no such version.", "/model_version")
