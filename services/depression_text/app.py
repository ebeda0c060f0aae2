"""The routes of the depression-text service."""

from functools import partial

from fastapi import FastAPI

from core.batch import Answerer, add_batch_route
from core.batcher import Batcher
from core.cpu import usable_cores
from core.live import LiveModel
from core.service import create_service
from services.depression_text import batch
from services.depression_text.model import MODEL_NAME, UNCERTAIN_BAND, Classifier, Question, load
from services.depression_text.schemas import (
    DISCLAIMER,
    MAX_REQUEST_CHARACTERS,
    ClassifyReply,
    ClassifyRequest,
    Result,
)

# In characters. Small batches keep every thread busy and a short text from waiting long.
BATCH_BUDGET = 400
OVERHEAD_PER_TEXT = 50


def _classify(model: Classifier, questions: list[Question]) -> list[Result]:
    return [model.classify(question) for question in questions]


def _cost(question: Question) -> int:
    return OVERHEAD_PER_TEXT + len(question.text) * (2 if question.explain else 1)


def create_app() -> FastAPI:
    live = LiveModel(MODEL_NAME, load)
    batcher = Batcher(
        "depression-text",
        _classify,
        budget=BATCH_BUDGET,
        capacity=2 * MAX_REQUEST_CHARACTERS,
        cost=_cost,
        threads=usable_cores(),
        stuck_after_seconds=300,
    )
    app = create_service("depression-text", description=DISCLAIMER, models=[live], queues=[batcher])

    @app.post("/v1/depression-text/classify", summary="Look for signs of depression in posts")
    async def classify(body: ClassifyRequest) -> ClassifyReply:
        loaded = await live.get(body.model_version)
        questions = [Question(text, body.explain) for text in body.texts]
        return ClassifyReply(
            results=await batcher.submit(loaded.model, questions),
            uncertain_band=UNCERTAIN_BAND,
            model_version=loaded.version,
            warnings=loaded.model.warnings,
        )

    async def begin(form: batch.PostsForm) -> Answerer[Question]:
        loaded = await live.get(form.model_version)
        return Answerer(loaded.version, partial(batcher.settle, loaded.model))

    add_batch_route(
        app,
        "/v1/depression-text/batch",
        form=batch.PostsForm,
        read=batch.read,
        begin=begin,
        result=Result,
        chunk=32,
        description=f"Classify a table of posts, one a row. {DISCLAIMER}",
    )
    return app
