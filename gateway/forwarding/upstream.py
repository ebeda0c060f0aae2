"""A service's replicas: which there are, which are well, and which gets the next request."""

import asyncio
import contextlib
import socket
from collections.abc import Container, Sequence
from typing import Any

from pydantic import HttpUrl
from pydantic_core import from_json

from gateway.forwarding.replica import CONNECT_SECONDS, Replica
from gateway.schemas import ServiceReadiness
from gateway.snapshot import Snapshot

SURVEY_SECONDS = 2
READINESS_SECONDS = 0.25


class Upstream:
    """A host name with several addresses, as Compose and Kubernetes give, is several replicas."""

    def __init__(self, name: str, urls: Sequence[HttpUrl], secret: str) -> None:
        self.name = name
        self._secret = secret
        self._by_url = {url: {_host(url): Replica(url, _host(url), secret)} for url in urls}
        self.replicas = self._flatten()
        self._survey = Snapshot(self._take_survey)
        self._turn = 0

    def choose(self, tried: Container[Replica]) -> Replica | None:
        """The least busy healthy replica, taking turns among equals; failing that, any."""
        self._survey.renew_in_background(SURVEY_SECONDS)
        self._turn = turn = (self._turn + 1) % len(self.replicas)
        untried = [one for one in self.replicas[turn:] + self.replicas[:turn] if one not in tried]
        return min(untried, key=lambda one: (not one.is_healthy, one.in_flight), default=None)

    async def readiness(self) -> ServiceReadiness:
        return await self._survey.get(READINESS_SECONDS)

    def close(self) -> None:
        for replica in self.replicas:
            replica.close()

    def _flatten(self) -> list[Replica]:
        return [replica for group in self._by_url.values() for replica in group.values()]

    async def _take_survey(self) -> ServiceReadiness:
        await asyncio.gather(*map(self._resolve, self._by_url))
        replicas = self.replicas = self._flatten()
        reports = await asyncio.gather(*map(_probe, replicas))
        best = max(reports, key=lambda report: (bool(report.get("ready")), bool(report)))
        return ServiceReadiness(
            ready=bool(best.get("ready")),
            replicas=len(replicas),
            ready_replicas=sum(bool(report.get("ready")) for report in reports),
            models=best.get("models", {}),
            problem=_explain(best),
        )

    async def _resolve(self, url: HttpUrl) -> None:
        known = self._by_url[url]
        with contextlib.suppress(OSError):  # While DNS is down, the last addresses stay.
            addresses = await _addresses(_host(url))
            for gone in known.keys() - addresses:
                known.pop(gone).close()
            for new in sorted(addresses - known.keys()):
                known[new] = Replica(url, new, self._secret)


async def _addresses(host: str) -> set[str]:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:
            raise
        return {host}  # Its containers have gone, and their addresses may go to others.
    # A machine with addresses of both families is still one replica.
    family = min(entry[0] for entry in found)
    return {str(entry[4][0]) for entry in found if entry[0] == family}


def _host(url: HttpUrl) -> str:
    return (url.host or "").strip("[]")


async def _probe(replica: Replica) -> dict[str, Any]:
    status, body = await replica.fetch("/readyz")
    replica.is_healthy = status == 200
    try:
        report = from_json(body)
    except ValueError:
        return {}
    return report if isinstance(report, dict) else {}


def _explain(report: dict[str, Any]) -> str | None:
    if report.get("ready"):
        return None
    if report.get("stuck"):
        return "Inference is stuck."
    return "A model is not loaded yet." if report else "No replica answers."
