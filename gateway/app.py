"""The gateway's application."""

import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from core.catalog import GATEWAY, TRAINER
from core.refusal import Refusal
from core.web.application import create_application
from core.web.limits import BodyLimits
from core.web.observe import Observe
from gateway.admin import add_admin_routes
from gateway.console import mount_console
from gateway.forwarding.upstream import Upstream
from gateway.guard import Guard
from gateway.keyring import Keyring
from gateway.keys import KeyStore
from gateway.monitoring import add_monitoring_routes
from gateway.openapi import add_merged_openapi
from gateway.proxy import Proxy
from gateway.rate_limits import RateLimiter, SharedCounter
from gateway.records import open_records
from gateway.routing import Router
from gateway.settings import GatewaySettings

DESCRIPTION = "Choose **Authorize** and paste a key. Every example here can then be run."


def create_app() -> FastAPI:
    settings = GatewaySettings()
    upstreams = _enabled_upstreams(settings)
    engine = open_records(settings)
    keys = KeyStore(engine)
    keyring = Keyring(keys)
    shared = SharedCounter(settings.redis_url) if settings.redis_url else None

    @contextlib.asynccontextmanager
    async def close_connections(_: FastAPI) -> AsyncIterator[None]:
        yield
        for upstream in upstreams.values():
            upstream.close()
        if shared:
            await shared.close()
        engine.dispose()

    app = create_application(GATEWAY.title, DESCRIPTION, close_connections, openapi_url=None)
    app.state.new_key = keys.ensure_first(settings)
    add_admin_routes(app, engine, keyring)
    add_monitoring_routes(app, upstreams)
    add_merged_openapi(app, upstreams, settings.home / "openapi")
    mount_console(app)

    # A request passes through these from the last to the first.
    app.add_middleware(Proxy, Router(upstreams, settings.timeouts), engine)
    app.add_middleware(BodyLimits, settings)
    app.add_middleware(Guard, keyring, RateLimiter(shared))
    app.add_middleware(Observe, GATEWAY.name)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=("GET", "POST", "DELETE"),
            allow_headers=(
                "Authorization",
                "X-API-Key",
                "X-Request-Id",
                "traceparent",
                "tracestate",
            ),
            expose_headers=("*",),
        )
    return app


def _enabled_upstreams(settings: GatewaySettings) -> dict[str, Upstream]:
    secret = settings.read_internal_secret()
    names = [name for name in (*settings.services, TRAINER.name) if name in settings.upstreams]
    if not secret or not names:
        raise Refusal(
            "The gateway needs QUARTET_UPSTREAMS and QUARTET_INTERNAL_SECRET. "
            "`quartet up` sets both and starts the services too."
        )
    return {name: Upstream(name, settings.upstreams[name], secret) for name in names}
