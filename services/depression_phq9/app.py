"""The PHQ-9 service's routes."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import FastAPI, File, Query, Request, Response, UploadFile

from core.batch import add_batch_route
from core.live import LiveModel
from core.metrics import count_answer
from core.service import create_service
from core.threads import Threads
from core.web.docs import sample_link
from core.web.routes import limited, refusing_with
from services.depression_phq9 import batch, estimation, scoring, screening
from services.depression_phq9.analyses import Analyses
from services.depression_phq9.cohort import output as cohorts
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import CohortReply
from services.depression_phq9.documents.formats import MEDIA_TYPES
from services.depression_phq9.fhir.observations import score_response
from services.depression_phq9.fhir.resources import Bundle, BundleReply, QuestionnaireResponse
from services.depression_phq9.inspection import InspectReply, inspect_file
from services.depression_phq9.model import MODEL_NAME, Estimator, load
from services.depression_phq9.outcomes import output as visits
from services.depression_phq9.outcomes.options import OutcomesOptions
from services.depression_phq9.outcomes.results import OutcomesReply
from services.depression_phq9.refusals import fhir_facts, form_facts
from services.depression_phq9.schemas import (
    EstimateReply,
    EstimateRequest,
    NextReply,
    NextRequest,
    ScoreReply,
    ScoreRequest,
)
from services.depression_phq9.surveys.options import FileOptions

FHIR_JSON = "application/fhir+json"
DESCRIPTION = "Scores the PHQ-9, follows patients and analyses surveys. A score is no diagnosis."
_SMALL_FORM = limited(size=64 * 1024, values=500)
_REPORTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}
}

Form = TypeVar("Form", EstimateRequest, NextRequest)
Answer = TypeVar("Answer", EstimateReply, NextReply)


class CohortForm(CohortOptions):
    file: UploadFile


class OutcomesForm(OutcomesOptions):
    file: UploadFile


class InspectForm(FileOptions):
    file: UploadFile


def create_app() -> FastAPI:
    live = LiveModel(MODEL_NAME, load)
    pool = Threads("phq9", capacity=512)
    analyses = Analyses()
    app = create_service("phq9", description=DESCRIPTION, models=[live], queues=[pool])

    async def with_model(answer: Callable[[Estimator, str, Form], Answer], form: Form) -> Answer:
        loaded = await live.get(form.model_version)
        reply = await pool.run(answer, loaded.model, loaded.version, form)
        reply.warnings += loaded.warnings
        return reply

    @app.post("/v1/phq9/score", summary="Score a form")
    @refusing_with(form_facts)
    @_SMALL_FORM
    async def score(form: ScoreRequest) -> ScoreReply:
        """Exact arithmetic. One or two missing items are prorated; more are refused."""
        return scoring.score(form)

    @app.post("/v1/phq9/estimate", summary="Estimate the band of an incomplete form")
    @refusing_with(form_facts)
    @limited(values=500)
    async def estimate(form: EstimateRequest) -> EstimateReply:
        """Calibrated probabilities of the band that the complete form would have."""
        return await with_model(estimation.estimate, form)

    @app.post("/v1/phq9/next", summary="Choose the next question of a short screen")
    @refusing_with(form_facts)
    @_SMALL_FORM
    async def next_question(form: NextRequest) -> NextReply:
        """Send the answers so far until `done`. This short form is not a validated instrument."""
        return await with_model(screening.next_question, form)

    @app.post("/v1/phq9/fhir", summary="Score a QuestionnaireResponse", response_model=BundleReply)
    @refusing_with(fhir_facts)
    @limited(size=1024**2, values=5_000, depth=64)
    async def fhir(
        request: Request,
        response: QuestionnaireResponse,
        items: Annotated[
            list[str] | None,
            Query(description="The nine linkIds in order, if they have no LOINC code or wording."),
        ] = None,
    ) -> Response:
        """US Core Observations of the total and of item 9. Warnings are also the total's notes."""
        bundle = await pool.run(score_response, response, items or ())
        count_answer("/v1/phq9/fhir", bundle.scored)
        if any(FHIR_JSON in request.headers.get(name, "") for name in ("accept", "content-type")):
            return Response(Bundle(entry=bundle.entry).model_dump_json(), media_type=FHIR_JSON)
        return Response(bundle.model_dump_json(), media_type="application/json")

    @app.post(
        "/v1/phq9/cohort",
        summary="Analyse a survey file",
        response_model=CohortReply,
        responses=_REPORTS,
        description="Prevalence, a Table 1, odds ratios and regression, as JSON or as a report. "
        + sample_link("survey.csv"),
    )
    async def cohort(form: Annotated[CohortForm, File()]) -> Response:
        options = CohortOptions(**form.model_dump(exclude={"file"}))
        return await analyses.run(
            cohorts.analyse_file, form.file, options, cohorts.report, form.format
        )

    @app.post(
        "/v1/phq9/outcomes",
        summary="Follow patients over repeated forms",
        response_model=OutcomesReply,
        responses=_REPORTS,
        description="Response, remission, and who needs attention. It is not a certified HEDIS or "
        f"MIPS measure. {sample_link('visits.csv')}",
    )
    async def outcomes(form: Annotated[OutcomesForm, File()]) -> Response:
        options = OutcomesOptions(**form.model_dump(exclude={"file"}))
        return await analyses.run(
            visits.analyse_file, form.file, options, visits.report, form.format
        )

    @app.post(
        "/v1/phq9/inspect",
        summary="List what a file holds",
        response_model=InspectReply,
        description="Its sheets, its columns with their levels, and the items that are recognised. "
        + sample_link("visits.csv"),
    )
    async def inspect(form: Annotated[InspectForm, File()]) -> Response:
        options = FileOptions(**form.model_dump(exclude={"file"}))
        return await analyses.run(inspect_file, form.file, options)

    add_batch_route(
        app,
        "/v1/phq9/batch",
        form=batch.ScoreBatchForm,
        read=batch.read,
        result=ScoreReply,
        chunk=128,
        description="Scores each form of a table or a FHIR file, or each row's `answers` list.",
        sample="survey.csv",
    )
    return app
