"""Many requests at little cost, each with a known right answer."""

import asyncio
import json
import resource
from collections import Counter
from urllib.parse import urlsplit

import uvloop

from benchmarks.harness import Call
from gateway.forwarding.connection import Connection
from tests.support import KEY


def head(call, length=None):
    size = "transfer-encoding: chunked" if length is None else f"content-length: {length}"
    lines = [f"{call.method} {call.path} HTTP/1.1", "host: quartet", f"x-api-key: {KEY}", size]
    return "\r\n".join([*lines, f"content-type: {call.content_type}", "", ""]).encode()


def scored_form(random):
    answers = [random.randrange(4) for _ in range(9)]
    expected = {"total": sum(answers), "self_harm": answers[8] > 0}
    return Call.json("/v1/phq9/score", {"answers": answers}), expected


def send_all(url, cases, connections, on_reply=lambda statuses: None):
    """Send (call, fields its reply must hold) pairs. Only 503 may stand in for the right answer."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, connections + 500), hard))
    cases = iter(cases)
    statuses = Counter()

    async def caller():
        loop = asyncio.get_running_loop()
        _, connection = await loop.create_connection(Connection, "127.0.0.1", urlsplit(url).port)
        try:
            for call, expected in cases:
                connection.begin(head(call, len(call.body)) + call.body, silence=120)
                await connection.reply_begun()
                reply = json.loads(await connection.read())
                if connection.status == 503:
                    assert b"retry-after" in dict(connection.headers)
                else:
                    assert expected.items() <= reply.items(), (call.path, reply)
                statuses[connection.status] += 1
                on_reply(statuses)
        finally:
            connection.close()

    async def all_callers():
        await asyncio.gather(*(caller() for _ in range(connections)))

    uvloop.run(all_callers())
    return statuses
