"""The FastAPI set-up that the gateway and the services have in common."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from core.web.docs import add_docs_page, describe_keys_and_problems
from core.web.problems import answer_errors_as_problems
from core.web.routes import Route

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return describe_keys_and_problems(super().openapi())


def create_application(
    title: str, description: str, lifespan: Lifespan, openapi_url: str | None = "/openapi.json"
) -> FastAPI:
    """With problem errors, /docs and /healthz, but no middleware."""
    app = _Application(
        title=title,
        description=description,
        version=version("quartet"),
        lifespan=lifespan,
        openapi_url=openapi_url,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # A redirect would name a service's inner address.
        # FastAPI's own telemetry records exception messages, which can quote input.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.router.route_class = Route
    answer_errors_as_problems(app)
    add_docs_page(app)

    @app.get("/healthz", tags=["Health"], summary="Is the process running?")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app
