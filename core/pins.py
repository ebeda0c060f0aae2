"""Versions that requests pin: one cache for all of a process's models, bounded in size."""

import asyncio
import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from core.errors import Problem
from core.settings import MIB, Settings

# A version keeps its place for this long, so that pins in turn cannot force a load at each call.
STAY_SECONDS = 30
IDLE_SECONDS = 300
SMALLEST_BYTES = 16 * MIB  # A loaded model takes memory beyond its files.

Key = tuple[object, str]  # The model, and its version.


@dataclass
class Pin:
    loaded: Any
    size: int
    loaded_at: float = field(default_factory=time.monotonic)
    used_at: float = field(default_factory=time.monotonic)
    allowed: set[str] = field(default_factory=set)  # The keys that are known to have access.


class Pins:
    """A version that is larger than the whole `capacity` is held alone."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._pins: dict[Key, Pin] = {}
        self._loader = ThreadPoolExecutor(1, thread_name_prefix="pins")

    def find(self, key: Key) -> Pin | None:
        if pin := self._pins.get(key):
            pin.used_at = time.monotonic()
        return pin

    async def add(self, key: Key, size: int, load: Callable[[], Any]) -> Pin:
        return await asyncio.wrap_future(self._loader.submit(self._add, key, size, load))

    def drop_idle(self) -> None:
        for key, pin in self._pins.copy().items():
            if time.monotonic() > pin.used_at + IDLE_SECONDS:
                self._pins.pop(key, None)

    def _add(self, key: Key, size: int, load: Callable[[], Any]) -> Pin:
        if (pin := self.find(key)) is None:
            size = min(max(size, SMALLEST_BYTES), self._capacity)
            for leaving in self._to_evict(size):  # First, or both would be in memory at once.
                self._pins.pop(leaving, None)
            pin = self._pins[key] = Pin(load(), size)
        return pin

    def _to_evict(self, size: int) -> list[Key]:
        pins, now = self._pins.copy(), time.monotonic()
        stays = {key: max(0, pin.loaded_at + STAY_SECONDS - now) for key, pin in pins.items()}
        lacking = size + sum(pin.size for pin in pins.values()) - self._capacity
        leaving = []
        for key in sorted(pins, key=lambda key: (stays[key], pins[key].used_at)):
            if lacking > 0:
                leaving.append(key)
                lacking -= pins[key].size
        if leaving and (wait := stays[leaving[-1]]):
            detail = "Other pinned versions fill QUARTET_MAX_PINNED_BYTES. Try again shortly."
            raise Problem(503, "too_many_pins", detail, retry_after=math.ceil(wait))
        return leaving


@functools.cache
def shared_pins() -> Pins:
    return Pins(Settings().max_pinned_bytes)
