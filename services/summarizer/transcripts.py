"""Finds who says what in a transcript, and the words of speech without its filler."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from services.summarizer.layout import Span, lines
from services.summarizer.words import unwrap

MOST_NAME_WORDS = 8
MANY_TURNS = 8

_CLOCK = r"[\[(]?\d{1,2}:\d{2}(?::\d{2})?(?:[.,]\d{1,3})?(?: ?[AP]M)?[\])]?"
_NAME = r"(?P<name>#?[^\W\d_][\w.'’#&/, -]{0,70}?)"
_LABEL = re.compile(
    rf"(?:{_CLOCK}[ -]{{0,3}}|>> ?)?\**{_NAME}(?: ?[(\[][^:\n]{{1,120}}[)\]])?(?: {{1,3}}{_CLOCK})?"
    rf"\** ?:\**(?:\s+|$)(?:{_CLOCK}\s+(?=[A-Z]))?"
)
# A name on a line of its own: with a time, as meeting software writes it, or with a post.
_HEADER = re.compile(rf"{_NAME}(?:\s{{1,8}}{_CLOCK}| (?:--|[–—]) [A-Z][^.?!]{{3,90}})$")
_BARE_NAME = re.compile(
    r"(?P<name>Operator|[A-Z][\w.'-]{1,20}(?: [A-Z][\w.'-]{1,20}){1,3})(?<!\.)$"
)
_SPEECH = re.compile(r"\s*[^\s\d]")
_PARTICLES = frozenset({"of", "for", "the", "and", "de", "van", "von", "der", "bin", "binti", "al"})

_NOISES = r"(?i:u+[hm]+|er+m?|e+h+m*|a+h+|oh|h?m+(?:-?h+m+)?|huh|uh-huh|e{3,})(?<![A-Z]{2})"
_ASIDE = re.compile(
    r"\{\w{1,20}\}|[\[(](?i:inaudible|crosstalk|laugh\w*|music|applause|pause|silence|tertawa"
    r"|operator instructions|phonetic|indiscernible|musik)[^\[\]()]{0,20}[\])]|♪"
)
_NOISE = re.compile(rf"(?:, ?)?(?<![\w'’-])(?<!\d ){_NOISES}(?![\w'’-])(?: ?,)?")
_HEDGE = re.compile(r", (?:you know|I mean|like),")
_STUTTER = re.compile(
    r"\b(?!(?:had|that|very|is|no)\b)"
    r"([a-z']{1,12}(?: [a-z']{1,12}){0,2})(?:,? (?:- )?\1(?![\w'-]))+",
    re.IGNORECASE,
)
# Corpora of speech set marks apart from words, and write down each false start.
_FALSE_START = re.compile(
    r"\b(?!(?:a|an|the|in|on|to|for|be|at|as|is|it|we|he|so|no|do|or|of|i|can|you|us|me|new) \w)"
    r"([a-z]{1,7}) (?:- )?(?=\1)|(?<!\S)(?-i:[b-hj-z])(?: -)? (?=\w)",
    re.IGNORECASE,
)
_LOOSE = re.compile(r" (?=[.,?!;:](?: |$)|'(?:s|t|m|d|re|ve|ll)\b)|(?<=[A-Z])_")
_STRAY_COMMA = re.compile(r",+(?=[,.?!])")
_RUN_UP = re.compile(
    rf"(?:(?:(?:{_NOISES}|(?i:okay|ok|yeah|yep|alright|anyway|oke|nah))\b(?![-'’])"
    r"|(?i:well|right|all right|now|you know|I mean|baik|jadi)(?= ?,)"
    r"|[Ww]ell(?= (?:I|we|you|it|the|if|OK)\b)"
    r"|(?:And|and|So|so)\b(?! (?:far|long|many|much|that|on)\b|-)|\{\w{1,20}\})[ ,.]*)+(?=\w|$)"
)


class Turn(NamedTuple):
    speaker: str | None
    start: int
    end: int


def turns(text: str, is_captions: bool = False) -> list[Turn]:
    """The speakers' turns without their labels, or none if the text is no transcript."""
    spans = [span for span in lines(text) if span[0] < span[1]]
    if is_captions:
        return [_caption_turn(text, span) for span in spans]
    if len(spans) < 2:
        return []
    forms = [_LABEL, _HEADER]
    if any(text[start:end] == "Operator" for start, end in spans):  # A company's call.
        forms.append(_BARE_NAME)
    labels = [label for span in spans if (label := _label(text, span, forms))]
    names = [unwrap(label["name"]) for label in labels]
    if not _is_conversation(names, len(spans)):
        return []
    ends = [label.start() for label in labels] + [len(text)]
    spoken = map(Turn, names, (label.end() for label in labels), ends[1:])
    found = [Turn(None, 0, ends[0]), *spoken]
    speeches = sum(_SPEECH.match(text, turn.start, turn.end) is not None for turn in found[1:])
    return found if 2 * speeches > len(labels) else []  # A timetable has names and times too.


def _caption_turn(text: str, line: Span) -> Turn:
    label = _LABEL.match(text, *line)
    return Turn(label["name"], label.end(), line[1]) if label else Turn(None, *line)


def _label(text: str, line: Span, forms: list[re.Pattern[str]]) -> re.Match[str] | None:
    for form in forms:
        if label := form.match(text, *line):
            words = label["name"].split()
            if len(words) == 1 or (
                len(words) <= MOST_NAME_WORDS
                and not words[0].islower()
                and all(not word.islower() or word in _PARTICLES for word in words)
            ):
                return label
    return None


def _is_conversation(names: list[str], line_count: int) -> bool:
    """People speak again, and in turn. A form's fields come once, and a page's notices seldom."""
    if len(names) == line_count and len(set(names)) <= 3:
        return True
    again = sum(count for count in Counter(names).values() if count > 1)
    changes = sum(one != other for one, other in pairwise(names))
    is_dense = 3 * len(names) >= line_count or changes >= MANY_TURNS
    return changes >= 2 and 2 * again >= len(names) and is_dense


def after_run_up(text: str, start: int, end: int) -> int:
    """Where a spoken sentence begins, after such words as "Okay, so, um"."""
    run_up = _RUN_UP.match(text, start, end)
    return run_up.end() if run_up else start


def without_filler(speech: str) -> str:
    """Drops only what says nothing: noises, transcribers' marks and words said twice over."""
    words = _LOOSE.sub("", unwrap(_ASIDE.sub(" ", speech)))
    words = unwrap(_HEDGE.sub("", _NOISE.sub(" ", words)))
    if speech[-2:] in (" .", " ?", " !"):
        words = _FALSE_START.sub("", words).replace(" - ", "-")
    words = _STUTTER.sub(r"\1", words)
    words = _STRAY_COMMA.sub("", _LOOSE.sub("", words)).lstrip(",. ")
    return words[:1].upper() + words[1:] if words.partition(" ")[0].islower() else words
