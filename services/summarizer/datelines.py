"""The place and the outlet that open a news story."""

import re

from services.summarizer.lexicon import Language

_OUTLET = r"(?:CNN|CNBC|Reuters|AP|AFP|BBC|UPI|Bloomberg|ANTARA|Antara)(?: [A-Z][a-z]+)?"
_WIRE = r"(?i:business wire|globe newswire)"
_SITE = r"[A-Z][\w.]{1,20}\.(?:com|COM|Com|net|NET|co|CO|id|ID|tv|TV)(?![a-z])"
_PLACE = r"[A-Z][\w.'/-]{0,20}(?:,? [A-Z][\w.'/-]{0,20}){0,4}"
_TOWN = r"[A-Z][a-z]{2,20}(?: (?:Barat|Pusat|Selatan|Timur|Utara))?"
# "FALSE - ..." is part of what the sentence says.
_NO_VERDICT = (
    r"(?!(?i:false|true|fake|myth|fact|hoax|claim|rumou?r|misleading|warning|correction|no|not"
    r"|opinion|hoaks|salah|benar|keliru|mitos|fakta|klaim|bukan|tidak|awas|ralat)\b)"
)
_CITY = rf"{_NO_VERDICT}[A-Z]{{3,20}}(?: [A-Z]{{2,20}}){{0,2}}"
_DASH = r"\s?(?:--|[–—]|-\s)\s*"
_ANY_DASH = r"\s?(?:--|[–—-])\s*"
_SHARED = (
    rf"(?:{_PLACE},? ?)?\((?:{_OUTLET}|{_SITE}|{_WIRE})\)(?:{_ANY_DASH})?|\({_OUTLET}\) ",
    rf"{_CITY}(?:, {_PLACE}| \({_PLACE}\)){_DASH}",
    rf"{_CITY}(?: -- | ?[–—] ?)",
)
_INDONESIAN = (
    rf"(?:{_PLACE}, ?)?(?:{_OUTLET}|{_SITE})(?:, ?{_PLACE})?{_DASH}",
    rf"(?:{_PLACE}, ?|{_CITY} )?{_SITE}(?:, ?(?:{_PLACE}(?= )|{_TOWN}|{_CITY}))?{_ANY_DASH}",
    rf"{_NO_VERDICT}(?:{_TOWN}|{_CITY}), ?[A-Z]\w{{2,20}}(?: [A-Z]\w{{2,20}})? [–—-]\s+",
    rf"{_SITE}, ?{_TOWN}\s?",
    rf"{_CITY}(?:-\s+|\s-\s*|(?<=JAKARTA)-)",
    rf"{_NO_VERDICT}[A-Z][a-z]{{2,20}}(?: [A-Z][a-z]{{2,20}})? [–—-]\s*",
)
_DATELINES = {
    language: re.compile(rf"""(?:{"|".join(forms)})(?=[A-Z0-9"“'‘]|[a-z][A-Z]|$)""")
    for language, forms in {"en": _SHARED, "id": _SHARED + _INDONESIAN}.items()
}


def after_dateline(text: str, start: int, end: int, language: Language) -> int:
    dateline = _DATELINES[language].match(text, start, end)
    return dateline.end() if dateline else start
