"""The Python client. Replies are the API's JSON, typed by `quartet.client.types`."""

import contextlib
import os
import ssl
from typing import Any, Self, cast

import httpx

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.battery import Battery
from quartet.client.depression_text import DepressionText
from quartet.client.errors import ApiError, QuartetError, Unreachable
from quartet.client.management import Keys, Models, Training
from quartet.client.packing import Files
from quartet.client.phq9 import Phq9
from quartet.client.summarizer import Summarizer
from quartet.client.transport import Transport

__all__ = ["ApiError", "Client", "QuartetError", "Unreachable"]

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Client:
    """One for a program is enough: it keeps its connections, and threads may share it.

    `url` defaults to QUARTET_URL, or this machine at QUARTET_PORT, and `api_key` to
    QUARTET_API_KEY. `timeout` is the longest silence, in seconds, and not a limit on a stream.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = 300,
        retries: int = 4,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        local = f"http://127.0.0.1:{os.environ.get('QUARTET_PORT') or 8000}"
        self.url = url or os.environ.get("QUARTET_URL") or local
        key = (api_key or os.environ.get("QUARTET_API_KEY", "")).strip()
        # httpx would quote a malformed header, and so the key, in its error.
        if not (key.isascii() and key.isprintable()):
            raise QuartetError("The API key holds a character that no key has.")
        host = _host_of(self.url)
        is_plain_and_local = host in _LOOPBACK and self.url.startswith("http:")
        http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx.Timeout(timeout, connect=5),
            # A proxy from the environment must not see what is meant for this machine.
            trust_env=host not in _LOOPBACK,
            # Loading the certificates takes 50 ms, and plain HTTP on this machine needs none.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain_and_local else True,
            transport=transport,
        )
        self._transport = Transport(http, retries)
        self.phq9 = Phq9(self._transport)
        self.depression_text = DepressionText(self._transport)
        self.summarizer = Summarizer(self._transport)
        self.battery = Battery(self._transport)
        self.training = Training(self._transport)
        self.models = Models(self._transport)
        self.keys = Keys(self._transport)

    def batch(self, service: str, file: Files, **options: Any) -> Batch[dict[str, Any]]:
        """As each service's own `batch`, for a service that is named at run time."""
        return Batch(self._transport, service, file, options)

    def status(self) -> types.StackReadiness:
        """Each service's readiness and models, also while some are down. It needs no key."""
        reply = self._transport.call("GET", "/readyz", answers=(503,))
        if isinstance(reply, dict) and reply.keys() >= {"service", "ready", "models", "stuck"}:
            reply = _as_stack(reply)
        if not isinstance(reply, dict) or "services" not in reply:
            raise QuartetError(f"What answers at {self.url} is not a Quartet gateway or service.")
        return cast(types.StackReadiness, reply)

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_stack(alone: dict[str, Any]) -> dict[str, Any]:
    """The readiness of a service that runs alone, in the gateway's form."""
    service = {
        "ready": alone["ready"],
        "replicas": 1,
        "ready_replicas": int(alone["ready"]),
        "models": alone["models"],
        "problem": f"Stuck: {', '.join(alone['stuck'])}." if alone["stuck"] else None,
    }
    return {"ready": alone["ready"], "services": {alone["service"]: service}}


def _host_of(url: str) -> str:
    with contextlib.suppress(httpx.InvalidURL):
        if (address := httpx.URL(url)).scheme in ("http", "https") and address.host:
            return address.host
    raise QuartetError("Quartet's address must look like http://127.0.0.1:8000.")
