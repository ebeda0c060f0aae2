"""Splits a text into sentences, each with its exact place in that text.

sentencex decides the boundaries. It reads a masked copy of the same length, in which the marks
that would mislead it are replaced, so its offsets hold for the original.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import sentencex

from services.summarizer.captions import blank_cues, has_cues
from services.summarizer.datelines import after_dateline
from services.summarizer.layout import (
    CLAUSE_NUMBER,
    SENTENCE_END,
    Block,
    Span,
    blocks,
    is_law,
    trim,
)
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.transcripts import Turn, after_run_up, turns, without_filler
from services.summarizer.words import count_words

DATELINE_SENTENCES = 5  # A headline, a byline and a caption may come first.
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
_GLUE = re.compile(r"""[.!?](?<=[\w)"”].)(["”]?)(?=["“]?[A-Z])""")
_GLUED_WORDS = re.compile(
    r"""[("“]?([\w,-]*[a-z]{2}|[A-Z]{3,}|[\d/.,-]*\d)[)"”]?[.!?]["”“]{0,2}"""
    r"""(?!(?i:com|net|org|co|id)\b)([A-Z][a-z]+|[A-Z]{2,}|[AI])\b(?![/(]|\.[a-z])"""
)
_CLAUSE = re.compile(rf"(?:[;:—]|--|(?<=[;,] )(?:and|or)|\.(?:'')?)( ?{CLAUSE_NUMBER} )")
_RUN_IN_HEADING = re.compile(r"""(?:[A-Z][^.;]{1,120}\.(?:--|—)\s*(?:\(\w\) )?)+""")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    start: int
    end: int
    words: int
    """What it takes of a budget: its wording, and its speaker's name."""
    block: int
    """Which paragraph, list item, heading or turn it belongs to."""
    wording: str
    """As a summary shows it: on one line, with lost spaces restored and no filler of speech."""
    guessed: bool = False
    """Cut out of a long run of words that has no sentence marks."""
    marker: str = ""
    """Its list item's bullet or number."""
    spoken: bool = False
    speaker: str | None = None

    def reworded(self, wording: str) -> "Sentence":
        added = count_words(wording) - count_words(self.wording)
        return replace(self, wording=wording, words=self.words + added)


def split(text: str, language: Language) -> list[Sentence]:
    """Every sentence, in order. Bullets, datelines, cue times and speakers' labels are in none."""
    is_captions = has_cues(text)
    readable = blank_cues(text) if is_captions else text
    if spoken := turns(readable, is_captions):
        return list(_spoken_sentences(text, readable, spoken, language))
    sentences: list[Sentence] = []
    for number, (offset, limit, marker) in enumerate(_blocks(text)):
        if not marker and len(sentences) < DATELINE_SENTENCES:
            offset = after_dateline(text, offset, limit, language)
        block = text[offset:limit]
        for start, end, guessed in _block_sentences(block, language):
            piece = block[start:end]
            if _LETTER_OR_DIGIT.search(piece):
                words, span = piece.split(), (offset + start, offset + end)
                sentences.append(
                    Sentence(piece, *span, len(words), number, " ".join(words), guessed, marker)
                )
    return sentences


def is_finished(sentence: str) -> bool:
    return sentence[-1:] == "." or SENTENCE_END.search(sentence[-8:]) is not None


def _blocks(text: str) -> Iterator[Block]:
    """A law's clauses are blocks even if its line breaks are lost, less their run-in headings."""
    if not is_law(text):
        yield from blocks(text)
        return
    for start, end, marker in blocks(text):
        cuts = [clause.span(1) for clause in _CLAUSE.finditer(text, start, end)]
        for stop, following in [*cuts, (end, end)]:
            if heading := _RUN_IN_HEADING.match(text, start, stop):
                start = heading.end()
            yield Block(start, _before_stray_quotes(text, start, stop), marker)
            start, marker = following, text[stop:following].strip()


def _before_stray_quotes(text: str, start: int, end: int) -> int:
    """The last of the clauses that a law inserts in another closes the quotation of them all."""
    clause = text[start:end].rstrip()
    if clause.endswith((".''.", ".”.")) and "``" not in clause and "“" not in clause:
        return start + len(clause.rstrip(".").rstrip("'”"))
    return end


def _spoken_sentences(
    text: str, readable: str, spoken: list[Turn], language: Language
) -> Iterator[Sentence]:
    for number, (speaker, offset, limit) in enumerate(spoken):
        turn, name_words = readable[offset:limit], count_words(speaker or "")
        for left, right, _ in blocks(turn):
            for start, end, guessed in _block_sentences(turn[left:right], language):
                end += offset + left
                start = after_run_up(readable, offset + left + start, end)
                wording = without_filler(readable[start:end])
                if _LETTER_OR_DIGIT.search(wording):
                    words = count_words(wording) + name_words
                    fields = text[start:end], start, end, words, number, wording, guessed
                    yield Sentence(*fields, spoken=True, speaker=speaker)


def _unglued(block: str, language: Language) -> Iterator[Span]:
    """Cut where a scraper lost the space after a full stop."""
    cuts = []
    for glue in _GLUE.finditer(block):
        at = glue.start()
        before, after = block[max(0, at - 40) : at], block[at : at + 40]
        words = _GLUED_WORDS.match(before.rpartition(" ")[2] + after)
        if words and words[1] not in _NEVER_FINAL[language]:
            opens = glue[1] and not _is_in_quotation(block[max(0, at - 600) : at])
            cuts.append((at + 1 if opens else glue.end(), words[2].lower()))
    # In English, one alone may be a name in a program, such as threading.Thread.
    is_habit = language == "id" or 2 * len(cuts) > max(2, block.count(". "))
    openers = LEXICONS[language].function_words
    ends = [cut for cut, word in cuts if is_habit or word in openers]
    return pairwise([0, *ends, len(block)])


def _is_in_quotation(before: str) -> bool:
    mark = max(map(before.rfind, '"“”'))
    return mark >= 0 and not before[mark + 1 : mark + 2].isspace()


def _block_sentences(block: str, language: Language) -> Iterator[tuple[int, int, bool]]:
    for left, right in _unglued(block, language):
        for start, end, guessed in _run_sentences(block[left:right], language):
            yield left + start, left + end, guessed


def _run_sentences(block: str, language: Language) -> Iterator[tuple[int, int, bool]]:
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
            is_marked = is_finished(piece) or "," in piece or piece[-1] in ";:-—"
            most = LONGEST_SENTENCE if is_marked else LONGEST_UNPUNCTUATED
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
