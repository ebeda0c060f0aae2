"""Which sentences a summary may use: not headings, formulas, small talk or half a quotation."""

import re
from collections.abc import Iterator

import numpy as np

from services.summarizer.document import Document, Flags
from services.summarizer.lexicon import LEXICONS

SHORTEST_SENTENCE = 4
FEWEST_SPOKEN_TOPIC_WORDS = 2
LONGEST_QUOTATION_SENTENCES = 12
MANY_FORMULAS = 10
# A rule is waived if the text consists of what it rules out.
LEAST_SHARE_LEFT = 0.3

_LEAD_IN_ENDS = (":", "--", "—")
_MATHEMATICS = re.compile(r"[=\u0391-\u03c9\u2190-\u22ff\U0001d400-\U0001d7ff|^{}\ufffd�]")
_POINTER = re.compile(
    r"\b(?:[Tt]able|[Ff]igure|Fig\.|[Ss]ection|[Ee]quation|Eq\.|Theorem|Lemma|Corollary|Appendix"
    r"|Tabel|Gambar)s? \(?\d"
)
_POINTER_WORDS = frozenset({"table", "figure", "fig", "section", "theorem", "tabel", "gambar"})
# "Here are the prices" announces what a summary would then not give.
_PROMISE = re.compile(
    r"(?:^|, )(?:[Bb]erikut\b|[Ss]imak\b|[Hh]ere(?: are|(?: is|['’]s) (?:what|how|why|a look))\b)"
    r"(?!.*: \w)"
)
_PROMISE_WORDS = frozenset({"berikut", "simak", "here"})
_LAW_BACKGROUND = re.compile(
    r"(?i)\b(?:findings?|definitions?|contents|effective date|conforming)\b"
)
_LAW_SECTION = re.compile(r"\W*SEC(?:TION\b|\.)")
_QUOTATION_MARK = re.compile(r"""["“”'‘’](?:(?<!\w.)|(?!\w)|(?<=["“”]))""")
_ELISION = re.compile(r"\d\ds|(?:em|til|tis|cause|n|s)\b")


def usable(document: Document) -> Flags:
    keep = np.ones(len(document.sentences), np.bool_)
    if (
        document.is_spoken
        and (has_topic := topic_words(document) >= FEWEST_SPOKEN_TOPIC_WORDS).any()
    ):
        keep = has_topic
    for flawed in _flaws(document):
        left = keep & ~flawed
        if document.words @ left >= LEAST_SHARE_LEFT * (document.words @ keep):
            keep = left
    return keep


def topic_words(document: Document) -> np.typing.NDArray[np.float64]:
    """How many words of each sentence are more than grammar, courtesy or a speaker's name."""
    names = {word for name in document.speakers for word in name.lower().split()}
    lexicon = LEXICONS[document.language]
    small_talk = document.among(lexicon.courtesies | lexicon.small_talk | names)
    return document.total((document.content & ~small_talk)[document.term] & document.distinct)


def is_lead_in(wording: str) -> bool:
    return wording.endswith(_LEAD_IN_ENDS)


def _flaws(document: Document) -> Iterator[Flags]:
    wordings = [sentence.wording for sentence in document.sentences]
    listed = np.array([bool(sentence.marker) for sentence in document.sentences])
    yield document.words < SHORTEST_SENTENCE
    yield ~(document.finished | listed)
    yield document.is_heading
    if listed.any():
        yield np.array(list(map(is_lead_in, wordings)))
    yield np.array([one.partition(" ")[0].islower() for one in wordings]) & ~listed
    yield _in_quotation(document)
    if not _PROMISE_WORDS.isdisjoint(document.vocabulary):
        yield np.array([_PROMISE.search(one) is not None for one in wordings])
    if document.is_law:
        yield _is_background(document)
    yield np.array(["?" in one[-2:] for one in wordings]) & document.is_spoken
    if _MATHEMATICS.search(" ".join(wordings)):
        yield _is_formula(document)
    if not document.is_law and not _POINTER_WORDS.isdisjoint(document.vocabulary):
        pointers = [found[0] if (found := _POINTER.search(one)) else "" for one in wordings]
        if len(set(pointers)) > 2:  # One alone may be the subject, as "Section 8" can be.
            yield np.array(list(map(bool, pointers)))


def _is_background(law: Document) -> Flags:
    """Findings and definitions say why, and in what terms, but not what the law does."""
    flags, is_background, after_heading = [], False, False
    for sentence in law.sentences:
        is_heading = sentence.wording.isupper() or sentence.wording[:-1].isdigit()
        if _LAW_SECTION.match(sentence.wording) or (is_heading and after_heading):
            is_background = _LAW_BACKGROUND.search(sentence.wording) is not None
        elif "Congress finds" in sentence.wording or "following findings" in sentence.wording:
            is_background = True
        elif sentence.marker == "(b)":  # As in: (a) Findings, (b) Purposes.
            is_background = False
        after_heading = is_heading
        flags.append(is_background and "may be cited" not in sentence.wording)
    return np.array(flags)


def _is_formula(document: Document) -> Flags:
    """A lone "N = 186" makes no formula, but amid many, any symbol was defined somewhere else."""
    wordings = [sentence.wording for sentence in document.sentences]
    signs = np.array([len(_MATHEMATICS.findall(one)) for one in wordings])
    formulas = np.array(
        [bool(n) and _is_symbolic(one, n) for one, n in zip(wordings, signs, strict=True)]
    )
    if formulas.sum() < MANY_FORMULAS:
        return formulas
    has_symbol: Flags = signs > 0
    has_symbol[document.abstract] = formulas[document.abstract]
    return has_symbol


def _is_symbolic(wording: str, signs: int) -> bool:
    words = wording.split()
    plain = sum(len(word) > 1 and word.strip(".,").isalpha() for word in words)
    return signs > 2 or plain < 0.6 * len(words)


def _in_quotation(document: Document) -> Flags:
    """For each sentence, whether it begins or ends between quotation marks."""
    inside = np.zeros(len(document.sentences), np.bool_)
    if document.is_law:  # It quotes the very words that it enacts.
        return inside
    opened: dict[bool, int] = {}  # For double and single marks, the sentence that opened one.
    for index, sentence in enumerate(document.sentences):
        if opened:
            is_same_block = sentence.block == document.sentences[index - 1].block
            oldest = index - LONGEST_QUOTATION_SENTENCES if is_same_block else index
            opened = {kind: at for kind, at in opened.items() if at >= oldest}
        began_inside, text = bool(opened), sentence.wording
        for mark in _QUOTATION_MARK.finditer(text):
            at, is_double = mark.start(), mark[0] in '"“”'
            follows_word = at > 0 and text[at - 1] not in " ([—-:\"“'‘"
            if (
                mark[0] in "”’"
                or (follows_word and mark[0] != "“")
                or not text[at + 1 : at + 2].strip()
            ):
                if opened.pop(is_double, None) is None and is_double and mark[0] == "”":
                    began_inside = True
            elif is_double or not _ELISION.match(text, at + 1):
                opened[is_double] = index
        inside[index] = began_inside or bool(opened)
    return inside
