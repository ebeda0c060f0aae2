"""The one error that callers see, as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from core.refusal import Refusal


class FieldError(BaseModel):
    pointer: str = Field(description="JSON Pointer to the field; empty for the whole request.")
    detail: str


class ProblemDocument(BaseModel):
    """An error. It names the field or column and the cause, never a value."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="A stable name for this kind of error.")
    detail: str
    errors: list[FieldError] = []


class Problem(Refusal):
    """Raise anywhere to refuse a request. `detail` must never hold the caller's input."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        pointer: str | None = None,
        *,
        errors: Sequence[FieldError] = (),
        retry_after: int | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(status, code, detail)  # These let it cross a process boundary.
        self.status = status
        self.code = code
        self.detail = detail
        self.errors = list(errors)
        if pointer is not None:
            self.errors.append(FieldError(pointer=pointer, detail=detail))
        self.retry_after = retry_after
        self.extra = dict(extra or {})

    def __str__(self) -> str:
        return self.detail

    def document(self) -> ProblemDocument:
        return ProblemDocument(
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            code=self.code,
            detail=self.detail,
            errors=self.errors,
            **self.extra,
        )


def internal_error() -> Problem:
    return Problem(500, "internal_error", "The service failed. Its log has the request id.")
