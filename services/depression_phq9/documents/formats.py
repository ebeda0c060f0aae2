"""The forms that a result can take. Nothing slow is imported until one is asked for."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec
from pydantic import BaseModel

if TYPE_CHECKING:
    from core.reports import Report

Format = Literal["json", "html", "docx", "xlsx"]
Result = TypeVar("Result", bound=BaseModel)
Options = TypeVar("Options", bound=BaseModel)
Write = Callable[[Result, Options], "Report"]

FORMAT_HELP = "The figures as JSON, or a report as a web page, for Word or for Excel."
_OFFICE = "application/vnd.openxmlformats-officedocument"
MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "html": "text/html",
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
}


def encode(
    result: Result,
    options: Options,
    write: Write[Result, Options] | None,
    format: Format,
    indent: int | None = None,
) -> bytes:
    if format == "json" or write is None:
        # Three times as fast as pydantic on a million visits.
        content = msgspec.json.encode(result, enc_hook=dict)
        return msgspec.json.format(content, indent=indent) if indent else content
    if format == "docx":
        from services.depression_phq9.documents.word import word_document

        return word_document(write(result, options))
    if format == "xlsx":
        from services.depression_phq9.documents.excel import workbook

        return workbook(write(result, options))
    return write(result, options).html().encode()
