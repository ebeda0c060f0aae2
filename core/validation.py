"""Turns pydantic's errors into a problem that names the fields and repeats no value."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.errors import FieldError, Problem

MAX_ERRORS = 20
MAX_FIELD_NAME = 64

# Pydantic's own wording for these quotes the input, or does not say what to do.
_MESSAGES = {
    "extra_forbidden": "Unknown field",
    "union_tag_invalid": "Not one of the allowed kinds",
    "uuid_parsing": "Input should be a valid UUID",
}


def invalid_request(errors: Sequence[Mapping[str, Any]], given: object) -> Problem:
    """The refusal for pydantic's `errors` about the parsed input `given`."""
    if errors[0]["type"] == "json_invalid":
        cause = errors[0].get("ctx", {}).get("error", "it cannot be parsed")
        return Problem(400, "invalid_json", f"The body is not valid JSON: {cause}.", "")
    fields = [
        FieldError(
            pointer=_pointer(error, given),
            detail=_MESSAGES.get(error["type"], error["msg"].removeprefix("Value error, ")),
        )
        for error in errors[:MAX_ERRORS]
    ]
    first = fields[0]
    detail = f"{first.pointer.lstrip('/') or 'body'}: {first.detail}"
    return Problem(422, "invalid_request", detail, errors=fields)


def _pointer(error: Mapping[str, Any], given: Any) -> str:
    """Follow the error's location through the input, skipping the names of union members."""
    steps = []
    location = error["loc"]
    for depth, step in enumerate(location, start=1):
        in_list = isinstance(given, list) and isinstance(step, int) and step < len(given)
        if in_list or (isinstance(given, Mapping) and step in given):
            given = given[step]
        elif not (error["type"] == "missing" and depth == len(location)):
            continue
        steps.append(str(step)[:MAX_FIELD_NAME].replace("~", "~0").replace("/", "~1"))
    return "".join(f"/{step}" for step in steps)
