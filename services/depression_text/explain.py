"""The sentences that drove a score."""

import math

from services.depression_text.classifier import Classifier
from services.depression_text.crisis import ScoredSpan
from services.depression_text.plain import plain
from services.depression_text.schemas import Evidence
from services.depression_text.sentences import Span, overlaps, sentence_spans

MOST_SENTENCES = 5
_MOST_RUNS = 500


def _passages(text: str) -> list[Span]:
    """Sentences or, in a text with a great many, runs of neighbouring ones."""
    spans = sentence_spans(text)
    size = math.ceil(len(spans) / _MOST_RUNS)
    runs = (spans[first : first + size] for first in range(0, len(spans), size))
    return [(run[0][0], run[-1][1]) for run in runs]


def explain(
    text: str, classifier: Classifier, toward_signs: bool, alarms: list[ScoredSpan]
) -> list[Evidence]:
    """The alarms, each weighing its probability, and then the sentences that point the whole's way.

    Each of those is scored alone, and weighs its share of the text times its log-odds.
    """
    sentences = {span: words for span in _passages(text) if (words := plain(text[slice(*span)]))}
    length = sum(map(len, sentences.values()))
    scores = classifier.log_odds(list(sentences.values()))
    others = [
        (span, log_odds * len(words) / length, False)
        for (span, words), log_odds in zip(sentences.items(), scores, strict=True)
        if (log_odds > 0) == toward_signs and not any(overlaps(span, one.span) for one in alarms)
    ]
    others.sort(key=lambda one: -abs(one[1]))
    found = [(one.span, one.probability, one.kind == "own") for one in alarms] + others
    return [
        Evidence(start=start, end=end, weight=round(weight, 4), self_harm_language=own)
        for (start, end), weight, own in found[:MOST_SENTENCES]
    ]
