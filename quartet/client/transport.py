"""HTTP for the client: retries, errors, uploads and streams."""

import json
import os
import random
import time
from collections.abc import Container, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, BinaryIO

import httpx

from quartet.client.errors import ApiError, Unreachable
from quartet.client.frames import Frame, as_upload, as_values

# A path, an open binary file that can seek, or a pandas data frame.
File = str | os.PathLike[str] | BinaryIO | Frame

LONGEST_WAIT_SECONDS = 60
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class Transport:
    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http = http
        self.retries = retries

    def call(self, method: str, path: str, **content: Any) -> Any:
        with self.open(method, path, **content) as response:
            response.read()
            is_json = "json" in response.headers.get("content-type", "")
            return response.json() if is_json else response.text

    def events(
        self, method: str, path: str, **content: Any
    ) -> Generator[tuple[str, Any], None, None]:
        """Server-sent events by name, up to `done`. Quartet's hold one line of JSON each."""
        with self.open(method, path, **content) as response:
            name = "message"
            for line in lines_of(response):
                field, _, value = line.partition(":")
                if field == "event":
                    name = value.strip()
                elif field == "data" and name == "error":
                    raise ApiError(json.loads(value))
                elif field == "data":
                    yield name, json.loads(value)
                    if name == "done":
                        return
        raise Unreachable("The stream was cut off.")

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        *,
        repeatable: bool = True,
        answers: Container[int] = (),
        **content: Any,
    ) -> Iterator[httpx.Response]:
        """A successful response, unread. `answers` are further statuses that count as one.

        Pass `repeatable=False` for a request that must not take effect twice.
        """
        try:
            with closing(self._send(method, path, repeatable, answers, content)) as response:
                yield response
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise Unreachable(f"No answer from Quartet at {self.http.base_url}: {cause}") from error

    def _send(
        self,
        method: str,
        path: str,
        repeatable: bool,
        answers: Container[int],
        content: Mapping[str, Any],
    ) -> httpx.Response:
        attempt = 0
        while True:
            is_last, wait = attempt == self.retries, backoff(attempt)
            request = self.http.build_request(method, path, **content)
            try:
                response = self.http.send(request, stream=True)
                if response.is_success or response.status_code in answers:
                    return response
                error = _refusal(response)
            except httpx.TransportError as failure:
                # After a timeout the server is busy with the first try; a second would add to it.
                may_repeat = repeatable and not isinstance(failure, httpx.TimeoutException)
                if is_last or not (may_repeat or isinstance(failure, _NEVER_SENT)):
                    raise
            else:
                # Only a 429 is sure to have been refused before it did anything.
                passing = error.status == 429 or (repeatable and error.status in (502, 503))
                wait = max(wait, error.retry_after or 0)
                if is_last or not passing or wait > LONGEST_WAIT_SECONDS:
                    raise error
            time.sleep(wait)
            attempt += 1


def backoff(attempt: int) -> float:
    return min(8.0, 0.25 * 2.0**attempt) * random.uniform(0.75, 1)


def _refusal(response: httpx.Response) -> ApiError:
    with closing(response):
        response.read()
    problem = {
        "status": response.status_code,
        "code": "http_error",
        "detail": response.reason_phrase,
    }
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        problem |= response.json()
    wait = _seconds_until(response.headers.get("retry-after", ""))
    return ApiError(problem, wait, response.headers.get("x-request-id"))


def _seconds_until(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None


def lines_of(response: httpx.Response) -> Iterator[str]:
    """Whole lines. `iter_lines` also splits at U+2028, which JSON may hold, and keeps a cut one."""
    pending = bytearray()
    for block in response.iter_bytes():
        pending += block
        if b"\n" in block:
            *lines, pending = pending.split(b"\n")
            yield from (line.decode() for line in lines)


@contextmanager
def opened(file: File) -> Iterator[tuple[str, BinaryIO]]:
    """A file's name and content, as httpx uploads them. It rewinds the file for each try."""
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as stream:
            yield Path(file).name, stream
    elif isinstance(file, Frame):
        yield as_upload(file)
    else:
        yield Path(str(getattr(file, "name", "upload"))).name, file


def form(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def json_body(body: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON request. NumPy and pandas values are taken as the lists and numbers they hold."""
    content = json.dumps(body, default=_plain)
    return {"content": content, "headers": {"Content-Type": "application/json"}}


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Frame):
        return as_values(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")
