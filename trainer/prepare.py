"""Turns the starters into live model versions, once."""

import contextlib
import fcntl
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from core.disk import disk_full
from core.manifest import Manifest
from core.refusal import Refusal
from core.store import DamagedPointer, ModelStore, Pointer
from trainer.bundles import build_bundle
from trainer.recipes.registry import recipe_for
from trainer.starter_files import MODEL_CARD_FILE, Starter


class NotInstalled(Refusal):
    pass


class _NoLongerDue(Exception):
    pass


def prepare(
    store: ModelStore, starters: Iterable[Starter], scratch: Path, say: Callable[[str], None]
) -> dict[str, Exception]:
    """Make each starter live, unless that has been done. Returns the failures by model name."""
    scratch.parent.mkdir(parents=True, exist_ok=True)
    with scratch.with_suffix(".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        failures: dict[str, Exception] = {}
        due = []
        for starter in starters:
            manifest = starter.manifest()
            try:
                if _is_due(store, manifest, store.pointer(manifest.name)):
                    due.append((starter, manifest))
            except DamagedPointer as damage:  # A user's own model may have been live.
                failures[manifest.name] = damage
                say(damage.detail)
        due.sort(key=lambda pair: pair[1].backbone is not None)  # Downloads go last.
        for _, manifest in due:
            store.set_note(manifest.name, f"{manifest.name} is still being prepared.")

        for number, (starter, manifest) in enumerate(due, start=1):
            source = f" from {manifest.backbone.name}" if manifest.backbone else ""
            say(f"[{number}/{len(due)}] Preparing {manifest.name}{source}")
            started_at = time.monotonic()
            try:
                _make_live(store, starter, manifest, scratch)
            except Exception as raised:
                error = _explained(raised, manifest)
                failures[manifest.name] = error
                cause = str(error) if isinstance(error, Refusal) else "See `quartet prepare`."
                store.set_note(manifest.name, f"{manifest.name} is not prepared. {cause}")
                say(f"{manifest.name} is not prepared, and the rest goes on without it. {error}")
            else:
                store.set_note(manifest.name, None)
                say(f"{manifest.name} is ready ({time.monotonic() - started_at:.0f} s).")
        return failures


def _explained(error: Exception, manifest: Manifest) -> Exception:
    if isinstance(error, ModuleNotFoundError):
        return NotInstalled(f"It needs {error.name}, from Quartet's `trainer` extra.")
    return disk_full(error, f"{manifest.name} in $QUARTET_HOME") or error


def _is_due(store: ModelStore, manifest: Manifest, pointer: Pointer | None) -> bool:
    if pointer is None:
        return True
    starters = {old.version: old.starter for old in store.versions(manifest.name)}
    # A release's new starter replaces an old one, but not a user's own model, nor their rollback.
    return starters.get(pointer.version) is not None and manifest.starter not in starters.values()


def _make_live(store: ModelStore, starter: Starter, manifest: Manifest, scratch: Path) -> None:
    before = store.pointer(manifest.name)

    def check(pointer: Pointer | None) -> None:
        # An export takes minutes, in which a user may promote a version of their own.
        if pointer != before:
            raise _NoLongerDue

    shutil.rmtree(scratch, ignore_errors=True)  # Left by an interrupted run.
    try:
        build_bundle(recipe_for(manifest), starter.weights, manifest, scratch)
        shutil.copy(starter.folder / MODEL_CARD_FILE, scratch)
        manifest.seal(scratch)
        with contextlib.suppress(_NoLongerDue):
            store.promote(manifest.name, store.publish(scratch).version, check)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
