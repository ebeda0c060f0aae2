"""Bytes to lines of text."""

import codecs
import io
from collections.abc import Generator
from functools import partial
from typing import BinaryIO

from bs4 import UnicodeDammit

from core.tables.limits import MAX_LINES, MAX_ROW_CHARACTERS, too_large, unreadable

_BLOCK = 65_536
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _telling_sample(file: BinaryIO) -> bytes:
    """The first block that isn't plain ASCII, as any before it fit every encoding."""
    file.seek(0)
    while block := file.read(_BLOCK):
        if not block.isascii():
            # A sample must not end inside a character.
            return (
                block[:2] + b"  " if block[:2] in _UTF16_MARKS else block + file.readline(1 << 23)
            )
    return b" "


def encoding_of(file: BinaryIO) -> str:
    """The encoding that a byte-order mark names, or else UTF-8, or else Windows-1252."""
    found = UnicodeDammit(_telling_sample(file), user_encodings=["utf-8", "windows-1252"])
    return found.original_encoding or "utf-8"


def read_lines(
    file: BinaryIO, encoding: str, longest: int = MAX_ROW_CHARACTERS
) -> Generator[str, None, None]:
    """Every line from the top, with its ending."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), 1):
            if len(line) > longest:
                raise too_large(f"Line {number}", longest, "characters")
            if number > MAX_LINES:
                raise too_large("The file", MAX_LINES, "lines")
            yield line.removeprefix("\ufeff") or "\n"
    except UnicodeError:
        raise unreadable("The file mixes text encodings. Save it as UTF-8.") from None
    finally:
        if not text.closed:
            text.detach()
