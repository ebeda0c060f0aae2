"""The route class: a direct path from JSON bytes to a schema and back."""

import contextlib
import inspect
import re
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar, get_type_hints

from fastapi import params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from core.errors import Problem
from core.metrics import count_answer
from core.validation import invalid_request
from core.web.disconnects import CancelOnDisconnect
from core.web.json_shape import JsonLimits, read_json_body

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
# From a request and its parsed JSON, which may have any shape.
Facts = Callable[[Request, Any], Mapping[str, Any]]

MAX_FORM_FIELDS = 1_000
MAX_FIELD_BYTES = 32 * 1024
# Each takes a kilobyte to describe.
_MOST_ERRORS_LISTED = 20_000
_JSON_TYPE = re.compile(rb"application/([\w.-]+\+)?json")


def refusing_with(facts: Facts) -> Callable[[Endpoint], Endpoint]:
    """Add `facts` to every refusal of a JSON endpoint, even of a body that fails its schema."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["refusal_facts"] = facts
        return endpoint

    return mark


def limited(
    *, size: int | None = None, values: int = JsonLimits.values, depth: int = JsonLimits.depth
) -> Callable[[Endpoint], Endpoint]:
    """Limit a JSON endpoint's body: its bytes, its values of every kind, and their nesting."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["json_limits"] = JsonLimits(size, values, depth)
        return endpoint

    return mark


class _JsonRequest(Request):
    """Takes its body for JSON whatever the content type says, as `curl -d` calls it a form."""

    def __init__(self, request: Request, limits: JsonLimits) -> None:
        headers = request.scope["header_map"]
        media_type = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if media_type.startswith(b"multipart/"):
            raise Problem(415, "json_expected", "This route takes JSON, not a form.", "")
        if not _JSON_TYPE.fullmatch(media_type):
            request.scope["headers"] = [*(headers | {b"content-type": b"application/json"}).items()]
        super().__init__(request.scope, request.receive)
        self._limits = limits
        self._declared_size = int(headers.get(b"content-length", 0))
        self._content: bytes | None = None

    async def body(self) -> bytes:
        if self._content is None:
            self._content = await read_json_body(self.receive, self._declared_size, self._limits)
        return self._content

    async def json(self) -> Any:
        # Unlike the standard parser, this one refuses deep nesting and lone surrogates.
        try:
            return from_json(await self.body())
        except ValueError as error:
            errors = [{"type": "json_invalid", "ctx": {"error": error}}]
            raise invalid_request(errors, None) from None


class _FormRequest(Request):
    """Text fields are held in memory, and Starlette would take a thousand of a mebibyte each."""

    def form(self, **_: Any) -> Any:
        return super().form(max_fields=MAX_FORM_FIELDS, max_part_size=MAX_FIELD_BYTES)


class Route(APIRoute):
    """Checks a JSON body against its limits. The endpoint runs to its end if the client leaves.

    `async def endpoint(body: Schema)` skips FastAPI's dependency machinery, which is faster, and
    has its reply's outcomes counted. Any other endpoint calls `count_answer` itself.
    """

    def get_route_handler(self) -> Handler:
        usual_handler = super().get_route_handler()
        if self.body_field is None:
            return usual_handler
        if isinstance(self.body_field.field_info, params.Form):

            async def form_handler(request: Request) -> Response:
                return await usual_handler(_FormRequest(request.scope, request.receive))

            return form_handler
        schema = self._only_parameter()
        handle = self._direct_handler(schema) if schema else usual_handler
        if facts := getattr(self.endpoint, "refusal_facts", None):
            handle = _adding_facts(handle, self.body_field.field_info.annotation, facts)
        limits = getattr(self.endpoint, "json_limits", JsonLimits())

        async def json_handler(request: Request) -> Response:
            return await handle(_JsonRequest(request, limits))

        return json_handler

    def _only_parameter(self) -> type[BaseModel] | None:
        names = list(inspect.signature(self.endpoint).parameters)
        if len(names) > 1 or self.dependant.dependencies:
            return None
        schema = get_type_hints(self.endpoint, include_extras=True)[names[0]]
        is_schema = inspect.isclass(schema) and issubclass(schema, BaseModel)
        return schema if is_schema and inspect.iscoroutinefunction(self.endpoint) else None

    def _direct_handler(self, schema: type[BaseModel]) -> Handler:
        async def handler(request: Request) -> Response:
            body = _parse(schema, await request.body())
            reply = await self.endpoint(body)
            if isinstance(reply, Response):
                return reply
            count_answer(self.path, reply)
            content = to_json(
                reply, exclude_none=self.response_model_exclude_none, inf_nan_mode="null"
            )
            return Response(content, self.status_code or 200, media_type="application/json")

        return handler


class CancellingRoute(Route):
    """Cancels its endpoint when the client leaves. For work that changes nothing."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handler(request: Request) -> Response:
            watch = CancelOnDisconnect(request.receive, is_body_read=False)
            with watch:
                return await handle(Request(request.scope, watch.receive))

        return handler


def _adding_facts(handle: Handler, schema: Any, facts: Facts) -> Handler:
    async def handler(request: Request) -> Response:
        content = b""
        try:
            content = await request.body()
            try:
                return await handle(request)
            except RequestValidationError:
                _parse(schema, content)  # Raises the same faults as a Problem.
                raise
        except Problem as problem:
            given = None
            with contextlib.suppress(ValueError):
                given = from_json(content)
            problem.extra = {**facts(request, given), **problem.extra}
            raise

    return handler


def _parse(schema: type[BaseModel], content: bytes) -> BaseModel:
    try:
        return schema.model_validate_json(content)
    except ValidationError as error:
        if error.error_count() > _MOST_ERRORS_LISTED:
            detail = f"The body has {error.error_count():,} faults. Check it against /docs."
            raise Problem(422, "invalid_request", detail, "") from None
        errors = error.errors(include_url=False, include_input=False)
        given = None if errors[0]["type"] == "json_invalid" else from_json(content)
        raise invalid_request(errors, given) from None
