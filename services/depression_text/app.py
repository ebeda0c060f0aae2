"""The routes of the depression-text service."""

from collections.abc import Sequence
from functools import lru_cache

from fastapi import FastAPI

from core.batch import Answerer, add_batch_route
from core.batch.inspection import add_inspect_route
from core.batcher import Batcher
from core.cpu import usable_cores
from core.live import LiveModel
from core.schemas import Notice
from core.service import create_service
from services.depression_text import batch, classifier, crisis
from services.depression_text.columns import TEXT_COLUMNS
from services.depression_text.schemas import (
    DISCLAIMER,
    MAX_REQUEST_CHARACTERS,
    ClassifyReply,
    ClassifyRequest,
    Result,
)
from services.depression_text.triage import Models, Question, triage

# In characters. Small batches keep every thread busy and a short text from waiting long.
BATCH_BUDGET = 1200
OVERHEAD_PER_TEXT = 20
# A text is never cut between batches, so longer ones have threads of their own.
LONG_TEXT = 5000

Queue = Batcher[Models, Question, Result]


def _queue(name: str) -> Queue:
    return Batcher(
        name,
        triage,
        budget=BATCH_BUDGET,
        capacity=2 * MAX_REQUEST_CHARACTERS,
        cost=lambda question: OVERHEAD_PER_TEXT + len(question.text),
        threads=usable_cores(),
        stuck_after_seconds=300,
    )


def create_app() -> FastAPI:
    live_classifier = LiveModel(classifier.MODEL_NAME, classifier.load)
    live_crisis = LiveModel(crisis.MODEL_NAME, crisis.load)
    short, long = _queue("depression-text"), _queue("depression-text-long")
    app = create_service(
        "depression-text",
        description=DISCLAIMER,
        models=[live_classifier, live_crisis],
        queues=[short, long],
    )
    pair = lru_cache(maxsize=1)(Models)  # Requests share a batch only if they share this object.

    async def choose(asked: ClassifyRequest | batch.PostsForm) -> tuple[Models, str, list[Notice]]:
        signs = await live_classifier.get(asked.model_version)
        danger = await live_crisis.get(asked.crisis_model_version)
        return pair(signs.model, danger.model), signs.version, signs.warnings + danger.warnings

    def queue_for(questions: Sequence[Question]) -> Queue:
        return long if any(len(one.text) > LONG_TEXT for one in questions) else short

    @app.post("/v1/depression-text/classify", summary="Say which posts a person should read first")
    async def classify(body: ClassifyRequest) -> ClassifyReply:
        models, version, warnings = await choose(body)
        questions = [Question(text, body.explain) for text in body.texts]
        return ClassifyReply(
            results=await queue_for(questions).submit(models, questions),
            uncertain_band=classifier.UNCERTAIN_BAND,
            model_version=version,
            warnings=warnings,
        )

    async def begin(form: batch.PostsForm) -> Answerer[Question]:
        models, version, warnings = await choose(form)
        return Answerer(version, lambda some: queue_for(some).settle(models, some), warnings)

    add_batch_route(
        app,
        "/v1/depression-text/batch",
        form=batch.PostsForm,
        read=batch.read,
        begin=begin,
        result=Result,
        chunk=32,
        description=f"Classify a table of posts, one a row. {DISCLAIMER}",
        sample="posts.csv",
    )
    add_inspect_route(
        app,
        "/v1/depression-text/inspect",
        expect=TEXT_COLUMNS,
        suggest=batch.suggest,
        sample="posts.csv",
    )
    return app
