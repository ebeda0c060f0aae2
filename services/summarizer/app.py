"""The routes of the summarizer."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Annotated

from fastapi import FastAPI, File, Response

from core.batch import add_batch_route
from core.events import EVENT_MEDIA_TYPE, Event, event_response
from core.service import create_service
from services.summarizer import batch, evaluation
from services.summarizer.corpus import read_file
from services.summarizer.engine import Engine
from services.summarizer.schemas import BatchResult, EvaluateReply, SummarizeReply, SummarizeRequest

DESCRIPTION = "Summaries of English and Indonesian text, with each sentence traced to its source."


def create_app() -> FastAPI:
    engine = Engine()
    app = create_service(
        "summarizer",
        description=DESCRIPTION,
        models=engine.catalog.models,
        queues=[engine.quick, engine.slow],
    )

    async def events(body: SummarizeRequest) -> AsyncGenerator[Event, None]:
        async with aclosing(engine.steps(body)) as steps:
            async for step in steps:
                yield "done" if isinstance(step, SummarizeReply) else "sentence", step

    @app.post(
        "/v1/summarizer/summarize",
        summary="Summarise a text",
        response_model=SummarizeReply,
        responses={200: {"content": {EVENT_MEDIA_TYPE: {}}}},
    )
    async def summarize(body: SummarizeRequest) -> SummarizeReply | Response:
        return await (event_response(events(body)) if body.stream else engine.summarize(body))

    add_batch_route(
        app,
        "/v1/summarizer/batch",
        form=batch.TextsForm,
        read=batch.read,
        begin=partial(batch.begin, engine),
        result=BatchResult,
        chunk=batch.CHUNK,
        description="Summarise each row of a table with a `text` column, or one document: "
        "plain text, Markdown, HTML, PDF or docx.",
    )

    @app.post(
        "/v1/summarizer/evaluate",
        summary="Score the methods against reference summaries",
        description="Takes a table with `text` and `summary` columns, or IndoSum or Liputan6 JSON.",
    )
    async def evaluate(form: Annotated[evaluation.EvaluateForm, File()]) -> EvaluateReply:
        most = min(form.limit or evaluation.MAX_ARTICLES + 1, evaluation.MAX_ARTICLES + 1)
        articles = await engine.quick.run(read_file, form.file.file, most)
        evaluation.check_size(len(articles), form)
        return await evaluation.evaluate(engine, articles, form)

    return app
