"""Readiness and Prometheus metrics for the whole stack."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from fastapi import FastAPI, Path, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from core.catalog import DEPLOYABLES, GATEWAY
from core.errors import Problem
from gateway.forwarding.upstream import Upstream
from gateway.guard import require_scope
from gateway.routing import not_enabled
from gateway.schemas import METRICS, ServiceReadiness, StackReadiness

_ServiceName = Annotated[str, Path(openapi_examples={"phq9": {"value": "phq9"}})]


def add_monitoring_routes(app: FastAPI, upstreams: Mapping[str, Upstream]) -> None:
    def find(name: str) -> Upstream:
        if name not in DEPLOYABLES:
            raise Problem(404, "not_found", "No service has this name.")
        if name not in upstreams:
            raise not_enabled(name)
        return upstreams[name]

    @app.get("/readyz", summary="Can every service answer?", **_health(StackReadiness))
    async def stack_readiness(response: Response) -> StackReadiness:
        reports = await asyncio.gather(*(one.readiness() for one in upstreams.values()))
        ready = all(report.ready for report in reports)
        response.status_code = 200 if ready else 503
        return StackReadiness(ready=ready, services=dict(zip(upstreams, reports, strict=True)))

    @app.get("/readyz/{service}", summary="Can this service answer?", **_health(ServiceReadiness))
    async def service_readiness(service: _ServiceName, response: Response) -> ServiceReadiness:
        report = await find(service).readiness()
        response.status_code = 200 if report.ready else 503
        return report

    @app.get("/metrics", include_in_schema=False)
    @app.get("/metrics/{deployable}", include_in_schema=False)
    async def metrics(request: Request) -> Response:
        require_scope(request.scope["key"], METRICS)
        name = request.path_params.get("deployable")
        names = [name] if name else [GATEWAY.name, *upstreams]
        scraped = [find(name) for name in names if name != GATEWAY.name]
        groups = await asyncio.gather(*map(_scrape, scraped))
        pages = [page for group in groups for page in group]
        if GATEWAY.name in names:
            pages.append(({"deployable": GATEWAY.name}, generate_latest()))
        text = await asyncio.to_thread(generate_latest, _Merged(pages))
        return Response(text, media_type=CONTENT_TYPE_LATEST)


def _health(model: type) -> dict[str, Any]:
    return {"tags": ["Health"], "responses": {503: {"model": model, "description": "Not yet."}}}


_Page = tuple[dict[str, str], bytes | None]  # A process's labels, and its metrics if it answered.


async def _scrape(upstream: Upstream) -> list[_Page]:
    await upstream.readiness()  # Finds replicas that have come or gone.
    replicas = upstream.replicas
    replies = await asyncio.gather(*(replica.fetch("/metrics") for replica in replicas))
    return [
        ({"deployable": upstream.name, "replica": replica.name}, body if status == 200 else None)
        for replica, (status, body) in zip(replicas, replies, strict=True)
    ]


class _Merged(Collector):
    """Several processes' metrics, told apart by their labels."""

    def __init__(self, pages: list[_Page]) -> None:
        self._pages = pages

    def collect(self) -> Iterable[Metric]:
        up = Metric("quartet_up", "1 if the process answered this scrape.", "gauge")
        families = {up.name: up}
        for labels, text in self._pages:
            up.add_sample(up.name, labels, text is not None)
            for family in text_string_to_metric_families((text or b"").decode()):
                samples = [one._replace(labels=one.labels | labels) for one in family.samples]
                family.samples = []
                families.setdefault(family.name, family).samples.extend(samples)
        return families.values()
