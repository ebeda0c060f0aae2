"""Is anyone in danger? Each sentence is read alone and with its neighbour, and the worst counts.

A passage's score depends on its own words only, so no sentence can excuse another.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

from core.manifest import Manifest
from services.depression_text.classifier import sigmoid
from services.depression_text.encoder import Encoder
from services.depression_text.schemas import Kind
from services.depression_text.sentences import Span, sentence_spans
from services.depression_text.typed import typed

MODEL_NAME = "depression-text/crisis"
KINDS: tuple[Kind, ...] = get_args(Kind)  # The model's outputs, after the one for danger.
LIKELY, POSSIBLE = 0.5, 0.25
# Two sentences that both score under this are not read together, which saves most of the work.
WORTH_A_SECOND_LOOK = 0.01
_WINDOW_WORDS, _STRIDE = 30, 16


class ScoredSpan(NamedTuple):
    span: Span
    probability: float
    kind: Kind


def sentences_of(text: str) -> list[Span]:
    """A run-on sentence gives overlapping windows."""
    return sentence_spans(text, _WINDOW_WORDS, _STRIDE)


def joined(first: Span, second: Span) -> Span | None:
    """Windows that overlap have read their join already."""
    return (first[0], second[1]) if first[1] <= second[0] else None


class CrisisModel:
    def __init__(self, encoder: Encoder, version: str = "") -> None:
        self.encoder = encoder
        self.version = version

    def read(self, texts: Sequence[str]) -> list[list[ScoredSpan]]:
        alone = self._score(texts, [sentences_of(text) for text in texts])
        together = self._score(texts, [_pairs(readings) for readings in alone])
        return [one + other for one, other in zip(alone, together, strict=True)]

    def _score(self, texts: Sequence[str], spans: list[list[Span]]) -> list[list[ScoredSpan]]:
        passages = [
            [typed(text[start:end]) for start, end in own]
            for text, own in zip(texts, spans, strict=True)
        ]
        distinct = list(dict.fromkeys(passage for own in passages for passage in own))
        answers: dict[str, tuple[float, Kind]] = {}
        for passage, rows in zip(distinct, self.encoder.read_words(distinct), strict=True):
            danger, *kinds = max(rows.tolist())
            answers[passage] = round(sigmoid(danger), 4), KINDS[kinds.index(max(kinds))]
        return [
            [ScoredSpan(span, *answers[passage]) for span, passage in zip(*own, strict=True)]
            for own in zip(spans, passages, strict=True)
        ]

    def probe(self, sample: str, /) -> float:
        return max(reading.probability for reading in self.read([sample])[0])


def _pairs(sentences: list[ScoredSpan]) -> list[Span]:
    return [
        span
        for first, second in pairwise(sentences)
        if max(first.probability, second.probability) >= WORTH_A_SECOND_LOOK
        and (span := joined(first.span, second.span))
    ]


def load(folder: Path, manifest: Manifest) -> CrisisModel:
    return CrisisModel(Encoder(folder, manifest.config["window"], spread=True), manifest.version)
