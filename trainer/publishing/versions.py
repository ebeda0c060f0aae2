"""Looking after the versions in the store. Needs only `core`, so it runs on a serving machine."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from core.errors import Problem
from core.schemas import Notice
from core.store import ModelStore
from trainer.publishing.release import RELEASE_FILE, REPORT_FILE, Assessment

DEFAULT_KEEP = 3


class VersionView(BaseModel):
    version: str
    live: bool
    created_at: datetime
    recipe: str
    kind: str
    parameters: dict[str, Any]
    metrics: dict[str, float] = Field(description="On its own job's held-out data.")
    baseline_metrics: dict[str, float]
    starter: bool = Field(description="Whether it ships with Quartet.")
    has_report: bool


class ModelView(BaseModel):
    name: str
    live: str | None = Field(description="The version that services answer with.")
    versions: list[VersionView] = Field(description="Newest first.")


def describe(store: ModelStore, name: str) -> ModelView:
    _require(store, name)
    live = store.live_version(name)
    versions = [
        VersionView(
            **manifest.model_dump(exclude={"starter"}),
            live=manifest.version == live,
            starter=manifest.starter is not None,
            has_report=REPORT_FILE in manifest.files,
        )
        for manifest in reversed(store.versions(name))
    ]
    return ModelView(name=name, live=live, versions=versions)


def read_document(store: ModelStore, name: str, version: str, file: str) -> bytes:
    """One small file of a version, without fetching the model."""
    is_listed = file in store.manifest(name, version).files
    content = store.storage.read(f"models/{name}/versions/{version}/{file}") if is_listed else None
    if content is None:
        raise Problem(404, "no_such_document", f"This version has no {file}.")
    return content


def promote(store: ModelStore, name: str, version: str) -> list[Notice]:
    """An operator's order, which overrides the job's verdict. Warns if that was against it."""
    _require(store, name)
    notices = []
    store.fetch(name, version)
    if RELEASE_FILE in store.manifest(name, version).files:
        verdict = Assessment.model_validate_json(read_document(store, name, version, RELEASE_FILE))
        if not verdict.passed:
            message = f"This version's job advised against it. {verdict.reason}"
            notices.append(Notice(code="failed_assessment", message=message))
    store.promote(name, version)
    return notices


def rollback(store: ModelStore, name: str) -> str:
    _require(store, name)
    return store.rollback(name)


def prune(store: ModelStore, name: str, keep: int, *, dry_run: bool = False) -> list[str]:
    """Delete all but the `keep` newest versions, the live one, and the one a rollback goes to."""
    _require(store, name)
    versions = [manifest.version for manifest in reversed(store.versions(name))]
    kept = set(versions[:keep])
    if pointer := store.pointer(name):
        earlier = [old for old in pointer.previous if old in versions and old != pointer.version]
        kept |= {pointer.version, *earlier[:1]}
    doomed = [version for version in [*versions, *store.abandoned(name)] if version not in kept]
    for version in [] if dry_run else doomed:
        store.delete(name, version)
    return doomed


def _require(store: ModelStore, name: str) -> None:
    if name not in store.names():
        known = ", ".join(store.names()) or "none yet"
        raise Problem(404, "unknown_model", f"The store has no such model. It has: {known}.")
