"""A service from the real factory, with routes that show what arrived and misbehave on demand."""

import asyncio
import hashlib
import os

from fastapi import Request
from pydantic import create_model
from starlette.responses import StreamingResponse

from core.catalog import DEPLOYABLES
from core.errors import Problem
from core.schemas import Request as Schema
from core.service import create_service


class Wait(Schema):
    seconds: float


def create_stub(name):
    app = create_service(name)
    prefix = DEPLOYABLES[name].prefixes[0]
    state = app.state
    state.calls = state.waiting = state.streaming = state.streamed = state.received = 0
    state.is_full = False

    @app.post(f"{prefix}/echo")
    async def echo(request: Request):
        state.calls += 1
        if state.is_full:
            raise Problem(503, "overloaded", "Full.", retry_after=7)
        digest = hashlib.sha256()
        async for part in request.stream():
            state.received += len(part)
            digest.update(part)
        headers = dict(request.headers)
        return {"sha256": digest.hexdigest(), "headers": headers, "query": request.url.query}

    @app.post(f"{prefix}/wait")
    async def wait(body: Wait):
        state.waiting += 1
        try:
            await asyncio.sleep(body.seconds)
        finally:
            state.waiting -= 1
        return {"pid": os.getpid()}

    @app.get(f"{prefix}/stream")
    async def stream(parts: int, size: int = 1, pause: float = 0, fail: bool = False):
        async def body():
            state.streaming += 1
            try:
                for index in range(parts):
                    yield bytes([index % 256]) * size
                    state.streamed += size
                    await asyncio.sleep(pause)
                if fail:
                    raise RuntimeError
            finally:
                state.streaming -= 1

        return StreamingResponse(body(), headers={"set-cookie": "a=b", "x-model-version": "7"})

    # Each stub has its own `Inner`, and an `Outer` that reads the same in all of them.
    outer = create_model("Outer", inner=create_model("Inner", **{name.replace("-", "_"): int}))
    app.get(f"{prefix}/typed", response_model=outer, name="typed")(lambda: None)
    return app
