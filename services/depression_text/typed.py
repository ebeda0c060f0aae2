"""A text as it was typed, with its digits, emoji and punctuation, for the crisis model."""

import re

from anyascii import anyascii

from services.depression_text.plain import without_markup

_EMOJI_NAME = re.compile(r":([a-z][a-z0-9_]{1,60}):")
_STRETCHED = re.compile(r"(.)\1\1+")
_SPACED_OUT = re.compile(r"\b[a-z]([ ._-])(?:[a-z]\1){2,30}[a-z]\b")
_DISGUISED = re.compile(r"(?<=[a-z])[013457!@$]{1,2}(?=[a-z])")
_LETTERS = str.maketrans("013457!@$", "oieastias")


def typed(text: str) -> str:
    """Lower-case ASCII: emoji by their names, and "k1ll", "d i e" and "sooooo" undone."""
    text = anyascii(without_markup(text)).lower()
    text = _EMOJI_NAME.sub(lambda name: f" [{name[1].replace('_', ' ')}] ", text)
    text = _SPACED_OUT.sub(lambda letters: letters[0][::2], text)
    text = _DISGUISED.sub(lambda signs: signs[0].translate(_LETTERS), text)
    return " ".join(_STRETCHED.sub(r"\1\1", text).split())
