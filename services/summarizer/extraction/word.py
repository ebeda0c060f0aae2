"""The paragraphs of a Word document, as they read with its tracked changes accepted."""

import zipfile
from typing import BinaryIO

from core.tables.limits import too_large, unreadable
from core.tables.opening import open_archive
from services.summarizer.extraction.extracted import Extracted

MAX_UNPACKED_BYTES = 200_000_000
MAX_XML_BYTES = 50_000_000

_PARAGRAPHS = ".//w:p[not(ancestor::w:txbxContent)]"
_RUNS = ".//w:r[not(ancestor::w:txbxContent | ancestor::w:del | ancestor::w:moveFrom)]"


def is_word(file: BinaryIO) -> bool:
    try:
        return any(name.startswith("word/") for name in open_archive(file).namelist())
    except zipfile.BadZipFile:
        return False


def from_word(file: BinaryIO) -> Extracted:
    import docx

    members = open_archive(file).infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large("Unpacked, the document", MAX_UNPACKED_BYTES, "bytes")
    if sum(one.file_size for one in members if one.filename.endswith(".xml")) > MAX_XML_BYTES:
        raise too_large("Unpacked, the document's markup", MAX_XML_BYTES, "bytes")
    try:
        body = docx.Document(file).element.body
    except Exception:  # Its zip, XML and package layers each have errors of their own.
        raise unreadable("The Word document is damaged.") from None
    paragraphs = [
        (paragraph.style, text)
        for paragraph in body.xpath(_PARAGRAPHS)
        if (text := "".join(run.text for run in paragraph.xpath(_RUNS)).strip())
    ]
    title = next((text for style, text in paragraphs[:3] if style in ("Title", "Heading1")), None)
    return Extracted("\n\n".join(text for _, text in paragraphs), title)
