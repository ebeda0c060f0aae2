"""One OpenAPI document for the whole stack."""

import asyncio
import contextlib
import copy
import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import Response

from core.catalog import DEPLOYABLES, Deployable
from gateway.forwarding.replica import FETCH_SECONDS
from gateway.forwarding.upstream import Upstream
from gateway.snapshot import Snapshot

Document = dict[str, Any]

KEEP_SECONDS = 2
FIRST_FETCH_SECONDS = 20
_REFERENCE = re.compile(r'(?<="#/components/schemas/)[^"]+')


def add_merged_openapi(app: FastAPI, upstreams: Mapping[str, Upstream], folder: Path) -> None:
    """A service that is down keeps the part that it last gave, which is saved in `folder`."""

    keep_seconds = 0

    async def load() -> bytes:
        nonlocal keep_seconds
        fetched = await asyncio.gather(*(_fetch(one, folder) for one in upstreams.values()))
        # A service that has just come up must show at once, so only a whole document is kept.
        keep_seconds = KEEP_SECONDS if all(fetched) else 0
        return await asyncio.to_thread(build, dict(zip(upstreams, fetched, strict=True)))

    def build(fetched: Mapping[str, bytes | None]) -> bytes:
        parts = {name: _remember(folder / f"{name}.json", text) for name, text in fetched.items()}
        known = {name: json.loads(text) for name, text in parts.items() if text}
        return json.dumps(merge(app.openapi(), known)).encode()

    document = Snapshot(load)

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return Response(await document.get(keep_seconds), media_type="application/json")


async def _fetch(upstream: Upstream, folder: Path) -> bytes | None:
    is_saved = (folder / f"{upstream.name}.json").exists()
    patience = FETCH_SECONDS if is_saved else FIRST_FETCH_SECONDS
    for replica in sorted(upstream.replicas, key=lambda one: not one.is_healthy):
        status, body = await replica.fetch("/openapi.json", patience)
        if status == 200:
            return body
    return None


def _remember(path: Path, fetched: bytes | None) -> bytes | None:
    saved = path.read_bytes() if path.exists() else None
    if fetched is not None and fetched != saved:
        with contextlib.suppress(OSError):  # A full disk must not take the document away.
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                (draft := Path(scratch, path.name)).write_bytes(fetched)
                draft.replace(path)
    return fetched or saved


def merge(own: Document, parts: Mapping[str, Document]) -> Document:
    merged = copy.deepcopy(own)
    schemas = merged["components"]["schemas"]
    paths: Document = {}
    tags = []
    for name, part in parts.items():
        deployable = DEPLOYABLES[name]
        part = _rename_clashes(part, schemas, name.title().replace("-", ""))
        schemas |= part["components"]["schemas"]
        paths |= _public_paths(part, deployable)
        tags.append({"name": deployable.title, "description": part["info"].get("description", "")})
    return merged | {"paths": paths | merged["paths"], "tags": tags}


def _public_paths(part: Document, deployable: Deployable) -> Document:
    return {
        path: {method: one | {"tags": [deployable.title]} for method, one in operations.items()}
        for path, operations in part["paths"].items()
        if path.startswith(deployable.prefixes)
    }


def _rename_clashes(part: Document, taken: Document, prefix: str) -> Document:
    """Prefix each schema whose name another service uses for something else."""
    # Renaming one changes those that refer to it, which may then clash in turn.
    while clashes := [
        name
        for name, schema in part["components"]["schemas"].items()
        if taken.get(name, schema) != schema
    ]:
        part = _rename(part, {name: prefix + name for name in clashes})
    return part


def _rename(part: Document, names: Mapping[str, str]) -> Document:
    text = _REFERENCE.sub(lambda found: names.get(found[0], found[0]), json.dumps(part))
    renamed: Document = json.loads(text)
    schemas = renamed["components"]["schemas"]
    renamed["components"]["schemas"] = {names.get(name, name): one for name, one in schemas.items()}
    return renamed
