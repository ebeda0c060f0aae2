"""Runs a reader in a child, and keeps its rows on disk, so that the child is soon gone."""

import os
import pickle
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, BinaryIO

from core.children.files import Limits, stream_from_child
from core.native.cells import Damaged
from core.tables.grid import Record
from core.tables.limits import MAX_INFLATED_BYTES, too_large, unreadable

_MIB = 1024**2
# What any file may take, and what each MiB of it adds: a packed cell of 3 bytes needs 70.
_MEMORY_MIB, _MEMORY_PER_MIB, _MOST_MEMORY_MIB = 300, 30, 2048
_SECONDS, _SECONDS_PER_MIB, _MOST_SECONDS = 60, 5, 600


def read_apart(
    reader: Callable[..., Iterator[Any]],
    file: BinaryIO,
    *arguments: object,
    advice: str,
    preload: Sequence[str] = (),
) -> Generator[Any, None, None]:
    size = file.seek(0, os.SEEK_END) // _MIB
    limits = Limits(
        seconds=min(_SECONDS + _SECONDS_PER_MIB * size, _MOST_SECONDS),
        memory_bytes=min(_MEMORY_MIB + _MEMORY_PER_MIB * size, _MOST_MEMORY_MIB) * _MIB,
        advice=advice,
        preload=preload,
    )
    try:
        yield from stream_from_child(limits, reader, file, *arguments)
    except Damaged as damage:
        raise unreadable(str(damage)) from None


class Spool:
    """Packets of records in an unlinked file. Add them all, and then iterate."""

    def __init__(self, stack: ExitStack) -> None:
        self._file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._packets = 0

    def add(self, packet: bytes) -> None:
        self._file.write(packet)
        self._packets += 1
        if self._file.tell() > MAX_INFLATED_BYTES:
            raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        for _ in range(self._packets):
            yield from pickle.load(self._file)

    def close(self) -> None:
        self._file.close()


def grid_parts(messages: Iterator[Any], stack: ExitStack) -> tuple[Iterator[Record], Any]:
    """For a reader that sends packets and one other message: the records, and that message."""
    spool, described = Spool(stack), None
    for message in messages:
        if isinstance(message, bytes):
            spool.add(message)
        else:
            described = message
    return iter(spool), described
