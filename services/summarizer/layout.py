"""Finds the blocks that no sentence crosses: paragraphs, list items and headings."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

Span = tuple[int, int]

SENTENCE_END = re.compile(r"""[.!?…]["'”’)\]*_]*$""")
_LINE = re.compile(r"[^\n\r\f\u2028\u2029]*(?:\r\n|[\n\r\f\u2028\u2029]|$)")
_MARKER = re.compile(r"(?:[-*+•◦▪‣●·–]|#{1,6}|\(?(?:\d{1,2}|[a-z])[.)])\s+(?=\S)")
_WRAP_WIDTHS = range(30, 141)


def blocks(text: str) -> Iterator[Span]:
    """Spans of the text, with wrapped lines joined and without bullets or item numbers."""
    for blank, lines in groupby(_lines(text), key=lambda line: line[0] == line[1]):
        if not blank:
            yield from _paragraph_blocks(text, list(lines))


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    rest = text[start:end].lstrip()
    start = end - len(rest)
    return start, start + len(rest.rstrip())


def _lines(text: str) -> Iterator[Span]:
    return (trim(text, *line.span()) for line in _LINE.finditer(text))


def _paragraph_blocks(text: str, spans: list[Span]) -> Iterator[Span]:
    lines = [text[start:end] for start, end in spans]
    width = _wrap_width(lines)
    opening = _after_marker(text, spans[0])
    in_list = opening > spans[0][0]
    for index, (line, following) in enumerate(pairwise(lines)):
        full = width is not None and len(line) + len(following.split(None, 1)[0]) >= 0.8 * width
        if _MARKER.match(following):
            # A wrapped line can begin with a dash or a number by chance.
            joined = full and not (in_list or line[-1] == ":" or SENTENCE_END.search(line[-8:]))
            in_list = not joined
        else:
            joined = line[0] != "#" and (full or _runs_on(line, following))
        if not joined:
            yield opening, spans[index][1]
            opening = _after_marker(text, spans[index + 1])
    yield opening, spans[-1][1]


def _wrap_width(lines: list[str]) -> int | None:
    """The column at which the paragraph was wrapped, or None if each line stands alone."""
    lengths = sorted(map(len, lines))
    width = lengths[len(lengths) * 9 // 10]
    open_ended = [
        following
        for line, following in pairwise(lines)
        if not SENTENCE_END.search(line[-8:]) and not _MARKER.match(following)
    ]
    # Among three or more open-ended lines that all precede a capital, there is no wrapping.
    unmarked_list = len(open_ended) > 2 and all(line[0].isupper() for line in open_ended)
    return width if width in _WRAP_WIDTHS and not unmarked_list else None


def _runs_on(line: str, following: str) -> bool:
    return line[-1] == "," or (following[0].islower() and not SENTENCE_END.search(line[-8:]))


def _after_marker(text: str, line: Span) -> int:
    marker = _MARKER.match(text, *line)
    return marker.end() if marker else line[0]
