"""Gathers a file's forms from QuestionnaireResponses and Observations, with their Patients."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from core.errors import Problem
from core.validation import invalid_request
from services.depression_phq9.fhir.reading import check_link_ids, read_response
from services.depression_phq9.fhir.resources import QuestionnaireResponse
from services.depression_phq9.fhir.salvage import objects, salvaged_item_9
from services.depression_phq9.instrument import (
    ANSWER_WORDS,
    ITEM_LOINC,
    ITEMS,
    SELF_HARM,
    TOTAL_LOINC,
)
from services.depression_phq9.recognition import find_items

# With FHIR's own name for each.
COLUMNS = {
    "id": "",
    "patient": "subject",
    "date": "authored",
    "status": "",
    "clinician": "author",
    "sex": "gender",
    "age": "",
    "phq9_total": "",
    **{f"phq9_{item}": "" for item in range(1, ITEMS + 1)},
}
OPTIONAL_COLUMNS = ("clinician", "sex", "age", "phq9_total")
_UNREADABLE = "unreadable"
_OPEN_FORMS = 10  # Of one patient and day, which a further Observation may complete.
_OBSERVED = frozenset({*ITEM_LOINC, TOTAL_LOINC})
_VALUES = ("valueString", "valueInteger", "valueQuantity")
_PATIENT = re.compile(r"(?:.*/)?Patient/([^/]+)(?:/_history/.*)?")
_BIRTH_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)

Resource = dict[str, Any]


@dataclass
class _Form:
    id: str
    subject: str
    date: str
    status: str
    clinician: str
    total: str = ""
    answers: list[str] = field(default_factory=list)
    fault: Problem | None = None


class Collector:
    def __init__(self, link_ids: Sequence[str]) -> None:
        check_link_ids(link_ids)
        self.skipped: Counter[str] = Counter()
        self._link_ids = link_ids
        self._recognise = lru_cache(1000)(find_items)  # A file repeats a few questionnaires.
        self._forms: list[_Form] = []
        self._patients: dict[str, tuple[str, str, str]] = {}
        # By subject and day: forms in the making, each with its answers by LOINC code.
        self._observed: dict[tuple[str, str], list[tuple[_Form, dict[str, Resource]]]] = {}

    def add(self, resource: Resource, address: object) -> None:
        kind = resource.get("resourceType")
        observed = _observed_answers(resource) if kind == "Observation" else {}
        if kind == "Patient":
            name = _text(resource, "id") or str(address)
            facts = name, _text(resource, "gender"), _text(resource, "birthDate")
            self._patients[name] = self._patients[str(address)] = facts
        elif kind != "QuestionnaireResponse" and not observed:
            return
        elif resource.get("status") in ("entered-in-error", "cancelled"):
            self.skipped["entered_in_error"] += 1
        elif observed:
            self._add_observation(resource, observed)
        elif self._answer(form := _begun(resource), resource, self._link_ids):
            self._forms.append(form)
        else:
            self.skipped["other_questionnaires"] += 1

    def rows(self) -> tuple[list[list[str]], dict[int, Problem]]:
        """Observations of a day that has a response too were made from it, and count once."""
        answered = {(self._patient(form)[0], form.date[:10]) for form in self._forms}
        for (_, day), forms in self._observed.items():
            for form, answers in forms:
                if (self._patient(form)[0], day) not in answered:
                    items = [{"linkId": code, "answer": [one]} for code, one in answers.items()]
                    response = {"resourceType": "QuestionnaireResponse", "status": "completed"}
                    self._answer(form, response | {"item": items}, ())
                    self._forms.append(form)
        rows = []
        for form in self._forms:
            patient, sex, born = self._patient(form)
            about = [form.id or patient, patient, form.date, form.status, form.clinician]
            rows.append([*about, sex, _age(born, form.date), form.total, *form.answers])
        return rows, {at: form.fault for at, form in enumerate(self._forms, 1) if form.fault}

    def _patient(self, form: _Form) -> tuple[str, str, str]:
        return self._patients.get(form.subject, (form.subject, "", ""))

    def _add_observation(self, resource: Resource, answers: dict[str, Resource]) -> None:
        form = _begun(resource)
        # Without a subject, nothing says that two Observations belong together.
        forms = self._observed.setdefault((form.subject, form.date[:10]), [])
        for _, known in forms[-_OPEN_FORMS:] if form.subject else ():
            if known.keys().isdisjoint(answers):
                known |= answers
                return
        forms.append((form, answers))

    def _answer(self, form: _Form, response: Resource, link_ids: Sequence[str]) -> bool:
        """False if it is another questionnaire's."""
        try:
            reading = read_response(
                QuestionnaireResponse.model_validate(response), link_ids, self._recognise
            )
        except ValidationError as error:
            form.fault = invalid_request(error.errors(include_input=False), response)
        except Problem as problem:
            form.fault = problem.with_traceback(None)
        else:
            words = ANSWER_WORDS if reading.is_in_words else "0123"
            form.answers = ["" if answer is None else words[answer] for answer in reading.answers]
            form.total = "" if reading.stated_total is None else f"{reading.stated_total:g}"
            return reading.is_found
        is_found, item_9 = salvaged_item_9(response, link_ids, self._recognise)
        form.answers = [_UNREADABLE] * ITEMS
        form.answers[SELF_HARM] = _UNREADABLE if item_9 is None else ANSWER_WORDS[item_9]
        return is_found


def _begun(resource: Resource) -> _Form:
    subject = _reference(resource.get("subject"))
    if subject.startswith("#"):  # Every response may call its contained patient the same.
        own = [r for r in objects(resource, "contained") if f"#{_text(r, 'id')}" == subject]
        subject = next((_text(i, "value") for r in own for i in objects(r, "identifier")), "")
    named = _PATIENT.fullmatch(subject)
    authors = map(_reference, [resource.get("author"), *objects(resource, "performer")])
    dates = ("authored", "effectiveDateTime", "effectiveInstant")
    return _Form(
        _text(resource, "id"),
        named[1] if named else subject,
        _text(resource, *dates) or _text(resource.get("effectivePeriod"), "start"),
        _text(resource, "status"),
        next((author for author in authors if "Practitioner" in author), ""),
    )


def _observed_answers(observation: Resource) -> dict[str, Resource]:
    """As a response's answers, by the LOINC code of the item or the total."""
    answers = {}
    for part in (observation, *objects(observation, "component")):
        codes = _OBSERVED.intersection(
            _text(c, "code") for c in objects(part.get("code"), "coding")
        )
        answer = {name: part[name] for name in _VALUES if name in part}
        if concept := part.get("valueCodeableConcept"):
            codings = objects(concept, "coding")
            answer |= {
                "valueCoding": codings[0] if codings else {"display": _text(concept, "text")}
            }
        if codes and answer:
            answers[min(codes)] = answer | {
                "modifierExtension": observation.get("modifierExtension")
            }
    return answers


def _age(born: str, on: str) -> str:
    if not (_BIRTH_DATE.match(born) and _BIRTH_DATE.match(on)):
        return ""
    return str(int(on[:4]) - int(born[:4]) - (on[5:10] < born[5:10]))


def _reference(node: object) -> str:
    identifier = node.get("identifier") if isinstance(node, dict) else None
    return (_text(node, "reference") or _text(identifier, "value"))[:500]


def _text(node: object, *names: str) -> str:
    found = (node.get(name) for name in names) if isinstance(node, dict) else ()
    return next((text for text in found if isinstance(text, str)), "")
