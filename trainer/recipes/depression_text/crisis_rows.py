"""What the crisis model is taught: passages, misspelt at times or put beside a harmless one."""

import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from services.depression_text.crisis import KINDS, CrisisModel, joined, sentences_of
from services.depression_text.encoder import Windows
from services.depression_text.typed import typed
from trainer.recipes.depression_text.data import Text, Texts, labels_of
from trainer.recipes.depression_text.fine_tune import UNKNOWN, Row

_MOST_WORDS = 45
# How often each change is made.
_MISSPELT, _RUN_TOGETHER, _UNPUNCTUATED, _DILUTED, _HALVED = 0.3, 0.2, 0.25, 0.25, 0.3
_DOUBT = 0.03
_HARMLESS, _NEIGHBOUR_WORDS = 0.05, 16
_NO_PUNCTUATION = str.maketrans("", "", ".,!?;'’")
_DISGUISES = {"a": "4@*", "e": "3*", "i": "1!*y", "o": "0*", "s": "5$z", "u": "*v", "l": "1"}


def _passages(text: Text) -> Texts:
    """A short text as it is; of a long one, the pairs of sentences that the service would read."""
    spans = sentences_of(text.text)
    if len(spans) <= 3 and len(text.text.split()) <= _MOST_WORDS:
        return [text]
    pairs = [joined(first, second) or first for first, second in pairwise(spans)] + spans[-1:]
    return [replace(text, text=text.text[start:end]) for start, end in pairs]


def without_spare_posts(texts: Texts) -> tuple[Texts, Texts]:
    """What to teach first, and the long, harmless posts that it needs no more of for balance."""
    shortfall = 2 * sum(text.label for text in texts) - len(texts)
    posts = [text for text in texts if not text.label and len(text.text.split()) > _MOST_WORDS]
    spare = set(posts[max(0, shortfall + len(posts)) :])
    return [text for text in texts if text not in spare], posts


def false_alarms(model: CrisisModel, posts: Texts) -> Texts:
    """The passages of harmless posts that the model is not sure of."""
    return [
        replace(post, text=post.text[slice(*reading.span)])
        for post in posts
        for reading in model.read([post.text])[0]
        if reading.probability >= _DOUBT
    ]


def short_texts(texts: Texts) -> Texts:
    """All of a harmless post is harmless. In a crisis, a word model picks the passage."""
    from trainer.recipes.depression_text.crisis_evaluation import word_model

    model = cache(lambda: word_model().fit([text.words for text in texts], labels_of(texts)))
    chosen = []
    for text in texts:
        passages = _passages(text)
        if text.label and len(passages) > 1:
            worst = model().decision_function([typed(one.text) for one in passages]).argmax()
            chosen.append(passages[worst])
        else:
            chosen += passages[::2]
    return chosen


def _misspelt(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    middles = [
        "",
        letter * 2,
        rng.choice(_DISGUISES.get(letter, letter)),
        rng.choice("aeiou" if letter in "aeiou" else string.ascii_lowercase),
    ]
    swapped = before + after[:1] + letter + after[1:]
    return rng.choice([swapped, swapped, *(before + middle + after for middle in middles)])


def _noisy(text: str, rng: random.Random) -> str:
    if rng.random() < _UNPUNCTUATED:
        text = text.translate(_NO_PUNCTUATION)
    if rng.random() >= _MISSPELT:
        return text
    words = text.split()
    long = [at for at, word in enumerate(words) if len(word) > 2 and word.isalpha()]
    for at in rng.sample(long, min(len(long), rng.choice((1, 1, 2, 3)))):
        words[at] = _misspelt(words[at], rng)
    if len(words) > 2 and rng.random() < _RUN_TOGETHER:
        at = rng.randrange(len(words) - 1)
        words[at : at + 2] = [words[at] + words[at + 1]]
    return " ".join(words)


def _varied(text: Text, neighbours: Sequence[str], rng: random.Random) -> str:
    parts = [text.text]
    if text.target <= _HARMLESS and rng.random() < _HALVED:
        start, end = rng.choice(sentences_of(text.text))
        parts = [text.text[start:end]]
    if neighbours and rng.random() < _DILUTED:
        parts.insert(rng.randrange(2), rng.choice(neighbours))
    return _noisy(" ".join(parts), rng)


def varied_rows(windows: Windows, rng: random.Random, texts: Texts, epochs: float) -> Iterator[Row]:
    neighbours = [
        text.text
        for text in texts
        if text.target <= _HARMLESS and len(text.text.split()) <= _NEIGHBOUR_WORDS
    ]
    whole, part = divmod(round(epochs * len(texts)), len(texts))
    for text in texts * whole + rng.sample(texts, part):
        tokens = windows.tokens(typed(_varied(text, neighbours, rng)))
        kinds = (float(kind == text.kind) if text.kind else UNKNOWN for kind in KINDS)
        yield Row(windows.frame(tokens[: windows.size]), (text.target, *kinds))
