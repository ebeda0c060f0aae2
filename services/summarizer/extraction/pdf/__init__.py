"""The text layer of a PDF, in reading order and without the furniture of its pages."""

from collections.abc import Iterator
from typing import BinaryIO

from core.errors import Problem
from core.schemas import Notice
from core.tables.limits import too_large, unreadable
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.extraction.pdf.columns import Line, lines_in_order
from services.summarizer.extraction.pdf.paragraphs import title_and_paragraphs
from services.summarizer.extraction.pdf.runs import runs_of
from services.summarizer.schemas import MAX_CHARACTERS

MAX_PAGES = 1000
# A scan often carries a stamp or a page number as real text.
FEWEST_WORDS_ON_A_PAGE = 8


def from_pdf(file: BinaryIO) -> Extracted:
    import pypdfium2

    try:
        pages = list(_pages(file))
    except pypdfium2.PdfiumError:
        raise unreadable("The PDF is damaged, or has a password.") from None
    if not any(pages):
        detail = "The PDF has no text layer, as happens with scans. Run OCR on it first."
        raise Problem(422, "scanned_pdf", detail, "/file")
    title, paragraphs = title_and_paragraphs([page for page in pages if page])
    scanned = pages.count(None)
    message = f"{scanned} of the {len(pages)} pages are pictures, and were not read."
    warnings = [Notice(code="pages_not_read", message=message)] if scanned else []
    return Extracted("\n\n".join(paragraphs), title, warnings)


def _pages(file: BinaryIO) -> Iterator[list[Line] | None]:
    """Each page's lines, or None for a page that is a picture."""
    import pypdfium2

    document = pypdfium2.PdfDocument(file.read())
    if len(document) > MAX_PAGES:
        raise too_large("The PDF", MAX_PAGES, "pages")
    characters = 0
    for page in document:
        layer = page.get_textpage()
        if (characters := characters + layer.count_chars()) > MAX_CHARACTERS:
            raise too_large("The PDF's text", MAX_CHARACTERS, "characters")
        lines = lines_in_order(runs_of(layer))
        is_bare = sum(len(line.text.split()) for line in lines) < FEWEST_WORDS_ON_A_PAGE
        pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        yield None if is_bare and next(pictures, None) else lines
        page.close()
