"""Finds the nine answers in a QuestionnaireResponse, in any order and at any depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from core.errors import Problem
from services.depression_phq9.fhir.resources import ItemAnswer, QuestionnaireResponse, ResponseItem
from services.depression_phq9.instrument import (
    ANSWER_LOINC,
    ITEMS,
    OPTIONS,
    SELF_HARM,
    TOTAL_LOINC,
)
from services.depression_phq9.recognition import find_items, is_total, loinc_codes
from services.depression_phq9.words import answer_from_words, is_no_answer

MAX_ITEMS = 2_000
_WEIGHT_EXTENSIONS = ("/ordinalValue", "/itemWeight")
_NO_ANSWER_CODES = {"asked-declined", "asked-unknown", "not-asked", "ASKU", "NASK", "UNK"}
_DIGITS = {str(answer): answer for answer in range(OPTIONS)}
_ASK = "Give the nine linkIds, in the form's order, as repeated `items` query parameters."


class Located(NamedTuple):
    item: ResponseItem
    pointer: str

    @property
    def name(self) -> str:
        return " ".join(
            [self.item.link_id, self.item.definition, *(c.code for c in self.item.code)]
        )


@dataclass(frozen=True)
class Reading:
    answers: list[int | None]
    stated_total: float | None
    may_count_from_one: bool


def read_response(response: QuestionnaireResponse, link_ids: Sequence[str]) -> Reading:
    if response.status == "entered-in-error":
        detail = "The response is marked entered-in-error, so it must not be scored."
        raise Problem(422, "entered_in_error", detail, "/status")
    questions = list(islice(_questions(response.item, ""), MAX_ITEMS + 1))
    if len(questions) > MAX_ITEMS:
        raise Problem(413, "too_many_items", f"The response has over {MAX_ITEMS:,} items.", "/item")
    found = _find(questions, link_ids)
    try:
        if not link_ids:
            _refuse_unrecognised(questions, found)
        answers = [_only_answer(number, places) for number, places in enumerate(found, start=1)]
    except Problem as problem:
        if _any_positive(found[SELF_HARM]):
            problem.extra["self_harm"] = True
        raise
    given = [answer for places in found for place in places for answer in place.item.answer]
    in_words = any(_named_answer(answer) is not None for answer in given)
    return Reading(answers, _stated_total(questions), not in_words and 0 not in answers)


def reports_self_harm(items: Sequence[ResponseItem], link_ids: Sequence[str]) -> bool:
    return _any_positive(_find(list(_questions(items, "")), link_ids)[SELF_HARM])


def _any_positive(places: Sequence[Located]) -> bool:
    return any(_meaning(answer) for place in places for answer in place.item.answer)


def _find(questions: Sequence[Located], link_ids: Sequence[str]) -> list[list[Located]]:
    return _by_link_id(questions, link_ids) if link_ids else _recognise(questions)


def _questions(items: Sequence[ResponseItem], parent: str) -> Iterator[Located]:
    for index, item in enumerate(items):
        pointer = f"{parent}/item/{index}"
        if item.answer or not item.item:
            yield Located(item, pointer)
        yield from _questions(item.item, pointer)
        for position, answer in enumerate(item.answer):
            yield from _questions(answer.item, f"{pointer}/answer/{position}")


def _by_link_id(questions: Sequence[Located], link_ids: Sequence[str]) -> list[list[Located]]:
    if len(link_ids) != ITEMS or len(set(link_ids)) != ITEMS:
        raise Problem(422, "invalid_items", "`items` needs nine different linkIds.", "/items")
    return [[q for q in questions if q.item.link_id == link_id] for link_id in link_ids]


def _recognise(questions: Sequence[Located]) -> list[list[Located]]:
    candidates = find_items([q.name for q in questions], [q.item.text for q in questions])
    return [[questions[position] for position in positions] for positions in candidates]


def _refuse_unrecognised(questions: Sequence[Located], found: list[list[Located]]) -> None:
    """An item may be absent because it was skipped, but not because it went unrecognised."""
    if not any(found):
        detail = f"No item has a PHQ-9 question's LOINC code or wording. {_ASK}"
        raise Problem(422, "items_not_found", detail, "/item")
    known = {place.pointer for places in found for place in places}
    for question in [] if all(found) else questions:
        unknown = question.pointer not in known and not _is_total(question)
        if unknown and any(_meaning(answer) is not None for answer in question.item.answer):
            detail = f"Item {found.index([]) + 1} was not found, and this one may be it. {_ASK}"
            raise Problem(422, "items_not_found", detail, question.pointer)


def _only_answer(number: int, places: Sequence[Located]) -> int | None:
    if len(places) > 1:
        raise Problem(422, "duplicate_item", f"Item {number} appears twice.", places[1].pointer)
    if not places or not places[0].item.answer:
        return None
    [answer, *others], pointer = places[0].item.answer, f"{places[0].pointer}/answer"
    if others:
        raise Problem(422, "duplicate_item", f"Item {number} has more than one answer.", pointer)
    if coding := answer.value_coding:
        if coding.code in _NO_ANSWER_CODES or is_no_answer(coding.display):
            return None
        if len({_from_text(coding.code), _from_text(coding.display)} - {None}) > 1:
            detail = f"The code and the display of item {number} are different answers."
            raise Problem(422, "invalid_answer", detail, pointer)
    if (meaning := _meaning(answer)) is None:
        detail = f"Item {number} needs a LOINC answer code, an answer's words, or 0-3."
        raise Problem(422, "invalid_answer", detail, pointer)
    return meaning


def _from_text(text: str) -> int | None:
    return ANSWER_LOINC.index(text) if text in ANSWER_LOINC else answer_from_words(text)


def _named_answer(answer: ItemAnswer) -> int | None:
    coding = answer.value_coding
    texts = (coding.code, coding.display) if coding else (answer.value_string or "",)
    return next((found for text in texts if (found := _from_text(text)) is not None), None)


def _meaning(answer: ItemAnswer) -> int | None:
    if (named := _named_answer(answer)) is not None:
        return named
    number = _number(answer)
    return None if number is None else _DIGITS.get(f"{number:.15g}")


def _number(answer: ItemAnswer) -> float | None:
    text = answer.value_string or ""
    numbers = [answer.value_integer, answer.value_decimal]
    if quantity := answer.value_quantity:
        numbers.append(quantity.value)
    if coding := answer.value_coding:
        numbers += [e.value_decimal for e in coding.extension if e.url.endswith(_WEIGHT_EXTENSIONS)]
        text = coding.code
    if text.isdecimal() and len(text) < 4:
        numbers.append(int(text))
    return next((number for number in numbers if number is not None), None)


def _is_total(question: Located) -> bool:
    labels = (question.item.link_id, question.item.text)
    named = any(is_total(label) or label.lower() in ("total", "total score") for label in labels)
    return named or TOTAL_LOINC in loinc_codes(question.name)


def _stated_total(questions: Sequence[Located]) -> float | None:
    return next((_number(a) for q in questions if _is_total(q) for a in q.item.answer), None)
