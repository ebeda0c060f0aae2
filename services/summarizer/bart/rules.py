"""Which tokens may come next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from services.summarizer.bart.config import Frame, Generation
from services.summarizer.bart.network import Logits
from services.summarizer.bart.spelling import Spelling
from services.summarizer.bart.vocabulary import Vocabulary

MOST_TRIES = 200
WORD_TOKENS = 32  # More than any word takes.
# How much longer than the checkpoint allows a repeat may be, if its words are the source's.
COPIED_REPEAT = 5
NO_CHOICE = -1e9


@dataclass(frozen=True)
class Rules:
    frame: Frame
    generation: Generation
    vocabulary: Vocabulary
    source: list[int]
    spelling: Spelling | None

    def choices(self, scores: Logits, summary: list[int]) -> Iterator[tuple[float, int]]:
        """The allowed tokens with their scores, the best first. It uses `scores` up."""
        recent = summary[-WORD_TOKENS:]
        before = self.vocabulary.decode(recent).rstrip("\ufffd")
        for _ in range(MOST_TRIES):
            token = int(scores.argmax())
            score, scores[token] = float(scores[token]), -np.inf
            if score == -np.inf:
                break
            if token == self.frame.end:
                allowed = len(summary) >= self.generation.min_tokens and self._spells(before, " ")
            else:
                added = self.vocabulary.decode([*recent, token])[len(before) :]
                repeats = added[:1].isspace() and self._repeats([*summary, token])
                allowed = not repeats and self._spells(before, added)
            if allowed:
                yield score, token
        yield NO_CHOICE, self.frame.end

    def _spells(self, before: str, added: str) -> bool:
        return self.spelling is None or self.spelling.allows(before, added)

    def _repeats(self, tokens: list[int]) -> bool:
        """A ban makes the model say something else: inside a name or a fact, something false."""
        size = self.generation.no_repeat_ngram_size
        if not size or not _ends_in_repeat(tokens, size):
            return False
        return not _holds(self.source, tokens[-size:]) or _ends_in_repeat(
            tokens, size + COPIED_REPEAT
        )


def _ends_in_repeat(tokens: list[int], size: int) -> bool:
    return len(tokens) > size and _holds(tokens[:-1], tokens[-size:])


def _holds(tokens: list[int], run: list[int]) -> bool:
    starts = (at for at, token in enumerate(tokens) if token == run[0])
    return any(tokens[at : at + len(run)] == run for at in starts)


def log_softmax(logits: Logits) -> Logits:
    shifted: Logits = logits - logits.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted
