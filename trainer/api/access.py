"""Who sees and changes what. The gateway has already checked the key."""

from typing import Annotated

from fastapi import Depends, Query
from starlette.responses import HTMLResponse

from core.caller import Caller
from core.errors import Problem
from core.web.access import caller_of

Key = Annotated[Caller, Depends(caller_of)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


def viewer(caller: Caller) -> str | None:
    """Whose data sets and jobs a caller sees: its own or, as None, everyone's."""
    return None if caller.is_admin else caller.key_id


def require_admin(caller: Caller, action: str, pointer: str | None = None) -> None:
    if not caller.is_admin:
        raise Problem(403, "admin_required", f"{action} needs an admin key.", pointer)


def report_response(page: bytes) -> HTMLResponse:
    # An imported version's report was written elsewhere, so it gets no scripts and no origin.
    policy = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
