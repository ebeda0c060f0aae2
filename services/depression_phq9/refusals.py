"""Item 9 of a request that is refused: a slip elsewhere in a form must not hide it."""

from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request

from core.errors import Problem
from services.depression_phq9.fhir.salvage import salvaged_item_9
from services.depression_phq9.instrument import ITEMS, SELF_HARM
from services.depression_phq9.schemas import Answer

_ANSWER: TypeAdapter[int | None] = TypeAdapter(Answer)


def unchecked_self_harm(answers: object) -> bool | None:
    """None unless there are nine, as only its place says which answer is item 9."""
    if isinstance(answers, list) and len(answers) == ITEMS:
        with suppress(ValidationError):
            answer = _ANSWER.validate_python(answers[SELF_HARM])
            return None if answer is None else answer > 0
    return None


def form_facts(_: Request, given: Any) -> dict[str, bool | None]:
    answers = given.get("answers") if isinstance(given, dict) else given
    return {"self_harm": unchecked_self_harm(answers)}


def fhir_facts(request: Request, given: Any) -> dict[str, bool | None]:
    if isinstance(given, dict) and given.get("status") != "entered-in-error":
        with suppress(Problem):
            if salvaged_item_9(given, request.query_params.getlist("items"))[1]:
                return {"self_harm": True}
    return {"self_harm": None}
