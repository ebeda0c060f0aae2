"""What can be vouched for without a model: a sentence's own words, less whole phrases."""

import re
from difflib import SequenceMatcher

from services.summarizer.lexicon import LEXICONS, Language

_PIECE = re.compile(r"""\d+(?:[.,]\d+)*|\w+|[^\w\s."'`“”‘’]""")
_PAUSES = frozenset(",;:()")
_OPENERS: dict[Language, str] = {
    "en": "in on at after before during since while which who and with because",
    "id": "di pada setelah sebelum seusai usai selama sejak saat yang dan serta dengan karena",
}
# Without one of these, what is left would claim more than the sentence did.
_QUALIFIERS: dict[Language, str] = {
    "en": """if unless whether until except only allegedly reportedly supposedly perhaps false
        falsely claim claims claimed rumour rumor hoax t""",
    "id": """jika jikalau kalau bila apabila seandainya andai asalkan kecuali hanya diduga dugaan
        konon kabarnya mungkin klaim mengklaim isu hoaks bohong palsu keliru""",
}


def is_copy(claim: str, source: str) -> bool:
    """But for capitals, spaces, quotation marks and full stops."""
    return _pieces(claim) == _pieces(source)


def is_abridgement(claim: str, source: str, language: Language) -> bool:
    whole, kept = _pieces(source), [one for one in _pieces(claim) if one not in _PAUSES]
    openers = _PAUSES.union(_OPENERS[language].split())
    binding = LEXICONS[language].negations.union(_QUALIFIERS[language].split())
    for change, start, end, _, _ in SequenceMatcher(None, whole, kept, False).get_opcodes():
        if change == "equal":
            continue
        gap = whole[start:end]
        if change != "delete" or not binding.isdisjoint(gap):
            return False
        opens_phrase = start == 0 or gap[0] in openers
        closes_phrase = end == len(whole) or gap[-1] in _PAUSES or (start and whole[end] in openers)
        if not (opens_phrase and closes_phrase) or (start and whole[start - 1] in binding):
            return False
    return bool(kept)


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(text.lower())
