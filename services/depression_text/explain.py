"""The sentences that drove a score."""

import math
from collections.abc import Callable

from services.depression_text.plain import plain
from services.depression_text.schemas import Evidence
from services.depression_text.self_harm import states_self_harm
from services.depression_text.sentences import sentence_spans

MOST_SENTENCES = 5
_MOST_RUNS = 500


def _passages(text: str) -> list[tuple[int, int]]:
    """Sentences or, in a text with a great many, runs of neighbouring ones."""
    spans = sentence_spans(text)
    size = math.ceil(len(spans) / _MOST_RUNS)
    runs = (spans[first : first + size] for first in range(0, len(spans), size))
    return [(run[0][0], run[-1][1]) for run in runs]


def explain(text: str, log_odds: Callable[[str], float], toward_signs: bool) -> list[Evidence]:
    """Each sentence is scored alone, which costs one more reading of the text.

    Its weight is its share of the text times its log-odds. Only those that point the way of
    the whole are given, after any statement of self-harm.
    """
    sentences = [
        (start, end, words) for start, end in _passages(text) if (words := plain(text[start:end]))
    ]
    length = sum(len(words) for _, _, words in sentences)
    evidence = [
        Evidence(
            start=start,
            end=end,
            weight=round(log_odds(words) * len(words) / length, 4),
            self_harm_language=states_self_harm(text[start:end], words),
        )
        for start, end, words in sentences
    ]
    kept = [one for one in evidence if one.self_harm_language or (one.weight > 0) == toward_signs]
    kept.sort(key=lambda one: (one.self_harm_language, abs(one.weight)), reverse=True)
    return kept[:MOST_SENTENCES]
