"""Which parts of a text are not English. A mistake towards "not" is safe: a person reads it."""

import re
from collections import deque

import numpy as np
from numpy.typing import NDArray

from core.language import LANGUAGES, frequencies
from services.depression_text.plain import MARKUP
from services.depression_text.sentences import Span

_CLAUSE = re.compile(r"[^.!?;:,()\"“”…\n\s][^.!?;:,()\"“”…\n]*")
_WORD = re.compile(r"(?<![\w@#/&])[^\W\d_]+(?:['’][a-z]{1,2}\b)?")
_STRETCHED = re.compile(r"(.)\1\1+")
# Greek to Hangul. One letter of these alone is mostly a symbol or a face, but not in Chinese.
_LETTER = r"(?![\W\d_])[\u0370-\u1cff\u1f00-\u1fff\u3040-\ud7ff]"
_OTHER_SCRIPT = re.compile(rf"{_LETTER}(?:[^\s\w]?{_LETTER})+|[\u4e00-\u9fff]")
_ENGLISH = LANGUAGES.index("en")
# In log10 of the odds against English: for a run of words in a longer text, and for a whole text.
_RUN_ODDS, _WHOLE_ODDS = 4.0, 1.0
_UNLISTED_SHARE = 0.6
_RARE, _COMMON = 2.5, 4.0  # Zipf frequencies. A rare word is not taken for English.


def unread_spans(text: str) -> list[Span]:
    text = MARKUP.sub(lambda markup: " " * len(markup[0]), text)
    clauses = {span: _words(text, span) for span in _clauses(text)}
    zipf = frequencies([word for words in clauses.values() for word in words.values()])
    english = zipf[:, _ENGLISH]
    against, unlisted = zipf - english[:, None], english < _RARE
    totals = against.sum(axis=0)
    is_foreign = (english < _COMMON).any() and (totals.max() > _WHOLE_ODDS or unlisted.all())
    unread, last = [], 0
    suspect = against.max(axis=1, initial=0).tolist()
    for span, words in clauses.items():
        rows = slice(last, last := last + len(words))
        if (is_foreign and against[rows, totals.argmax()].sum() >= 0) or (
            len(words) > 2 and unlisted[rows].sum() > _UNLISTED_SHARE * len(words)
        ):
            unread.append(span)
        elif letters := list(_OTHER_SCRIPT.finditer(text, *span)):
            unread.append((letters[0].start(), letters[-1].end()))
        elif sum(suspect[rows]) > _RUN_ODDS and (run := list(words)[_foreign_run(against[rows])]):
            unread.append((run[0][0], run[-1][1]))
    return unread


def _clauses(text: str) -> list[Span]:
    return [(one.start(), one.start() + len(one[0].rstrip())) for one in _CLAUSE.finditer(text)]


def _words(text: str, clause: Span) -> dict[Span, str]:
    """Without names, nor a word's repeats in a row ("ha ha ha")."""
    words: dict[Span, str] = {}
    recent: deque[str] = deque(maxlen=2)
    has_names = not text[slice(*clause)].istitle()
    for number, found in enumerate(_WORD.finditer(text, *clause)):
        word = _STRETCHED.sub(r"\1", found[0].lower())
        if word not in recent and not (has_names and number and found[0].istitle()):
            words[found.span()] = word
            recent.append(word)
    return words


def _foreign_run(against: NDArray[np.float32]) -> slice:
    """The neighbouring words that speak most for one other language, if they do so clearly."""
    totals = np.vstack([np.zeros(len(LANGUAGES)), np.cumsum(against, axis=0)])
    gains = totals - np.minimum.accumulate(totals)
    end, language = np.unravel_index(gains.argmax(), gains.shape)
    if gains[end, language] <= _RUN_ODDS:
        return slice(0)
    return slice(totals[:end, language].argmin(), end)
