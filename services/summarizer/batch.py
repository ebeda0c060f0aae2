"""A table of texts, or one document, as summaries."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

from pydantic import Field, ValidationError

from core.batch import Answerer, BatchForm, Item, Upload
from core.errors import Problem
from core.schemas import Notice
from core.tables import Row, Table
from core.validation import invalid_request
from services.summarizer.catalog import BATCH_VERSION_PATTERN
from services.summarizer.corpus import COLUMNS, TITLE_COLUMNS, text_reader
from services.summarizer.engine import Engine
from services.summarizer.extraction import extract
from services.summarizer.lexicon import LEXICONS
from services.summarizer.schemas import (
    MAX_TITLE_CHARACTERS,
    BatchResult,
    Method,
    Options,
    SummarizeReply,
    SummarizeRequest,
)

CHUNK = 16  # Rows that are answered at once.
_LANGUAGE_NAMES = {lexicon.name.lower(): code for code, lexicon in LEXICONS.items()}


class TextsForm(Options, BatchForm):
    method: Method = "extractive"
    model_version: str | None = Field(
        default=None, pattern=BATCH_VERSION_PATTERN, description="As an earlier batch gave it."
    )
    return_text: bool = Field(default=False, description="Repeat each row's text as it was read.")


@dataclass(frozen=True)
class Task:
    request: SummarizeRequest
    return_text: bool
    warnings: Sequence[Notice] = ()


def read(upload: Upload[TextsForm]) -> Generator[Item[Task], None, None]:
    form = upload.form
    options = form.options() | {"method": form.method}

    def bind(table: Table) -> Callable[[Row], Task]:
        text_of, title = text_reader(table), table.find(*TITLE_COLUMNS)
        language = table.find("language", "lang")

        def convert(row: Row) -> Task:
            fields = options | {"text": text_of(row), "title": table.text(row, title) or None}
            if named := table.text(row, language).lower():
                fields["language"] = _LANGUAGE_NAMES.get(named, named.partition("-")[0])
            return Task(SummarizeRequest.model_validate(fields), form.return_text)

        return convert

    document = extract(upload.file, form.file.filename or "")
    if document is None:
        yield from upload.rows(bind, expect=COLUMNS, ids=("article_id", "document_id"))
        return
    title = document.title and document.title[:MAX_TITLE_CHARACTERS]
    fields = options | {"text": document.text, "title": title}
    try:
        request = SummarizeRequest.model_validate(fields)
    except ValidationError as error:
        cause = invalid_request(error.errors(), fields).errors[0].detail
        raise Problem(422, "unreadable_file", f"{cause}.", "/file") from None
    upload.total = 1
    yield Item(form.file.filename, Task(request, True, document.warnings))


async def begin(engine: Engine, form: TextsForm) -> Answerer[Task]:
    held = await engine.catalog.hold(form.language, form.method, form.model_version)

    async def answer(tasks: list[Task]) -> list[BatchResult | Exception]:
        replies = await engine.summarize_all([task.request for task in tasks], held.choose)
        return list(map(_result, tasks, replies))

    return Answerer(held.version, answer, warnings=held.warnings)


def _result(task: Task, reply: SummarizeReply | Exception) -> BatchResult | Exception:
    if isinstance(reply, Exception):
        return reply
    reply.warnings += task.warnings
    return BatchResult(**dict(reply), text=task.request.text if task.return_text else None)
