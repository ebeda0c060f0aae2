"""Counts a JSON body's values and depth from its bytes, before any object is built.

Three bytes of JSON can become a kilobyte of objects, so a limit on size alone bounds little.
"""

from dataclasses import dataclass
from itertools import accumulate

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from core.errors import Problem
from core.web.limits import body_too_large

_STRIDE = 8192  # A refusal comes after at most this much work beyond the limit.
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'[]{},"'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # As signed bytes, 1 and -1.


@dataclass(frozen=True)
class JsonLimits:
    # None leaves it to QUARTET_MAX_JSON_BYTES, which no route can raise.
    size: int | None = None
    values: int = 10_000
    depth: int = 32


class _Shape:
    """Each piece takes a few passes in C. The count is one over for each empty list or object."""

    def __init__(self, limits: JsonLimits) -> None:
        self._limits = limits
        self._values = 1
        self._depth = 0
        self._is_in_string = False
        self._escape = b""

    def add(self, piece: bytes) -> None:
        marks = self._outside_strings(piece)
        steps = marks.translate(_STEPS, _ALL_BUT_BRACKETS)
        self._values += marks.count(b",") + steps.count(1)
        if self._values > self._limits.values:
            detail = f"The body holds more than the limit of {self._limits.values:,} values."
            raise Problem(413, "body_too_large", detail, "")
        # A step down and up again, as between a list's objects, changes no peak.
        steps = steps.replace(b"\xff\x01", b"")
        depths = list(accumulate(memoryview(steps).cast("b"), initial=self._depth))
        if max(depths) > self._limits.depth:
            detail = f"The body nests deeper than the limit of {self._limits.depth} levels."
            raise Problem(400, "invalid_json", detail, "")
        self._depth = depths[-1]

    def _outside_strings(self, piece: bytes) -> bytes:
        plain = self._escape + piece
        if b"\\" in plain:
            plain = plain.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        # Most strings hold no mark, and so go with their quotes before any object is made.
        parts = plain.translate(None, _ALL_BUT_MARKS).replace(b'""', b"").split(b'"')
        outside = parts[self._is_in_string :: 2]
        self._is_in_string ^= len(parts) % 2 == 0
        return b"".join(outside)


async def read_json_body(receive: Receive, declared_size: int, limits: JsonLimits) -> bytes:
    """The body's bytes. It is refused as soon as what has arrived is over a limit."""
    if limits.size is not None and declared_size > limits.size:
        raise body_too_large(limits.size)
    pieces: list[bytes] = []
    shape, size, has_more = _Shape(limits), 0, True
    while has_more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece: bytes = message.get("body", b"")
        has_more = message.get("more_body", False)
        size += len(piece)
        if limits.size is not None and size > limits.size:
            raise body_too_large(limits.size)
        if pieces or has_more or not _is_plainly_within(piece, limits):
            for start in range(0, len(piece), _STRIDE):
                shape.add(piece[start : start + _STRIDE])
        pieces.append(piece)
    return b"".join(pieces)


def _is_plainly_within(body: bytes, limits: JsonLimits) -> bool:
    if len(body) > _STRIDE:
        return False
    opened = body.count(b"[") + body.count(b"{")
    return opened <= limits.depth and opened + body.count(b",") < limits.values
