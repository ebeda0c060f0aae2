"""A summarising model: text in, a stream of text out."""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import numpy as np

from services.summarizer.bart.beam import beam_search
from services.summarizer.bart.config import BartConfig
from services.summarizer.bart.drafts import Drafter
from services.summarizer.bart.greedy import greedy_search
from services.summarizer.bart.network import Logits, Network
from services.summarizer.bart.rules import Rules, log_softmax
from services.summarizer.bart.vocabulary import Vocabulary, load_vocabulary


class Bart:
    """Holds nothing of a request, so threads may share it."""

    def __init__(self, config: BartConfig, vocabulary: Vocabulary, network: Network) -> None:
        self.config = config
        self.vocabulary = vocabulary
        self.lowercase = vocabulary.lowercase
        self.max_input_tokens = config.max_source_tokens
        self.network = network

    @classmethod
    def load(cls, folder: Path) -> "Bart":
        config = BartConfig.read(folder)
        return cls(config, load_vocabulary(folder), Network(folder, config))

    def count_tokens(self, text: str) -> int:
        return len(self.vocabulary.encode(text))

    def generate(
        self,
        text: str,
        *,
        beams: int = 1,
        min_tokens: int | None = None,
        max_tokens: int | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Generator[str, None, None]:
        """Pieces that join into the summary. Lengths default to the checkpoint's."""
        if cancelled():
            return
        sent = 0
        for tokens in self.search(self.vocabulary.encode(text), beams, min_tokens, max_tokens):
            if cancelled():
                return
            summary = self.vocabulary.decode(tokens).lstrip()
            whole = summary.rstrip("\ufffd")  # A character's other bytes may be in the next token.
            if len(whole) > sent:
                yield whole[sent:]
                sent = len(whole)

    def search(
        self,
        source: list[int],
        beams: int = 1,
        min_tokens: int | None = None,
        max_tokens: int | None = None,
    ) -> Iterator[list[int]]:
        """The summary's tokens so far, after each pass of the decoder."""
        if len(source) > self.max_input_tokens:
            raise ValueError(f"The model reads at most {self.max_input_tokens} tokens.")
        usual = self.config.generation
        fewest = usual.min_tokens if min_tokens is None else min_tokens
        most = usual.max_tokens if max_tokens is None else max_tokens
        lengths = {
            # Made to write more than a short source holds, the model would invent the rest.
            "min_tokens": min(fewest, len(source) // 2),
            "max_tokens": min(most, self.config.max_summary_tokens),
        }
        if lengths["max_tokens"] < 1:
            return iter([[]])
        rules = Rules(self.config.frame, usual.model_copy(update=lengths))
        decoder = self.network.read(source, beams, rules.generation.max_tokens)
        if beams == 1:
            return greedy_search(decoder, rules, Drafter(source))
        return beam_search(decoder, rules, beams)

    def log_probabilities(self, source: list[int], summary: list[int]) -> Logits:
        """A row over the vocabulary for each token of the summary, and one for its end."""
        opening = self.config.frame.before_summary
        decoder = self.network.read(source, 1, len(summary))
        return log_softmax(decoder.feed([opening + summary])[len(opening) - 1 :])

    def probe(self, text: str, /) -> float:
        """How likely the model is to copy the text: unlike its words, alike on every CPU."""
        tokens = self.vocabulary.encode(text)
        return float(self.log_probabilities(tokens, tokens)[np.arange(len(tokens)), tokens].mean())
