"""The paragraphs of a Word document, as they read with its tracked changes accepted."""

import re
from typing import Any, BinaryIO

from core.schemas import Notice
from core.tables.archives import open_archive
from core.tables.limits import too_large, unreadable
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.extraction.raised import as_raised
from services.summarizer.sentences import is_finished
from services.summarizer.words import count_words

MAX_UNPACKED_BYTES = 200_000_000
MAX_XML_BYTES = 30_000_000
# With this many times more prose in its tables than outside them, a document is laid out in them.
LAYOUT_RATIO = 4

_PARAGRAPHS = ".//w:p[.//w:t][not(ancestor::w:txbxContent)]"
_RUNS = ".//w:r[not(ancestor::w:txbxContent | ancestor::w:del | ancestor::w:moveFrom)]"
_RAISED = (
    "w:rPr/w:vertAlign[@w:val='superscript'] | w:rPr/w:rStyle[contains(@w:val, 'noteReference')]"
)
_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]"
_NOT_PROSE = re.compile(r"(?i)caption|toc|table ?of ?figures|bibliography|(?:foot|end)note")


def from_word(file: BinaryIO) -> Extracted:
    paragraphs: list[str] = []
    cells, title = [], None
    for paragraph in _body(file).xpath(_PARAGRAPHS):
        style, text = paragraph.style or "", _text(paragraph)
        if not text or _NOT_PROSE.match(style):
            continue
        if style in ("Title", "Heading1") and len(paragraphs) < 3:
            title = title or text
        is_item = style.startswith(("ListBullet", "ListNumber")) or paragraph.xpath("w:pPr/w:numPr")
        paragraphs.append(f"- {text}" if is_item and not style.startswith("Heading") else text)
        cells.append(bool(paragraph.xpath("ancestor::w:tc")))
    prose = [count_words(text) * is_finished(text) for text in paragraphs]
    in_cells = sum(words for words, is_cell in zip(prose, cells, strict=True) if is_cell)
    is_layout = all(cells) or in_cells > LAYOUT_RATIO * (sum(prose) - in_cells)
    text = "\n\n".join(
        text for text, is_cell in zip(paragraphs, cells, strict=True) if is_layout or not is_cell
    )
    unread = Notice(code="tables_not_read", message="The sentences in its tables were not read.")
    return Extracted(text, title, [unread] if in_cells and not is_layout else [])


def _body(file: BinaryIO) -> Any:
    import docx

    members = open_archive(file).infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large("Unpacked, the document", MAX_UNPACKED_BYTES, "bytes")
    if sum(one.file_size for one in members if one.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise too_large("Unpacked, the document's markup", MAX_XML_BYTES, "bytes")
    try:
        return docx.Document(file).element.body
    except MemoryError:
        raise
    except Exception:  # Its zip, XML and package layers each have errors of their own.
        raise unreadable("The Word document is damaged.") from None


def _text(paragraph: Any) -> str:
    text = ""
    for run in paragraph.xpath(_RUNS):
        if run.rPr is None or not run.xpath(f"{_RAISED} | {_HIDDEN}"):
            text += run.text
        elif not run.xpath(_HIDDEN):
            text += as_raised(run.text, text)
    return text.strip()
