"""Looking after the versions in the store. Needs only `core`, so it runs on a serving machine."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from core.caller import Caller
from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.schemas import Notice
from core.store import DamagedPointer, ModelStore, Pointer
from trainer.publishing.loading import check_loads
from trainer.publishing.release import RELEASE_FILE, REPORT_FILE, Assessment, confounds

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
    warnings: list[Notice] = Field(description="What its replies warn of.")
    objection: Notice | None = Field(description="For admins: why promoting it needs `force`.")


class ModelView(BaseModel):
    name: str
    live: str | None = Field(description="The version that services answer with.")
    rollback_to: str | None = Field(description="The version that a rollback would make live.")
    versions: list[VersionView] = Field(description="Newest first.")
    problem: str | None = Field(description="What keeps the live version from being known.")


def describe(store: ModelStore, name: str, caller: Caller | None = None) -> ModelView:
    """With a `caller`, only the versions that are open to it."""
    _require(store, name)
    pointer = problem = None
    try:
        pointer = store.pointer(name)
    except DamagedPointer as damage:
        problem = damage.detail
    live = pointer.version if pointer else None

    def objection(manifest: Manifest) -> Notice | None:
        if manifest.version == live or (caller is not None and not caller.is_admin):
            return None
        try:
            return _objection(manifest, _verdict(store, manifest), pointer)
        except Problem as error:
            return Notice(code=error.code, message=error.detail)

    versions = [
        VersionView(
            **manifest.model_dump(exclude={"starter"}),
            live=manifest.version == live,
            starter=manifest.starter is not None,
            has_report=REPORT_FILE in manifest.files,
            warnings=manifest.warnings,
            objection=objection(manifest),
        )
        for manifest in reversed(store.versions(name))
        if caller is None or store.is_open_to(manifest, caller)
    ]
    earlier = _rollback_target(pointer, [each.version for each in versions])
    return ModelView(name=name, live=live, rollback_to=earlier, versions=versions, problem=problem)


def read_document(store: ModelStore, name: str, version: str, file: str) -> bytes:
    """One small file of a version, without fetching the model."""
    is_listed = file in store.manifest(name, version).files
    content = store.storage.read(f"models/{name}/versions/{version}/{file}") if is_listed else None
    if content is None:
        raise Problem(404, "no_such_document", f"This version has no {file}.")
    return content


def promote(store: ModelStore, name: str, version: str, *, force: bool = False) -> list[Notice]:
    """An operator's order. With `force` it overrides the job's verdict, and warns that it did."""
    _require(store, name)
    folder, manifest = store.fetch(name, version)
    verdict = _verdict(store, manifest)
    check_loads(folder, manifest)
    overridden: list[Notice] = []

    def check(pointer: Pointer | None) -> None:
        objection = _objection(manifest, verdict, pointer)
        if objection and not force:
            remedy = "To make it live all the same, promote it with `force` (--force)."
            detail, extra = f"{objection.message} {remedy}", {"objection": objection.message}
            raise Problem(409, objection.code, detail, "/force", extra=extra)
        overridden[:] = [objection] if objection else []

    store.promote(name, version, check)
    return overridden


def _verdict(store: ModelStore, manifest: Manifest) -> Assessment | None:
    if RELEASE_FILE not in manifest.files:
        return None
    text = read_document(store, manifest.name, manifest.version, RELEASE_FILE)
    try:
        return Assessment.model_validate_json(text)
    except ValidationError:
        raise BrokenModel(detail=f"This version's {RELEASE_FILE} is damaged.") from None


def _objection(
    manifest: Manifest, verdict: Assessment | None, pointer: Pointer | None
) -> Notice | None:
    if verdict is not None and not verdict.passed:
        message = f"This version's job advised against it. {verdict.reason}"
        return Notice(code="failed_assessment", message=message)
    if found := confounds(manifest):
        return Notice(code="failed_assessment", message=" ".join(["It is confounded.", *found]))
    if verdict is not None and pointer is not None and verdict.live_version != pointer.version:
        message = f"This version was not compared with the one that is live ({pointer.version})."
        return Notice(code="stale_assessment", message=message)
    return None


def rollback(store: ModelStore, name: str) -> str:
    _require(store, name)
    return store.rollback(name)


def prune(store: ModelStore, name: str, keep: int, *, dry_run: bool = False) -> list[str]:
    """Delete all but the `keep` newest versions, the live one, and the one a rollback goes to."""
    _require(store, name)
    versions = [manifest.version for manifest in reversed(store.versions(name))]
    pointer = store.pointer(name)
    kept = {
        *versions[:keep],
        pointer.version if pointer else None,
        _rollback_target(pointer, versions),
    }
    doomed = [version for version in [*versions, *store.abandoned(name)] if version not in kept]
    for version in [] if dry_run else doomed:
        store.delete(name, version)
    return doomed


def _rollback_target(pointer: Pointer | None, versions: list[str]) -> str | None:
    if pointer is None:
        return None
    return next(
        (old for old in pointer.previous if old in versions and old != pointer.version), None
    )


def _require(store: ModelStore, name: str) -> None:
    if name not in store.names():
        known = ", ".join(store.names()) or "none yet"
        raise Problem(404, "unknown_model", f"The store has no such model. It has: {known}.")
