"""Steers a summary to the caller's `focus`, and to the subject of its title."""

from collections import Counter
from itertools import compress, groupby

import numpy as np

from services.summarizer.document import Document, Flags, Floats
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.words import terms

STEM_LETTERS = 5
# How many sentences away a subject still counts: talk dwells on one for far longer than prose.
REACH_IN_SPEECH = 18.0
REACH_IN_PROSE = 1.0
OWN_SHARE = 0.25
SHARPNESS = 2.5
FLOOR = 0.02
OTHER_SPEAKER = 0.25
TITLE_PULL = 1.0
FOREST_SAY = 0.25
ANSWER_WORDS = 70
DERIVED = ("n", "an", "ian", "i", "ese", "s")


def relevance(document: Document, focus: str) -> Floats | None:
    """From near 0 to 1 for each sentence. None if the text has no word of the focus."""
    asked = terms(focus)
    speakers = _named_speakers(document, asked)
    names = set(terms(" ".join(speakers)))
    mentions = _mentions(document, [word for word in asked if word not in names])
    if not mentions.any() and not speakers:
        return None
    weights = np.ones(len(document.sentences))
    if mentions.any():
        weight = np.log1p(len(document.sentences) / (mentions.sum(1) + 0.5))
        reach = REACH_IN_SPEECH if document.is_spoken else REACH_IN_PROSE
        side = int(4 * reach)
        fading = np.exp(-np.abs(np.arange(-side, side + 1)) / reach)
        near = np.array([np.convolve(one, fading)[side:-side] for one in mentions])
        own, around = weight @ mentions, weight @ (near / (near + 1))
        blend = OWN_SHARE * own / own.max() + (1 - OWN_SHARE) * around / around.max()
        weights = FLOOR + (blend / blend.max()) ** SHARPNESS
    if speakers:
        is_theirs = np.array([one.speaker in speakers for one in document.sentences])
        weights *= np.where(is_theirs, 1, OTHER_SPEAKER if mentions.any() else FLOOR)
    return weights


def focused(scores: Floats, weights: Floats) -> Floats:
    """What matters to the whole text matters less to a question about a part of it."""
    steered = scores.clip(0) ** FOREST_SAY * weights
    return np.asarray(steered * scores.max() / (steered.max() or 1))


def focused_chances(document: Document, chances: Floats, weights: Floats) -> Floats:
    """An answer uses the words that are frequent where the focus is."""
    per_token = weights[document.owner] ** 2
    nearby = 1 - np.exp(-ANSWER_WORDS * np.bincount(document.term, per_token) / per_token.sum())
    first_use = np.where(document.content, (chances[:, 0] + nearby) / 2, chances[:, 0])
    return np.column_stack([first_use, chances[:, 1:]])


def title_pull(document: Document, title: str) -> Floats:
    mentions = _mentions(document, terms(title))
    shared = np.log1p(len(document.sentences) / (mentions.sum(1) + 0.5)) @ mentions
    return np.asarray((1 + TITLE_PULL * shared / (shared.max() or 1)) / (1 + TITLE_PULL / 2))


def naming(document: Document, phrase: str) -> Flags | None:
    """The sentences that give the phrase's first name most fully, or None if it has no name."""
    names = set(compress(document.vocabulary, document.is_name))

    def given(word: str) -> Flags:
        """Russian names Russia as well."""
        forms = frozenset(word + ending for ending in ("", *DERIVED)) & names
        return document.total(document.among(forms)[document.term]) > 0

    for is_name, run in groupby(terms(phrase), key=names.__contains__):
        if is_name:
            counts = np.sum([given(word) for word in set(run)], axis=0)
            fullest: Flags = counts == counts.max()
            return fullest
    return None


def _named_speakers(document: Document, asked: list[str]) -> list[str]:
    """Those named in full or, failing that, by a word that is no other speaker's."""
    phrase = f" {' '.join(asked)} "
    words = {name: terms(name) for name in sorted(document.speakers)}
    if in_full := [name for name, own in words.items() if f" {' '.join(own)} " in phrase]:
        return in_full
    uses = Counter(word for own in words.values() for word in own)
    ordinary = set(compress(document.vocabulary, ~document.is_name))
    telling = {word for word in asked if uses[word] == 1 and len(word) > 2} - ordinary
    return [name for name, own in words.items() if telling.intersection(own)]


def _mentions(document: Document, words: list[str]) -> Floats:
    """A row for each subject word that the text has in any form, and a column a sentence."""
    lexicon = LEXICONS[document.language]
    subject = set(words) - lexicon.function_words
    stems = {_stem(word, document.language) for word in subject - lexicon.asking}
    row_of = {stem: row for row, stem in enumerate(sorted(stems))}
    rows = np.array(
        [row_of.get(_stem(word, document.language), -1) for word in document.vocabulary], np.intp
    )[document.term]
    mentions = np.zeros((len(stems), len(document.sentences)))
    mentions[rows[rows >= 0], document.owner[rows >= 0]] = 1
    return np.asarray(mentions[mentions.any(1)])


def _stem(word: str, language: Language) -> str:
    """Crude, as it only has to match "batteries" with "battery". Indonesian words differ late."""
    if language == "id":
        return word.removesuffix("nya")
    return word.removesuffix("ies").removesuffix("s").removesuffix("y")[:STEM_LETTERS]
