"""Whose request is being served."""

from contextvars import ContextVar
from typing import NamedTuple


class Caller(NamedTuple):
    key_id: str
    scopes: frozenset[str]

    @property
    def is_admin(self) -> bool:
        return "admin" in self.scopes


NOBODY = Caller("", frozenset())

# Set once a request's key or its gateway is verified. Tasks that the request starts inherit it.
current_caller = ContextVar("caller", default=NOBODY)
