"""Articles as token sequences to learn from, and the generation settings that they call for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from services.summarizer.bart.config import BartConfig, Generation
from services.summarizer.bart.vocabulary import Vocabulary
from services.summarizer.corpus import Article
from services.summarizer.rouge import rouge_n
from services.summarizer.words import terms

# Of the summary's words that the whole article has, the share that a shortened source must keep.
LEAST_SUPPORT = 0.9
# Of the references, the share that the ban on repeated n-grams may rule out.
MOST_BANNED = 0.05
SHORTEST_BAN = 3


class Example(NamedTuple):
    source: list[int]
    summary: list[int]


def make_example(
    article: Article, source: str, vocabulary: Vocabulary, config: BartConfig, max_tokens: int
) -> Example | None:
    """None if the source has lost what the summary says: that would teach the model to invent."""
    tokens = vocabulary.encode(source)[: min(max_tokens, config.max_source_tokens)]
    summary = vocabulary.encode(article.summary)
    wanted = terms(article.summary)
    kept, whole = (
        rouge_n(terms(text), wanted, 1).recall for text in (vocabulary.decode(tokens), article.text)
    )
    if kept < LEAST_SUPPORT * whole or len(summary) > config.max_summary_tokens:
        return None
    return Example(tokens, summary)


def generation_for(summaries: Sequence[list[int]]) -> Generation:
    """An English ban on repeated trigrams would forbid a second use of most Indonesian words."""
    shortest, longest = np.quantile([len(summary) for summary in summaries], [0.05, 0.99])
    repeats = [_longest_repeat(summary) for summary in summaries]
    usual_repeat = math.ceil(np.quantile(repeats, 1 - MOST_BANNED))
    return Generation(
        min_tokens=int(shortest),
        max_tokens=math.ceil(longest),
        no_repeat_ngram_size=max(usual_repeat + 1, SHORTEST_BAN),
        early_stopping=True,
    )


def _longest_repeat(tokens: list[int]) -> int:
    for size in range(1, len(tokens)):
        starts = range(len(tokens) - size + 1)
        if len({tuple(tokens[start : start + size]) for start in starts}) == len(starts):
            return size - 1
    return max(len(tokens) - 1, 0)
