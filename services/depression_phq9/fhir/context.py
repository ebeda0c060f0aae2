"""Whom and when a response is about, in a form that is valid in an Observation."""

import re
from collections.abc import Iterator
from typing import Any

from core.errors import Problem
from services.depression_phq9.fhir.resources import (
    Json,
    QuestionnaireResponse,
    Reference,
    valid_date_time,
)

_TYPED = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)/[^/]+(?:/_history/[^/]+)?$")
# None stands for a reference that does not show its type.
_SUBJECTS = (None, "Patient", "Group", "Device", "Location")
_ENCOUNTERS = (None, "Encounter")
_PERFORMERS = (None, "Practitioner", "PractitionerRole", "Organization", "Patient", "RelatedPerson")


def observation_context(response: QuestionnaireResponse) -> dict[str, Any]:
    contained = {f"#{resource.get('id')}": resource for resource in response.contained}
    for name, given, allowed in (
        ("subject", response.subject, _SUBJECTS),
        ("encounter", response.encounter, _ENCOUNTERS),
    ):
        if _type_of(given, contained) not in allowed:
            detail = f"An Observation cannot have this kind of resource as its {name}."
            raise Problem(422, "invalid_reference", detail, f"/{name}")
    author = response.author if _type_of(response.author, contained) in _PERFORMERS else None
    references = {
        "subject": written(response.subject),
        "encounter": written(response.encounter),
        "author": written(author),
    }
    return {
        "contained": _referred_to(references, contained),
        "subject": references["subject"],
        "encounter": references["encounter"],
        "effectiveDateTime": response.authored and valid_date_time(response.authored),
        "performer": references["author"] and [references["author"]],
        "derivedFrom": response.id and [{"reference": f"QuestionnaireResponse/{response.id}"}],
    }


def written(reference: Reference | None) -> dict[str, Any]:
    parts = reference.model_dump(exclude_defaults=True) if reference else {}
    return {name: value for name, value in parts.items() if value}


def _type_of(reference: Reference | None, contained: dict[str, Json]) -> object:
    if reference is None:
        return None
    if resource := contained.get(reference.reference):
        return resource.get("resourceType", "")
    typed = _TYPED.search(reference.reference[-300:])
    return typed[1] if typed else reference.type.rpartition("/")[2] or None


def _referred_to(references: dict[str, Any], contained: dict[str, Json]) -> list[Json]:
    """A local reference, "#id", means nothing without its resource. FHIR allows no unused one."""
    needed: dict[str, Json] = {}
    for name, reference in references.items():
        waiting = list(_local_references(reference))
        while waiting:
            if (local := waiting.pop()) not in contained:
                detail = f"The {name} leads to a resource that the response does not contain."
                raise Problem(422, "invalid_reference", detail, f"/{name}")
            if local not in needed:
                needed[local] = contained[local]
                waiting += _local_references(contained[local])
    return list(needed.values())


def _local_references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(target := node.get("reference"), str) and target.startswith("#"):
            yield target
        node = list(node.values())
    if isinstance(node, list):
        for part in node:
            yield from _local_references(part)
