"""Finds the nine answers in a QuestionnaireResponse, in any order and at any depth."""

from collections.abc import Callable, Iterator, Sequence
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
from services.depression_phq9.recognition import (
    Candidates,
    find_items,
    is_total,
    loinc_codes,
    may_be_total,
)
from services.depression_phq9.words import answer_from_words, is_no_answer

MAX_ITEMS = 2_000
_WEIGHT_EXTENSIONS = ("/ordinalValue", "/itemWeight")
_NO_ANSWER_CODES = {"asked-declined", "asked-unknown", "not-asked", "ASKU", "NASK", "UNK"}
_DIGITS = {str(answer): answer for answer in range(OPTIONS)}
_ASK = "Give the nine linkIds, in the form's order, as repeated `items` parameters."

Recognise = Callable[[tuple[str, ...], tuple[str, ...]], Candidates]


class Located(NamedTuple):
    item: ResponseItem
    pointer: str

    @property
    def name(self) -> str:
        return " ".join(
            [self.item.link_id, self.item.definition, *(c.code for c in self.item.code)]
        )


@dataclass(frozen=True)
class FormAnswers:
    answers: list[int | None]
    stated_total: float | None
    is_in_words: bool
    is_found: bool  # Whether any item or the total is there.


def read_response(
    response: QuestionnaireResponse, link_ids: Sequence[str], recognise: Recognise = find_items
) -> FormAnswers:
    if response.status == "entered-in-error":
        detail = "The response is marked entered-in-error, so it must not be scored."
        raise Problem(422, "entered_in_error", detail, "/status")
    questions = list(islice(_questions(response.item, ""), MAX_ITEMS + 1))
    if len(questions) > MAX_ITEMS:
        raise Problem(413, "too_many_items", f"The response has over {MAX_ITEMS:,} items.", "/item")
    found = _find(questions, link_ids, recognise)
    try:
        if not link_ids and any(found):
            _refuse_unrecognised(questions, found)
        answers = [_only_answer(number, places) for number, places in enumerate(found, start=1)]
    except Problem as problem:
        if highest_answer(found[SELF_HARM]):
            problem.extra["self_harm"] = True
        raise
    given = [answer for places in found for place in places for answer in place.item.answer]
    in_words = any(_named_answer(answer) is not None for answer in given)
    total = _stated_total(questions, any(found))
    return FormAnswers(answers, total, in_words, any(found) or total is not None)


def find_answers(
    items: Sequence[ResponseItem], link_ids: Sequence[str], recognise: Recognise
) -> list[list[Located]]:
    return _find(list(_questions(items, "")), link_ids, recognise)


def highest_answer(places: Sequence[Located]) -> int | None:
    meanings = (_meaning(answer) for place in places for answer in place.item.answer)
    return max((meaning for meaning in meanings if meaning is not None), default=None)


def check_link_ids(link_ids: Sequence[str]) -> None:
    if link_ids and not len(link_ids) == len(set(link_ids)) == ITEMS:
        raise Problem(422, "invalid_items", "`items` needs nine different linkIds.", "/items")


def items_not_found() -> Problem:
    detail = f"No item has a PHQ-9 question's LOINC code or wording. {_ASK}"
    return Problem(422, "items_not_found", detail, "/item")


def _find(
    questions: Sequence[Located], link_ids: Sequence[str], recognise: Recognise
) -> list[list[Located]]:
    check_link_ids(link_ids)
    if link_ids:
        return [[q for q in questions if q.item.link_id == link_id] for link_id in link_ids]
    found = recognise(tuple(q.name for q in questions), tuple(q.item.text for q in questions))
    return [[questions[position] for position in positions] for positions in found]


def _questions(items: Sequence[ResponseItem], parent: str) -> Iterator[Located]:
    for index, item in enumerate(items):
        pointer = f"{parent}/item/{index}"
        if item.answer or not item.item:
            yield Located(item, pointer)
        yield from _questions(item.item, pointer)
        for position, answer in enumerate(item.answer):
            yield from _questions(answer.item, f"{pointer}/answer/{position}")


def _refuse_unrecognised(questions: Sequence[Located], found: list[list[Located]]) -> None:
    """An item may be absent because it was skipped, but not because it went unrecognised."""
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


def _is_total(question: Located, or_any_total: bool = True) -> bool:
    labels = (question.item.link_id, question.item.text)
    named = any(is_total(label) or (or_any_total and may_be_total(label)) for label in labels)
    return named or TOTAL_LOINC in loinc_codes(question.name)


def _stated_total(questions: Sequence[Located], has_items: bool) -> float | None:
    """Without the items, a bare "total" is another questionnaire's."""
    # The total mostly comes last.
    totals = (
        q for q in reversed(questions) if q.item.answer and _named_answer(q.item.answer[0]) is None
    )
    return next((_number(q.item.answer[0]) for q in totals if _is_total(q, has_items)), None)
