"""Which tokens may come next, as transformers' logits processors decide it."""

from dataclasses import dataclass

import numpy as np

from services.summarizer.bart.config import Frame, Generation
from services.summarizer.bart.network import Logits


@dataclass(frozen=True)
class Rules:
    frame: Frame
    generation: Generation

    def apply(self, scores: Logits, summary: list[int]) -> Logits:
        """Rule out, in place, what may not follow `summary`."""
        if len(summary) < self.generation.min_tokens:
            scores[self.frame.end] = -np.inf
        if size := self.generation.no_repeat_ngram_size:
            tokens = [*self.frame.before_summary, *summary]
            stem = tokens[len(tokens) - size + 1 :]
            for last in range(size - 1, len(tokens)):
                if tokens[last - size + 1 : last] == stem:
                    scores[tokens[last]] = -np.inf
        return scores


def log_softmax(logits: Logits) -> Logits:
    shifted: Logits = logits - logits.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted
