"""The text of an uploaded document. Whatever needs a parser is read in a child, under limits."""

import html
import zipfile
from dataclasses import replace
from pathlib import PurePath
from typing import BinaryIO

from core.children.files import Limits, run_in_child
from core.errors import Problem
from core.tables import open_table
from core.tables.archives import ZIP_START, first_bytes, open_archive, unpacked
from core.tables.limits import too_large
from core.tables.text import assumed_encoding, encoding_notice, encoding_of, read_lines
from services.summarizer.captions import blank_cues, has_cues
from services.summarizer.corpus import TEXT_COLUMNS, TOKENISED_COLUMNS
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.extraction.markdown import from_markdown
from services.summarizer.extraction.page import from_archive, from_html
from services.summarizer.extraction.pdf import from_pdf
from services.summarizer.extraction.word import from_word
from services.summarizer.schemas import MAX_CHARACTERS
from services.summarizer.words import unwrap

MAX_TEXT_FILE_BYTES = 10_000_000
MAX_SAVED_PAGE_BYTES = 50_000_000  # A page saved as one file holds its pictures.
LIMITS = Limits(
    seconds=30,
    work="Reading the document",
    advice="Send its text, or a part of it.",
    preload=(__name__, "docx", "pypdfium2", "trafilatura", "wordfreq"),
)

_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml", ".shtml")
_PLAIN = (".txt", ".text", ".vtt", ".srt", "")


def extract(
    packed: BinaryIO, filename: str, encoding: str | None = None, text_column: str | None = None
) -> Extracted | None:
    """None if the file is no document, and so should be read as a table."""
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv", ".json", ".jsonl", ".ndjson") and filename.lower().endswith(
        ".gz"
    ):
        return None  # Spares a large table from being unpacked twice.
    with unpacked(packed) as file:
        start = first_bytes(file)
        if start.startswith(ZIP_START):
            return run_in_child(LIMITS, from_word, file) if _is_word(file) else _no_document(suffix)
        if b"%PDF-" in start:
            return run_in_child(LIMITS, from_pdf, file)
        if suffix in (".mht", ".mhtml"):
            _check_size(file, MAX_SAVED_PAGE_BYTES)
            return run_in_child(LIMITS, from_archive, file.read())
        is_page = suffix in _HTML or is_html(start.decode("utf-8-sig", "ignore"))
        is_plain = suffix in _PLAIN and not is_page and not _is_table(file, encoding, text_column)
        if not (is_page or is_plain or suffix in _MARKDOWN):
            return _no_document(suffix)
        _check_size(file, MAX_TEXT_FILE_BYTES)
        found = encoding_of(file, encoding)
        if is_page:  # Even decoding one long line would hold up other callers.
            document = run_in_child(LIMITS, _from_page_file, file, found)
        elif is_plain:
            source = _decoded(file, found)
            document = Extracted(_transcript(source) if has_cues(source) else source)
        elif len(source := _decoded(file, found)) > 2 * MAX_CHARACTERS:
            raise too_large("The document", 2 * MAX_CHARACTERS, "characters")
        else:
            document = run_in_child(LIMITS, from_markdown, source)
    guess = assumed_encoding(found, encoding)
    return replace(document, warnings=[encoding_notice(guess)]) if guess else document


def is_html(text: str) -> bool:
    return text[:200].lstrip().lower().startswith(("<!doctype html", "<html"))


def read_page(source: str) -> Extracted:
    return run_in_child(LIMITS, from_html, source)


def _decoded(file: BinaryIO, encoding: str) -> str:
    source = "".join(read_lines(file, encoding, MAX_TEXT_FILE_BYTES))
    if "\0" in source:
        raise Problem(415, "unsupported_file", "The file does not hold text.", "/file")
    return source


def _from_page_file(file: BinaryIO, encoding: str) -> Extracted:
    return from_html(_decoded(file, encoding))


def _transcript(captions: str) -> str:
    return html.unescape("\n".join(filter(None, map(unwrap, blank_cues(captions).splitlines()))))


def _no_document(suffix: str) -> Extracted | None:
    if suffix in (".pdf", ".docx", ".doc", ".rtf", ".odt", ".pptx", ".epub"):
        detail = "The file is not a readable PDF or docx. Save it again as one, with no password."
        raise Problem(415, "unsupported_file", detail, "/file")
    return None


def _is_word(file: BinaryIO) -> bool:
    try:
        return any(name.startswith("word/") for name in open_archive(file).namelist())
    except zipfile.BadZipFile:
        return False


def _is_table(file: BinaryIO, encoding: str | None, text_column: str | None) -> bool:
    """Spreadsheets save tab-separated tables as .txt."""
    names = (text_column,) if text_column else (*TEXT_COLUMNS, *TOKENISED_COLUMNS)
    try:
        with open_table(file, expect=names, encoding=encoding) as table:
            is_json = first_bytes(file).lstrip().startswith((b"{", b"["))
            has_header = len(table.columns) > 1 and len(table.preamble) < 4
            return (has_header or is_json) and table.find(*names) is not None
    except Problem:
        return False


def _check_size(file: BinaryIO, most: int) -> None:
    if file.seek(0, 2) > most:
        raise too_large("The document", most, "bytes")
    file.seek(0)
