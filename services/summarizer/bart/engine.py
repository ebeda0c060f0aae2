"""A summarising model: text in, a stream of text out."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from services.summarizer.bart.beam import beam_search
from services.summarizer.bart.config import BartConfig
from services.summarizer.bart.drafts import Drafter
from services.summarizer.bart.first_format import FirstFormatNetwork
from services.summarizer.bart.greedy import greedy_search
from services.summarizer.bart.network import History, Logits, Network
from services.summarizer.bart.rules import Rules, log_softmax
from services.summarizer.bart.scheduler import Scheduler, Search
from services.summarizer.bart.spelling import WORD, Spelling
from services.summarizer.bart.vocabulary import Vocabulary, load_vocabulary


class Bart:
    """Threads may share it. What they ask at the same time is decoded together."""

    def __init__(
        self, config: BartConfig, vocabulary: Vocabulary, network: Network | FirstFormatNetwork
    ) -> None:
        self.config = config
        self.vocabulary = vocabulary
        self.lowercase = vocabulary.lowercase
        self.max_input_tokens = config.max_source_tokens
        self.network = network
        self._scheduler = Scheduler(network.step, network.slots)

    @classmethod
    def load(cls, folder: Path) -> "Bart":
        config = BartConfig.read(folder)
        network = FirstFormatNetwork if config.format_version == 1 else Network
        return cls(config, load_vocabulary(folder), network(folder, config))

    def count_tokens(self, text: str) -> int:
        return len(self.vocabulary.encode(text))

    def generate(
        self,
        text: str,
        *,
        beams: int = 1,
        min_tokens: int | None = None,
        max_tokens: int | None = None,
        known: Sequence[str] | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Generator[str, None, None]:
        """Pieces that join into the summary. Lengths default to the checkpoint's.

        With `known`, a sorted list in lower case, every word is one of those or of the text's.
        """
        sent, source = 0, self.vocabulary.encode(text)
        with closing(self.search(source, beams, min_tokens, max_tokens, known, cancelled)) as steps:
            for tokens in steps:
                summary = self.vocabulary.decode(tokens).lstrip()
                whole = summary.rstrip("\ufffd")  # A character's other bytes may follow.
                if len(whole) > sent:
                    yield whole[sent:]
                    sent = len(whole)

    def search(
        self,
        source: list[int],
        beams: int = 1,
        min_tokens: int | None = None,
        max_tokens: int | None = None,
        known: Sequence[str] | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Generator[list[int], None, None]:
        """The summary's tokens so far, after each pass of the decoder."""
        if len(source) > self.max_input_tokens:
            raise ValueError(f"The model reads at most {self.max_input_tokens} tokens.")
        usual = self.config.generation
        fewest = usual.min_tokens if min_tokens is None else min_tokens
        most = min(
            usual.max_tokens if max_tokens is None else max_tokens, self.config.max_summary_tokens
        )
        if most < 1:
            yield []
            return
        # Made to write more than a short source holds, the model would invent the rest.
        lengths = {"min_tokens": min(fewest, len(source) // 2), "max_tokens": most}
        text = self.vocabulary.decode(source)
        spelling = None if known is None else Spelling(text, known)
        generation = usual.model_copy(update=lengths)
        rules = Rules(self.config.frame, generation, self.vocabulary, source, spelling)
        wanted = {*source, *self._respelt(text)}

        def begin() -> tuple[History, Search]:
            history = self.network.read(source, wanted, beams, most)
            if beams == 1:
                return history, greedy_search(history, rules, Drafter(source))
            return history, beam_search(history, rules, beams)

        # Beams take about twice the memory.
        yield from self._scheduler.run(begin, cancelled, slots=min(beams, 2))

    def _respelt(self, text: str) -> list[int]:
        """The tokens that the text's words take when they open a sentence, or no longer do."""
        words = {word.lower() for word in WORD.findall(text)} | set(WORD.findall(text))
        forms = words | {word.capitalize() for word in words}
        return self.vocabulary.encode(" ".join(forms) + ' "' + '"'.join(forms))

    def log_probabilities(
        self, source: list[int], summary: list[int], wanted: Iterable[int] | None = None
    ) -> Logits:
        """A row over the vocabulary for each token of the summary, and one for its end.

        Rare tokens that are not `wanted` get no probability. By default, all are wanted.
        """
        opening = self.config.frame.before_summary
        wanted = range(self.config.vocabulary_size) if wanted is None else wanted
        history: Any = self.network.read(source, set(wanted), 1, len(summary))
        [logits] = self.network.step([(history, [opening + summary])])
        return log_softmax(logits[len(opening) - 1 :])

    def probe(self, text: str, /) -> float:
        """How likely the model is to copy the text: unlike its words, alike on every CPU."""
        tokens = self.vocabulary.encode(text)
        rows = self.log_probabilities(tokens, tokens, tokens)
        return float(rows[np.arange(len(tokens)), tokens].mean())
