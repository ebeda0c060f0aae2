"""The OpenAPI document's shared parts, and a /docs page that needs no CDN."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from core.errors import ProblemDocument
from core.web.problems import PROBLEM_MEDIA_TYPE

_PAGE = Path(__file__).with_name("docs.html")
_SCHEMA_REFERENCE = "#/components/schemas/{model}"
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def add_docs_page(app: FastAPI) -> None:
    app.mount("/docs/assets", StaticFiles(packages=[("fastapi_swagger", "resources")]))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(_PAGE.read_bytes())


def sample_link(name: str) -> str:
    """For a file route's description. The gateway's console serves the samples."""
    return f"Try it with the sample [{name}](console/examples/{name})."


def describe_keys_and_problems(document: dict[str, Any]) -> dict[str, Any]:
    """Give every `/v1` operation its security and error schemas, in place of FastAPI's 422."""
    components = document.setdefault("components", {})
    components["securitySchemes"] = _SECURITY_SCHEMES
    schemas = components.setdefault("schemas", {})
    problem = ProblemDocument.model_json_schema(ref_template=_SCHEMA_REFERENCE)
    schemas |= problem.pop("$defs") | {"Problem": problem}
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)

    content = {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": _SCHEMA_REFERENCE.format(model="Problem")}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {"description": "The request was refused.", "content": content},
                "5XX": {"description": "Unavailable. Honour Retry-After.", "content": content},
            }
            if path.startswith("/v1/"):
                operation["security"] = [{scheme: []} for scheme in _SECURITY_SCHEMES]
    return document
