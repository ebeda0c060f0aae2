"""Splits a text into sentences, each with its exact place in that text.

sentencex decides the boundaries. It reads a masked copy of the same length, in which the marks
that would mislead it are replaced, so its offsets hold for the original.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import sentencex

from services.summarizer.layout import SENTENCE_END, Span, blocks, trim
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.words import count_words

LONGEST_QUOTATION = 70
LONGEST_SENTENCE = 150
LONGEST_UNPUNCTUATED = 45
PIECE_WORDS = range(14, 31)

# Short forms that precede a name or a number, and so never end a sentence.
_ABBREVIATIONS = {
    "en": """Adm Approx approx Brig Capt Cmdr Col Det Dr Gen Gov Insp Lt Maj Mr Mrs Ms Msgr Pfc Prof
        Pvt Rep Reps Rev Sen Sens Sgt Spc Supt v vs""",
    "id": """A.Md AKBP AKP Aipda Aiptu Bpk Brigjen Bripda Bripka Briptu Dr dr Dra drg drh Drs Gg
        H Hj hlm Ibid Inf Ipda Iptu Ir Irjen Jend Jl Jln K.H Kab Kapt Kav Kec Kel KH Kol Kombes
        Komjen Kompol Letjen Letkol Lettu Mayjen Moch Moh Muh No no Ny Pol Prof Prov PT Pte Purn
        Rp Rt RT Rw RW Sdr Sdri St Tb Tn Tel Telp tgl Ust Yth a.n s.d u.p""",
}
_NEVER_FINAL = {
    language: frozenset(short_forms.split()) for language, short_forms in _ABBREVIATIONS.items()
}
_BREAKS = re.compile(r"[\x00-\x1f]|[^\S ]")
_QUOTATION = re.compile(r"""["“](?<![^\s(\[—:-].)(?=\S)([^"“”]{0,600})(?<=\S)["”]|["“”]""")
_ENCLOSERS = re.compile(r"""["“”'‘’«»()\[\]]""")
_LOWER_CASE_START = re.compile(r"(?<=[a-z]{2}[.!?] )[a-z]")
_WORD = re.compile(r"\S+")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_OUTLET = r"(?:CNN|Reuters|AP|AFP|BBC|UPI|Bloomberg|ANTARA|Antara)(?: [A-Z][a-z]+)?"
_SITE = r"[A-Z][\w.]{1,20}\.(?i:com|net|co|id)"
_PLACE = r"[A-Z][\w.'/-]{0,20}(?:,? [A-Z][\w.'/-]{0,20}){0,4}"
_CITY = r"[A-Z]{3,20}(?: [A-Z]{2,20}){0,2}"
_DASH = r" ?(?:--|[–—]|- ) ?"
# Each form needs more than a word and a dash: "FALSE - ..." is part of what the sentence says.
_BRACKETED = (
    rf"(?:{_PLACE},? ?)?\((?:{_OUTLET}|{_SITE})\)(?:{_DASH})?|\({_OUTLET}\) "
    rf"|{_CITY}(?:, {_PLACE}| \({_PLACE}\)){_DASH}"
)
_BARE = rf"(?:{_PLACE}, )?(?:{_OUTLET}|{_SITE})(?:, {_PLACE})?{_DASH}"
_DATELINES = {
    language: re.compile(rf"""(?:{forms})(?=[A-Z0-9"“'‘])""")
    for language, forms in {"en": _BRACKETED, "id": f"{_BRACKETED}|{_BARE}"}.items()
}


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    start: int
    end: int
    words: int
    block: int
    """Which paragraph, list item or heading it belongs to."""
    guessed: bool = False
    """Cut out of a long run of words that has no sentence marks."""


def split(text: str, language: Language) -> list[Sentence]:
    """Every sentence, in order. Bullets and a news agency's dateline belong to none."""
    sentences: list[Sentence] = []
    for number, (offset, limit) in enumerate(blocks(text)):
        if len(sentences) < 3 and (dateline := _DATELINES[language].match(text, offset, limit)):
            offset = dateline.end()
        block = text[offset:limit]
        for start, end, guessed in _block_sentences(block, language):
            piece = block[start:end]
            if _LETTER_OR_DIGIT.search(piece):
                span = offset + start, offset + end
                sentences.append(Sentence(piece, *span, count_words(piece), number, guessed))
    return sentences


def is_finished(sentence: str) -> bool:
    return SENTENCE_END.search(sentence[-8:]) is not None


def _block_sentences(block: str, language: Language) -> Iterator[tuple[int, int, bool]]:
    spaced = block if block.isprintable() else _BREAKS.sub(" ", block)
    masked = _QUOTATION.sub(_mask_quotation, spaced)
    if masked.islower():
        masked = _LOWER_CASE_START.sub(lambda letter: letter[0].upper(), masked)
    for span in _boundaries(block, masked, language):
        if masked.count(" ", *span) < LONGEST_UNPUNCTUATED:
            yield *span, False
            continue
        for start, end in _open_long_quotation(block, masked, span, language):
            piece = block[start:end]
            most = LONGEST_SENTENCE if is_finished(piece) or "," in piece else LONGEST_UNPUNCTUATED
            if count_words(piece) <= most:
                yield start, end, False
            else:
                yield from ((*cut, True) for cut in _clauses(block, (start, end), language))


def _mask_quotation(match: re.Match[str]) -> str:
    """Keep pairs of quotation marks. A stray one would swallow the sentences up to the next."""
    return _hide(match) if match[1] is None else f"“{match[1]}”"


def _hide(mark: re.Match[str]) -> str:
    opens = mark.start() == 0 or mark.string[mark.start() - 1] == " "
    return "Q" if opens else " "


def _open_long_quotation(block: str, masked: str, span: Span, language: Language) -> list[Span]:
    start, end = span
    if count_words(block[start:end]) <= LONGEST_QUOTATION:
        return [span]
    piece = block[start:end]
    inner = _boundaries(piece, _ENCLOSERS.sub(_hide, masked[start:end]), language)
    return [(start + left, start + right) for left, right in inner]


def _boundaries(block: str, masked: str, language: Language) -> list[Span]:
    start, limit = 0, len(block)
    spans = []
    for boundary in sentencex.get_sentence_boundaries(language, masked):
        cut = boundary["end_index"]
        if cut < limit and _is_boundary(block, cut, language):
            spans.append(trim(block, start, cut))
            start = cut
    return [*spans, trim(block, start, limit)]


def _is_boundary(block: str, cut: int, language: Language) -> bool:
    if not (block[cut - 1].isspace() or block[cut].isspace()):
        return False
    last_word = "".join(block[max(0, cut - 16) : cut].split()[-1:]).lstrip("(")
    if last_word.endswith(".") and last_word[:-1] in _NEVER_FINAL[language]:
        return False
    # As in: "Why?" he asked. Or: Acme Tbk. rose.
    leads_on = last_word[-1:] in '"”' or last_word[:1].isupper()
    return not (leads_on and block[cut].islower())


def _clauses(block: str, span: Span, language: Language) -> Iterator[Span]:
    """Cut a run of words into pieces of a sentence's length, where a clause seems to begin."""
    words = list(_WORD.finditer(block, *span))
    lexicon = LEXICONS[language]

    def promise(index: int) -> int:
        before, word = words[index - 1][0], words[index][0]
        return (
            4 * (before[-1] in ".!?;")
            + 2 * (before.lower() not in lexicon.function_words)
            + (word.lower() in lexicon.clause_openers)
            + (before[-1] == ",")
        )

    first = 0
    while len(words) - first > PIECE_WORDS.stop + 5:
        cut = max((first + length for length in PIECE_WORDS), key=promise)
        yield words[first].start(), words[cut - 1].end()
        first = cut
    yield words[first].start(), words[-1].end()
