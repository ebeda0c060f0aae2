"""One spelling of a text, so that case, punctuation and cleaning cannot change its score."""

import html
import re
import unicodedata

MARKUP = re.compile(
    r'</?(?:p|br|div|span|b|i|a|em|strong|li|ul)(?: \w+="[^"<>]*")* ?/?>'
    r"|(?:https?://|www\.)\S+|\[(?:link|removed|deleted|name|user)\]",
    re.IGNORECASE,
)
_OVERLONG_ENTITY = re.compile(r"&#\d{8,}")  # Python refuses to parse thousands of digits.
_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
# Each would unfold into a whole Arabic phrase, and multiply the work that a text costs.
_PHRASE_LIGATURES = re.compile("[\ufdfa\ufdfb]")
# Unicode's normalising sorts each run of marks in quadratic time, so it is given short pieces.
_PIECE = 64
# Digits are dropped, and then any spelling of this unit reads as "kms", slang for suicide.
_DISTANCE = re.compile(r"(?<=\d) ?kms?\b|\b(?:km|kilomet(?:re|er)s?)\b", re.IGNORECASE)
# U+02BC is an apostrophe that Unicode counts as a letter.
_WORD = re.compile(r"[^\W\d_\u02bc]+")

_AUXILIARIES = frozenset(
    """
    do does did is are was were has have had could should would must need
    """.split()  # noqa: SIM905
)
_PRONOUNS = ["i", "you", "we", "they", "he", "she", "it", "that", "there", "what", "who"]
# A space stands where the apostrophe was. Writers also leave it out.
_LONG_FORMS = {
    **{f"{verb}n{gap}t": f"{verb} not" for verb in _AUXILIARIES for gap in ("", " ")},
    **{f"{word}{gap}s": f"{word} is" for word in _PRONOUNS[4:] for gap in ("", " ")},
    **{
        f"{word} {ending}": f"{word} {verb}"
        for word in _PRONOUNS
        for ending, verb in (("ll", "will"), ("ve", "have"), ("re", "are"), ("d", "would"))
    },
    **dict.fromkeys(("can t", "cant", "cannot"), "can not"),
    **dict.fromkeys(("won t", "wont"), "will not"),
    **dict.fromkeys(("ain t", "aint"), "am not"),
    **dict.fromkeys(("i m", "im"), "i am"),
    **dict.fromkeys(("gon na", "gonna"), "going to"),
    **dict.fromkeys(("wan na", "wanna"), "want to"),
    "ive": "i have",
    "youre": "you are",
    "theyre": "they are",
    "my self": "myself",
}


def without_markup(text: str) -> str:
    return MARKUP.sub(" ", html.unescape(_OVERLONG_ENTITY.sub(" ", text)))


def plain(text: str) -> str:
    return folded(_DISTANCE.sub(" miles", text))


def folded(text: str) -> str:
    """Lower-case words with single spaces: no links, digits, accents or contractions."""
    text = without_markup(text)
    if not text.isascii():
        text = _PHRASE_LIGATURES.sub(" ", text)
        pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        text = "".join(unicodedata.normalize("NFKD", piece) for piece in pieces)
        text = _ACCENTS_AND_INVISIBLES.sub("", text)
    words: list[str] = []
    previous = ""
    for word in _WORD.findall(text.lower()):
        if joined := _LONG_FORMS.get(f"{previous} {word}"):
            words[-1] = joined
        elif word == "s" and words:
            words[-1] += word
        else:
            words.append(_LONG_FORMS.get(word, word))
        previous = word
    return " ".join(words)
