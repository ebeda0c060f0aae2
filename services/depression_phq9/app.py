"""The PHQ-9 service's routes."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import FastAPI, File, Query, Request, Response, UploadFile

from core.batch import add_batch_route
from core.live import LiveModel
from core.service import create_service
from core.web.disconnects import CancelOnDisconnect
from core.web.routes import refusing_with
from core.workers import Workers
from services.depression_phq9 import batch, estimation, scoring, screening
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import CohortReply
from services.depression_phq9.cohort.runner import CohortRunner
from services.depression_phq9.fhir.observations import score_response
from services.depression_phq9.fhir.resources import Bundle, BundleReply, QuestionnaireResponse
from services.depression_phq9.model import MODEL_NAME, Estimator, load
from services.depression_phq9.refusals import fhir_facts, form_facts
from services.depression_phq9.schemas import (
    EstimateReply,
    EstimateRequest,
    NextReply,
    NextRequest,
    ScoreReply,
    ScoreRequest,
)

FHIR_JSON = "application/fhir+json"
DESCRIPTION = "Scores the PHQ-9 and analyses surveys. A score is a screen, not a diagnosis."

Form = TypeVar("Form", EstimateRequest, NextRequest)
Answer = TypeVar("Answer")


class CohortForm(CohortOptions):
    file: UploadFile


def create_app() -> FastAPI:
    live = LiveModel(MODEL_NAME, load)
    workers = Workers("phq9", capacity=512)
    cohorts = CohortRunner()
    app = create_service("phq9", description=DESCRIPTION, models=[live], queues=[workers])

    async def with_model(answer: Callable[[Estimator, str, Form], Answer], form: Form) -> Answer:
        loaded = await live.get(form.model_version)
        return await workers.run(answer, loaded.model, loaded.version, form)

    @app.post("/v1/phq9/score", summary="Score a form")
    @refusing_with(form_facts)
    async def score(form: ScoreRequest) -> ScoreReply:
        """Exact arithmetic. One or two missing items are prorated; more are refused."""
        return scoring.score(form)

    @app.post("/v1/phq9/estimate", summary="Estimate the band of an incomplete form")
    @refusing_with(form_facts)
    async def estimate(form: EstimateRequest) -> EstimateReply:
        """Calibrated probabilities of the band that the complete form would have."""
        return await with_model(estimation.estimate, form)

    @app.post("/v1/phq9/next", summary="Choose the next question of a short screen")
    @refusing_with(form_facts)
    async def next_question(form: NextRequest) -> NextReply:
        """Send the answers so far until `done`. This short form is not a validated instrument."""
        return await with_model(screening.next_question, form)

    @app.post("/v1/phq9/fhir", summary="Score a QuestionnaireResponse", response_model=BundleReply)
    @refusing_with(fhir_facts)
    async def fhir(
        request: Request,
        response: QuestionnaireResponse,
        items: Annotated[
            list[str] | None,
            Query(description="The nine linkIds in order, if they have no LOINC code or wording."),
        ] = None,
    ) -> Response:
        """US Core Observations of the total and of item 9. Warnings are also the total's notes."""
        bundle = await workers.run(score_response, response, items or ())
        if any(FHIR_JSON in request.headers.get(name, "") for name in ("accept", "content-type")):
            return Response(Bundle(entry=bundle.entry).model_dump_json(), media_type=FHIR_JSON)
        return Response(bundle.model_dump_json(), media_type="application/json")

    @app.post(
        "/v1/phq9/cohort",
        summary="Analyse a survey file",
        response_model=CohortReply,
        responses={200: {"content": {"text/html": {}}}},
    )
    async def cohort(request: Request, form: Annotated[CohortForm, File()]) -> Response:
        """Prevalence, group comparisons and regression, as JSON or as a report."""
        options = CohortOptions(**form.model_dump(exclude={"file"}))
        with CancelOnDisconnect(request.receive):
            body = await cohorts.run(form.file.file, options)
        return Response(
            body, media_type="text/html" if form.format == "html" else "application/json"
        )

    add_batch_route(
        app,
        "/v1/phq9/batch",
        form=batch.ScoreBatchForm,
        read=batch.read,
        result=ScoreReply,
        chunk=128,
        description="Scores each row: nine item columns as for `/cohort`, or an `answers` list.",
    )
    return app
