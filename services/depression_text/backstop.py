"""Warning signs that the crisis model tends to pass. Each gets a text read by a person."""

import re

from services.depression_text.crisis import POSSIBLE, ScoredSpan
from services.depression_text.plain import plain

_WARNING_SIGNS = re.compile(
    r"\b(?:no|not see (?:a|any|the)) (?:reason|point) (?:to|in) "
    r"(?:keep going|go(?:ing)? on|carry(?:ing)? on|living)(?! (?:to|with|the|a|about|in|holiday)\b)"
    r"|\bi can not (?:go on|keep going|keep living)(?:$| (?:any ?more|like this|living)\b)"
    r"|\bhope i (?:get hit by|(?:do|will) not wake up(?! \w+ly))"
    r"|\b(?:stockpil|hoard|sav)(?:ed|ing) (?:up )?(?:my |enough )?(?:pills|tablets)"
    r"|\bg[ai]v(?:e|en|ing) (?:away )?(?:all )?my (?:belongings|possessions)"
    r"|\b(?:wants? to die|suicidal) (?:\w+ ){0,2}(?:so (?:do|am) i|me too)\b"
)


def with_backstop(text: str, readings: list[ScoredSpan]) -> list[ScoredSpan]:
    """The model's readings, and one more for each passage with a sign that they lack."""
    return readings + [
        ScoredSpan(one.span, POSSIBLE, "own")
        for one in readings
        if (one.probability < POSSIBLE or one.kind != "own")
        and _WARNING_SIGNS.search(plain(text[slice(*one.span)]))
    ]
