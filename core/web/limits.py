"""Limits on a request body's size and pace, applied as it arrives."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core.errors import Problem
from core.settings import MIB, Settings

SLOWEST_BYTES_PER_SECOND = 4096


class BodyLimits:
    """Raises a Problem from `receive`. Goes inside `Observe`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        headers = scope["header_map"]
        is_upload = headers.get(b"content-type", b"").lower().startswith(b"multipart/")
        limit = self._settings.max_upload_bytes if is_upload else self._settings.max_json_bytes
        if int(headers.get(b"content-length", 0)) > limit:
            raise body_too_large(limit)

        received = 0
        is_complete = False
        # Only time spent waiting for the sender counts, and each byte earns a little back.
        patience = self._settings.body_timeout_seconds

        async def receive_within_limits() -> Message:
            nonlocal received, is_complete, patience
            if is_complete:
                return await receive()
            asked_at = time.monotonic()
            try:
                async with asyncio.timeout(patience):
                    message = await receive()
            except TimeoutError:
                raise Problem(408, "body_too_slow", "The body arrived too slowly.") from None
            size = len(message.get("body", b""))
            received += size
            if received > limit:
                raise body_too_large(limit)
            is_complete = not message.get("more_body")
            patience += size / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - asked_at)
            patience = min(patience, self._settings.body_timeout_seconds)
            return message

        await self.app(scope, receive_within_limits, send)


def body_too_large(limit: int) -> Problem:
    size = f"{limit / MIB:g} MiB" if limit >= MIB else f"{limit / 1024:g} KiB"
    return Problem(413, "body_too_large", f"The body is over the limit of {size}.", "")
