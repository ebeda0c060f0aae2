"""A table of texts, or one document, as summaries."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import Field, ValidationError

from core.batch import Answerer, BatchForm, Item, Upload
from core.errors import Problem
from core.schemas import Notice
from core.tables import Row, Table
from core.validation import invalid_request
from services.summarizer.corpus import COLUMNS, TITLE_COLUMNS, text_reader
from services.summarizer.engine import Engine, Models
from services.summarizer.extraction import extract
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.schemas import (
    MAX_TITLE_CHARACTERS,
    BatchResult,
    Method,
    Options,
    SummarizeRequest,
)

# Each language has a model of its own, so a batch's version names one for each.
_VERSION_SEPARATOR = "_"
_NO_VERSION = "none"
_LANGUAGE_NAMES = {lexicon.name.lower(): code for code, lexicon in LEXICONS.items()}


class TextsForm(Options, BatchForm):
    method: Method = "extractive"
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
    versions = await _versions(engine, form)
    held: dict[Language, Models] = {}

    async def choose(language: Language, method: Method, _: str | None) -> Models:
        if language not in held:
            held[language] = await engine.choose(language, method, versions.get(language))
        return held[language]

    async def answer_one(task: Task) -> BatchResult | Exception:
        try:
            reply = await engine.summarize(task.request, choose)
        except Exception as error:
            return error
        reply.warnings += task.warnings
        return BatchResult(**dict(reply), text=task.request.text if task.return_text else None)

    async def answer(tasks: list[Task]) -> list[BatchResult | Exception]:
        return [await answer_one(task) for task in tasks]

    refusals = []
    for language in versions:
        try:
            await choose(language, form.method, None)
        except Problem as problem:
            refusals.append(problem)
        else:
            names = (version or _NO_VERSION for version in versions.values())
            return Answerer(_VERSION_SEPARATOR.join(names), answer)
    raise refusals[0]  # No row could be answered.


async def _versions(engine: Engine, form: TextsForm) -> dict[Language, str | None]:
    languages: tuple[Language, ...] = (form.language,) if form.language else get_args(Language)
    models = {language: engine.live_model(language, form.method) for language in languages}
    for model in models.values():
        if model.status().version is None:  # It may be loading.
            await model.refresh()
    live = {language: model.status().version for language, model in models.items()}
    if form.model_version is None:
        return live
    pins = form.model_version.split(_VERSION_SEPARATOR)
    if len(pins) != len(languages):
        return dict.fromkeys(languages, form.model_version)
    pinned = zip(languages, pins, strict=True)
    return {one: live[one] if pin == _NO_VERSION else pin for one, pin in pinned}
