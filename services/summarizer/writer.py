"""Turns BART's stream of text into whole sentences."""

import re
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass

from services.summarizer.bart import Bart
from services.summarizer.lexicon import Language
from services.summarizer.passages import GIST_TOKENS, Passage
from services.summarizer.sentences import Sentence, is_finished, split
from services.summarizer.words import TOKEN, count_words, tokens, unwrap

_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?]\s)")


@dataclass(frozen=True)
class Writer:
    bart: Bart
    language: Language
    beams: int
    cancelled: Callable[[], bool]

    def sentences(self, passage: Passage, most_words: int) -> Generator[str, None, None]:
        """Finished sentences, as they are written. Stops early at one that passes `most_words`."""
        text = passage.text
        if passage.overflow is not None:
            with closing(self._write(passage.overflow.text, GIST_TOKENS, GIST_TOKENS)) as gist:
                joined = f"{text} {next(gist, '')}".rstrip()
            if self.bart.count_tokens(joined) <= self.bart.max_input_tokens:
                text = joined
        with closing(self._write(text, most_words, None)) as written:
            for sentence in written:
                yield _recase(sentence, passage.all_sentences) if self.bart.lowercase else sentence

    def _write(self, text: str, words: int, max_tokens: int | None) -> Generator[str, None, None]:
        pieces = self.bart.generate(
            text, beams=self.beams, max_tokens=max_tokens, cancelled=self.cancelled
        )
        pending = ""
        with closing(pieces):
            for piece in pieces:
                pending = _SPACE_BEFORE_MARK.sub("", pending + piece)
                found = split(pending, self.language)
                if len(found) < 2:
                    if count_words(pending) > words + 1:
                        return
                # A boundary is sure once the next word is complete, and no quotation is open.
                elif found[-1].words > 1 and pending.count('"', 0, found[-1].start) % 2 == 0:
                    yield from _finished(found[:-1])
                    words -= sum(sentence.words for sentence in found[:-1])
                    pending = pending[found[-1].start :]
        # Cut off at "Dr.", a sentence looks finished. It is only if another could follow it.
        continued = _SPACE_BEFORE_MARK.sub("", f"{pending} Another follows")
        yield from _finished(split(continued, self.language)[:-1])


def _finished(sentences: list[Sentence]) -> list[str]:
    return [unwrap(one.text) for one in sentences if is_finished(one.text) and not one.guessed]


def _recase(text: str, sources: list[Sentence]) -> str:
    """Give each word the capitals that the source gives it in the middle of a sentence."""
    words = [tokens(source.text) for source in sources]
    spellings = {first.lower(): first for first, *_ in words if not first.istitle()}
    spellings |= {word.lower(): word for _, *rest in words for word in rest}
    spellings |= {word: word for _, *rest in words for word in rest if word.islower()}
    cased = TOKEN.sub(lambda word: spellings.get(word[0], word[0]), text)
    return TOKEN.sub(lambda word: word[0][0].upper() + word[0][1:], cased, count=1)
