"""Superscripts, which plain text would run into the word or number before them."""

import re

_NOTE_MARK = re.compile(r"[\s,–-]*(?:(?:\d{1,3}|[*†‡§¶a-e]|\[[^\[\]]{1,30}\])[\s,–-]*)+")
_BASE = re.compile(r"(?:(?<![\d.,])10|(?:\d|\b)[ckm]?m|\b(?:ft|[b-z]|R))$")
_POWER = re.compile(r"[-−]?\d{1,2}")
_RAISE = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def as_raised(raised: str, before: str) -> str:
    """Nothing for a footnote's mark, raised digits for a power, and otherwise the text: 1st."""
    if _POWER.fullmatch(raised) and _BASE.search(before[-8:]):
        return raised.translate(_RAISE)
    is_mark = len(raised) <= 20 and _NOTE_MARK.fullmatch(raised)
    return " " * raised.endswith(" ") if is_mark else raised
