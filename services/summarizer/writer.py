"""Turns BART's stream of text into whole sentences."""

import re
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, replace

from services.summarizer.bart import Bart
from services.summarizer.bart.spelling import dictionary
from services.summarizer.entailment import Entailment
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.passages import GIST_TOKENS, Passage
from services.summarizer.selection import Budget
from services.summarizer.sentences import Sentence, is_finished, split
from services.summarizer.words import TOKEN, count_words, tokens, unwrap

PASSAGES_AT_ONCE = 4

_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?]\s)")
# Kept from ending before its least length, BART pads with full stops.
_EXTRA_STOPS = re.compile(r"(?<=\.)\.+(?=\s+[^a-z\s])")
# The highlights that it learned from have no full stop after a closing quotation mark.
_AFTER_QUOTATION = re.compile(r'(\w+)" ([A-Z]\w*)(?=\W)')


@dataclass(frozen=True)
class Writer:
    bart: Bart
    language: Language
    beams: int
    cancelled: Callable[[], bool]
    checker: Entailment | None = None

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

    def for_each(
        self, passages: list[Passage], share: Budget, most_words: int
    ) -> Generator[Iterator[str], None, None]:
        """Each passage's sentences, in order. Several passages are decoded together."""
        if len(passages) == 1:
            with closing(self.sentences(passages[0], most_words)) as only:
                yield only
            return
        finished = threading.Event()
        writer = replace(self, cancelled=lambda: finished.is_set() or self.cancelled())

        def write(passage: Passage) -> list[str]:
            written: list[str] = []
            with closing(writer.sentences(passage, most_words)) as sentences:
                for sentence in sentences:
                    written.append(sentence)
                    words = sum(map(count_words, written))
                    if len(written) == share.sentences or words >= (share.words or most_words):
                        break
            return written

        threads = ThreadPoolExecutor(PASSAGES_AT_ONCE, thread_name_prefix="passages")
        try:
            # With the request's context, the passages take this key's turns.
            futures = [threads.submit(copy_context().run, write, one) for one in passages]
            for future in futures:
                yield iter(future.result())
        finally:
            finished.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _write(self, text: str, words: int, max_tokens: int | None) -> Generator[str, None, None]:
        # With no model to check their meaning, words that the text lacks could never pass.
        known = dictionary(self.language) if self.checker else []
        pieces = self.bart.generate(
            text, beams=self.beams, max_tokens=max_tokens, known=known, cancelled=self.cancelled
        )
        pending = ""
        with closing(pieces):
            for piece in pieces:
                pending = punctuated(pending + piece, text, self.language)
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
        continued = punctuated(f"{pending} Another follows", text, self.language)
        yield from _finished(split(continued, self.language)[:-1])


def punctuated(written: str, source: str, language: Language) -> str:
    """What BART wrote, with one full stop at the end of each sentence."""

    def close(found: re.Match[str]) -> str:
        last, following = found.groups()
        goes_on = following.lower() in LEXICONS[language].calendar or any(
            f"{last}{mark} {following}" in source for mark in '"”'
        )
        return found[0] if goes_on else f'{last}." {following}'

    return _AFTER_QUOTATION.sub(close, _EXTRA_STOPS.sub("", _SPACE_BEFORE_MARK.sub("", written)))


def _finished(sentences: list[Sentence]) -> list[str]:
    return [unwrap(one.text) for one in sentences if is_finished(one.text) and not one.guessed]


def _recase(text: str, sources: list[Sentence]) -> str:
    """Give each word the capitals that the source gives it in the middle of a sentence."""
    words = [tokens(source.wording) for source in sources]
    spellings = {first.lower(): first for first, *_ in words if not first.istitle()}
    spellings |= {word.lower(): word for _, *rest in words for word in rest}
    spellings |= {word: word for _, *rest in words for word in rest if word.islower()}
    cased = TOKEN.sub(lambda word: spellings.get(word[0], word[0]), text)
    return TOKEN.sub(lambda word: word[0][0].upper() + word[0][1:], cased, count=1)
