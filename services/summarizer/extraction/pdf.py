"""The text layer of a PDF, without running heads and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from core.errors import Problem
from core.schemas import Notice
from core.tables.limits import too_large, unreadable
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.schemas import MAX_CHARACTERS
from services.summarizer.words import terms

MAX_PAGES = 1000
# A scan often carries a stamp or a page number as real text.
FEWEST_WORDS_ON_A_PAGE = 8

_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)-\n([a-z]+)(\S*)\s?")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def from_pdf(file: BinaryIO) -> Extracted:
    try:
        pages = list(_pages(file))
    except Problem:
        raise
    except Exception:  # A damaged file can make pypdf fail in any way.
        raise unreadable("The PDF is damaged, or has a password.") from None
    scanned = pages.count(None)
    text = _mend_words("\n".join(_body_lines([page for page in pages if page])))
    if not terms(text):
        detail = "The PDF has no text layer, as happens with scans. Run OCR on it first."
        raise Problem(422, "scanned_pdf", detail, "/file")
    message = f"{scanned} of the {len(pages)} pages are pictures, and were not read."
    return Extracted(
        text, None, [Notice(code="pages_not_read", message=message)] if scanned else []
    )


def _pages(file: BinaryIO) -> Iterator[list[str] | None]:
    """Each page's lines, or None for a page that is a picture."""
    from pypdf import PdfReader

    pages = PdfReader(file).pages
    if len(pages) > MAX_PAGES:
        raise too_large("The PDF", MAX_PAGES, "pages")
    characters = 0
    for page in pages:
        text = page.extract_text().encode(errors="replace").decode().translate(_LIGATURES)
        if (characters := characters + len(text)) > MAX_CHARACTERS:
            raise too_large("The PDF's text", MAX_CHARACTERS, "characters")
        is_picture = len(text.split()) < FEWEST_WORDS_ON_A_PAGE and len(page.images) > 0
        yield None if is_picture else [line.strip() for line in text.strip().splitlines()]


def _body_lines(pages: list[list[str]]) -> Iterator[str]:
    def pattern(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    edges = Counter(edge for lines in pages for edge in {*map(pattern, lines[:2] + lines[-2:])})
    for lines in pages:
        for place, line in enumerate(lines):
            at_edge = len(lines) > 4 and (place < 2 or place >= len(lines) - 2)
            recurs = edges[pattern(line)] >= max(2, len(pages) / 3) and not line.endswith(".")
            if not (at_edge and recurs):
                yield line


def _mend_words(text: str) -> str:
    """Rejoin a word that a line's end broke. The hyphen goes if the text spells it without one."""
    known = set(terms(text))

    def mend(broken: re.Match[str]) -> str:
        whole = broken[1] + broken[2]
        hyphen = "" if whole.lower() in known else "-"
        return f"{broken[1]}{hyphen}{broken[2]}{broken[3]}\n"

    return _BROKEN_WORD.sub(mend, text)
