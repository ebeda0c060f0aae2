"""Scores a QuestionnaireResponse into US Core screening Observations."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

from core.errors import FieldError, Problem
from core.schemas import Notice
from services.depression_phq9.fhir.context import observation_context, written
from services.depression_phq9.fhir.reading import FormAnswers, items_not_found, read_response
from services.depression_phq9.fhir.resources import (
    LOINC,
    BundleReply,
    QuestionnaireResponse,
    valid_date_time,
)
from services.depression_phq9.instrument import (
    ANSWER_LOINC,
    ANSWER_WORDS,
    ITEM_LOINC,
    QUESTIONS,
    SELF_HARM,
    TOTAL_LOINC,
)
from services.depression_phq9.schemas import ScoreReply, ScoreRequest
from services.depression_phq9.scoring import score

PROFILE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-observation-screening-assessment"
_TERMS = "http://terminology.hl7.org/CodeSystem"
_TOTAL_NAME = "Patient Health Questionnaire 9 item (PHQ-9) total score [Reported]"
_STATUS = {"completed": "final", "amended": "amended"}


def score_response(response: QuestionnaireResponse, link_ids: Sequence[str] = ()) -> BundleReply:
    reading = read_response(response, link_ids)
    if not reading.is_found:
        raise items_not_found()
    try:
        scored = score(ScoreRequest(answers=reading.answers))
    except Problem as problem:
        problem.errors = [FieldError(pointer="/item", detail=problem.detail)]
        raise
    warnings = [*scored.warnings, *_cautions(response, reading, scored)]
    context = observation_context(response)
    total = {
        "code": _concept(LOINC, TOTAL_LOINC, _TOTAL_NAME),
        "valueQuantity": {
            "value": scored.total,
            "unit": "{score}",
            "system": "http://unitsofmeasure.org",
            "code": "{score}",
        },
        "interpretation": [_interpretation(scored.screen_positive, str(scored.severity))],
        "note": [{"text": warning.message} for warning in warnings],
    }
    return BundleReply(
        entry=[
            _entry(response, part | context)
            for part in (total, _item_9(reading.answers[SELF_HARM]))
        ],
        self_harm=scored.self_harm,
        scored=scored,
        warnings=warnings,
    )


def _cautions(
    response: QuestionnaireResponse, reading: FormAnswers, scored: ScoreReply
) -> Iterator[Notice]:
    if reading.stated_total not in (None, scored.total):
        yield Notice(
            code="total_mismatch",
            message=f"The response states a total of {reading.stated_total:g}, which disagrees "
            f"with its answers. They give {scored.total}, and that is the total reported here.",
        )
    if not reading.is_in_words and 0 not in reading.answers:
        message = "The answers are bare numbers and none is 0. They were read as 0-3, not as 1-4."
        yield Notice(code="check_coding", message=message)
    if response.status not in _STATUS:
        message = "The response is not completed, so the Observations are preliminary."
        yield Notice(code="not_completed", message=message)
    if "T" in (response.authored or "") and "T" not in valid_date_time(response.authored or ""):
        message = "`authored` has no time zone, which FHIR requires, so only its date is kept."
        yield Notice(code="no_time_zone", message=message)
    if not written(response.subject):
        message = "The response has no subject, which US Core requires of an Observation."
        yield Notice(code="no_subject", message=message)


def _item_9(answer: int | None) -> dict[str, Any]:
    code = {
        "coding": [{"system": LOINC, "code": ITEM_LOINC[SELF_HARM]}],
        "text": QUESTIONS[SELF_HARM],
    }
    if answer is None:
        unknown = _concept(f"{_TERMS}/data-absent-reason", "unknown", "Unknown")
        return {"code": code, "dataAbsentReason": unknown}
    return {
        "code": code,
        "valueCodeableConcept": _concept(LOINC, ANSWER_LOINC[answer], ANSWER_WORDS[answer]),
        "interpretation": [_interpretation(answer > 0, "self_harm" if answer else "not_reported")],
    }


def _entry(response: QuestionnaireResponse, findings: dict[str, Any]) -> dict[str, Any]:
    observation = {
        "resourceType": "Observation",
        "meta": {"profile": [PROFILE]},
        "status": _STATUS.get(response.status, "preliminary"),
        "category": [_concept(f"{_TERMS}/observation-category", "survey", "Survey")],
        **findings,
    }
    # FHIR allows no null and no empty list.
    resource = {name: value for name, value in observation.items() if value}
    return {"fullUrl": uuid4().urn, "resource": resource}


def _interpretation(positive: bool, text: str) -> dict[str, Any]:
    code, display = ("POS", "Positive") if positive else ("NEG", "Negative")
    return _concept(f"{_TERMS}/v3-ObservationInterpretation", code, display) | {"text": text}


def _concept(system: str, code: str, display: str) -> dict[str, Any]:
    return {"coding": [{"system": system, "code": code, "display": display}], "text": display}
