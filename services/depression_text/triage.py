"""From the two models' answers to a result: how soon must a person read this text?"""

from collections.abc import Sequence
from typing import NamedTuple

from services.depression_text.backstop import with_backstop
from services.depression_text.classifier import UNCERTAIN_BAND, Classifier, label_of
from services.depression_text.crisis import LIKELY, POSSIBLE, CrisisModel, ScoredSpan
from services.depression_text.explain import MOST_SENTENCES, explain
from services.depression_text.language import unread_spans
from services.depression_text.plain import plain
from services.depression_text.schemas import Crisis, Passage, Priority, Reason, Result
from services.depression_text.sentences import Span, overlaps

# Outright statements score this high, and make the probability of signs at least that.
_OUTRIGHT, _SIGNS_IF_OUTRIGHT = 0.97, 0.9


class Question(NamedTuple):
    text: str
    explain: bool = False


class Models(NamedTuple):
    classifier: Classifier
    crisis: CrisisModel


def triage(models: Models, questions: Sequence[Question]) -> list[Result]:
    texts = [question.text for question in questions]
    unread = [unread_spans(text) for text in texts]
    words = [
        "" if _is_foreign(text, spans) else plain(text)
        for text, spans in zip(texts, unread, strict=True)
    ]
    signs = iter(models.classifier.probabilities([one for one in words if one]))
    return [
        _result(models, question, next(signs) if has_words else None, readings, spans)
        for question, has_words, readings, spans in zip(
            questions, words, models.crisis.read(texts), unread, strict=True
        )
    ]


def _is_foreign(text: str, unread: list[Span]) -> bool:
    return sum(end - start for start, end in unread) > len(text.strip()) / 2


def _result(
    models: Models,
    question: Question,
    signs: float | None,
    readings: list[ScoredSpan],
    unread: list[Span],
) -> Result:
    text = question.text
    readings = with_backstop(text, readings)
    danger = max((one.probability for one in readings), default=0.0)
    reason: Reason | None = "no_words" if signs is None else None
    # Badly garbled English looks foreign too, so a likely crisis stands even then.
    if _is_foreign(text, unread):
        reason, readings = "not_english", readings if danger >= LIKELY else []
    alarms = [one for one in readings if one.probability >= POSSIBLE]
    own = max((one.probability for one in alarms if one.kind == "own"), default=0.0)
    if own or (unread and signs is not None):
        signs = max(signs or 0.0, _SIGNS_IF_OUTRIGHT if own >= _OUTRIGHT else UNCERTAIN_BAND[0])
    probability = None if signs is None else round(signs, 4)
    label = "unsupported" if probability is None else label_of(probability)
    shown = _shown(alarms)
    evidence = None
    if question.explain and (probability is not None or shown):
        evidence = explain(text, models.classifier, (probability or 0) >= 0.5, shown)
    return Result(
        priority=_priority(danger, label == "no_signs"),
        label=label,
        probability=probability,
        self_harm_language=None if probability is None else bool(own),
        crisis=Crisis(
            # A low figure would seem to clear a text that was not understood.
            probability=None if reason == "not_english" and not alarms else danger,
            kind="own" if own >= LIKELY else shown[0].kind if shown else None,
            spans=_passages([one.span for one in shown]),
            model_version=models.crisis.version,
        ),
        unread=_passages(unread),
        reason=reason if probability is None else None,
        explanation=evidence,
    )


def _priority(danger: float, cleared: bool) -> Priority:
    return "urgent" if danger >= LIKELY else "none" if cleared and danger < POSSIBLE else "review"


def _shown(alarms: list[ScoredSpan]) -> list[ScoredSpan]:
    """The worst first. A sentence that alarms alone is shown without its neighbour."""

    def holds(outer: ScoredSpan, inner: ScoredSpan) -> bool:
        as_grave = (inner.probability >= LIKELY) >= (outer.probability >= LIKELY)
        return as_grave and outer.span[0] <= inner.span[0] and inner.span[1] <= outer.span[1]

    shown: list[ScoredSpan] = []
    for alarm in sorted(alarms, key=lambda one: -one.probability):
        if not any(overlaps(alarm.span, one.span) for one in shown):
            parts = (one for one in alarms if one.span != alarm.span and holds(alarm, one))
            shown.append(max(parts, key=lambda one: one.probability, default=alarm))
            if len(shown) == MOST_SENTENCES:
                break
    return shown


def _passages(spans: list[Span]) -> list[Passage]:
    return [Passage(start=start, end=end) for start, end in spans]
