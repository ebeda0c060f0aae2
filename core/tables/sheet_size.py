"""A small xlsx can ask for gigabytes: by one far cell, or by one long string used many times."""

import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise

from core.tables.limits import MAX_INFLATED_BYTES, MAX_SHEET_CELLS, too_large

# The address of a cell that has content. Formatted empty cells close their own tag.
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,200}(?<!/)>""")
_STRING = re.compile(rb"<(?:\w{1,20}:)?si[\s/>]")
_STRING_USE = re.compile(rb"""["']s["'][^<>]{0,200}>\s{0,200}<(?:\w{1,20}:)?v>(\d{1,12})""")


def check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """Measure what the sheets hold, whatever size they declare."""
    sizes = _shared_string_sizes(archive)
    for member in archive.infolist():
        width = height = text = 0
        for block in _blocks(archive, member):
            if addresses := _ADDRESS.findall(block):
                letters, digits = zip(*addresses, strict=True)
                width = max(width, *map(_column_number, set(letters)))
                height = max(height, *map(int, set(digits)))
            if width * height > MAX_SHEET_CELLS:
                raise too_large("A sheet's used range", MAX_SHEET_CELLS, "cells")
            uses = map(int, _STRING_USE.findall(block)) if sizes else ()
            text += sum(sizes[index] for index in uses if index < len(sizes))
            if text > MAX_INFLATED_BYTES:
                raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")


def _shared_string_sizes(archive: zipfile.ZipFile) -> list[int]:
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            strings = archive.read(name)
            starts = [found.start() for found in _STRING.finditer(strings)]
            return [end - start for start, end in pairwise([*starts, len(strings)])]
    return []


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that no tag is missed at a boundary."""
    with archive.open(member) as part:
        block = b""
        while more := part.read(1 << 20):
            yield (block := block[-256:] + more)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number
