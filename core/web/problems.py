"""Every error leaves as a problem document."""

from http import HTTPStatus

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from core.disk import disk_full
from core.errors import Problem
from core.validation import invalid_request

PROBLEM_MEDIA_TYPE = "application/problem+json"
SPOOL = "a temporary file (TMPDIR)"


class _ProblemResponse(Response):
    """Leaves its code in `scope["problem_code"]`, for the metrics and the trace."""

    code: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["problem_code"] = self.code
        await super().__call__(scope, receive, send)


def problem_response(problem: Problem) -> Response:
    headers = {}
    if problem.retry_after is not None:
        headers["Retry-After"] = str(problem.retry_after)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    body = problem.document().model_dump_json()
    response = _ProblemResponse(body, problem.status, headers, PROBLEM_MEDIA_TYPE)
    response.code = problem.code
    return response


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    async def refusal(_: Request, problem: Problem) -> Response:
        return problem_response(problem)

    @app.exception_handler(RequestValidationError)
    async def invalid_parameters(request: Request, error: RequestValidationError) -> Response:
        # The first step of a location is where it came from: body, query or path.
        errors = [{**one, "loc": one["loc"][1:]} for one in error.errors()]
        fields = {one["loc"][0]: None for one in errors if one["loc"]}
        given = error.body if isinstance(error.body, dict) else {}
        return problem_response(invalid_request(errors, fields | given))

    @app.exception_handler(HTTPException)
    async def framework_refusal(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, Problem):  # FastAPI wraps what reading a form raises.
            return problem_response(error.__cause__)
        if full := disk_full(error, SPOOL):
            return problem_response(full)
        code = HTTPStatus(error.status_code).name.lower()
        response = problem_response(Problem(error.status_code, code, error.detail))
        response.headers.update(error.headers or {})
        return response
