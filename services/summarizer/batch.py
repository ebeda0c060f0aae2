"""A table of texts, or one document, as summaries."""

import asyncio
from collections.abc import Callable, Generator
from dataclasses import dataclass

from pydantic import Field, ValidationError

from core.batch import Answerer, BatchForm, Item, Upload
from core.cpu import usable_cores
from core.errors import Problem
from core.tables import Row, Table
from core.validation import invalid_request
from services.summarizer.catalog import BATCH_VERSION_PATTERN, Held, Models
from services.summarizer.corpus import COLUMNS, TITLE_COLUMNS, text_reader
from services.summarizer.crew import Crew, Job, Outcome
from services.summarizer.engine import Engine
from services.summarizer.extraction import extract, is_html, read_page
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.schemas import (
    MAX_TITLE_CHARACTERS,
    BatchResult,
    Method,
    Options,
    SummarizeRequest,
)

WRITTEN_CHUNK = 16  # Rows that BART decodes together.
ROWS_A_CORE = 32
MOST_CHUNK = 256
_LANGUAGE_NAMES = {lexicon.name.lower(): code for code, lexicon in LEXICONS.items()}


class TextsForm(Options, BatchForm):
    method: Method = "extractive"
    model_version: str | None = Field(
        default=None, pattern=BATCH_VERSION_PATTERN, description="As an earlier batch gave it."
    )
    text_column: str | None = Field(
        default=None, max_length=1000, description="A table's column of texts, or of saved pages."
    )
    title: str | None = Field(
        default=None,
        max_length=MAX_TITLE_CHARACTERS,
        description="For a document, in place of its own, and for rows that have none.",
    )
    return_text: bool = Field(default=False, description="Repeat each row's text as it was read.")


@dataclass(frozen=True)
class Task:
    request: SummarizeRequest
    return_text: bool
    document: Extracted | None = None


def chunk(form: TextsForm) -> int:
    """How many rows are answered at once."""
    if form.method != "extractive":
        return WRITTEN_CHUNK
    return min(ROWS_A_CORE * usable_cores(), MOST_CHUNK)


def read(upload: Upload[TextsForm]) -> Generator[Item[Task], None, None]:
    form = upload.form
    options = form.options() | {"method": form.method, "title": form.title}

    def bind(table: Table) -> Callable[[Row], Task]:
        text_of, title = text_reader(table, form.text_column), table.find(*TITLE_COLUMNS)
        language = table.find("language", "lang")

        def convert(row: Row) -> Task:
            text, fields = text_of(row), options | {"title": table.text(row, title) or form.title}
            if named := table.text(row, language).lower():
                fields["language"] = _LANGUAGE_NAMES.get(named, named.partition("-")[0])
            if is_html(text):
                return _document_task(read_page(text), fields)
            return Task(SummarizeRequest.model_validate(fields | {"text": text}), form.return_text)

        return convert

    document = extract(upload.file, upload.name, form.encoding, form.text_column)
    if document is None:
        expect = (form.text_column,) if form.text_column else COLUMNS
        yield from upload.rows(bind, expect=expect, ids=("article_id", "document_id"))
        return
    upload.total = 1
    yield Item(upload.name, _document_task(document, options))


def _document_task(document: Extracted, options: dict[str, object]) -> Task:
    title = options.get("title") or (document.title and document.title[:MAX_TITLE_CHARACTERS])
    fields = options | {"text": document.text, "title": title}
    try:
        return Task(SummarizeRequest.model_validate(fields), True, document)
    except ValidationError as error:
        cause = invalid_request(error.errors(), fields).errors[0].detail
        raise Problem(422, "unreadable_file", f"{cause}.", "/file") from None


async def begin(engine: Engine, crew: Crew, form: TextsForm) -> Answerer[Task]:
    held = await engine.catalog.hold(form.language, form.method, form.model_version)

    async def answer(tasks: list[Task]) -> list[BatchResult | Exception]:
        requests = [task.request for task in tasks]
        # A few rows are done before a process has started.
        if form.method == "extractive" and len(tasks) > WRITTEN_CHUNK and crew.size > 1:
            replies = await _by_crew(requests, engine, crew, held)
        else:
            replies = await engine.summarize_all(requests, held.choose)
        return list(map(_result, tasks, replies))

    return Answerer(held.version, answer, warnings=held.warnings)


async def _by_crew(
    requests: list[SummarizeRequest], engine: Engine, crew: Crew, held: Held
) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    jobs: dict[int, Job] = {}
    models: dict[Language, Models] = {}
    for place, request in enumerate(requests):
        try:
            language = await engine.language(request.text, request.language)
            models[language] = await held.choose(language, request.method, None)
            jobs[place] = request, language
        except Problem as problem:
            outcomes[place] = problem
        await asyncio.sleep(0)  # Neither call above need wait, and other requests must get in.
    outcomes |= zip(jobs, await crew.summarize(list(jobs.values()), models), strict=True)
    return [outcomes[place] for place in range(len(requests))]


def _result(task: Task, reply: Outcome) -> BatchResult | Exception:
    if isinstance(reply, Exception):
        return reply
    if task.document:
        reply.warnings += task.document.warnings
    return BatchResult(
        **dict(reply),
        title=task.request.title if task.document else None,
        text=task.request.text if task.return_text else None,
    )
