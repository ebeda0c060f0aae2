"""Writes quartet/client/types.py from the OpenAPI document: python -m tests.quartet.client_types"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from core.catalog import DEPLOYABLES, GATEWAY
from gateway.openapi import merge

TARGET = Path(__file__).parents[2] / "quartet" / "client" / "types.py"
# Probes are for machines, and FHIR resources are passed on as they are.
UNTYPED = ("/healthz", "/readyz/{service}", "/v1/phq9/fhir")
# These choose between methods of the client.
NOT_OPTIONS = ("stream", "format")
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_HEAD = '''"""Replies and options, as `python -m tests.quartet.client_types` writes them."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict
'''


def openapi_document(setenv, home):
    setenv("QUARTET_HOME", str(home))
    setenv("QUARTET_INTERNAL_SECRET", "only-for-building-the-document")
    setenv("QUARTET_UPSTREAMS", json.dumps({"phq9": ["http://127.0.0.1:1"]}))  # Never called.
    parts = {
        name: importlib.import_module(f"{deployable.package}.app").create_app().openapi()
        for name, deployable in DEPLOYABLES.items()
    }
    return merge(parts.pop(GATEWAY.name), parts)


def name_of(reference):
    return reference["$ref"].rpartition("/")[2]


def body_of(media):
    """The name of a request's schema, which is in a union with null if the body is optional."""
    return name_of(media["schema"].get("anyOf", [media["schema"]])[0])


class _Writer:
    def __init__(self, schemas):
        self.schemas = schemas
        self.classes = {}

    def annotation(self, schema, is_reply, name=None):
        def inner(part):
            return self.annotation(part, is_reply)

        if "$ref" in schema:
            return self.annotation(self.schemas[name_of(schema)], is_reply, name or name_of(schema))
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return " | ".join(dict.fromkeys(map(inner, options)))
        if "enum" in schema or "const" in schema:
            return f"Literal{schema.get('enum', [schema.get('const')])}"
        if "properties" in schema:
            return self.declare(name.replace("-", ""), schema, is_reply)
        if schema.get("type") == "array":
            item = schema.get("items") or schema.get("prefixItems", [{}])[0]
            return f"{'list' if is_reply else 'Sequence'}[{inner(item)}]"
        if schema.get("type") == "object":
            values = schema.get("additionalProperties")
            return f"dict[str, {inner(values if isinstance(values, dict) else {})}]"
        return _SCALARS.get(schema.get("type"), "Any")

    def declare(self, name, schema, is_reply):
        lines = [f"class {name}(TypedDict{'' if is_reply else ', total=False'}):"]
        for field, part in schema["properties"].items():
            annotation = self.annotation(part, is_reply)
            if name.endswith("BatchLine") and field in ("file", "kept", "result", "error"):
                annotation = f"NotRequired[{annotation.removesuffix(' | None')}]"
            lines.append(f"    {field}: {annotation}")
        self.classes[name] = "\n".join(lines)
        return name

    def add(self, path, operation):
        service, _, route = path.removeprefix("/v1/").partition("/")
        batch = f"{service.title().replace('-', '')}Batch" if route == "batch" else None
        for media in operation.get("requestBody", {}).get("content", {}).values():
            body = self.schemas[body_of(media)]
            left_out = (*body.get("required", ()), *NOT_OPTIONS)
            if options := {k: v for k, v in body["properties"].items() if k not in left_out}:
                stem = batch or body_of(media).removesuffix("Request").removesuffix("Form")
                self.declare(f"{stem}Options", {"properties": options}, is_reply=False)
        success = min(operation["responses"])
        for media in operation["responses"][success].get("content", {}).values():
            schema = media.get("schema", {})
            if batch and "anyOf" in schema:
                self.annotation(schema["anyOf"][0], True, f"{batch}Line")
            else:
                self.annotation(schema, True)


def source(document):
    writer = _Writer(document["components"]["schemas"])
    for path, operations in document["paths"].items():
        for operation in () if path in UNTYPED else operations.values():
            writer.add(path, operation)
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", TARGET]
    text = "\n".join([_HEAD, *writer.classes.values()])
    return subprocess.run(ruff, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        TARGET.write_text(source(openapi_document(os.environ.__setitem__, folder)))
