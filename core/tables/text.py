"""Bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Generator
from contextlib import closing
from typing import BinaryIO

from bs4 import UnicodeDammit

from core.departure import CallerLeft, is_caller_waiting
from core.schemas import Notice
from core.tables.limits import MAX_LINES, MAX_ROW_CHARACTERS, too_large, unreadable

BLOCK_CHARACTERS = 65_536
_CHARACTER_SETS = re.compile(r"utf-(8|16|32)|ascii|cp\d|iso\d|mac-|koi8|gb|big5|shift_jis|euc_|tis")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _telling_sample(file: BinaryIO) -> bytes:
    """The first block that isn't plain ASCII, as any before it fit every encoding."""
    file.seek(0)
    while block := file.read(BLOCK_CHARACTERS):
        if not block.isascii():
            # A sample must not end inside a character.
            return (
                block[:2] + b"  " if block[:2] in _UTF16_MARKS else block + file.readline(1 << 23)
            )
    return b" "


def known_encoding(name: str) -> str:
    """Raises ValueError for all but character sets: Python's codecs include ciphers and escapes."""
    try:
        is_known = bool(_CHARACTER_SETS.match(codecs.lookup(name).name))
    except LookupError:
        is_known = False
    if not is_known:
        raise ValueError("Not a known encoding. Examples are utf-8, windows-1251 and shift_jis")
    return name


def encoding_of(file: BinaryIO, given: str | None = None) -> str:
    """What a byte-order mark names, or else `given`, or else UTF-8, or else Windows-1252."""
    file.seek(0)
    if given and not file.read(3).startswith((codecs.BOM_UTF8, *_UTF16_MARKS)):
        return given
    found = UnicodeDammit(_telling_sample(file), user_encodings=["utf-8", "windows-1252"])
    return found.original_encoding or "utf-8"


def assumed_encoding(found: str, given: str | None) -> str | None:
    """`found`, if it was no more than a guess."""
    return None if given or found.startswith("utf") else found


def encoding_notice(encoding: str) -> Notice:
    message = (
        f"The file is not UTF-8, and was read as {encoding.title()}. "
        "If its letters look wrong, name its `encoding` or save it as UTF-8."
    )
    return Notice(code="encoding_assumed", message=message)


def read_blocks(
    file: BinaryIO, encoding: str, longest: int = MAX_ROW_CHARACTERS
) -> Generator[list[str], None, None]:
    """Every line from the top, with its ending, some thousands at a time."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    count = 0
    try:
        while block := text.read(BLOCK_CHARACTERS):
            block += text.readline(longest + 1)
            lines = io.StringIO(block, newline="").readlines()
            if "\ufeff" in block:
                lines = [line.removeprefix("\ufeff") or "\n" for line in lines]
            count += len(lines)
            if len(lines[-1]) > longest:  # No other can be longer than a block.
                if lines[:-1]:
                    yield lines[:-1]
                raise too_large(f"Line {count}", longest, "characters")
            if count > MAX_LINES:
                raise too_large("The file", MAX_LINES, "lines")
            if not is_caller_waiting():
                raise CallerLeft
            yield lines
    except UnicodeError:
        detail = f"The file mixes text encodings, or is not {encoding}. Save it as UTF-8."
        raise unreadable(detail) from None
    finally:
        if not text.closed:
            text.detach()


def read_lines(
    file: BinaryIO, encoding: str, longest: int = MAX_ROW_CHARACTERS
) -> Generator[str, None, None]:
    with closing(read_blocks(file, encoding, longest)) as blocks:
        for block in blocks:
            yield from block
