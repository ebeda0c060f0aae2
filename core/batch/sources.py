"""The files of one request, with each zip taken apart."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO, NamedTuple

from starlette.datastructures import UploadFile

from core.errors import Problem
from core.tables.archives import inflate_member, packed_files
from core.tables.limits import MAX_INFLATED_BYTES, too_large

MAX_FILES = 10_000
# Each stays open until the request ends.
MAX_INNER_ZIPS = 100
_LONGEST_NAME = 300


class Source(NamedTuple):
    name: str
    # The stack closes whatever had to be unpacked.
    open: Callable[[ExitStack], BinaryIO]
    unpacked_bytes: int = 0


def list_sources(uploads: Sequence[UploadFile], stack: ExitStack) -> list[Source]:
    """A zip in a zip is taken apart too, as a folder may hold one. Deeper ones are not."""
    sources: list[Source] = []
    size = inner_zips = 0
    for upload in uploads:
        outer = Source(upload.filename or "", partial(_itself, upload.file))
        # A lone zip's name would say nothing.
        for member in _members(outer, stack, is_named=len(uploads) > 1):
            found = [member]
            size += member.unpacked_bytes
            if member is not outer and member.name.lower().endswith(".zip"):
                if (inner_zips := inner_zips + 1) > MAX_INNER_ZIPS:
                    raise too_large("The upload", MAX_INNER_ZIPS, "zips inside zips")
                found = list(_members(member, stack, is_named=True))
                size += sum(one.unpacked_bytes for one in found)
            sources += found
            if size > MAX_INFLATED_BYTES:
                raise too_large("Unpacked, the upload", MAX_INFLATED_BYTES, "bytes")
            if len(sources) > MAX_FILES:
                raise too_large("The upload", MAX_FILES, "files")
    return [one._replace(name=one.name[-_LONGEST_NAME:]) for one in sources]


def _itself(file: BinaryIO, _: ExitStack) -> BinaryIO:
    return file


def _members(source: Source, stack: ExitStack, *, is_named: bool) -> Iterator[Source]:
    try:
        found = packed_files(source.open(stack))
    except Problem:
        found = None  # Its reader will meet the same fault, and fail this file alone.
    if not (found and found[1]):
        yield source
        return
    archive: zipfile.ZipFile = found[0]
    for member in found[1]:
        name = f"{source.name}/{member.filename}" if is_named else member.filename
        yield Source(name, partial(inflate_member, archive, member), member.file_size)
