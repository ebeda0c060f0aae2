"""Everything the client raises is a `QuartetError`."""

from collections.abc import Mapping
from typing import Any


class QuartetError(Exception):
    pass


class Unreachable(QuartetError):
    """No answer came, or it was cut off."""


class ApiError(QuartetError):
    """The server refused. `problem` is its whole RFC 9457 document."""

    def __init__(
        self,
        problem: Mapping[str, Any],
        retry_after: float | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(problem, retry_after, request_id)
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.errors: list[dict[str, str]] = problem.get("errors", [])
        self.retry_after = retry_after
        self.request_id = request_id

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"
