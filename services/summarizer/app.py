"""The routes of the summarizer."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Annotated

from fastapi import FastAPI, File, Response

from core.batch import add_batch_route
from core.batch.inspection import add_inspect_route
from core.events import EVENT_MEDIA_TYPE, Event, event_response
from core.metrics import count_answer
from core.schemas import Notice
from core.service import create_service
from core.web.docs import sample_link
from core.web.routes import limited
from services.summarizer import batch, evaluation
from services.summarizer.corpus import COLUMNS, TEXT_COLUMNS, read_file
from services.summarizer.crew import Crew
from services.summarizer.engine import Engine
from services.summarizer.schemas import (
    BatchResult,
    CheckReply,
    CheckRequest,
    EvaluateReply,
    SummarizeReply,
    SummarizeRequest,
)

MOST_VALUES = 100  # A request is one flat object, which may hold a long text.
DESCRIPTION = "Summaries of English and Indonesian text, with each sentence traced to its source."


def create_app() -> FastAPI:
    engine, crew = Engine(), Crew()
    app = create_service(
        "summarizer",
        description=DESCRIPTION,
        models=engine.catalog.models,
        queues=[*engine.queues, crew.queue],
    )

    async def events(body: SummarizeRequest) -> AsyncGenerator[Event, None]:
        async with aclosing(engine.steps(body)) as steps:
            async for step in steps:
                count_answer("/v1/summarizer/summarize", step)
                yield "done" if isinstance(step, SummarizeReply) else "sentence", step

    @app.post(
        "/v1/summarizer/summarize",
        summary="Summarise a text",
        response_model=SummarizeReply,
        responses={200: {"content": {EVENT_MEDIA_TYPE: {}}}},
    )
    @limited(values=MOST_VALUES)
    async def summarize(body: SummarizeRequest) -> SummarizeReply | Response:
        return await (event_response(events(body)) if body.stream else engine.summarize(body))

    @app.post("/v1/summarizer/check", summary="Check any summary against its text")
    @limited(values=MOST_VALUES)
    async def check(body: CheckRequest) -> CheckReply:
        return await engine.check(body)

    add_batch_route(
        app,
        "/v1/summarizer/batch",
        form=batch.TextsForm,
        read=batch.read,
        begin=partial(batch.begin, engine, crew),
        result=BatchResult,
        chunk=batch.chunk,
        description="Summarise each row of a table with a `text` column, or each document: "
        "plain text, Markdown, a saved page, PDF, docx, or VTT or SRT captions.",
        sample="article.txt",
    )

    add_inspect_route(
        app,
        "/v1/summarizer/inspect",
        expect=COLUMNS,
        suggest=lambda table: {
            "text_column": table.find(*TEXT_COLUMNS),
            "id_column": table.find("id", "article_id", "document_id"),
        },
        sample="summaries.csv",
    )

    @app.post(
        "/v1/summarizer/evaluate",
        summary="Score the methods against reference summaries",
        description="Takes a table with `text` and `summary` columns, or IndoSum or Liputan6 JSON. "
        + sample_link("summaries.csv"),
    )
    async def evaluate(form: Annotated[evaluation.EvaluateForm, File()]) -> EvaluateReply:
        most = min(form.limit or evaluation.MAX_ARTICLES + 1, evaluation.MAX_ARTICLES + 1)
        notices: list[Notice] = []
        articles = await engine.quick.run(read_file, form.file.file, most, notices)
        evaluation.check_size(len(articles), form)
        reply = await evaluation.evaluate(engine, articles, form)
        reply.warnings += notices
        return reply

    return app
