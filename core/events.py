"""Server-sent events."""

import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator

from fastapi.sse import format_sse_event
from pydantic_core import to_json
from starlette.responses import StreamingResponse

from core.errors import Problem, internal_error

EVENT_MEDIA_TYPE = "text/event-stream"

Event = tuple[str, object]  # Its name, and a schema or anything else that JSON can hold.

log = logging.getLogger(__name__)


async def event_response(events: AsyncGenerator[Event, None]) -> StreamingResponse:
    """A failure before the first event is an ordinary refusal; after it, an `error` event."""
    first = await anext(events)

    async def body() -> AsyncIterator[bytes]:
        async with contextlib.aclosing(events):
            yield _encode(*first)
            try:
                async for event in events:
                    yield _encode(*event)
            except Problem as problem:
                yield _encode("error", problem.document())
            except Exception:
                log.exception("A stream failed")
                yield _encode("error", internal_error().document())

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(body(), media_type=EVENT_MEDIA_TYPE, headers=headers)


def _encode(name: str, data: object) -> bytes:
    return format_sse_event(event=name, data_str=to_json(data, inf_nan_mode="null").decode())
