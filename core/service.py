"""The one factory for every deployable's FastAPI application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response

from core.batcher import Batcher
from core.catalog import DEPLOYABLES, SERVICES
from core.live import LiveModel, ModelStatus
from core.settings import Settings
from core.web.access import RequireGateway, RequireOwnKey, ensure_own_key
from core.web.application import Lifespan, create_application
from core.web.limits import BodyLimits
from core.web.observe import Observe
from core.web.routes import CancellingRoute


class Readiness(BaseModel):
    service: str
    ready: bool
    models: dict[str, ModelStatus]
    stuck: list[str]


def create_service(
    name: str,
    *,
    description: str = "",
    models: Sequence[LiveModel[Any]] = (),
    queues: Sequence[Batcher[Any, Any, Any]] = (),
    lifespan: Lifespan | None = None,
) -> FastAPI:
    """An application with access control, limits, logs, metrics, health and docs. Add routes.

    It is ready while its required `models` are loaded and none of its `queues` is stuck.
    """
    settings = Settings()

    @contextlib.asynccontextmanager
    async def follow_models(app: FastAPI) -> AsyncIterator[None]:
        await asyncio.gather(*(model.refresh() for model in models if model.required))
        followers = [asyncio.create_task(model.follow()) for model in models]
        try:
            async with lifespan(app) if lifespan else contextlib.nullcontext():
                yield
        finally:
            for follower in followers:
                follower.cancel()

    app = create_application(DEPLOYABLES[name].title, description, follow_models)
    if name in SERVICES:  # The trainer changes what is stored, so it finishes what it began.
        app.router.route_class = CancellingRoute
    app.state.models = models
    app.add_middleware(BodyLimits, settings)
    if secret := settings.read_internal_secret():
        app.add_middleware(RequireGateway, secret)
    else:
        key_hash, app.state.new_key = ensure_own_key(name, settings)
        app.add_middleware(RequireOwnKey, key_hash)
    app.add_middleware(Observe, name)

    @app.get("/readyz", include_in_schema=False)
    async def readiness(response: Response) -> Readiness:
        statuses = {model.name: model.status() for model in models}
        stuck = [queue.name for queue in queues if queue.is_stuck]
        loaded = all(statuses[model.name].version for model in models if model.required)
        ready = loaded and not stuck
        response.status_code = 200 if ready else 503
        return Readiness(service=name, ready=ready, models=statuses, stuck=stuck)

    @app.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return app
