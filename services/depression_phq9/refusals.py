"""Item 9 of a request that is refused: a slip elsewhere in a form must not hide it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request

from core.errors import Problem
from services.depression_phq9.fhir.reading import reports_self_harm
from services.depression_phq9.fhir.resources import ResponseItem
from services.depression_phq9.instrument import ITEMS, SELF_HARM
from services.depression_phq9.schemas import Answer

# This runs on the event loop. `read_response` covers longer responses that fit their schema.
_FHIR_ITEMS_SEARCHED = 200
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
    items = []
    if isinstance(given, dict) and given.get("status") != "entered-in-error":
        for node in islice(_nested(given), _FHIR_ITEMS_SEARCHED):
            with suppress(ValidationError):
                items.append(ResponseItem.model_validate(_without_nested(node)))
    with suppress(Problem):
        if reports_self_harm(items, request.query_params.getlist("items")):
            return {"self_harm": True}
    return {"self_harm": None}


def _objects(node: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    found = node.get(name)
    return (one for one in found if isinstance(one, dict)) if isinstance(found, list) else iter(())


def _nested(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for item in _objects(node, "item"):
        yield item
        for parent in (item, *_objects(item, "answer")):
            yield from _nested(parent)


def _without_nested(item: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {"item": [], "modifierExtension": None}
    answers = [answer | flat for answer in islice(_objects(item, "answer"), ITEMS)]
    return item | flat | {"answer": answers}
