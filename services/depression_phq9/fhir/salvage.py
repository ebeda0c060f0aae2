"""Item 9 of a response that is refused, read from JSON of any shape."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import ValidationError

from services.depression_phq9.fhir.reading import Recognise, find_answers, highest_answer
from services.depression_phq9.fhir.resources import ResponseItem
from services.depression_phq9.instrument import ITEMS, SELF_HARM
from services.depression_phq9.recognition import find_items

# This may run on the event loop. `read_response` covers longer responses that fit their schema.
_ITEMS_SEARCHED = 200


def salvaged_item_9(
    response: dict[str, Any], link_ids: Sequence[str], recognise: Recognise = find_items
) -> tuple[bool, int | None]:
    """Whether it has any of the PHQ-9's items, and item 9's highest answer."""
    items = []
    for node in islice(_nested(response), _ITEMS_SEARCHED):
        with suppress(ValidationError):
            items.append(ResponseItem.model_validate(_without_nested(node)))
    found = find_answers(items, link_ids, recognise)
    return any(found), highest_answer(found[SELF_HARM])


def objects(node: object, name: str) -> list[dict[str, Any]]:
    found = node.get(name) if isinstance(node, dict) else None
    return [one for one in found if isinstance(one, dict)] if isinstance(found, list) else []


def _nested(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for item in objects(node, "item"):
        yield item
        for parent in (item, *objects(item, "answer")):
            yield from _nested(parent)


def _without_nested(item: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {"item": [], "modifierExtension": None}
    return item | flat | {"answer": [answer | flat for answer in objects(item, "answer")[:ITEMS]]}
