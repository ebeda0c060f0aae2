"""Packed files: gzip, and zips of one file or of many."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, BinaryIO

from core.tables.limits import (
    MAX_ARCHIVE_ENTRIES,
    MAX_INFLATED_BYTES,
    MAX_INFLATION,
    UNCHECKED_INFLATED_BYTES,
    too_large,
    unreadable,
)

ZIP_START = b"PK\x03\x04"
_GZIP_START = b"\x1f\x8b"
_ENTRY_START = b"PK\x01\x02"
_BLOCK = 1 << 20
_DAMAGED = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,  # From zipfile, for an offset that is out of range.
)
# Office and OpenDocument files are zips too.
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "word/document.xml", "mimetype"}
_LITTER = (".", "~$", "__macosx", "thumbs.db", "desktop.ini")


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGED:
        raise unreadable("The file is damaged or cut short.") from None


def first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(64)
    file.seek(0)
    return start


def open_archive(file: BinaryIO) -> zipfile.ZipFile:
    """Open a zip of acceptable size. zipfile never inflates a member past what it declares."""
    file.seek(0)
    # zipfile builds an object for every entry before it can be asked how many there are.
    blocks = iter(partial(file.read, _BLOCK), b"")
    if sum(block.count(_ENTRY_START) for block in blocks) > MAX_ARCHIVE_ENTRIES:
        raise too_large("The archive", MAX_ARCHIVE_ENTRIES, "entries")
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_INFLATED_BYTES:
        raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")
    if any(member.flag_bits & 1 for member in members):
        raise unreadable("The archive has a password.")
    # zipfile inflates the others with no bound on memory.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise unreadable("The archive's compression is unusual. Zip it again with Deflate.")
    return archive


def packed_files(file: BinaryIO) -> tuple[zipfile.ZipFile, list[zipfile.ZipInfo]] | None:
    """A zip's files, less what a system leaves among them. None for anything but a plain zip."""
    if not first_bytes(file).startswith(ZIP_START):
        return None
    with refusing_damage():
        archive = open_archive(file)
    if _DOCUMENT_PARTS.intersection(archive.namelist()):
        return None
    return archive, [one for one in archive.infolist() if _is_content(one)]


def _is_content(member: zipfile.ZipInfo) -> bool:
    steps = PurePosixPath(member.filename.lower()).parts
    is_litter = any(step != ".." and step.startswith(_LITTER) for step in steps)
    return bool(steps) and not member.is_dir() and not is_litter


def inflate_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, stack: ExitStack) -> BinaryIO:
    with refusing_damage(), archive.open(member) as packed:
        return _inflate(packed, lambda: member.compress_size, stack)


@contextmanager
def unpacked(file: BinaryIO) -> Iterator[BinaryIO]:
    """The content of a gzip, or of a zip of one file (as Qualtrics sends). Else the file itself."""
    with ExitStack() as stack:
        if first_bytes(file).startswith(_GZIP_START):
            with refusing_damage(), gzip.GzipFile(fileobj=file, mode="rb") as packed:
                file = _inflate(packed, file.tell, stack)
        elif found := packed_files(file):
            members = [member for member in found[1] if member.file_size]
            if len(members) == 1:
                file = inflate_member(found[0], members[0], stack)
        file.seek(0)
        yield file


def _inflate(
    packed: IO[bytes] | gzip.GzipFile, packed_size: Callable[[], int], stack: ExitStack
) -> BinaryIO:
    plain = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := packed.read(_BLOCK):
        plain.write(block)
        if plain.tell() > MAX_INFLATED_BYTES:
            raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")
        if plain.tell() > max(UNCHECKED_INFLATED_BYTES, MAX_INFLATION * packed_size()):
            raise too_large("Unpacked, the file", MAX_INFLATION, "times its packed size")
    plain.seek(0)
    return plain
