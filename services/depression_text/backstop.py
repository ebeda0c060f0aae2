"""Phrases that always get a text read by a person, whatever the crisis model makes of them."""

import re

from services.depression_text.crisis import POSSIBLE, Reading
from services.depression_text.plain import plain

_CANDIDATE = re.compile(r"self|my (?:own )?life|\bdie\b|suicid", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?<!\bnot )(?<!\bnever )(?<!\bnot going to )(?<!\bnot want to )"
    r"\b(?:(?:kill|hang) myself|(?:end|take) my (?:own )?life|i want to die(?! of)|i am suicidal)\b"
)


def with_backstop(text: str, readings: list[Reading]) -> list[Reading]:
    return [
        Reading(one.span, POSSIBLE, "own")
        if one.probability < POSSIBLE
        and _CANDIDATE.search(text, *one.span)
        and _STATEMENT.search(plain(text[slice(*one.span)]))
        else one
        for one in readings
    ]
