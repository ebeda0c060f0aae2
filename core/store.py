"""The model store: immutable versions, and one live pointer for each named model.

models/SERVICE/MODEL/versions/VERSION/   the files, then manifest.json
models/SERVICE/MODEL/writing/VERSION     when a publish under way last began a file
models/SERVICE/MODEL/owners/VERSION      the id of the key that trained it
models/SERVICE/MODEL/live.json           the live version, and those live before it
models/SERVICE/MODEL/note.txt            why there is no live version yet
"""

import contextlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from core.caller import Caller
from core.disk import DiskFull
from core.errors import Problem
from core.manifest import MANIFEST_FILE, MODEL_NAME_PATTERN, BrokenModel, Manifest
from core.schemas import VERSION_PATTERN
from core.settings import Settings
from core.storage import Storage

HISTORY_LENGTH = 100
ABANDONED_AFTER_SECONDS = 24 * 3600
COPIES_KEPT = 3  # Of each model's versions in an object store, besides the live one.


class Pointer(BaseModel):
    format_version: Literal[1] = 1
    version: str
    previous: list[str] = []  # Newest first.
    retired: list[str] = []  # Once live, but no rollback leads to them.

    @property
    def ever_live(self) -> set[str]:
        return {self.version, *self.previous, *self.retired}

    def moved(self, version: str, previous: list[str]) -> "Pointer":
        retired = sorted(self.ever_live - {version, *previous})
        return Pointer(version=version, previous=previous, retired=retired)


class DamagedPointer(Problem):
    pass


class ModelStore:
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
        self._evict_copies(name)
        return folder, manifest

    def size(self, name: str, version: str) -> int:
        return self.storage.size(_version_path(name, version))

    def owner(self, name: str, version: str) -> str | None:
        text = self.storage.read(_owner_path(name, version))
        return text.decode() if text else None

    def set_owner(self, name: str, version: str, key_id: str) -> None:
        self.storage.write(_owner_path(name, version), key_id.encode())

    def is_open_to(self, manifest: Manifest, caller: Caller) -> bool:
        """A model can reveal its training data, so one that was never live is private."""
        if caller.is_admin or manifest.starter is not None:
            return True
        pointer = self._sound_pointer(manifest.name)
        was_live = pointer is not None and manifest.version in pointer.ever_live
        return was_live or self.owner(manifest.name, manifest.version) == caller.key_id

    def manifest_for(self, name: str, version: str, caller: Caller) -> Manifest:
        """Another key's private version is refused like one that does not exist."""
        if not self.is_open_to(manifest := self.manifest(name, version), caller):
            raise _unknown_version(name)
        return manifest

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
        return _parse_pointer(name, self.storage.read(_pointer_path(name)))

    def live_version(self, name: str) -> str | None:
        pointer = self.pointer(name)
        return pointer.version if pointer else None

    def promote(
        self, name: str, version: str, check: Callable[[Pointer | None], None] = lambda _: None
    ) -> None:
        """`check` sees the very pointer that is replaced, and may raise. A damaged one is None."""
        self.fetch(name, version)

        def change(text: bytes | None) -> bytes | None:
            self.manifest(name, version)  # It may have been deleted since.
            old = None
            with contextlib.suppress(DamagedPointer):
                old = _parse_pointer(name, text)
            if old is not None and old.version == version:
                return None
            check(old)
            new = Pointer(version=version)
            if old is not None:
                new = old.moved(version, [old.version, *old.previous][:HISTORY_LENGTH])
            return new.model_dump_json().encode()

        self.storage.update(_pointer_path(name), change)

    def rollback(self, name: str) -> str:
        """Make the last whole version that was live before this one live again."""
        chosen = []

        def change(text: bytes | None) -> bytes:
            if old := _parse_pointer(name, text):
                for age, version in enumerate(old.previous, start=1):
                    if self._is_whole(name, version):
                        chosen.append(version)
                        return old.moved(version, old.previous[age:]).model_dump_json().encode()
            raise Problem(409, "no_earlier_version", f"{name} has no earlier live version.")

        self.storage.update(_pointer_path(name), change)
        return chosen[-1]

    def delete(self, name: str, version: str) -> None:
        path = _version_path(name, version)

        def withdraw(text: bytes | None) -> None:
            if (pointer := _parse_pointer(name, text)) and pointer.version == version:
                raise Problem(409, "version_is_live", "The live version cannot be deleted.")
            self.storage.remove(f"{path}/{MANIFEST_FILE}")

        self.storage.update(_pointer_path(name), withdraw)
        for rest in (path, _writing_path(name, version), _owner_path(name, version)):
            self.storage.remove(rest)

    def note(self, name: str) -> str | None:
        text = self.storage.read(f"{_model_path(name)}/note.txt")
        return text.decode() if text else None

    def set_note(self, name: str, note: str | None) -> None:
        path = f"{_model_path(name)}/note.txt"
        if note is None:
            self.storage.remove(path)
        else:
            self.storage.write(path, note.encode())

    def _is_whole(self, name: str, version: str) -> bool:
        try:
            self.fetch(name, version)
        except DiskFull:
            raise
        except Problem:
            return False
        return True

    def _sound_pointer(self, name: str) -> Pointer | None:
        try:
            return self.pointer(name)
        except DamagedPointer:
            return None

    def _evict_copies(self, name: str) -> None:
        if old := self.storage.copies(f"{_model_path(name)}/versions")[COPIES_KEPT:]:
            pointer = self._sound_pointer(name)
            for version in old:
                if pointer is None or version != pointer.version:
                    self.storage.forget_copy(f"{_model_path(name)}/versions/{version}")


def _parse_pointer(name: str, text: bytes | None) -> Pointer | None:
    try:
        return None if text is None else Pointer.model_validate_json(text)
    except ValidationError:
        detail = (
            f"{_pointer_path(name)} in the store is damaged. To repair it, choose a version from "
            f"`quartet models list` and run `quartet models promote {name} VERSION`."
        )
        raise DamagedPointer(503, "damaged_pointer", detail) from None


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


def _owner_path(name: str, version: str) -> str:
    return f"{_model_path(name)}/owners/{version}"


def _pointer_path(name: str) -> str:
    return f"{_model_path(name)}/live.json"


def _unknown_version(name: str) -> Problem:
    return Problem(404, "unknown_model_version", f"{name} has no such version.", "/model_version")
