"""Divides sentences into passages that fit what BART reads at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from services.summarizer.bart import Bart
from services.summarizer.sentences import Sentence, is_finished
from services.summarizer.tracing import attributed

# Room in a first passage for the gist of a second.
GIST_TOKENS = 64
FIRST_WORD_TOKENS = 8


@dataclass(frozen=True)
class Passage:
    sentences: list[Sentence]
    overflow: "Passage | None" = None
    """What follows and does not fit. Its gist is written first, and read in its place."""

    @property
    def text(self) -> str:
        last_speakers = [None, *(sentence.speaker for sentence in self.sentences)]
        return " ".join(map(as_prose, self.sentences, last_speakers))

    @property
    def all_sentences(self) -> list[Sentence]:
        return self.sentences + (self.overflow.sentences if self.overflow else [])


def as_prose(sentence: Sentence, last_speaker: str | None = None) -> str:
    """Without a full stop, a heading or list item would run into the next sentence."""
    text = sentence.wording if sentence.speaker == last_speaker else attributed(sentence)
    return text + ("" if is_finished(text) else ".")


def divide(sentences: Sequence[Sentence], bart: Bart, at_least: int = 1) -> list[Passage]:
    """Passages in order. A sentence that is too long to be read even alone is in none."""
    limit = bart.max_input_tokens
    if at_least == 1 and bart.count_tokens(Passage(list(sentences)).text) <= limit:
        return [Passage(list(sentences))] if sentences else []

    # A passage's first word has no space before it, and may then take more tokens.
    limit -= FIRST_WORD_TOKENS
    sized = [(one, bart.count_tokens(f" {as_prose(one)}")) for one in sentences]
    sized = [(one, size) for one, size in sized if size <= limit]
    if at_least == 1 and len(halves := _pack(sized, limit - GIST_TOKENS, limit)) == 2:
        return [Passage(halves[0].sentences, halves[1])]
    total = sum(size for _, size in sized)
    return _pack(sized, limit, total / max(at_least, ceil(total / (0.9 * limit))))


def _pack(sized: list[tuple[Sentence, int]], limit: int, aim: float) -> list[Passage]:
    """Close a passage when it reaches `aim` tokens, or before it would pass `limit`."""
    passages: list[Passage] = []
    used = 0
    for sentence, size in sized:
        if not passages or used >= aim or used + size > limit:
            passages.append(Passage([]))
            used = 0
        passages[-1].sentences.append(sentence)
        used += size
    return passages
