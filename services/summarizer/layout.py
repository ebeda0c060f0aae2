"""Finds the blocks that no sentence crosses: paragraphs, list items and headings."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

Span = tuple[int, int]

SENTENCE_END = re.compile(r"""[.!?…]["'”’)\]*_]*$""")
# As a law numbers its clauses: (a), (1), (A), (iv).
CLAUSE_NUMBER = r"(?:``|[“\"`])?(?:\((?:\d{1,2}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})\))+"

_LINE = re.compile(r"[^\n\r\f\u2028\u2029]*(?:\r\n|[\n\r\f\u2028\u2029]|$)")
_MARKER = re.compile(
    rf"(?:(?:[-*+•◦▪‣●·–]|#{{1,6}}|(?:\d{{1,2}}|[a-z])[.)]|{CLAUSE_NUMBER})\s+|[•◦▪‣●])(?=\S)"
)
_OPEN_END = re.compile(r"[:;—]$|--$|[;,] (?:and|or|dan|atau)$")
_LAW = re.compile(
    r"\b(?:SEC(?:TION|\.) \d+\. [A-Z]{2}|Be it enacted|Act may be cited as|do enact as follows)"
)
_LAW_SIGNS = ("SEC", "enact", "cited as")
_WRAP_WIDTHS = range(30, 141)


class Block(NamedTuple):
    start: int
    end: int
    marker: str
    """A list item's bullet or number."""


def blocks(text: str) -> Iterator[Block]:
    """Spans of the text, with wrapped lines joined and without bullets or item numbers."""
    for blank, spans in groupby(lines(text), key=lambda line: line[0] == line[1]):
        if not blank:
            for start, end in _paragraph_blocks(text, list(spans)):
                marker = _MARKER.match(text, start, end)
                bullet = marker[0].rstrip().lstrip("#") if marker else ""
                yield Block(marker.end() if marker else start, end, bullet)


def is_law(text: str) -> bool:
    opening = text[:3000]
    return any(sign in opening for sign in _LAW_SIGNS) and _LAW.search(opening) is not None


def starts_item(line: str) -> bool:
    return _MARKER.match(line) is not None


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    rest = text[start:end].lstrip()
    start = end - len(rest)
    return start, start + len(rest.rstrip())


def lines(text: str) -> Iterator[Span]:
    return (trim(text, *line.span()) for line in _LINE.finditer(text))


def _paragraph_blocks(text: str, spans: list[Span]) -> Iterator[Span]:
    opening = spans[0][0]
    if len(spans) > 1:
        rows = [text[start:end] for start, end in spans]
        # Indentation counts, as a law's nested clauses all wrap at the same column.
        lengths = [len(rows[0]), *(end - above[1] - 1 for above, (_, end) in pairwise(spans))]
        width = _wrap_width(rows, lengths)
        in_list = _MARKER.match(rows[0]) is not None
        for index, (line, following) in enumerate(pairwise(rows)):
            needed = lengths[index] + len(following.split(None, 1)[0])
            full = width is not None and needed >= 0.8 * width
            if _MARKER.match(following):
                # A wrapped line can begin with a dash or a number by chance.
                closed = _OPEN_END.search(line[-8:]) or SENTENCE_END.search(line[-8:])
                joined = full and not closed and (not in_list or following[0] == "(")
                in_list = in_list or not joined
            else:
                joined = line[0] != "#" and (full or _runs_on(line, following))
            if not joined:
                yield opening, spans[index][1]
                opening = spans[index + 1][0]
    yield opening, spans[-1][1]


def _wrap_width(rows: list[str], lengths: list[int]) -> int | None:
    """The column at which the paragraph was wrapped, or None if each line stands alone."""
    width = sorted(lengths)[len(lengths) * 9 // 10]
    if width not in _WRAP_WIDTHS:
        return None
    open_ended = [
        following
        for line, following in pairwise(rows)
        if not SENTENCE_END.search(line[-8:]) and not _MARKER.match(following)
    ]
    # Among three or more open-ended lines that all precede a capital, there is no wrapping.
    unmarked_list = len(open_ended) > 2 and all(line[0].isupper() for line in open_ended)
    return None if unmarked_list else width


def _runs_on(line: str, following: str) -> bool:
    return line[-1] == "," or (following[0].islower() and not SENTENCE_END.search(line[-8:]))
