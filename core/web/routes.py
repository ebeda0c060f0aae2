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
from core.validation import invalid_request
from core.web.disconnects import CancelOnDisconnect

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
# From a request and its parsed JSON, which may have any shape.
Facts = Callable[[Request, Any], Mapping[str, Any]]

_JSON_TYPE = re.compile(rb"application/([\w.-]+\+)?json")


def refusing_with(facts: Facts) -> Callable[[Endpoint], Endpoint]:
    """Add `facts` to every refusal of a JSON endpoint, even of a body that fails its schema."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["refusal_facts"] = facts
        return endpoint

    return mark


class _JsonRequest(Request):
    """Takes its body for JSON whatever the content type says, as `curl -d` calls it a form."""

    def __init__(self, request: Request) -> None:
        headers = request.scope["header_map"]
        media_type = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if media_type.startswith(b"multipart/"):
            raise Problem(415, "json_expected", "This route takes JSON, not a form.", "")
        if not _JSON_TYPE.fullmatch(media_type):
            request.scope["headers"] = [*(headers | {b"content-type": b"application/json"}).items()]
        super().__init__(request.scope, request.receive)

    async def json(self) -> Any:
        # Unlike the standard parser, this one refuses deep nesting and lone surrogates.
        try:
            return from_json(await self.body())
        except ValueError as error:
            errors = [{"type": "json_invalid", "ctx": {"error": error}}]
            raise invalid_request(errors, None) from None


class Route(APIRoute):
    """Serves `async def endpoint(body: Schema)` without FastAPI's dependency machinery.

    Such an endpoint is cancelled when its client leaves. Any other takes FastAPI's usual path.
    """

    def get_route_handler(self) -> Handler:
        usual_handler = super().get_route_handler()
        if self.body_field is None or isinstance(self.body_field.field_info, params.Form):
            return usual_handler
        schema = self._only_parameter()
        handle = self._direct_handler(schema) if schema else usual_handler
        if facts := getattr(self.endpoint, "refusal_facts", None):
            handle = _adding_facts(handle, self.body_field.field_info.annotation, facts)

        async def json_handler(request: Request) -> Response:
            return await handle(_JsonRequest(request))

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
            with CancelOnDisconnect(request.receive):
                reply = await self.endpoint(body)
            if isinstance(reply, Response):
                return reply
            content = to_json(
                reply, exclude_none=self.response_model_exclude_none, inf_nan_mode="null"
            )
            return Response(content, self.status_code or 200, media_type="application/json")

        return handler


def _adding_facts(handle: Handler, schema: Any, facts: Facts) -> Handler:
    async def handler(request: Request) -> Response:
        content = await request.body()
        try:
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
        errors = error.errors(include_url=False, include_input=False)
        given = None if errors[0]["type"] == "json_invalid" else from_json(content)
        raise invalid_request(errors, given) from None
