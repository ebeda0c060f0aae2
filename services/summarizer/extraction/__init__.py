"""The text of an uploaded document: plain text, Markdown, HTML, PDF or Word."""

from pathlib import PurePath
from typing import BinaryIO

from core.errors import Problem
from core.tables import open_table
from core.tables.limits import too_large
from core.tables.opening import first_bytes
from core.tables.text import encoding_of, read_lines
from services.summarizer.corpus import TEXT_COLUMNS, TOKENISED_COLUMNS
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.extraction.markup import from_html, from_markdown
from services.summarizer.extraction.pdf import from_pdf
from services.summarizer.extraction.word import from_word, is_word

MAX_TEXT_FILE_BYTES = 10_000_000

_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml")
_PLAIN = (".txt", ".text", "")


def extract(file: BinaryIO, filename: str) -> Extracted | None:
    """None if the file is no document, and so should be read as a table."""
    start, suffix = first_bytes(file), PurePath(filename).suffix.lower()
    if b"%PDF-" in start:
        return from_pdf(file)
    if start.startswith(b"PK\x03\x04"):
        return from_word(file) if is_word(file) else None
    if suffix in (".pdf", ".docx", ".doc", ".rtf"):
        detail = "The file is not a readable PDF or docx. Save it again as one, with no password."
        raise Problem(415, "unsupported_file", detail, "/file")
    if suffix in _MARKDOWN:
        return from_markdown(_decode(file))
    if suffix in _HTML or start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return from_html(_decode(file))
    if suffix in _PLAIN and not _is_table(file):
        return Extracted(_decode(file))
    return None


def _is_table(file: BinaryIO) -> bool:
    """Spreadsheets save tab-separated tables as .txt."""
    names = (*TEXT_COLUMNS, *TOKENISED_COLUMNS)
    try:
        with open_table(file, expect=names) as table:
            is_json = first_bytes(file).lstrip().startswith((b"{", b"["))
            has_header = len(table.columns) > 1 and len(table.preamble) < 4
            return (has_header or is_json) and table.find(*names) is not None
    except Problem:
        return False


def _decode(file: BinaryIO) -> str:
    if file.seek(0, 2) > MAX_TEXT_FILE_BYTES:
        raise too_large("The document", MAX_TEXT_FILE_BYTES, "bytes")
    text = "".join(read_lines(file, encoding_of(file), MAX_TEXT_FILE_BYTES))
    if "\0" in text:
        raise Problem(415, "unsupported_file", "The file does not hold text.", "/file")
    return text
