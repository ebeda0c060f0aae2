"""The route class: a direct path from JSON bytes to a schema and back."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from core.errors import Problem
from core.validation import invalid_request
from core.web.disconnects import CancelOnDisconnect

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class _JsonRequest(Request):
    async def json(self) -> Any:
        # Unlike the standard parser, this one refuses deep nesting and lone surrogates.
        try:
            return from_json(await self.body())
        except ValueError as error:
            raise invalid_request(
                [{"type": "json_invalid", "ctx": {"error": error}}], None
            ) from None


class Route(APIRoute):
    """Serves `async def endpoint(body: Schema)` without FastAPI's dependency machinery.

    Such an endpoint reads JSON whatever the content type says, and is cancelled when its client
    leaves. Any other signature takes FastAPI's usual path.
    """

    def get_route_handler(self) -> Handler:
        parameters = inspect.signature(self.endpoint).parameters
        if (
            len(parameters) == 1
            and inspect.iscoroutinefunction(self.endpoint)
            and not self.dependant.dependencies
            and self.body_field is not None
        ):
            [name] = parameters
            schema = get_type_hints(self.endpoint, include_extras=True)[name]
            if inspect.isclass(schema) and issubclass(schema, BaseModel):
                return self._direct_handler(schema)

        handle = super().get_route_handler()

        async def usual_handler(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return usual_handler

    def _direct_handler(self, schema: type[BaseModel]) -> Handler:
        async def handler(request: Request) -> Response:
            if request.headers.get("content-type", "").lower().startswith("multipart/"):
                raise Problem(415, "json_expected", "This route takes JSON, not a form.", "")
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


def _parse(schema: type[BaseModel], content: bytes) -> BaseModel:
    try:
        return schema.model_validate_json(content)
    except ValidationError as error:
        errors = error.errors(include_url=False, include_input=False)
        given = None if errors[0]["type"] == "json_invalid" else from_json(content)
        raise invalid_request(errors, given) from None
