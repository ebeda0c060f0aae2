"""Listing versions, and choosing the live one."""

from typing import Annotated

from fastapi import FastAPI, Path
from pydantic import Field
from starlette.responses import HTMLResponse, PlainTextResponse

from core.caller import Caller
from core.schemas import VERSION_PATTERN, Reply, Request, WholeNumber
from core.store import ModelStore
from core.web.routes import limited
from trainer.api.access import Key, report_response, require_admin
from trainer.publishing import versions
from trainer.publishing.release import REPORT_FILE
from trainer.publishing.versions import ModelView
from trainer.starter_files import MODEL_CARD_FILE

PATH = "/v1/models/{service}/{model}"
VERSION_PATH = PATH + "/versions/{version}"
SMALL_BODY = 4096

Service = Annotated[str, Path(openapi_examples={"text": {"value": "depression-text"}})]
Model = Annotated[str, Path(openapi_examples={"text": {"value": "classifier"}})]


class ModelList(Reply):
    models: list[ModelView]


class ModelReply(ModelView, Reply):
    pass


class PromoteRequest(Request):
    version: str = Field(pattern=VERSION_PATTERN, examples=["20270101-120000-0a1b2c3d"])
    force: bool = Field(
        default=False,
        description="Go on if its job advised against it, or compared it with another version.",
    )


class PruneRequest(Request):
    keep: WholeNumber = Field(
        default=versions.DEFAULT_KEEP,
        ge=0,
        le=10_000,
        description="The newest versions to keep, besides the live one and the one before it.",
    )
    dry_run: bool = False


class PruneReply(Reply):
    deleted: list[str]


def add_model_routes(app: FastAPI, store: ModelStore) -> None:
    def describe(name: str, caller: Caller | None = None) -> ModelReply:
        return ModelReply(**dict(versions.describe(store, name, caller)))

    def read_document(name: str, version: str, file: str, caller: Caller) -> bytes:
        # These describe a key's training data, so they stay private after it goes live.
        manifest = store.manifest_for(name, version, caller)
        if manifest.starter is None and store.owner(name, version) != caller.key_id:
            require_admin(caller, "Reading about a version that another key trained")
        return versions.read_document(store, name, version, file)

    @app.get("/v1/models", tags=["Models"], summary="List the models and their versions")
    def list_models(caller: Key) -> ModelList:
        """A version that was never live is shown only to the key that trained it, and admins."""
        return ModelList(models=[versions.describe(store, name, caller) for name in store.names()])

    @app.get(PATH, tags=["Models"], summary="List one model's versions")
    def get_model(service: Service, model: Model, caller: Key) -> ModelReply:
        return describe(f"{service}/{model}", caller)

    @app.post(PATH + "/promote", tags=["Models"], summary="Make a version live (admin)")
    @limited(size=SMALL_BODY)
    def promote_version(
        service: Service, model: Model, body: PromoteRequest, caller: Key
    ) -> ModelReply:
        """The version must load. Going against its job's verdict needs `force`."""
        require_admin(caller, "Promoting")
        warnings = versions.promote(store, f"{service}/{model}", body.version, force=body.force)
        return describe(f"{service}/{model}").model_copy(update={"warnings": warnings})

    @app.post(PATH + "/rollback", tags=["Models"], summary="Undo the last promotion (admin)")
    def roll_back(service: Service, model: Model, caller: Key) -> ModelReply:
        require_admin(caller, "Rolling back")
        versions.rollback(store, f"{service}/{model}")
        return describe(f"{service}/{model}")

    @app.post(PATH + "/prune", tags=["Models"], summary="Delete old versions (admin)")
    @limited(size=SMALL_BODY)
    def prune_versions(
        service: Service, model: Model, caller: Key, body: PruneRequest | None = None
    ) -> PruneReply:
        require_admin(caller, "Pruning")
        asked = body or PruneRequest()
        deleted = versions.prune(store, f"{service}/{model}", asked.keep, dry_run=asked.dry_run)
        return PruneReply(deleted=deleted)

    @app.get(
        VERSION_PATH + "/report",
        tags=["Models"],
        summary="Get a version's HTML report",
        response_class=HTMLResponse,
    )
    def get_version_report(
        service: Service, model: Model, version: str, caller: Key
    ) -> HTMLResponse:
        return report_response(read_document(f"{service}/{model}", version, REPORT_FILE, caller))

    @app.get(
        VERSION_PATH + "/card",
        tags=["Models"],
        summary="Get a version's model card, in Markdown",
        response_class=PlainTextResponse,
    )
    def get_model_card(
        service: Service, model: Model, version: str, caller: Key
    ) -> PlainTextResponse:
        card = read_document(f"{service}/{model}", version, MODEL_CARD_FILE, caller)
        return PlainTextResponse(card)
