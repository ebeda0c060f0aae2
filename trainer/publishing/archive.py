"""Versions in one zip file, to carry to a machine that has no network and no torch.

SERVICE/MODEL/manifest.json   with the SHA-256 of every other file
SERVICE/MODEL/...             the version's files
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from core.manifest import MANIFEST_FILE, BrokenModel, Manifest
from core.refusal import Refusal
from core.settings import MIB
from core.store import ModelStore

MAX_MANIFEST_BYTES = 64 * MIB


def export_versions(store: ModelStore, versions: Iterable[tuple[str, str]], target: Path) -> None:
    fetched = [store.fetch(name, version) for name, version in versions]
    draft = target.with_name(f".{target.name}.part")
    try:
        # Weights hardly compress, so they are stored as they are.
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for folder, manifest in fetched:
                for file in [MANIFEST_FILE, *manifest.files]:
                    archive.write(folder / file, f"{manifest.name}/{file}")
        draft.replace(target)
    except OSError as error:
        raise Refusal(f"{target} cannot be written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def import_versions(store: ModelStore, source: Path, scratch: Path) -> list[Manifest]:
    """Publishes every version in the file or, if any is damaged, none."""
    with tempfile.TemporaryDirectory(dir=scratch) as unpacked:
        try:
            with zipfile.ZipFile(source) as archive:
                folders = _unpack(archive, Path(unpacked))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise Refusal(
                f"{source} is damaged, or is not from `quartet models export`."
            ) from error
        if not folders:
            raise Refusal(f"{source} holds no model.")
        for folder in folders:
            _check(store, folder)
        return [store.publish(folder) for folder in folders]


def _unpack(archive: zipfile.ZipFile, target: Path) -> list[Path]:
    if sum(member.file_size for member in archive.infolist()) * 2 > shutil.disk_usage(target).free:
        raise Refusal("There is not enough free disk space to unpack and store these models.")
    folders = []
    for member in archive.infolist():
        name, _, file = member.filename.rpartition("/")
        if file == MANIFEST_FILE and name.count("/") == 1:
            if member.file_size > MAX_MANIFEST_BYTES:
                raise BrokenModel(detail="A manifest in the file is too large.")
            manifest = Manifest.parse(archive.read(member))
            if manifest.name != name:
                raise BrokenModel(detail=f"The manifest of {manifest.name} is in another's folder.")
            archive.extractall(target, [f"{name}/{each}" for each in [file, *manifest.files]])
            folders.append(target / name)
    return folders


def _check(store: ModelStore, folder: Path) -> None:
    manifest = Manifest.read(folder)
    manifest.verify(folder)
    for existing in store.versions(manifest.name):
        if existing.version == manifest.version and existing != manifest:
            raise Refusal(
                f"The store has another {manifest.name} {manifest.version}. Versions never change."
            )
