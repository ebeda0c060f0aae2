"""Which supported language a text is in."""

from typing import get_args

import numpy as np

from core.errors import Problem
from core.language import LANGUAGES, frequencies
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.words import terms

SAMPLE_CHARACTERS = 300
MOST_SAMPLES = 7
# Running English or Indonesian has about a fifth; other languages have almost none.
CLEAR_MARKER_SHARE = 0.08
# What another language must lead by, in log10 likelihood, since callers mostly send one of ours.
DETECTED_MARGIN = 2.0
DECLARED_MARGIN = 10.0
UNLISTED = 2.5  # Just below where most of the word lists end.
LEAST_MEAN_LEVEL = 3.4
FEWEST_TO_JUDGE = 6

_LANGUAGES: tuple[Language, ...] = get_args(Language)
# Short Indonesian is often taken for Malay.
_KIN: dict[Language, tuple[str, ...]] = {"en": ("en",), "id": ("id", "ms")}
# Malay shares Indonesian's small words, but not these spellings.
_MALAY = frozenset(
    {"bahawa", "iaitu", "kerana", "kesihatan", "mahu", "peratus", "sahaja", "syarikat"}
    | {"isnin", "jumaat", "khamis", "mesyuarat", "parti", "universiti"}
)
_END_OF_LATIN = "\u0250"
_SUPPORTED = "English (`en`) and Indonesian (`id`)"


def obvious_language(text: str, declared: Language | None) -> Language | None:
    """The answer for ordinary prose, in microseconds. None leaves it to `resolve_language`."""
    words = terms(_sample(text))
    found = _by_markers(words)
    return found if declared in (None, found) and _MALAY.isdisjoint(words) else None


def resolve_language(text: str, declared: Language | None) -> Language:
    """The text's language. A declared one is believed unless the text is clearly in another."""
    words = terms(_sample(text))
    found = _by_markers(words) or _by_frequencies(words, declared)
    if found == "id" and declared is None and len(_MALAY.intersection(words)) > 1:
        found = None
    if found is None:
        detail = f"The text does not seem to be in a supported language. These are {_SUPPORTED}."
        if declared is None:
            detail += " If it is in one, set `language`."
        raise Problem(422, "unsupported_language", detail, "/text")
    if declared not in (None, found):
        detail = f"The text is in {LEXICONS[found].name}. Set `language` to match, or omit it."
        raise Problem(422, "language_mismatch", detail, "/language")
    return found


def is_in_other_language(sentence: str, language: Language) -> bool:
    """Whether one sentence of a text is clearly in the other supported language."""
    words = set(terms(sentence))
    small_words = {one: len(words & LEXICONS[one].function_words) for one in _LANGUAGES}
    own = small_words.pop(language)
    return max(small_words.values()) > max(2, 2 * own)


def _sample(text: str) -> str:
    """Stretches from all over the text, as its opening may be an abstract in another language."""
    step = max(SAMPLE_CHARACTERS, len(text) // MOST_SAMPLES)
    return " ".join(text[at : at + SAMPLE_CHARACTERS] for at in range(0, len(text), step))


def _by_markers(words: list[str]) -> Language | None:
    found = {
        language: list(filter(LEXICONS[language].markers.__contains__, words))
        for language in _LANGUAGES
    }
    best = max(found, key=lambda language: len(found[language]))
    clear = len(set(found[best])) >= 3 and len(found[best]) >= CLEAR_MARKER_SHARE * len(words)
    return best if clear else None


def _by_frequencies(words: list[str], declared: Language | None) -> Language | None:
    """The table behind this is built on first need, and ordinary prose never gets this far."""
    lettered = [word for word in words if word.isalpha()]
    latin = [word for word in lettered if max(word) < _END_OF_LATIN]
    if 2 * sum(map(len, latin)) < sum(map(len, lettered)):
        return None
    totals = frequencies(latin).clip(UNLISTED).sum(0) if latin else np.zeros(len(LANGUAGES))
    likelihood = dict(zip(LANGUAGES, totals.tolist(), strict=True))
    ours = {language: max(likelihood[code] for code in _KIN[language]) for language in _LANGUAGES}
    highest = max(likelihood.values())
    if declared is not None and highest - ours[declared] <= DECLARED_MARGIN:
        return declared
    best = max(ours, key=ours.__getitem__)
    # A language that the table lacks fits every one of its languages badly.
    is_known = ours[best] >= LEAST_MEAN_LEVEL * len(latin) or len(latin) < FEWEST_TO_JUDGE
    return best if highest - ours[best] <= DETECTED_MARGIN and is_known else None
